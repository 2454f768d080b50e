-- The replicator's memory. A pair is named by a hash of its two addresses.
CREATE TABLE replication_pairs (
    pair           {{.Key}} PRIMARY KEY,
    left_position  text NOT NULL,
    right_position text NOT NULL
);

-- For each item, hashes of the values on which both ends last agreed, and any work left on it.
CREATE TABLE replication_items (
    pair       {{.Key}} NOT NULL,
    item       {{.Key}} NOT NULL,
    unfinished boolean NOT NULL,
    entry      text NOT NULL,
    PRIMARY KEY (pair, item)
);
CREATE INDEX replication_unfinished ON replication_items (pair) WHERE unfinished;
