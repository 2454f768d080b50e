package xrcatapi_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/xrcatapi"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
)

const (
	member  = "ZZ/GOV/42"
	land    = member + "/land"
	parcels = land + "/parcels"
	taxes   = "ZZ/COM/7/tax/returns:v1"
)

// A couple is a source, its mirror, and a replicator between them.
type couple struct {
	*replicator.Pair
	source, mirror *apptest.Story
}

func newCouple(source *apptest.Story) *couple {
	t, db := source.T, testdb.SQLite
	if strings.Contains(source.DB, "://") {
		db = testdb.Postgres
	}
	mirror := apptest.New(t, db(t), simulator.New(simulator.Build()), func(s *apptest.Setup) { s.Lister.Mirror = true })
	memory, err := persistence.Open(t.Context(), db(t))
	source.Must(err)
	t.Cleanup(func() { source.Must(memory.Close()) })
	return &couple{&replicator.Pair{
		ID: "test", Store: memory, Log: slog.New(slog.DiscardHandler),
		Ends: [2]replicator.End{xrcatapi.New(source.URL, apptest.AdminToken), xrcatapi.New(mirror.URL, apptest.AdminToken)},
	}, source, mirror}
}

func (c *couple) poll() replicator.Report {
	c.source.T.Helper()
	report, err := c.Poll(testdb.Admin(c.source.T))
	if err != nil || report.Waiting > 0 {
		c.source.T.Fatalf("the poll gave %+v", report)
	}
	return report
}

// inStep polls, and checks that the mirror's replayed feed is the source's catalogue and stays so.
func (c *couple) inStep() {
	t := c.source.T
	t.Helper()
	c.poll()
	var replica apptest.Replica
	replica.Follow(c.mirror)
	c.mirror.Matches(&replica)
	want, err := c.source.Store.Records(testdb.Admin(t), queries.Query{})
	c.source.Must(err)
	got, err := c.mirror.Store.Records(testdb.Admin(t), queries.Query{})
	c.source.Must(err)
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(catalog.Record{}, "Changed", "Fetched", "DescriptionChanged", "Annotations.Changed")); diff != "" {
		t.Fatalf("(-source +mirror):\n%s", diff)
	}
	c.idle()
}

// idle checks that a further poll changes nothing on either side.
func (c *couple) idle() {
	c.source.T.Helper()
	heads := func() string {
		return c.source.Admin(http.MethodGet, "/v1/changes?since=now", "").Body + c.mirror.Admin(http.MethodGet, "/v1/changes?since=now", "").Body
	}
	before := heads()
	if report := c.poll(); report.Compared > 0 || heads() != before {
		c.source.T.Errorf("a further poll was not idle: %+v", report)
	}
}

// idleRequests counts what a new process's poll asks of each end.
func (c *couple) idleRequests() [2]int64 {
	var counts [2]atomic.Int64
	defer func(ends [2]replicator.End) { c.Ends = ends }(c.Ends)
	for i, s := range []*apptest.Story{c.source, c.mirror} {
		target, err := url.Parse(s.URL)
		s.Must(err)
		proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { counts[i].Add(1); r.SetURL(target) }})
		defer proxy.Close()
		c.Ends[i] = xrcatapi.New(proxy.URL, apptest.AdminToken)
	}
	c.poll()
	return [2]int64{counts[0].Load(), counts[1].Load()}
}

func annotate(s *apptest.Story, id, body string) {
	s.T.Helper()
	apptest.Decode[annotation.Sheet](s, s.Admin(http.MethodPut, "/admin/annotations/"+id, body))
}

func sheet(s *apptest.Story, id string) annotation.Sheet {
	s.T.Helper()
	return apptest.Decode[annotation.Sheet](s, s.Admin(http.MethodGet, "/admin/annotations/"+id, ""))
}

func history(s *apptest.Story, id catalog.ID) []catalog.Change {
	changes, err := s.Store.Latest(testdb.Admin(s.T), 0, queries.History(id), 100)
	s.Must(err)
	return changes
}

// serve gives a service an OpenAPI document with the paths.
func serve(s *apptest.Story, id, title string, paths ...string) catalog.Digest {
	for i, path := range paths {
		paths[i] = fmt.Sprintf(`%q:{"get":{"responses":{"200":{"description":"ok"}}}}`, path)
	}
	body := fmt.Appendf(nil, `{"openapi":"3.0.0","info":{"title":%q,"version":"1"},"paths":{%s}}`, title, strings.Join(paths, ","))
	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(id).Type, e.Service(id).Description = catalog.OpenAPI, body })
	return catalog.DigestOf(body)
}

// commit stores what no simulated Security Server would give.
func commit(s *apptest.Story, u runstate.Update) {
	run, err := s.Store.BeginRun(testdb.Admin(s.T), "")
	s.Must(err)
	_, err = s.Store.Commit(testdb.Admin(s.T), run, u)
	s.Must(err)
}

func TestAMirrorFollowsItsSource(t *testing.T) {
	apptest.Each(t, []string{parcels, taxes}, func(t *testing.T, s *apptest.Story) {
		c := newCouple(s)
		s.Pass(-time.Hour)
		serve(s, parcels, "Land", "/plots", "/easements")
		s.Collect()
		// An import keeps texts that are no descriptions. This one is also larger than an ordinary request.
		junk := []byte("<html>" + strings.Repeat("x", 1<<20))
		old, err := s.Store.Record(testdb.Admin(t), taxes)
		s.Must(err)
		old.Description = catalog.DigestOf(junk)
		commit(s, runstate.Update{
			Documents: []documents.Document{{Digest: old.Description, MediaType: "text/xml", Covers: []string{}, Body: junk}},
			Seen: catalog.Seen{Records: []catalog.Record{old, {
				ID: "ytj:42", Name: "Land Board", Source: catalog.Source{Call: "ytj", Subject: "42"},
				Organization: catalog.Organization{Code: "42", Registry: "ytj", Contacts: []catalog.Contact{{Type: "email", Value: "land@example.org"}}},
			}}},
		})
		began := c.mirror.Store.Now()
		c.inStep()
		if r := history(c.mirror, parcels)[0]; r.Time.Before(began) || r.Data.Changed.Before(began) || r.Data.DescriptionChanged.Before(began) {
			t.Errorf("the mirror's stamps are not its own: %+v", r)
		}
		if got := c.mirror.Admin(http.MethodGet, "/v1/descriptions/"+string(old.Description), ""); got.Body != string(junk) {
			t.Errorf("the imported text came as %d with %d bytes", got.Status, len(got.Body))
		}
		if hits := c.mirror.Admin(http.MethodGet, "/v1/search?q=easements", "").Body; !strings.Contains(hits, parcels) {
			t.Errorf("the mirror's search gives %s", hits)
		}

		serve(s, parcels, "Land", "/plots")
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member(member).Name = "Renamed"; e.Remove("ZZ/COM/7") })
		s.Collect()
		c.inStep()
		if change := history(c.mirror, parcels)[0]; !change.Breaking || !slices.Equal(change.Fields, []string{"description"}) {
			t.Errorf("the verdict was lost: %+v", change)
		}
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Restore("ZZ/COM/7") })
		for round, random := 0, rand.New(rand.NewPCG(1, 1)); round < 6; round++ {
			s.Collect()
			if round%2 == 0 {
				c.inStep()
			}
			s.Sim.Edit(func(e *simulator.Ecosystem) { e.Mutate(random); e.Mutate(random); e.Mutate(random) })
		}
		c.inStep()

		stale := func() bool { return apptest.Get[runstate.Freshness](c.mirror, "/v1/status").Stale }
		fresh := !stale()
		c.mirror.Pass(31 * time.Hour)
		neglected := stale()
		if requests := c.idleRequests(); requests != [2]int64{1, 1} || !fresh || !neglected || stale() {
			t.Errorf("an idle poll made %v requests; fresh %t, then stale %t, then stale %t", requests, fresh, neglected, stale())
		}
	})
}

func TestAnnotationsFlowBothWays(t *testing.T) {
	apptest.Each(t, []string{parcels, taxes}, func(t *testing.T, s *apptest.Story) {
		c := newCouple(s)
		s.Collect()
		annotate(s, member, `{"tags":["maps"],"notes":"Two\nlines"}`)
		c.inStep()
		annotate(c.mirror, land, `{"title":"Land register","on_behalf_of":"an editor"}`)
		annotate(s, member, `{"tags":null}`)
		c.inStep()
		if got := sheet(s, land); got.Title != "Land register" || !strings.HasPrefix(got.Author, "an editor via ") {
			t.Errorf("the source has %+v", got)
		}

		annotate(s, land, `{"title":"Inside"}`)
		annotate(c.mirror, land, `{"title":"Outside","contact":"land@example.org"}`)
		annotate(c.mirror, taxes, `{"title":"Too late"}`)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(taxes) })
		s.Collect()
		c.inStep()
		if got := sheet(c.mirror, land); got.Title != "Inside" || got.Contact == "" || len(got.Notices) != 1 || got.Notices[0].Value != "Outside" || got.Notices[0].Refused {
			t.Errorf("after a conflict the mirror has %+v", got)
		}
		if got := sheet(c.mirror, taxes); got.Title != "" || len(got.Notices) != 1 || got.Notices[0].Value != "Too late" || !got.Notices[0].Refused {
			t.Errorf("after an edit of what was removed the mirror has %+v", got)
		}

		c.Ends[replicator.Left] = xrcatapi.New(s.URL, "")
		annotate(c.mirror, parcels, `{"title":"Unwanted"}`)
		c.inStep()
		if got := sheet(c.mirror, parcels); len(got.Notices) != 1 || !strings.Contains(got.Notices[0].Reason, "annotate scope") {
			t.Errorf("under a source that may only be read the mirror has %+v", got)
		}
	})
}

func TestOnlyAMirrorTakesRecords(t *testing.T) {
	apptest.Each(t, []string{parcels}, func(t *testing.T, s *apptest.Story) {
		c := newCouple(s)
		const path, body = "/admin/mirror/records", `{"writes":[{"id":"ZZ/GOV/9","record":{}},{"id":"ZZ/GOV/8/orphan","record":{}},{"id":"ZZ","record":{}},{"id":"ZZ/GOV/9","record":{}}]}`
		if got := s.Admin(http.MethodPost, path, body); got.Status != http.StatusConflict || !strings.Contains(got.Body, "--mirror") {
			t.Errorf("a collector answers %d %s", got.Status, got.Body)
		}
		if got := c.mirror.Admin(http.MethodPost, "/admin/annotations", body); strings.Count(got.Body, "refused") != 4 {
			t.Errorf("records sent as annotations: %s", got.Body)
		}
		if got := c.mirror.Do(http.MethodPost, path, body, "Content-Type", "application/json"); got.Status != http.StatusUnauthorized && got.Status != http.StatusForbidden {
			t.Errorf("without a token: %d %s", got.Status, got.Body)
		}
		got := c.mirror.Admin(http.MethodPost, path, body).Body
		for _, want := range []string{`"seq":1`, "parent is missing", "names no record", `"stale":true`} {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %s", got, want)
			}
		}
		// What the source does not know is taken away again.
		s.Collect()
		c.inStep()
	})
}

// BenchmarkMirrorNational times the first copy of 1,000 members, with all three parties in one process.
func BenchmarkMirrorNational(b *testing.B) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			s := apptest.New(b, database(b), simulator.New(simulator.Generate(1000, 1)))
			s.Collect()
			for b.Loop() {
				b.StopTimer()
				c, before := newCouple(s), apptest.CPUTime()
				b.StartTimer()
				report := c.poll()
				b.StopTimer()
				b.ReportMetric((apptest.CPUTime() - before).Seconds(), "cpu-s")
				b.ReportMetric(float64(report.Right.Written), "records")
				c.inStep()
				requests := c.idleRequests()
				b.ReportMetric(float64(max(requests[0], requests[1])), "idle-requests/end")
				b.StartTimer()
			}
		})
	}
}
