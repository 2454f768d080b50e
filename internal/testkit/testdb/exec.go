package testdb

import (
	"database/sql"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	_ "modernc.org/sqlite"             // the driver "sqlite"
)

// Exec runs a statement behind the store's back, for a test that needs a damaged database.
func Exec(t testing.TB, db, statement string) {
	t.Helper()
	driver, source := "sqlite", db+"?_pragma=busy_timeout(30000)"
	if IsPostgres(db) {
		driver, source = "pgx", db
	}
	pool, err := sql.Open(driver, source)
	must(t, err)
	defer pool.Close()
	_, err = pool.ExecContext(t.Context(), statement)
	must(t, err)
}
