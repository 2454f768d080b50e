-- The search index, which commits with the log. Text is folded by xrcat, so that it compares
-- alike on both databases.

-- Each active record that can be found, with all its own texts in one line.
CREATE TABLE search_records (
    {{if not .Postgres}}number integer PRIMARY KEY,{{end}}
    id          {{.Key}} NOT NULL UNIQUE,
    kind        text NOT NULL,
    type        text NOT NULL,
    description {{.Key}} NOT NULL,
    folded      text NOT NULL
);
CREATE INDEX search_records_description ON search_records (description, id, type, kind) WHERE description <> '';

-- The vocabulary: each text once, however many contracts hold it.
CREATE TABLE search_terms (
    number {{.Integer}} PRIMARY KEY,
    hash   bigint NOT NULL UNIQUE,
    place  text NOT NULL,
    text   text NOT NULL,
    folded text NOT NULL
);

-- Each description's terms, and the operations that reach them.
CREATE TABLE search_postings (
    digest  {{.Key}} PRIMARY KEY,
    posting {{.Bytes}} NOT NULL
);

{{if .Postgres}}
DO $$
DECLARE
    home text;
BEGIN
    BEGIN
        CREATE EXTENSION IF NOT EXISTS pg_trgm;
    EXCEPTION WHEN OTHERS THEN
        RAISE EXCEPTION 'search needs the extension pg_trgm, which cannot be created (%): install PostgreSQL''s contrib modules if they are missing, and have an administrator run CREATE EXTENSION pg_trgm in this database', SQLERRM;
    END;
    -- An administrator may have put it in a schema that is not on the search path.
    SELECT extnamespace::regnamespace::text INTO home FROM pg_extension WHERE extname = 'pg_trgm';
    EXECUTE 'CREATE INDEX search_records_trigrams ON search_records USING gin (folded ' || home || '.gin_trgm_ops)';
    EXECUTE 'CREATE INDEX search_terms_trigrams ON search_terms USING gin (folded ' || home || '.gin_trgm_ops)';
END $$;
{{else}}
{{template "trigrams" "search_records"}}
{{template "trigrams" "search_terms"}}
{{end}}

{{/* With secure-delete, what is deleted leaves FTS5's own tables at once, and not at some later merge. */}}
{{define "trigrams"}}
CREATE VIRTUAL TABLE {{.}}_trigrams USING fts5 (
    folded, content = '{{.}}', content_rowid = 'number', tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0
);
INSERT INTO {{.}}_trigrams ({{.}}_trigrams, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER {{.}}_insert AFTER INSERT ON {{.}} BEGIN
    INSERT INTO {{.}}_trigrams (rowid, folded) VALUES (new.number, new.folded);
END;
CREATE TRIGGER {{.}}_delete AFTER DELETE ON {{.}} BEGIN
    INSERT INTO {{.}}_trigrams ({{.}}_trigrams, rowid, folded) VALUES ('delete', old.number, old.folded);
END;
CREATE TRIGGER {{.}}_update AFTER UPDATE OF folded ON {{.}} WHEN old.folded <> new.folded BEGIN
    INSERT INTO {{.}}_trigrams ({{.}}_trigrams, rowid, folded) VALUES ('delete', old.number, old.folded);
    INSERT INTO {{.}}_trigrams (rowid, folded) VALUES (new.number, new.folded);
END;
{{end}}
