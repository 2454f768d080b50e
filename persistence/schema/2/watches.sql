-- What clients have asked to be told of.
CREATE TABLE watches (
    id       {{.Key}} PRIMARY KEY,
    owner    {{.Key}} NOT NULL,
    name     text NOT NULL,
    created  bigint NOT NULL,
    feed_key text NOT NULL,
    terms    text NOT NULL
);
CREATE INDEX watches_owner ON watches (owner, created);

-- The e-mail addresses that each owner has given. They outlive watches, so that deleting one does not lift a limit.
CREATE TABLE address_books (
    owner     {{.Key}} PRIMARY KEY,
    addresses text NOT NULL
);

-- A row of webhooks can now belong to a watch, and can be a watch's mailbox.
ALTER TABLE webhooks ADD COLUMN watch {{.Key}} NOT NULL DEFAULT '';
ALTER TABLE webhooks ADD COLUMN owner text NOT NULL DEFAULT '';
ALTER TABLE webhooks ADD COLUMN format text NOT NULL DEFAULT '';
ALTER TABLE webhooks ADD COLUMN mailbox text NOT NULL DEFAULT '{}';
CREATE INDEX webhooks_watch ON webhooks (watch);

-- No entry up to this seq is queued for the row again. A cursor is a seq and 17 more characters.
ALTER TABLE webhooks ADD COLUMN matched bigint NOT NULL DEFAULT 0;
UPDATE webhooks SET matched = CAST(substr(position, 1, length(position) - 17) AS bigint);
ALTER TABLE webhooks DROP COLUMN position;
INSERT INTO settings SELECT 'delivery', '{"seq":' || matched || '}' FROM webhooks ORDER BY matched LIMIT 1;

-- Messages that wait for delivery. They hold identifiers only: the words are written as each is sent.
CREATE TABLE outbox (
    number  {{.Serial}},
    hook    {{.Key}} NOT NULL,
    kind    text NOT NULL,
    subject text NOT NULL,
    detail  text NOT NULL,
    seq     bigint NOT NULL,
    level   text NOT NULL,
    by_use  boolean NOT NULL,
    run     bigint NOT NULL,
    queued  bigint NOT NULL
);
CREATE INDEX outbox_hook ON outbox (hook, number);

-- The lasting conditions that each receiver has been told of, so that it is told once.
CREATE TABLE told (
    hook    {{.Key}} NOT NULL,
    kind    text NOT NULL,
    subject {{.Key}} NOT NULL,
    detail  text NOT NULL,
    PRIMARY KEY (hook, kind, subject, detail)
);
