-- The ids under which X-Road Catalog's clients know descriptions. Only an import writes here.
CREATE TABLE external_ids (
    type    text NOT NULL,
    id      {{.Key}} NOT NULL,
    service {{.Key}} NOT NULL,
    listed  boolean NOT NULL,
    digest  {{.Key}} NOT NULL,
    created bigint NOT NULL,
    changed bigint NOT NULL,
    fetched bigint NOT NULL,
    removed bigint NOT NULL,
    PRIMARY KEY (type, id)
);
CREATE UNIQUE INDEX external_ids_listed ON external_ids (service, type) WHERE listed;
