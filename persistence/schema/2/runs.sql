ALTER TABLE runs ADD COLUMN began_by text NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN environment text NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN instances text; -- a JSON list, and NULL where the run names none
ALTER TABLE runs ADD COLUMN server text NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN fallback text NOT NULL DEFAULT '';
-- When the run last wrote, which is taken for its end if its process dies.
ALTER TABLE runs ADD COLUMN last_write bigint NOT NULL DEFAULT 0;

ALTER TABLE holds ADD COLUMN rejected boolean NOT NULL DEFAULT false;
ALTER TABLE holds ADD COLUMN grace_ends bigint NOT NULL DEFAULT 0;

-- Each X-Road instance that a full run has asked for. A run of 0 is none.
CREATE TABLE instances (
    instance    {{.Key}} PRIMARY KEY,
    environment text NOT NULL,
    last_run    bigint NOT NULL,
    good_run    bigint NOT NULL,
    set_aside   boolean NOT NULL
);

-- Format 1 did not say which instances a run was for. An instance's last good run is the last that
-- began before its client list was last believed, or the latest of all if that list is held back.
INSERT INTO instances
SELECT subject, subject, 0, coalesce((
    SELECT max(id) FROM runs WHERE scope = '' AND status IN ('ok', 'partial') AND started <= lists.time
), 0), false
FROM (
    SELECT subject, max(time) AS time FROM (
        SELECT subject, time FROM answers WHERE call = 'listClients'
        UNION ALL SELECT subject, (SELECT max(started) FROM runs) FROM holds WHERE call = 'listClients'
    ) AS readings GROUP BY subject
) AS lists;
UPDATE instances SET last_run = good_run;
