package search_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/search"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	land   = "ZZ/GOV/1/land"
	parcel = land + "/getParcel:v1"
	owner  = land + "/getOwner:v1"
	server = "ZZ/GOV/1:ss-GOV-1-land"
	maps   = "ZZ/COM/2/maps/tiles"
)

type page struct {
	Items []search.Hit
	Next  string
	Total int
}

func find(s *apptest.Story, q string, more ...string) page {
	s.T.Helper()
	return apptest.Get[page](s, "/v1/search?q="+url.QueryEscape(q)+strings.Join(more, ""))
}

func idsOf(hits []search.Hit) []string {
	var ids []string
	for _, hit := range hits {
		ids = append(ids, string(hit.ID))
	}
	return ids
}

func expect(s *apptest.Story, q string, want ...string) {
	s.T.Helper()
	q, filter, _ := strings.Cut(q, "&")
	if filter != "" {
		filter = "&" + filter
	}
	if got := idsOf(find(s, q, filter).Items); !slices.Equal(got, want) {
		s.T.Errorf("search for %.40q%s = %v, want %v", q, filter, got, want)
	}
}

func marked(m search.Match) string {
	text := string(m.Where) + " "
	for _, piece := range m.Pieces() {
		if piece.Marked {
			piece.Text = "[" + piece.Text + "]"
		}
		text += piece.Text
	}
	return text
}

func landWSDL(e *simulator.Ecosystem, field string) {
	wsdl := simulator.WSDL("http://land.example",
		simulator.Operation{Name: "getParcel", Version: "v1", Input: []simulator.Field{{Name: field}}, Output: []simulator.Field{{Name: "area"}}},
		simulator.Operation{Name: "getOwner", Version: "v1", Input: []simulator.Field{{Name: "person_code", Documentation: "Kept 100% secret"}}, Output: []simulator.Field{{Name: "area"}}})
	e.Service(parcel).Description, e.Service(owner).Description = wsdl, wsdl
}

func tell(t *testing.T, plot func(*testing.T, *apptest.Story)) {
	t.Helper()
	apptest.Each(t, []string{parcel, owner, maps}, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Member("ZZ/GOV/1").Name, e.Member("ZZ/COM/2").Name = "Þjóðskrá Íslands", "Area Maps Oü"
			landWSDL(e, "kiinteistötunnus")
			tile := simulator.Operation{Name: "fetchTile", Method: "GET", Input: []simulator.Field{{Name: "zoomLevel"}}, Output: []simulator.Field{{Name: "coveredArea"}}}
			service := e.Service(maps)
			service.Type, service.Description, service.Endpoints = catalog.OpenAPI, simulator.OpenAPI("Basemap", tile), []catalog.Endpoint{{Method: "GET", Path: "/raster/*"}}
		})
		s.Collect()
		plot(t, s)
	})
}

func TestAnIntegratorFindsAServiceByAnythingInIt(t *testing.T) {
	tell(t, func(t *testing.T, s *apptest.Story) {
		for _, q := range []string{"KIINTEISTÖ", "kiinteisto", "kiinteisto\u0308tunnus", "tunnus", `"kiinteistö*"`, "land tunnus", "area\x00kiint", parcel, "land/getparcel"} {
			expect(s, q, parcel)
		}
		expect(s, "thjodskra ISLANDS", "ZZ/GOV/1")
		expect(s, "ÞJÓÐ", "ZZ/GOV/1")
		expect(s, "ZZ/GOV/1", "ZZ/GOV/1")
		expect(s, "land", land, server, "ZZ/GOV/1")
		expect(s, "SS-gov-1", server)
		expect(s, server, server)
		expect(s, "land.example&kind=server", server)
		expect(s, "area", "ZZ/COM/2", owner, parcel, maps)
		expect(s, "area&kind=service&type=SOAP", owner, parcel)
		expect(s, "area&under=ZZ/COM", "ZZ/COM/2", maps)
		expect(s, "area&kind=member", "ZZ/COM/2")
		expect(s, "tunnus person") // each is in the WSDL, but no service has both
		for _, q := range []string{"zoom", "basemap", "/raster/", "fetchtile"} {
			expect(s, q, maps)
		}
		for _, q := range []string{"%", "_", "0%", "n_c", "secret"} {
			expect(s, q, owner)
		}
		for _, q := range []string{"", " ", "\x00", "\xff\xfe", `"`, `'; DROP TABLE records; --`, `\`, `a"b"c`, "k%s", "ki_nt", "area OR NOT (NEAR", "folded:^x", "?", "@p", strings.Repeat("long", 20_000), strings.Repeat("ab1 cd2 ", 5000)} {
			expect(s, q)
		}

		hit := find(s, "kiinteisto land").Items[0]
		if got, want := []string{marked(hit.Matches[0]), marked(hit.Matches[1])}, []string{"field [kiinteistö]tunnus", "id ZZ/GOV/1/[land]/getParcel:v1"}; !slices.Equal(got, want) {
			t.Errorf("matches = %q, want %q", got, want)
		}
		if hit.Kind != catalog.KindService || !slices.Equal(hit.Matches[0].Operations, []string{"getParcel"}) {
			t.Errorf("hit = %+v", hit)
		}
		first := find(s, "area", "&limit=3")
		if rest := find(s, "area", "&limit=3&after=", first.Next); first.Total != 4 || rest.Next != "" || !slices.Equal(idsOf(rest.Items), []string{maps}) {
			t.Errorf("pages = %+v, %+v", first, rest)
		}
		if got := s.Do(http.MethodGet, "/v1/search?q=a&under=a//b", "").Status; got != http.StatusUnprocessableEntity {
			t.Errorf("a bad under gives %d", got)
		}
	})
}

func TestSearchFollowsTheCatalogueAndTheCallersRights(t *testing.T) {
	tell(t, func(t *testing.T, s *apptest.Story) {
		all := []catalog.ID{access.Everything}
		for name, c := range map[string]struct {
			roots map[access.Scope][]catalog.ID
			want  []string
		}{
			"no descriptions":   {map[access.Scope][]catalog.ID{access.Catalog: all}, []string{"ZZ/COM/2"}},
			"some descriptions": {map[access.Scope][]catalog.ID{access.Catalog: all, access.Descriptions: {"ZZ/COM/2/maps"}}, []string{"ZZ/COM/2", maps}},
			"one subsystem":     {map[access.Scope][]catalog.ID{access.Catalog: {land}, access.Descriptions: {land}}, []string{owner, parcel}},
		} {
			result, err := s.Store.Search(access.With(t.Context(), access.Grant{Roots: c.roots}), search.Query{Text: "area", Limit: 10})
			if s.Must(err); !slices.Equal(idsOf(result.Hits), c.want) || result.Total != len(c.want) {
				t.Errorf("with %s: %v of %d, want %v", name, idsOf(result.Hits), result.Total, c.want)
			}
		}

		s.Sim.Edit(func(e *simulator.Ecosystem) {
			landWSDL(e, "katastriüksus")
			e.Member("ZZ/GOV/1").Name = "Maa-amet"
			e.Remove(maps)
		})
		s.Collect()
		expect(s, "uksus", parcel)
		expect(s, "maa-amet", "ZZ/GOV/1")
		for _, q := range []string{"tunnus", "islands", "zoom", "tiles"} {
			expect(s, q)
		}
		s.Sim.Edit(func(e *simulator.Ecosystem) { landWSDL(e, "kiinteistötunnus"); e.Restore(maps) })
		s.Collect()
		expect(s, "tunnus", parcel)
		expect(s, "zoom", maps)
	})
}

func TestADescriptionThatIsNoiseToOneServiceIsFoundForAnother(t *testing.T) {
	tell(t, func(_ *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Add(maps + "2")
			twin := e.Service(maps + "2")
			twin.Type, twin.Description = catalog.OpenAPI, append(slices.Clone(e.Service(maps).Description), "\n\n"...)
		})
		s.Collect()
		expect(s, "zoom", maps, maps+"2")
	})
}

func TestEachVersionOfAnOperationIsFoundByItsOwnFields(t *testing.T) {
	const next = land + "/getParcel:v2"
	apptest.Each(t, []string{parcel, next}, func(_ *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			wsdl := simulator.WSDL("http://land.example",
				simulator.Operation{Name: "getParcel", Version: "v1", Title: "Legacy", Input: []simulator.Field{{Name: "area"}}},
				simulator.Operation{Name: "getParcel", Version: "v2", Input: []simulator.Field{{Name: "area"}, {Name: "purpose"}}})
			e.Service(parcel).Description, e.Service(next).Description = wsdl, wsdl
		})
		s.Collect()
		expect(s, "area", parcel, next)
		expect(s, "purpose", next)
		expect(s, "legacy", parcel)
	})
}

func TestBothDatabasesGiveTheSameHits(t *testing.T) {
	t.Parallel()
	var results [2][]string
	for i, db := range []string{testdb.Postgres(t), testdb.SQLite(t)} {
		s, rng := apptest.New(t, db, simulator.New(simulator.Generate(6, 3))), rand.New(rand.NewPCG(1, 1))
		s.Collect()
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			for range 10 {
				e.Mutate(rng)
			}
		})
		s.Collect()
		for _, q := range []string{"e", "1", "get", "register", "main office", "former 1", "office 1", "/", "system1/", "v1 request"} {
			result, err := s.Store.Search(testdb.Admin(t), search.Query{Text: q, Limit: 1000})
			s.Must(err)
			text, err := json.Marshal(result)
			s.Must(err)
			results[i] = append(results[i], string(text))
		}
	}
	if diff := cmp.Diff(results[0], results[1]); diff != "" || !strings.Contains(results[0][3], "documentation") {
		t.Errorf("PostgreSQL and SQLite differ, or found nothing:\n%s", diff)
	}
}

// BenchmarkSearch reports the 95th percentile over HTTP, on a national ecosystem. Nearly every
// contract holds "register", and nearly every record an "e".
func BenchmarkSearch(b *testing.B) {
	for name, db := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			s := apptest.New(b, db(b), simulator.New(simulator.Generate(1000, 1)))
			s.Collect()
			for _, q := range []string{"register", "parcel", "e", "main vessel request", "0000042", "pension77", "nowhere"} {
				b.Run(q, func(b *testing.B) {
					var (
						took []time.Duration
						last page
					)
					for b.Loop() {
						start := time.Now()
						last = find(s, q)
						took = append(took, time.Since(start))
					}
					slices.Sort(took)
					b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
					b.ReportMetric(float64(last.Total), "hits")
				})
			}
		})
	}
}

func ExampleFold() {
	fmt.Println(search.Fold("KIINTEISTÖ Þjóðskrá Šõiduk Ærø Straße"))
	// Output: kiinteisto thjodskra soiduk aero strasse
}

func TestTheServersOfADatabaseOfFormat1AreFoundWithoutARun(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		testdb.FillFormat1(t, db)
		s := apptest.New(t, db, simulator.New(simulator.Build()))
		servers, err := s.Store.Records(testdb.Admin(t), queries.Query{Kind: catalog.KindServer})
		s.Must(err)
		for _, words := range []string{servers[0].ID.Server().Code, servers[0].Address} {
			if !slices.Contains(idsOf(find(s, words).Items), string(servers[0].ID)) {
				t.Errorf("%q does not find %s", words, servers[0].ID)
			}
		}
	})
}
