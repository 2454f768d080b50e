-- Who calls what. Days are counted from 1970 in UTC.

-- When a consumer was last found to call a service for the first time. Readers that follow with used_by wait on it.
ALTER TABLE head ADD COLUMN learnt bigint NOT NULL DEFAULT 0;

-- The calls of one consumer to one service. A row with an operation is the part of them that went to it.
CREATE TABLE usage_series (
    id        {{.Serial}},
    service   {{.Key}} NOT NULL,
    consumer  {{.Key}} NOT NULL,
    operation {{.Key}} NOT NULL, -- a method and a path's template from the description; never a call's own path
    learnt    bigint NOT NULL,   -- head.learnt of the commit that made the row
    first_day bigint NOT NULL,
    last_day  bigint NOT NULL
);
CREATE UNIQUE INDEX usage_series_service ON usage_series (service, consumer, operation);
CREATE INDEX usage_series_consumer ON usage_series (consumer, service);

-- Two servers record a call. The sums of each side grow as servers are read, and calls and failed keep the highest sum.
CREATE TABLE usage_days (
    series          bigint NOT NULL,
    day             integer NOT NULL,
    calls           bigint NOT NULL,
    failed          bigint NOT NULL,
    client_calls    bigint NOT NULL,
    client_failed   bigint NOT NULL,
    producer_calls  bigint NOT NULL,
    producer_failed bigint NOT NULL,
    PRIMARY KEY (series, day){{if .Postgres}} INCLUDE (calls, failed){{end}}
) {{.Clustered}};

-- The times whose calls are counted, for each Security Server. Open data has no server.
CREATE TABLE usage_spans (
    id     {{.Serial}},
    server {{.Key}} NOT NULL,
    asker  {{.Key}} NOT NULL,
    sight  text NOT NULL,
    since  bigint NOT NULL,
    until  bigint NOT NULL
);
CREATE INDEX usage_spans_server ON usage_spans (server, until);

-- The first second that is still to be read from each Security Server.
CREATE TABLE usage_cursors (
    server {{.Key}} PRIMARY KEY,
    next   bigint NOT NULL
);
