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
	pool := connect(t, db)
	defer pool.Close()
	_, err := pool.ExecContext(t.Context(), statement)
	must(t, err)
}

// Rows counts the rows of a table, for a test that something is not stored at all.
func Rows(t testing.TB, db, table string) (count int) {
	t.Helper()
	pool := connect(t, db)
	defer pool.Close()
	must(t, pool.QueryRowContext(t.Context(), "SELECT count(*) FROM "+table).Scan(&count))
	return count
}

func connect(t testing.TB, db string) *sql.DB {
	t.Helper()
	driver, source := "sqlite", db+"?_pragma=busy_timeout(30000)"
	if IsPostgres(db) {
		driver, source = "pgx", db
	}
	pool, err := sql.Open(driver, source)
	must(t, err)
	return pool
}
