-- A random number that every transaction replaces, so that a reply can be kept until anything changes.
ALTER TABLE head ADD COLUMN revision bigint NOT NULL DEFAULT 0;
