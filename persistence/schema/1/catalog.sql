-- Times are microseconds since 1970, and 0 is none. Identifiers sort bytewise.

-- The one row that every writer locks, which puts commits in the order of their seq.
CREATE TABLE head (
    id     integer PRIMARY KEY,
    origin bigint NOT NULL, -- the nonce of the empty log, which tells this database from others
    seq    bigint NOT NULL,
    nonce  bigint NOT NULL,
    time   bigint NOT NULL,
    run    bigint NOT NULL  -- the fencing token: only this run may commit
);

-- The log. Each entry holds the whole record after the change.
CREATE TABLE changes (
    seq         {{.Integer}} PRIMARY KEY,
    nonce       bigint NOT NULL,
    time        bigint NOT NULL,
    kind        text NOT NULL,
    id          {{.Key}} NOT NULL,
    op          text NOT NULL,
    fields      text NOT NULL,
    breaking    boolean NOT NULL,
    author      text NOT NULL,
    active      boolean NOT NULL,
    type        text NOT NULL,
    description {{.Key}} NOT NULL,
    data        text NOT NULL
);
CREATE INDEX changes_id ON changes (id, seq);
CREATE INDEX changes_time ON changes (time, seq);
CREATE INDEX changes_kind ON changes (kind, seq);
CREATE INDEX changes_breaking ON changes (seq) WHERE breaking;
CREATE INDEX changes_description ON changes (description) WHERE description <> '';

-- The present: each record's latest entry, so state and log cannot disagree.
CREATE TABLE records (
    id      {{.Key}} PRIMARY KEY,
    kind    text NOT NULL,
    call    text NOT NULL,
    subject {{.Key}} NOT NULL,
    seq     bigint NOT NULL,
    active  boolean NOT NULL
) {{.Clustered}};
CREATE INDEX records_kind ON records (kind, id, active);
CREATE INDEX records_subject ON records (subject);

CREATE TABLE descriptions (
    digest      {{.Key}} PRIMARY KEY,
    media_type  text NOT NULL,
    fingerprint text NOT NULL,
    rules       text NOT NULL,
    covers      text NOT NULL,
    variant     text NOT NULL,
    body        {{.Bytes}} NOT NULL -- Zstandard
);

-- When each source last answered. A run that finds nothing new writes these and not the records.
CREATE TABLE answers (
    subject {{.Key}} NOT NULL,
    call    text NOT NULL,
    time    bigint NOT NULL,
    version text NOT NULL,
    PRIMARY KEY (subject, call)
) {{.Rewritten}};
