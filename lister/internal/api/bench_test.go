package api_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// BenchmarkFeedDuringRun has 50 clients follow the first run of a national ecosystem, each
// asking for its next page a tenth of a second after the last.
func BenchmarkFeedDuringRun(b *testing.B) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			s := apptest.New(b, database(b), simulator.New(simulator.Generate(1000, 1)))
			s.Sim.SetLatency(20 * time.Millisecond)
			client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 50}}
			defer client.CloseIdleConnections()
			var (
				clients sync.WaitGroup
				ended   atomic.Bool
				took    [50][]time.Duration
			)
			for i := range took {
				clients.Go(func() {
					time.Sleep(time.Duration(i) * 2 * time.Millisecond)
					for page := (struct{ Cursor string }{}); !ended.Load(); time.Sleep(100 * time.Millisecond) {
						start := time.Now()
						response, err := client.Get(s.URL + "/v1/changes?since=" + page.Cursor)
						if err != nil || response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&page) != nil {
							b.Error(response, err)
							return
						}
						_ = response.Body.Close()
						took[i] = append(took[i], time.Since(start))
					}
				})
			}
			_, err := s.Collector.Run(b.Context(), "")
			ended.Store(true)
			clients.Wait()
			s.Must(err)
			all := slices.Concat(took[:]...)
			slices.Sort(all)
			b.ReportMetric(all[len(all)/2].Seconds()*1000, "ms/p50")
			b.ReportMetric(all[len(all)*99/100].Seconds()*1000, "ms/p99")
			b.ReportMetric(0, "ns/op")
		})
	}
}
