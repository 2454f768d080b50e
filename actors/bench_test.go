package actors_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	inFlight    = 16
	callTimeout = 5 * time.Second
)

// BenchmarkRun collects a national ecosystem twice, and prints each run's time against the
// floor, or where there is no latency against a client that makes the same calls and keeps nothing.
func BenchmarkRun(b *testing.B) {
	for _, workload := range []struct {
		name    string
		latency time.Duration
		dead    bool
	}{{"20ms", 20 * time.Millisecond, false}, {"20ms-dead", 20 * time.Millisecond, true}, {"no-latency", 0, false}} {
		for _, database := range []struct {
			name string
			open func(testing.TB) string
		}{{"sqlite", testdb.SQLite}, {"postgres", testdb.Postgres}} {
			b.Run(workload.name+"/"+database.name, func(b *testing.B) {
				db := database.open(b)
				sim, dead := national(workload.dead)
				sim.SetLatency(workload.latency)
				tape := &tape{next: sim}
				server := httptest.NewServer(tape)
				defer server.Close()
				s := apptest.New(b, db, sim, func(setup *apptest.Setup) {
					calls := inFlight
					setup.XRoad.Server, setup.XRoad.Timeout, setup.Collector.Log = server.URL, callTimeout, slog.New(slog.DiscardHandler)
					setup.Collector.Tuning = runstate.Tuning{MaxCalls: &calls, Sizes: map[runstate.Pool]int{runstate.ListMethods: 16, runstate.FetchWSDL: 16, runstate.FetchOpenAPI: 16}}
				})
				first := timedRun(s)
				sim.ResetStats()
				tape.requests = nil
				repeat := timedRun(s)
				stats := sim.Stats()
				base := (workload.latency*time.Duration(stats.ProviderCalls()-stats.Hung) + callTimeout*time.Duration(dead)).Seconds() / inFlight
				against := "floor"
				if dead == 0 {
					bare := tape.replay(b, server.URL)
					if b.ReportMetric(bare, "s/bare"); workload.latency == 0 {
						base, against = bare, "bare"
					}
				}
				b.ReportMetric(first, "s/first")
				b.ReportMetric(repeat, "s/repeat")
				b.ReportMetric(first/base, "first/"+against)
				b.ReportMetric(repeat/base, "repeat/"+against)
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

// national is a thousand members, if asked with a tenth of their servers dead.
func national(withDead bool) (sim *simulator.Server, dead int) {
	ecosystem := simulator.Generate(1000, 1)
	var servers []string
	for _, member := range ecosystem.Members {
		for _, subsystem := range member.Subsystems {
			servers = append(servers, subsystem.Servers...)
			for _, service := range subsystem.Services {
				service.Description = service.Body() // written now, and not while the clock runs
			}
		}
	}
	slices.Sort(servers)
	sim = simulator.New(ecosystem)
	for i, code := range slices.Compact(servers) {
		if withDead && i%10 == 0 {
			sim.Fail(simulator.Rule{Fault: simulator.Hang, Server: code})
			dead++
		}
	}
	return sim, dead
}

func timedRun(s *apptest.Story) float64 {
	start := time.Now()
	run, err := s.Collector.Run(s.T.Context(), "")
	if s.Must(err); !run.Good() {
		s.T.Fatalf("run = %+v", run)
	}
	return time.Since(start).Seconds()
}

// A tape records requests, so that a bare client can make them again.
type tape struct {
	next     http.Handler
	mu       sync.Mutex
	requests []recorded
}

type recorded struct {
	method, target string
	header         http.Header
	body           []byte
}

func (t *tape) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	t.mu.Lock()
	t.requests = append(t.requests, recorded{r.Method, r.RequestURI, r.Header, body})
	t.mu.Unlock()
	t.next.ServeHTTP(w, r)
}

func (t *tape) replay(b *testing.B, url string) float64 {
	queue := make(chan recorded, len(t.requests))
	for _, r := range t.requests {
		queue <- r
	}
	close(queue)
	client, start := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: inFlight}}, time.Now()
	defer client.CloseIdleConnections()
	var workers sync.WaitGroup
	for range inFlight {
		workers.Go(func() {
			for r := range queue {
				request, _ := http.NewRequestWithContext(context.Background(), r.method, url+r.target, bytes.NewReader(r.body))
				request.Header = r.header
				response, err := client.Do(request)
				if err != nil {
					b.Error(err)
					return
				}
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
		})
	}
	workers.Wait()
	return time.Since(start).Seconds()
}
