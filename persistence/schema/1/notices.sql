-- Edits that did not last, kept for their authors.
CREATE TABLE notices (
    id      {{.Key}} NOT NULL,
    digest  {{.Key}} NOT NULL, -- of what it says, so that a repeat takes its place
    time    bigint NOT NULL,
    notice  text NOT NULL,
    PRIMARY KEY (id, digest)
);
