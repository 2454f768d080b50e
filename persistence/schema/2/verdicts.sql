-- What each entry means for clients: none, info, warning or breaking.
ALTER TABLE changes ADD COLUMN level text NOT NULL DEFAULT 'info';
UPDATE changes SET level = 'breaking' WHERE breaking;

-- The entries whose descriptions are still to be compared. Until then their level is warning.
CREATE TABLE ungraded (
    seq {{.Integer}} PRIMARY KEY
);
INSERT INTO ungraded
SELECT seq FROM changes
WHERE kind = 'service' AND NOT breaking AND fields NOT LIKE '%redacted%'
  AND (op = 'changed' AND fields LIKE '%description%' OR op = 'restored' AND fields <> '');
UPDATE changes SET level = 'warning' WHERE seq IN (SELECT seq FROM ungraded);
CREATE INDEX changes_grave ON changes (seq) WHERE level IN ('warning', 'breaking');
