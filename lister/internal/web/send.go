package web

import (
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// piece is how much a client must take within the stall timeout.
const piece = 32 << 10

// send answers a request with a held reply, or with 304 if the caller has it already.
func (t *traffic) send(w http.ResponseWriter, r *http.Request, reply *heldReply) {
	copyHeader(w, r, reply)
	if notModified(w, r, reply) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	header := w.Header()
	asHeld := reply.compressed && reachesClient(w) && acceptsGzip(r) && header.Get("Content-Encoding") == ""
	switch {
	case asHeld:
		header.Set("Content-Encoding", "gzip")
		header.Set("Content-Length", strconv.Itoa(len(reply.body)))
	case reachesClient(w) && reply.length > 0:
		header.Set("Content-Length", strconv.Itoa(reply.length))
	}
	w.WriteHeader(reply.status)

	// An error means that the caller has gone. The server then closes the connection.
	if !reply.compressed {
		_ = reply.writePlain(w)
		return
	}
	out := t.outbox.begin(w, reply)
	defer out.end()
	if asHeld {
		_, _ = out.Write(reply.body)
	} else {
		_ = reply.writePlain(out)
	}
}

// reachesClient is false where the cut-over reads or rewrites a reply. It needs the whole body, in plain.
func reachesClient(w http.ResponseWriter) bool {
	_, direct := w.(*exchange)
	return direct
}

// copyHeader adds a reply's header to what the guard has set.
func copyHeader(w http.ResponseWriter, r *http.Request, reply *heldReply) {
	header := w.Header()
	for name, values := range reply.header {
		if name != "Vary" && name != "Set-Cookie" {
			header.Del(name)
		}
		header[name] = append(header[name], values...)
	}
	if !reachesClient(w) {
		header.Del("ETag")
	}
	// Replies differ by caller and can be redacted, so no cache may serve one without asking.
	if isRead(r) && header.Get("Cache-Control") == "" {
		header.Set("Cache-Control", "private, no-cache")
	}
}

// notModified reports whether the request's If-None-Match names the reply.
func notModified(w http.ResponseWriter, r *http.Request, reply *heldReply) bool {
	tag := strings.TrimPrefix(w.Header().Get("ETag"), "W/")
	if tag == "" || reply.status != http.StatusOK || !isRead(r) {
		return false
	}
	return slices.ContainsFunc(r.Header.Values("If-None-Match"), func(known string) bool {
		return known == "*" || strings.Contains(known, tag)
	})
}

func acceptsGzip(r *http.Request) bool {
	for item := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		coding, params, _ := mime.ParseMediaType(item)
		if coding == "gzip" {
			weight, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}

// writeInPieces fails if the client takes longer than the timeout over any piece of p.
func writeInPieces(w http.ResponseWriter, p []byte, timeout time.Duration) (written int, err error) {
	for part := range slices.Chunk(p, piece) {
		setWriteDeadline(w, time.Now().Add(timeout))
		n, err := w.Write(part)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func setWriteDeadline(w http.ResponseWriter, deadline time.Time) {
	_ = http.NewResponseController(w).SetWriteDeadline(deadline) // a writer without deadlines has no client to wait for
}
