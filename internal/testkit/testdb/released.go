package testdb

import (
	"compress/gzip"
	"embed"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// released holds small databases that the binary of a release wrote. They are never made anew.
//
// Format 1 is by f3c972e: an import, five runs with changes, failures and a held removal, then annotations, two
// redactions, a webhook, a client, a cut-over route and a replication. Every table has rows, but for SQLite's
// cluster_members, since a cluster needs PostgreSQL. The .sql file is the output of pg_dump --inserts.
//
//go:embed released
var released embed.FS

// FillFormat1 fills an empty database with what the release of format 1 wrote.
func FillFormat1(t testing.TB, db string) {
	t.Helper()
	if !IsPostgres(db) {
		must(t, os.WriteFile(db, unpack(t, "released/format1.db.gz"), 0o600))
		return
	}
	conn, err := pgx.Connect(t.Context(), db)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), string(unpack(t, "released/format1.sql.gz")))
	must(t, err)
}

// IsPostgres reports whether db is a PostgreSQL URL, and not a SQLite file.
func IsPostgres(db string) bool { return strings.Contains(db, "://") }

func unpack(t testing.TB, name string) []byte {
	t.Helper()
	file, err := released.Open(name)
	must(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	must(t, err)
	content, err := io.ReadAll(unpacked)
	must(t, err)
	return content
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
