package persistence

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/indexer"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/search"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestWhatIsErasedFromSearchIsInNoneOfItsTables(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		s, err := Open(t.Context(), db)
		must(err)
		defer s.Close()
		reader, err := description.NewReader(200, nil)
		must(err)
		document := func(field string) documents.Document {
			body := simulator.WSDL("urn:x", simulator.Operation{Name: "get", Input: []simulator.Field{{Name: field}, {Name: "common"}}})
			parsed, err := reader.Read(body)
			must(err)
			return documents.Document{Digest: catalog.DigestOf(body), Body: body, Covers: []string{}, Index: indexer.Extract(parsed)}
		}
		log := func(records ...catalog.Record) {
			must(s.write(testdb.Admin(t), func(w *writer) error {
				return w.log(convert(records, func(r catalog.Record) catalog.Change {
					return catalog.Change{Time: w.now, Kind: r.ID.Kind(), ID: r.ID, Op: catalog.Changed, Data: r.Tidy()}
				}))
			}))
		}
		expect := func(text string, want ...catalog.ID) {
			t.Helper()
			result, err := s.Search(testdb.Admin(t), search.Query{Text: text, Limit: 10})
			must(err)
			if got := convert(result.Hits, func(h search.Hit) catalog.ID { return h.ID }); !slices.Equal(got, want) {
				t.Errorf("%s finds %v, want %v", text, got, want)
			}
		}
		leaky, clean := document("qzxqzx"), document("harmless")
		save := func(w *writer) error { return saveDescriptions(w.DB, pack([]documents.Document{leaky, clean}), nil) }
		must(s.write(testdb.Admin(t), save))
		log(
			catalog.Record{ID: "ZZ/GOV/1", Name: "Jvwjvw", Annotations: catalog.Annotations{Title: "Cadastre", Notes: "Nightly", Contact: "desk@example.org", Tags: []string{"geo"}}},
			catalog.Record{ID: "ZZ/GOV/1/a/get", Service: catalog.Service{Description: leaky.Digest}},
			catalog.Record{ID: "ZZ/GOV/1/b/get", Service: catalog.Service{Description: clean.Digest}},
			catalog.Record{ID: "ytj:0250345-3", Organization: catalog.Organization{Code: "0250345-3", Names: []catalog.Text{{Value: "Lantmäteriverket"}}}},
		)
		expect("cadastre nightly desk@ geo jvw", "ZZ/GOV/1")
		expect("lantmateri 0250345", "ytj:0250345-3")
		expect("qzx", "ZZ/GOV/1/a/get")

		log(catalog.Record{ID: "ZZ/GOV/1", Name: "Renamed"})
		must(s.write(testdb.Admin(t), func(w *writer) error { return w.unindexDescription(leaky.Digest) }))
		must(s.write(testdb.Admin(t), save)) // as when the provider goes on serving it
		expect("qzx")
		expect("jvw")
		expect("common", "ZZ/GOV/1/b/get")

		tables, err := s.reader.Migrator().GetTables()
		must(err)
		for _, table := range tables {
			var rows []map[string]any
			if must(s.reader.Table(table).Find(&rows).Error); !strings.HasPrefix(table, "search_") {
				continue
			}
			if text := fmt.Sprintf("%s", rows); strings.Contains(text, "qzx") || strings.Contains(text, "zxq") || strings.Contains(text, "jvw") || strings.Contains(text, "vwj") {
				t.Errorf("%s keeps a secret", table)
			}
			if strings.HasSuffix(table, "_trigrams") {
				must(s.writer.Exec(fmt.Sprintf("INSERT INTO %[1]s (%[1]s, rank) VALUES ('integrity-check', 1)", table)).Error)
			}
		}
	})
}
