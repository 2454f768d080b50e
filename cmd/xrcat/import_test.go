package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/olddb"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func runImport(ctx context.Context, args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = run(ctx, append([]string{"import"}, args...), func(string) string { return "" }, &out, &errs)
	return code, out.String(), errs.String()
}

func TestImportRefusesWrongCallsWithoutShowingThePassword(t *testing.T) {
	db := testdb.SQLite(t)
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{nil, 2, "give --from"},
		{[]string{"--from", "jdbc:postgresql://127.0.0.1/old?password=hunter2", "--timezone", "UTC"}, 2, "give --from"},
		{[]string{"--from", "postgres://u:hunter2@127.0.0.1/old"}, 2, "--timezone is missing"},
		{[]string{"--from", "postgres://u:hunter2@127.0.0.1/old", "--timezone", "Helsinki"}, 2, "such as Europe/Helsinki"},
		{[]string{"--from", "postgres://u:hunter2%@127.0.0.1/old", "--timezone", "UTC"}, 1, "percent-encoded"},
		{[]string{"--settings", t.TempDir()}, 1, "holds no settings"},
	} {
		code, stdout, stderr := runImport(t.Context(), append(c.args, "--db", db)...)
		if code != c.code || !strings.Contains(stderr, c.want) || strings.Contains(stdout+stderr, "hunter2") {
			t.Errorf("%v: exit %d, %s%s; want exit %d and %q", c.args, code, stdout, stderr, c.code, c.want)
		}
	}
	if _, err := os.Stat(db); err == nil {
		t.Error("a refused call made the database")
	}
}

func TestImportIsRehearsedThenDoneOnce(t *testing.T) {
	old, db := olddb.New(t, apptest.Samples(t), "default"), testdb.SQLite(t)
	old.Fill("create_test_data.sql")
	args := []string{"--from", old.URL, "--timezone", "Europe/Helsinki", "--db"}

	code, rehearsal, stderr := runImport(t.Context(), append(args, db, "--dry-run", "--json")...)
	if files, _ := os.ReadDir(filepath.Dir(db)); code != 0 || len(files) > 0 {
		t.Fatalf("dry run: exit %d, made %v: %s", code, files, stderr)
	}
	code, done, stderr := runImport(t.Context(), append(args, db, "--json")...)
	var report importer.Report
	if err := json.Unmarshal([]byte(done), &report); code != 0 || err != nil || report.Members.Active == 0 {
		t.Fatalf("import: exit %d, %v: %s%s", code, err, done, stderr)
	}
	if strings.Replace(rehearsal, `"dry_run":true`, `"dry_run":false`, 1) != done {
		t.Errorf("the dry run said\n%s\nand the import\n%s", rehearsal, done)
	}
	if code, _, stderr := runImport(t.Context(), append(args, db)...); code != 1 || !strings.Contains(stderr, "not empty") {
		t.Errorf("second import: exit %d: %s", code, stderr)
	}
	if code, _, stderr := runImport(t.Context(), append(args, old.URL)...); code != 2 || !strings.Contains(stderr, "--db is a database of X-Road Catalog") {
		t.Errorf("import into the old database: exit %d: %s", code, stderr)
	}
}

// listenWatch notes that a server has said that it listens.
type listenWatch struct {
	stop  func()
	log   io.Writer
	heard atomic.Bool
}

func (w *listenWatch) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("listening")) {
		w.heard.Store(true)
		w.stop()
	}
	return w.log.Write(line)
}

func TestTranslatedSettingsStartAServer(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	write("catalog-profile.properties", "CATALOG_PROFILE=fi\n")
	write("catalogdb-production.properties", "spring.datasource.url=jdbc:postgresql://127.0.0.1/old\n")
	write("lister-production.properties", "xroad-catalog.shared-params-file="+filepath.ToSlash(write("shared-params.xml",
		`<conf xmlns="http://x-road.eu/xsd/xroad.xsd"><instanceIdentifier>ZZ</instanceIdentifier></conf>`)))
	write("collector-production.properties", `xroad-catalog.security-server-host=http://127.0.0.1:8080
xroad-catalog.xroad-instance=ZZ
xroad-catalog.member-class=GOV
xroad-catalog.member-code=0042
xroad-catalog.list-methods-pool-size=50
xroad-catalog.fetch-companies-pool-size=10
xroad-catalog.error-log-length-in-days=30`)
	code, toml, stderr := runImport(t.Context(), "--settings", dir, "--timezone", "Europe/Helsinki")
	if code != 0 {
		t.Fatal(stderr)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	watch := &listenWatch{stop: stop, log: t.Output()}
	// With the schedule off, nothing is contacted.
	args := []string{"serve", "--config", write("xrcat.toml", toml), "--db", testdb.SQLite(t), "--listen", "127.0.0.1:0", "--schedule", "off"}
	if code := run(ctx, args, func(string) string { return "" }, watch, watch); code != 0 || !watch.heard.Load() {
		t.Errorf("serve: exit %d with\n%s", code, toml)
	}
}
