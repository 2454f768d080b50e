-- What the files of Estonia's collector say beyond the log.

-- The moments that history.json lists: every imported snapshot, and the end of each good run.
CREATE TABLE snapshots (
    instance {{.Key}} NOT NULL,
    time     bigint NOT NULL,
    imported boolean NOT NULL,
    PRIMARY KEY (instance, time)
);

-- The times in which imported snapshots lack a subsystem. An end of 0 is none.
CREATE TABLE absences (
    subsystem {{.Key}} NOT NULL,
    began     bigint NOT NULL,
    ended     bigint NOT NULL
);

-- The paths under which the collector published descriptions. Only an import writes here.
CREATE TABLE links (
    path      {{.Key}} PRIMARY KEY,
    subsystem {{.Key}} NOT NULL,
    digest    {{.Key}} NOT NULL
);

-- When each source first answered. It is 0 if that was before this format.
ALTER TABLE answers ADD COLUMN first_time bigint NOT NULL DEFAULT 0;
