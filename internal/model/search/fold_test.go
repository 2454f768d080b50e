package search

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
)

func FuzzAHitShowsWhereItMatched(f *testing.F) {
	f.Add("Þjóðskrá", "hjod")
	f.Add("o\u0308ljy ﬁn", "Ö i")
	f.Add(strings.Repeat("ä ", 300)+"needle"+strings.Repeat(" ö", 300), "NEEDLE")
	f.Add("a\x00b\xff%", "\xff%")
	f.Fuzz(func(t *testing.T, name, query string) {
		record, r := catalog.Record{ID: "ZZ/GOV/1", Name: name}, NewRanking(Query{Text: query, Limit: 1})
		r.AddRecord(record.ID, Line(&record))
		page, _ := r.Page()
		for _, c := range page {
			hit := r.Hit(c, record, nil)
			if len(hit.Matches) == 0 {
				t.Fatal("a hit without matches")
			}
			for _, m := range hit.Matches {
				var joined string
				for _, piece := range m.Pieces() {
					joined += piece.Text
				}
				if joined != m.Text || len(m.Marks) == 0 || !utf8.ValidString(joined) || utf8.RuneCountInString(joined) > maxExcerpt {
					t.Errorf("match %+v has the pieces %q", m, joined)
				}
			}
		}
	})
}
