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

-- The findings between two versions of a description, so that they are worked out once.
-- A version is named by the digest of its imports if it has any, and else by its own.
CREATE TABLE comparisons (
    old_version {{.Key}} NOT NULL,
    new_version {{.Key}} NOT NULL,
    asked       bigint NOT NULL,    -- when a reader asked for it; 0 if an entry of the log needs it, and it must stay
    findings    {{.Bytes}} NOT NULL, -- JSON in Zstandard
    PRIMARY KEY (old_version, new_version)
);
CREATE INDEX comparisons_asked ON comparisons (asked) WHERE asked > 0;

-- A row with imported_by is no description, but the copy of the files that that description imports.
ALTER TABLE descriptions ADD COLUMN imported_by {{.Key}} NOT NULL DEFAULT '';
CREATE INDEX descriptions_imported_by ON descriptions (imported_by) WHERE imported_by <> '';
-- JSON lists of what a description imports, and of what could not be read. They are NULL until a run has looked.
ALTER TABLE descriptions ADD COLUMN locations text;
ALTER TABLE descriptions ADD COLUMN unread text;
