-- Registered callers. Of a token only a hash is kept.
CREATE TABLE clients (
    name       {{.Key}} PRIMARY KEY,
    created    bigint NOT NULL,
    profile    text NOT NULL,
    tokens     text NOT NULL,
    agreements text NOT NULL
);

-- What administrators have changed. It never expires.
CREATE TABLE acts (
    id      bigint PRIMARY KEY,
    time    bigint NOT NULL,
    who     text NOT NULL,
    origin  text NOT NULL,
    what    text NOT NULL,
    object  text NOT NULL,
    request text NOT NULL
);
