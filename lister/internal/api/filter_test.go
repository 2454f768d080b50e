package api_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
)

func TestTheFeedTakesSeveralIdentifiers(t *testing.T) {
	ids := []string{"ZZ/GOV/1/land/get", "ZZ/GOV/1/land/get:v2", "ZZ/GOV/2/tax/pay", "ZZ/GOV/3/post/send"}
	apptest.Each(t, ids, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		for query, want := range map[string][]string{
			"id=ZZ/GOV/1/land/get":                        ids[:1],
			"under=ZZ/GOV/1/land/get":                     ids[:2],
			"under=ZZ/GOV/2&under=ZZ/GOV/3":               ids[2:],
			"id=ZZ/GOV/1/land/get:v2&id=ZZ/GOV/2/tax/pay": ids[1:3],
			"id=ZZ/GOV/1/land/get:v2&under=ZZ/GOV/2":      ids[1:3],
			"under=":                                      ids,
		} {
			var got []string
			for _, change := range apptest.Get[struct{ Changes []catalog.Change }](s, "/v1/changes?kind=service&"+query).Changes {
				got = append(got, string(change.ID))
			}
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Errorf("%s gives %v, want %v", query, got, want)
			}
			atom := s.Do(http.MethodGet, "/v1/changes.atom?kind=service&"+query, "")
			if entries := strings.Count(atom.Body, "<entry>"); entries != len(want) {
				t.Errorf("%s gives %d Atom entries, want %d", query, entries, len(want))
			}
		}
		for query, want := range map[string]int{"id=ZZ/GOV": 422, "under=ZZ&under=a//b": 422, "kind=member&kind=service": 400} {
			if got := s.Do(http.MethodGet, "/v1/changes?"+query, "").Status; got != want {
				t.Errorf("%s answers %d, want %d", query, got, want)
			}
		}
	})
}
