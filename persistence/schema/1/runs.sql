CREATE TABLE runs (
    id       {{.Integer}} PRIMARY KEY,
    status   text NOT NULL,
    scope    text NOT NULL,
    started  bigint NOT NULL,
    finished bigint NOT NULL,
    calls    bigint NOT NULL,
    failures bigint NOT NULL,
    held     bigint NOT NULL,
    changes  bigint NOT NULL,
    error    text NOT NULL,
    measures text NOT NULL
);

CREATE TABLE failures (
    id           {{.Serial}},
    run          bigint NOT NULL,
    call         text NOT NULL,
    subject      {{.Key}} NOT NULL,
    server       text NOT NULL,
    open         boolean NOT NULL,
    fault        text NOT NULL,
    first_seen   bigint NOT NULL,
    last_seen    bigint NOT NULL,
    last_success bigint NOT NULL
);
CREATE INDEX failures_open ON failures (subject) WHERE open;
CREATE INDEX failures_time ON failures (last_seen);

CREATE TABLE holds (
    subject   {{.Key}} NOT NULL,
    call      text NOT NULL,
    reason    text NOT NULL,
    records   text NOT NULL,
    token     text NOT NULL,
    runs      bigint NOT NULL,
    since     bigint NOT NULL,
    confirmed boolean NOT NULL,
    PRIMARY KEY (subject, call)
);

CREATE TABLE breakers (
    key      text PRIMARY KEY,
    failures bigint NOT NULL,
    opened   bigint NOT NULL,
    tried    text NOT NULL
);

-- Single values that administrators change while xrcat runs, each a JSON document.
CREATE TABLE settings (
    name  text PRIMARY KEY,
    value text NOT NULL
);
