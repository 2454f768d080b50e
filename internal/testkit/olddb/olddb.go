// Package olddb gives tests a database of X-Road Catalog, made by that program's own scripts.
package olddb

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// A DB lasts as long as its test.
type DB struct {
	URL     string
	Conn    *pgx.Conn
	t       testing.TB
	scripts string
}

// installation matches the lines that name the production database and its role.
var installation = regexp.MustCompile(`(?m)^(\\connect|ALTER .* OWNER TO ).*$`)

// New makes the tables of a profile, default or fi.
func New(t testing.TB, samples, profile string) *DB {
	t.Helper()
	db := &DB{URL: testdb.Postgres(t), t: t, scripts: filepath.Join(samples, "legacy", "sql")}
	var err error
	db.Conn, err = pgx.Connect(t.Context(), db.URL)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Conn.Close(context.Background()) })
	db.Exec(installation.ReplaceAllString(db.script("create_tables_"+profile+".sql"), ""))
	return db
}

var insert = regexp.MustCompile(`(?ms)^INSERT INTO (\w+).*?\);\s*$`)

// Fill adds the rows of a script to those of its tables that the profile has.
func (db *DB) Fill(script string) {
	db.t.Helper()
	for _, statement := range insert.FindAllStringSubmatch(db.script(script), -1) {
		var exists bool
		if err := db.Conn.QueryRow(db.t.Context(), "SELECT to_regclass($1) IS NOT NULL", statement[1]).Scan(&exists); err != nil {
			db.t.Fatal(err)
		}
		if exists {
			db.Exec(statement[0])
		}
	}
}

func (db *DB) script(name string) string {
	db.t.Helper()
	text, err := os.ReadFile(filepath.Join(db.scripts, name))
	if err != nil {
		db.t.Fatal(err)
	}
	return string(text)
}

// Exec ends the test on an error.
func (db *DB) Exec(sql string, args ...any) {
	db.t.Helper()
	if _, err := db.Conn.Exec(db.t.Context(), sql, args...); err != nil {
		db.t.Fatal(err)
	}
}
