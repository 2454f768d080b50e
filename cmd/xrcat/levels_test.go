package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/indexer"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
)

// printedEntries gives what xrcat changes prints as JSON.
func printedEntries(t *testing.T, db string, flags ...string) (entries []insight.Explained) {
	t.Helper()
	got := shell{}.xrcat(t, append([]string{"changes", "--json", "--db", db}, flags...)...)
	for line := range strings.Lines(got.stdout) {
		var entry insight.Explained
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatal(err)
		}
		entries = append(entries, entry)
	}
	if got.status != 0 || len(entries) == 0 {
		t.Fatalf("changes %v: %+v", flags, got)
	}
	return entries
}

func TestEntriesOfTheLastReleaseGetTheirLevels(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		testdb.FillFormat1(t, db)
		for _, entry := range printedEntries(t, db) {
			if entry.Level == "" || entry.Breaking != (entry.Level == catalog.LevelBreaking) || entry.Breaking != entry.Findings.Breaking() {
				t.Errorf("entry %d has level %q, breaking %v and findings %+v", entry.Seq, entry.Level, entry.Breaking, entry.Findings)
			}
		}
		if left := testdb.Rows(t, db, "ungraded"); left > 0 {
			t.Errorf("%d entries are left ungraded", left)
		}
	})
}

func TestAnImportedHistoryIsAWarningUntilItIsGraded(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		store, err := persistence.Open(t.Context(), db)
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		reader, _ := description.NewReader(200, nil)
		var docs []documents.Document
		for _, required := range []bool{false, true} {
			edited := simulator.Operation{Name: "edited", Input: []simulator.Field{{Name: "code", Required: required}}}
			doc, _ := indexer.Read(reader, simulator.WSDL("urn:x", edited, simulator.Operation{Name: "neighbour"}))
			docs = append(docs, doc)
		}
		entry := func(op catalog.Op, code string, digest catalog.Digest) catalog.Change {
			record := catalog.Record{ID: catalog.ID("ZZ/GOV/1/a/" + code), Service: catalog.Service{Type: catalog.SOAP, Description: digest}}
			change := catalog.Change{Time: store.Now(), Kind: catalog.KindService, Op: op, ID: record.ID, Data: record.Tidy()}
			if op != catalog.Created {
				change.Fields = []string{"description"}
			}
			return change
		}
		err = store.Import(testdb.Admin(t), func(sink legacydata.Sink) error {
			if err := sink.Documents(docs); err != nil {
				return err
			}
			return sink.Log([]catalog.Change{
				entry(catalog.Created, "edited", docs[0].Digest), entry(catalog.Created, "neighbour", docs[0].Digest),
				entry(catalog.Changed, "edited", docs[1].Digest), entry(catalog.Changed, "neighbour", docs[1].Digest),
				entry(catalog.Changed, "edited", docs[0].Digest), entry(catalog.Changed, "neighbour", catalog.DigestOf([]byte("lost"))),
			})
		})
		waiting, _ := store.Latest(testdb.Admin(t), 0, queries.Filter{Level: catalog.LevelWarning}, 10)
		if err != nil || len(waiting) != 4 {
			t.Fatalf("%d entries are warnings before grading, want 4: %v", len(waiting), err)
		}
		for level, want := range map[string]string{
			"none": "info info breaking none info warning", "Info": "info info breaking info warning", "warning": "breaking warning",
		} {
			var got []string
			for _, entry := range printedEntries(t, db, "--level", level) {
				got = append(got, fmt.Sprint(entry.Level))
			}
			if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
				t.Errorf("--level %s (-want +got):\n%s", level, diff)
			}
		}
	})
}
