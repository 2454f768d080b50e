-- The processes of a cluster. seen is by the database's clock, the only one that they share.
CREATE TABLE cluster_members (
    id      text PRIMARY KEY,
    address text NOT NULL,
    seen    bigint NOT NULL,
    member  text NOT NULL
);
