-- These keep the cost of reading the present, or a few days, apart from the length of the log.

-- born is the seq of a record's first entry, and type is that of its latest.
ALTER TABLE records ADD COLUMN born bigint NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN type text NOT NULL DEFAULT '';
UPDATE records SET
    born = (SELECT c.seq FROM changes c WHERE c.id = records.id ORDER BY c.id, c.seq LIMIT 1),
    type = (SELECT c.type FROM changes c WHERE c.seq = records.seq);

-- Removed records stay for ever, so the active ones have an index of their own.
CREATE INDEX records_present ON records (kind, id, type, seq, active) WHERE active;
CREATE INDEX records_seq ON records (seq, born, active);

-- The entries that would have moved a record's own stamp in X-Road Catalog.
-- The condition must stay the same as quietEntry in legacy_members.go.
CREATE INDEX changes_stamping ON changes (id, seq) WHERE NOT (op = 'changed' AND kind <> 'member' AND (
    fields IN ('description', 'name', 'redacted', 'description,redacted') OR author <> '' OR fields LIKE 'annotations%'));
