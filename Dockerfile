FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o /xrcat ./cmd/xrcat && mkdir /data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /xrcat /usr/bin/xrcat
COPY --from=build --chown=nonroot:nonroot /data /data
# The default database, xrcat.db, is made here: mount a volume to keep it.
WORKDIR /data
ENV XRCAT_LISTEN=0.0.0.0:8070
EXPOSE 8070
ENTRYPOINT ["/usr/bin/xrcat"]
CMD ["serve"]
