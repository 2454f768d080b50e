// Package testdb gives tests empty databases of both kinds.
package testdb

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/xrcat/xrcat/internal/model/access"
)

// Each runs test on SQLite and on PostgreSQL, in parallel with other tests.
func Each(t *testing.T, test func(t *testing.T, db string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, Postgres(t)) })
}

// Admin is the test's context with the administrator's rights. The store shows a bare context nothing.
func Admin(t testing.TB) context.Context { return access.AsAdministrator(t.Context()) }

// SQLite names a new file.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "xrcat.db") }

// Postgres makes a database that lasts as long as the test, on the server that
// XRCAT_TEST_POSTGRES names, and gives its URL. Without that it skips the test.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("XRCAT_TEST_POSTGRES")
	if server == "" {
		t.Skip("needs PostgreSQL: set XRCAT_TEST_POSTGRES to the URL of a user who may create databases")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	name := "xrcat_test_" + strings.ToLower(rand.Text())
	exec := func(sql string) {
		conn, err := pgx.Connect(context.Background(), server)
		if err == nil {
			defer conn.Close(context.Background())
			_, err = conn.Exec(context.Background(), sql)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	exec("CREATE DATABASE " + name)
	t.Cleanup(func() { exec("DROP DATABASE " + name + " WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}
