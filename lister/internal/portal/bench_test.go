package portal_test

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// BenchmarkPages asks for each kind of page on the national workload, over HTTP. Records are
// picked at random, so most contracts are analysed for the request that shows them.
func BenchmarkPages(b *testing.B) {
	for name, db := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			s, random := apptest.New(b, db(b), simulator.New(simulator.Generate(1000, 1))), rand.New(rand.NewPCG(1, 1))
			s.Pass(-48 * time.Hour)
			s.Collect()
			s.Pass(48 * time.Hour)
			s.Sim.Edit(func(e *simulator.Ecosystem) {
				for range 200 {
					e.Mutate(random)
				}
			})
			_, changes := s.Collect()
			edited, err := s.Store.Records(testdb.Admin(b), queries.Query{Kind: catalog.KindMember, Limit: 1})
			s.Must(err)
			pages := map[string][]string{
				"home": {"/"}, "home-after-a-commit": {"/"}, "search": {"/search?q=parcel", "/search?q=register", "/search?q=vessel+request"}, "status": {"/status"},
				"members": {"/members", "/members?after=500"}, "services": {"/services", "/services?type=REST"}, "servers": {"/servers"},
				"changes": {"/changes", "/changes?breaking=true"}, "past": {"/services?at=" + time.Now().AddDate(0, 0, -1).Format(time.DateOnly)},
			}
			for _, c := range changes {
				pages["change"] = append(pages["change"], "/changes/"+strconv.FormatInt(c.Seq, 10))
			}
			for _, kind := range []catalog.Kind{catalog.KindMember, catalog.KindSubsystem, catalog.KindService, catalog.KindServer} {
				records, err := s.Store.Records(testdb.Admin(b), queries.Query{Kind: kind})
				s.Must(err)
				for _, r := range records {
					pages[string(kind)] = append(pages[string(kind)], "/"+string(kind)+"s/"+url.PathEscape(string(r.ID)))
				}
			}
			for page, paths := range pages {
				b.Run(page, func(b *testing.B) {
					var took []time.Duration
					for b.Loop() {
						if page == "home-after-a-commit" { // which must count its figures anew
							b.StopTimer()
							_, err := s.Store.Annotate(testdb.Admin(b), edited[0].ID, annotation.Edit{Title: new(strconv.Itoa(random.Int()))})
							s.Must(err)
							b.StartTimer()
						}
						path, start := paths[random.IntN(len(paths))], time.Now()
						if reply := s.Do(http.MethodGet, path, ""); reply.Status != http.StatusOK {
							b.Fatalf("%s: status %d", path, reply.Status)
						}
						took = append(took, time.Since(start))
					}
					slices.Sort(took)
					b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
				})
			}
		})
	}
}
