package insight_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	land   = "ZZ/GOV/1/land"
	parcel = land + "/getParcel:v1"
	owner  = land + "/getOwner:v1"
	stray  = land + "/getMap:v1"
	tiles  = land + "/tiles"
)

type list[T any] struct {
	Items []T
	Next  string
}

// all follows a list to its end.
func all[T any](s *apptest.Story, path string) (items []T) {
	s.T.Helper()
	for page := apptest.Get[list[T]](s, path); ; page = apptest.Get[list[T]](s, path+"&after="+page.Next) {
		if items = append(items, page.Items...); page.Next == "" {
			return items
		}
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(s *apptest.Story, status int, paths ...string) {
	s.T.Helper()
	for _, path := range paths {
		if r := s.Do(http.MethodGet, path, ""); r.Status != status {
			s.T.Errorf("%s gives %d, want %d: %s", path, r.Status, status, r.Body)
		}
	}
}

func rules(findings contract.Findings) string {
	var names []string
	for _, f := range findings {
		names = append(names, string(f.Level)+" "+f.Rule)
	}
	return strings.Join(names, ", ")
}

// landWSDL has getParcel require the named fields.
func landWSDL(required ...string) []byte {
	input := []simulator.Field{{Name: "id"}}
	for _, name := range required {
		input = append(input, simulator.Field{Name: name, Required: true})
	}
	return simulator.WSDL("http://land.example",
		simulator.Operation{Name: "getParcel", Version: "v1", Title: "A parcel", Input: input},
		simulator.Operation{Name: "getOwner", Version: "v1", Input: input[:1]})
}

func publish(s *apptest.Story, required ...string) map[catalog.ID]catalog.Change {
	s.Sim.Edit(func(e *simulator.Ecosystem) {
		for _, id := range []string{parcel, owner, stray} {
			e.Service(id).Description = landWSDL(required...)
		}
	})
	return collect(s)
}

func collect(s *apptest.Story) map[catalog.ID]catalog.Change {
	entries := map[catalog.ID]catalog.Change{}
	_, changes := s.Collect()
	for _, c := range changes {
		entries[c.ID] = c
	}
	return entries
}

type service struct {
	Versions  []insight.Version
	Operation *struct {
		Name, Title string
		Input       []contract.Field
	}
	Warnings []string
}

func TestAnIntegratorLearnsWhyHerServiceBrokeAndNoOther(t *testing.T) {
	apptest.Each(t, []string{parcel, owner, stray, tiles}, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			*e.Service(tiles) = simulator.Service{Code: "tiles", Type: catalog.REST, Endpoints: []catalog.Endpoint{{Method: "GET", Path: "/a"}}}
		})
		first := publish(s)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(tiles).Endpoints = nil })
		second := publish(s, "county")
		for id, want := range map[catalog.ID]string{
			parcel: "breaking request-", owner: "info other-operations-changed", tiles: "breaking listed-endpoint-removed",
		} {
			entry := apptest.Get[insight.Explained](s, fmt.Sprint("/v1/changes/", second[id].Seq))
			if !strings.HasPrefix(rules(entry.Findings), want) || entry.Breaking != entry.Findings.Breaking() || entry.ID != id {
				t.Errorf("%s: breaking is %v, with %s; want %s", id, entry.Breaking, rules(entry.Findings), want)
			}
		}
		third := publish(s)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(parcel) })
		collect(s)

		var told []string
		for _, entry := range all[insight.Explained](s, "/v1/history/"+parcel+"?limit=3") {
			told = append(told, fmt.Sprint(entry.Op, " ", len(entry.Findings)))
		}
		same(t, "history", told, []string{"removed 1", "changed 1", "changed 1", "created 0"})

		got := apptest.Get[service](s, "/v1/services/"+parcel+"?fields=true")
		if len(got.Versions) != 3 || got.Versions[0].Until.IsZero() || !got.Versions[1].Breaking || !got.Versions[2].Until.Equal(got.Versions[1].Since) ||
			got.Operation.Title != "A parcel" || len(got.Operation.Input) == 0 || got.Warnings != nil {
			t.Errorf("service = %+v", got)
		}
		if then := apptest.Get[service](s, "/v1/services/"+parcel+"?at="+first[parcel].Time.Format(time.RFC3339Nano)); len(then.Versions) != 1 || !then.Versions[0].Until.IsZero() {
			t.Errorf("versions at first = %+v", then.Versions)
		}
		same(t, "warnings", apptest.Get[service](s, "/v1/services/"+stray).Warnings, []string{"The WSDL has no operation getMap."})

		between := func(query string, args ...any) insight.Verdict {
			return apptest.Get[insight.Verdict](s, "/v1/findings/"+parcel+fmt.Sprintf(query, args...))
		}
		if v := between("?from=%d&to=%s", first[parcel].Seq, second[parcel].Data.Description); !v.Breaking || !strings.HasSuffix(v.Findings[0].Path, "county") {
			t.Errorf("first to second = %+v", v)
		}
		same(t, "there and back", rules(between("?from=%d", first[parcel].Seq).Findings), "")
		if v := between(""); v.From.Seq != second[parcel].Seq || v.To.Seq != third[parcel].Seq {
			t.Errorf("by default = %+v", v)
		}
		refused(s, http.StatusNotFound, "/v1/changes/9999", "/v1/history/ZZ/GOV/9", "/v1/findings/"+land, "/v1/findings/"+parcel+"?to=1",
			"/v1/descriptions/"+strings.Repeat("0", 64)+"/operations")
		refused(s, http.StatusUnprocessableEntity, "/v1/changes/x", "/v1/history/a:b:c", "/v1/history/"+land+"?after=x")
	})
}

// redacting is a store that has lost its descriptions.
type redacting struct{ insight.Store }

func (redacting) DescriptionHead(context.Context, catalog.Digest) (documents.Head, error) {
	return documents.Head{}, errkind.ErrNotFound
}

func TestAnAnalysisIsMadeOnceAndShownOnlyWhileItMayBe(t *testing.T) {
	apptest.Each(t, []string{parcel, owner, stray}, func(t *testing.T, s *apptest.Story) {
		publish(s)
		change := publish(s, "county")[parcel]
		reader, err := description.NewReader(200, nil)
		s.Must(err)
		var (
			contracts [4]*contract.Contract
			callers   sync.WaitGroup
		)
		for i := range contracts {
			callers.Go(func() {
				contracts[i], _ = insight.New(s.Store, reader).Contract(testdb.Admin(t), change.Data.Description)
			})
		}
		if callers.Wait(); contracts[0] == nil || len(slices.Compact(contracts[:])) != 1 {
			t.Errorf("callers got %v, want one contract", contracts)
		}
		in := insight.New(s.Store, reader)
		_, err = in.Explain(testdb.Admin(t), change)
		s.Must(err)

		outsider := access.With(t.Context(), access.Anonymous(access.Catalog))
		for ctx, in := range map[context.Context]*insight.Insight{outsider: in, testdb.Admin(t): insight.New(redacting{s.Store}, reader)} {
			findings, err := in.Explain(ctx, change)
			s.Must(err)
			same(t, "findings", rules(findings), "breaking description-unavailable")
			offer, err := in.Offer(ctx, change.Data)
			if _, refusal := in.Contract(ctx, change.Data.Description); err != nil || offer.Contract != nil || refusal == nil {
				t.Errorf("the contract shows: %+v, %v, %v", offer, err, refusal)
			}
		}
	})
}

func differences(s *apptest.Story, query string) (lines []string) {
	s.T.Helper()
	for _, d := range all[insight.Difference](s, "/v1/compare?limit=2&"+query) {
		lines = append(lines, fmt.Sprint(d.Op, " ", d.ID, " ", d.Fields, " ", d.Breaking))
	}
	return lines
}

func TestDaysAreCountedAndComparedAsTheyWere(t *testing.T) {
	apptest.Each(t, []string{parcel, owner, stray, tiles}, func(t *testing.T, s *apptest.Story) {
		s.Pass(time.Until(time.Date(2020, 3, 1, 12, 0, 0, 0, time.UTC)))
		publish(s)
		s.Pass(35 * time.Hour) // 23:00 on the 2nd, which is the 3rd in Helsinki
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Add("ZZ/COM/2/shop")
			e.Member("ZZ/GOV/1").Name = "For a while"
			*e.Service(tiles) = simulator.Service{Code: "tiles", Type: catalog.REST}
		})
		was, err := s.Store.Record(testdb.Admin(t), "ZZ/GOV/1")
		s.Must(err)
		collect(s)
		s.Pass(37 * time.Hour)
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Remove("ZZ/COM/2")
			e.Add(land + "/new")
			e.Member("ZZ/GOV/1").Name = was.Name
		})
		publish(s, "county")

		days := func(query string) (lines []string) {
			for _, d := range all[insight.Day](s, "/v1/statistics?limit=2&"+query) {
				lines = append(lines, fmt.Sprintf("%s members %d soap %d rest %d breaking %d", d.Date[5:], d.Members, d.Types.SOAP, d.Types.REST, d.Changes.Breaking))
			}
			return lines
		}
		same(t, "days", days("from=2020-02-29&to=2030-01-01"), []string{
			"02-29 members 0 soap 0 rest 0 breaking 0", "03-01 members 1 soap 4 rest 0 breaking 0", "03-02 members 2 soap 3 rest 1 breaking 1",
			"03-03 members 2 soap 3 rest 1 breaking 0", "03-04 members 1 soap 4 rest 1 breaking 1",
		})
		same(t, "days in Helsinki", days("from=2020-03-02&to=2020-03-03&under=ZZ/GOV&timezone=Europe/Helsinki"),
			[]string{"03-02 members 1 soap 4 rest 0 breaking 0", "03-03 members 1 soap 3 rest 1 breaking 1"})
		same(t, "days by default", len(apptest.Get[list[insight.Day]](s, "/v1/statistics").Items), 30)

		same(t, "since the 2nd", differences(s, "from=2020-03-02&under="+land), []string{
			"changed " + stray + " [description] false", "changed " + owner + " [description] false", "changed " + parcel + " [description] true",
			"created " + land + "/new [] false", "changed " + tiles + " [type description] true",
		})
		same(t, "what was undone", differences(s, "from=2020-03-02&to=now&kind=member"), nil)
		same(t, "backwards", differences(s, "from=now&to=2020-03-04&breaking=true&under="+land+"/new"), []string{"removed " + land + "/new [] true"})
		refused(s, http.StatusUnprocessableEntity, "/v1/compare", "/v1/compare?from=2020-13-01", "/v1/compare?from=ZZ&to=YY", "/v1/compare?from=ZZ&to=ZZ/GOV",
			"/v1/compare?from=%00&to=ZZ", "/v1/compare?from=now&after=!", "/v1/statistics?from=2020-03-03&to=2020-03-02", "/v1/statistics?from=x", "/v1/statistics?timezone=Mars")
	})
}

func TestWhatTestHasAndProductionLacks(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		inTest := func(id string) string { return "ZZ-T" + id[2:] }
		const noisy = "ZZ/GOV/1/other/getParcel:v1"
		production, test := simulator.Build(parcel, stray, noisy), simulator.Build(inTest(parcel), inTest(tiles), inTest(noisy))
		production.Service(parcel).Description, test.Service(inTest(parcel)).Description = landWSDL(), landWSDL("county")
		production.Service(noisy).Description, test.Service(inTest(noisy)).Description = landWSDL(), append(landWSDL(), "<!-- test -->"...)
		production.Service(stray).Description, test.Service(inTest(tiles)).Description = landWSDL(), landWSDL("county")
		s := apptest.New(t, db, simulator.New(production, test), func(setup *apptest.Setup) { setup.Collector.Harvest.Instances = []catalog.ID{"ZZ", "ZZ-T"} })
		s.Collect()
		want := []string{"removed " + stray + " [] true", "changed " + inTest(parcel) + " [description] true", "created " + inTest(tiles) + " [] false"}
		same(t, "instances", differences(s, "from=ZZ&to=ZZ-T"), want)
		same(t, "subsystems", differences(s, "from="+land+"&to="+inTest(land)), want)
		same(t, "one service", differences(s, "from=ZZ&to=ZZ-T&under="+parcel), want[1:2])
	})
}

func TestTheRouteListsEveryOperationOfTheRealDescriptions(t *testing.T) {
	t.Parallel()
	corpus := filepath.Join(apptest.Samples(t), "corpus")
	table, err := os.ReadFile(filepath.Join(corpus, "operations.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	e, counts := simulator.Build(), map[catalog.Digest]int{}
	for i, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		file, count, _ := strings.Cut(line, "\t")
		id := fmt.Sprintf("ZZ/GOV/1/s%d/sample", i)
		e.Add(id)
		sample := e.Service(id)
		if sample.Description = simulator.FromFile(filepath.Join(corpus, file)); slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(file)) {
			sample.Type = catalog.OpenAPI
		}
		counts[catalog.DigestOf(sample.Description)], _ = strconv.Atoi(count)
	}
	s := apptest.New(t, testdb.SQLite(t), simulator.New(e))
	if run, _ := s.Collect(); run.Failures > 0 {
		t.Fatal(s.Admin(http.MethodGet, "/v1/failures", "").Body)
	}
	for digest, want := range counts {
		path := "/v1/descriptions/" + string(digest) + "/operations?"
		operations := all[contract.Operation](s, path+"limit=150")
		if same(t, string(digest), len(operations), want); len(operations) > 0 {
			one := all[struct{ Input, Output []contract.Field }](s, path+"fields=true&name="+url.QueryEscape(operations[0].Name))
			if len(one) != 1 || one[0].Input == nil || one[0].Output == nil {
				t.Errorf("%s has no fields: %+v", operations[0].Name, one)
			}
		}
	}
}
