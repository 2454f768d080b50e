package persistence

import (
	"context"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestAContextWithoutAGrantSeesNothing(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		s := mustOpen(t, db)
		err := s.write(testdb.Admin(t), func(w *writer) error {
			_, err := w.compare(catalog.Seen{Records: []catalog.Record{{ID: "ZZ/GOV/1"}}})
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		for want, ctx := range []context.Context{t.Context(), testdb.Admin(t)} {
			records, err := s.Records(ctx, queries.Query{})
			if err != nil || len(records) != want {
				t.Errorf("%d records, want %d; error %v", len(records), want, err)
			}
			page, err := s.Changes(ctx, queries.Cursor{}, queries.Filter{}, 10)
			if err != nil || len(page.Changes) != want {
				t.Errorf("%d entries, want %d; error %v", len(page.Changes), want, err)
			}
		}
	})
}
