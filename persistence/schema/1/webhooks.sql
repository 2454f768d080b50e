-- Readers of the log that xrcat sends to. The secrets are kept as they are, since they sign.
CREATE TABLE webhooks (
    id       {{.Key}} PRIMARY KEY,
    name     text NOT NULL,
    url      text NOT NULL,
    filters  text NOT NULL,
    created  bigint NOT NULL,
    secrets  text NOT NULL,
    position text NOT NULL, -- a cursor
    progress text NOT NULL
);
