-- Signed-in browsers. Of a cookie only a hash is kept.
CREATE TABLE sessions (
    key     {{.Key}} PRIMARY KEY,
    client  text NOT NULL,
    proof   text NOT NULL,
    expires bigint NOT NULL
);

-- What an OpenID Connect provider said of a client who is a person (JSON).
ALTER TABLE clients ADD COLUMN person text;
