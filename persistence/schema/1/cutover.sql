-- How each client of X-Road Catalog's interfaces uses them, and how the two systems' answers compared.
CREATE TABLE cutover_tallies (
    client    {{.Key}} NOT NULL,
    operation text NOT NULL,
    tally     text NOT NULL,
    PRIMARY KEY (client, operation)
);
