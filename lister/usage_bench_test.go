package lister_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	random "math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// BenchmarkUsage asks each question about usage on the national workload, in which 20,000 pairs have called on every day of a year.
// Subjects are picked by a pair, so the busiest are asked about most often.
func BenchmarkUsage(b *testing.B) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			s := apptest.New(b, database(b), simulator.New(simulator.Generate(1000, 1)))
			questions := storeAYear(s)
			for _, question := range slices.Sorted(maps.Keys(questions)) {
				b.Run(question, func(b *testing.B) { measureAnswers(b, s, questions[question]) })
			}
		})
	}
}

// storeAYear gives a story some breaks and a year of calls, and gives the paths to ask by the name of their question.
func storeAYear(s *apptest.Story) map[string][]string {
	dice := random.New(random.NewPCG(1, 1))
	s.Collect()
	s.Sim.Edit(func(e *simulator.Ecosystem) {
		for range 300 {
			e.Mutate(dice)
		}
	})
	run, changes := s.Collect()
	calls := nationalCalls(s, dice)
	s.Called(run, 1, calls)
	// The copies go in day by day, as they would be read, which is what spreads a series over the disk.
	testdb.Exec(s.T, s.DB, `WITH RECURSIVE earlier (days) AS (SELECT 1 UNION ALL SELECT days + 1 FROM earlier WHERE days < 364)
		INSERT INTO usage_days SELECT series, day - days, calls, failed, 0, 0, 0, 0 FROM earlier CROSS JOIN usage_days ORDER BY days DESC, series`)
	testdb.Exec(s.T, s.DB, "UPDATE usage_series SET first_day = first_day - 364")
	testdb.Exec(s.T, s.DB, fmt.Sprint("UPDATE usage_spans SET since = since - ", (364*24*time.Hour).Microseconds()))
	if testdb.IsPostgres(s.DB) {
		testdb.Exec(s.T, s.DB, "VACUUM ANALYZE") // as autovacuum has done in that year
	}

	questions := map[string][]string{"page-home": {"/"}, "page-usage": {"/usage"}, "page-changes": {"/changes?breaking=true"}}
	for series := range calls {
		service, consumer := string(series.Service), string(series.Consumer)
		for question, path := range map[string]string{
			"consumers-of-service": "/v1/consumers/" + service, "consumers-of-member": "/v1/consumers/" + string(series.Service.Member().ID()),
			"consumers-in-a-year": "/v1/consumers/" + service + "?days=365", "dependencies": "/v1/dependencies/" + consumer,
			"dependencies-in-a-year": "/v1/dependencies/" + consumer + "?days=365", "diff": "/v1/affected/" + service,
			"used-by": "/v1/changes?used_by=" + consumer, "used-by-atom": "/v1/changes.atom?used_by=" + consumer,
			"page-of-service": "/usage/" + service,
		} {
			questions[question] = append(questions[question], path)
		}
	}
	for _, change := range changes {
		if insight.Hurts(change) {
			questions["affected"] = append(questions["affected"], fmt.Sprint("/v1/changes/", change.Seq))
		}
	}
	return questions
}

// nationalCalls is one day's calls. A few services have hundreds of consumers, and a few consumers call hundreds of services.
func nationalCalls(s *apptest.Story, dice *random.Rand) map[usage.Series]int64 {
	skewed := func(kind catalog.Kind) func() catalog.Record {
		records, err := s.Store.Records(testdb.Admin(s.T), queries.Query{Kind: kind, Removed: true})
		s.Must(err)
		dice.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		rank := random.NewZipf(dice, 1.01, 10, uint64(len(records)-1))
		return func() catalog.Record { return records[rank.Uint64()] }
	}
	consumers, services := skewed(catalog.KindSubsystem), skewed(catalog.KindService)
	calls := map[usage.Series]int64{}
	for range 20_000 {
		service := services()
		series := usage.Series{Consumer: consumers().ID, Service: service.ID}
		calls[series] = 1000
		if service.Type == catalog.OpenAPI {
			series.Operation = "GET /items/{id}"
			calls[series] = 900
		}
	}
	return calls
}

func measureAnswers(b *testing.B, s *apptest.Story, paths []string) {
	var took []time.Duration
	for b.Loop() {
		path, start := paths[random.IntN(len(paths))], time.Now()
		// A cookie of its own keeps the request from getting a kept reply.
		reply := s.Do(http.MethodGet, path, "", "Authorization", "Bearer "+apptest.AdminToken, "Cookie", "anew="+rand.Text())
		took = append(took, time.Since(start))
		if reply.Status != http.StatusOK {
			b.Fatalf("%s: status %d: %.300s", path, reply.Status, reply.Body)
		}
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
}
