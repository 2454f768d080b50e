package persistence

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func mustOpen(t testing.TB, db string, options ...Option) *Store {
	t.Helper()
	s, err := Open(t.Context(), db, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestProcessesThatStartTogetherWriteOneOrderedLog(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		var writers sync.WaitGroup
		for p := range 3 {
			writers.Go(func() { // each with a clock of its own
				s, err := Open(t.Context(), db, WithClock(func() time.Time { return time.Now().Add(time.Duration(p) * time.Hour) }))
				for i := 0; i < 10 && err == nil; i++ {
					err = s.write(testdb.Admin(t), func(w *writer) error {
						_, err := w.compare(catalog.Seen{Records: []catalog.Record{{ID: catalog.ID(fmt.Sprintf("ZZ/P%d/%d", p, i)), Name: "a\x00\xff"}}})
						return err
					})
				}
				if err != nil {
					t.Error(err)
					return
				}
				_ = s.Close()
			})
		}
		writers.Wait()
		page, err := mustOpen(t, db).Changes(testdb.Admin(t), queries.Cursor{}, queries.Filter{}, 100)
		if err != nil || len(page.Changes) != 30 {
			t.Fatalf("%d entries, %v", len(page.Changes), err)
		}
		for i, c := range page.Changes {
			if c.Seq != int64(i+1) || i > 0 && c.Time.Before(page.Changes[i-1].Time) {
				t.Errorf("entry %d is %+v", i+1, c)
			}
		}
	})
}

func TestADatabaseFromANewerReleaseIsRefusedUntouched(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		s := mustOpen(t, db)
		if err := s.writer.Exec("INSERT INTO " + versionTable + " (version_id, is_applied) VALUES (99, true)").Error; err != nil {
			t.Fatal(err)
		}
		_ = s.Close()
		before, _ := os.ReadFile(db)
		_, err := Open(t.Context(), db)
		if after, _ := os.ReadFile(db); err == nil || !strings.Contains(err.Error(), "upgrade xrcat") || string(before) != string(after) {
			t.Errorf("error = %v; unchanged: %v", err, string(before) == string(after))
		}
	})
}

func TestAFormatThatCannotBeReadStopsTheOpening(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		s := mustOpen(t, db)
		if err := s.writer.Exec("ALTER TABLE " + versionTable + " RENAME COLUMN version_id TO format").Error; err != nil {
			t.Fatal(err)
		}
		if _, err := Open(t.Context(), db); err == nil || !strings.Contains(err.Error(), "read its format") {
			t.Errorf("error = %v", err)
		}
	})
}

func TestWhatIsNoDatabaseIsRefusedWithARemedyAndNoPassword(t *testing.T) {
	notes := filepath.Join(t.TempDir(), "notes.txt")
	text := strings.Repeat("not a database\n", 100)
	_ = os.WriteFile(notes, []byte(text), 0o600)
	for _, db := range []string{notes, filepath.Join(t.TempDir(), "missing", "x.db"), "mysql://me:hunter2@localhost/x", "postgres://me:hunter2@localhost:port/x"} {
		if _, err := Open(t.Context(), db); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "--db") && !strings.Contains(err.Error(), "want") {
			t.Errorf("%s: %v", db, err)
		}
	}
	if after, _ := os.ReadFile(notes); string(after) != text {
		t.Error("the file was changed")
	}
}
