package gateway_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/gateway"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/source/xroad"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// An outage is a way for our own server to fail.
type outage struct {
	name string
	// after is how many providers' calls it relays first.
	after int64
	// relayingOnly leaves the client list and the global configuration working.
	relayingOnly bool
	// answer is nil if it hangs.
	answer http.HandlerFunc
	cause  string
}

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the caller has left
	<-r.Context().Done()
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func badGateway(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }

var outages = []outage{
	{name: "it freezes", after: 7, cause: "has stopped answering"},
	{name: "it dies", after: 7, answer: hangUp, cause: "connection to our Security Server broke"},
	{name: "its load balancer loses it", after: 7, answer: badGateway, cause: "HTTP status 502"},
	{name: "it stops relaying", after: 7, relayingOnly: true, cause: "though it answers by itself"},
	{name: "it relays nothing", relayingOnly: true, answer: badGateway, cause: "though it answers by itself"},
}

// An ownServer is one of our Security Servers before the simulator. A call that is to hang gets a short
// deadline, and no other can time out on a loaded machine.
type ownServer struct {
	gateway.Server
	outage  atomic.Pointer[outage]
	relayed atomic.Int64
	// settled counts the relayed calls that the gateway has passed on.
	settled atomic.Int64
}

func newOwnServer(t *testing.T, sim http.Handler) *ownServer {
	s := &ownServer{}
	callerOf := func(handler http.Handler, timeout time.Duration) *harvest.Caller {
		server := httptest.NewServer(handler)
		t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		client, err := xroad.New(xroad.Config{Server: server.URL, Client: catalog.ID("ZZ/GOV/1/catalog").Subsystem(), Timeout: timeout})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(client.Close)
		s.URL = server.URL
		return &harvest.Caller{XRoad: client, Own: "ZZ", Log: slog.New(slog.DiscardHandler)}
	}
	failing := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.outage.Load().answer(w, r) })
	patient := callerOf(failing, time.Minute)
	impatient := callerOf(http.HandlerFunc(hang), 100*time.Millisecond)
	working := callerOf(sim, time.Minute)
	s.Call = func(ctx context.Context, job harvest.Job) harvest.Reply {
		o, local := s.outage.Load(), job.Pool == runstate.ListClients
		switch {
		case o == nil, local && (o.relayingOnly || s.relayed.Load() <= o.after), !local && s.relayed.Add(1) <= o.after:
			return working.Call(ctx, job)
		}
		// A server that has failed gives no more answers, however slowly this machine delivers the earlier ones.
		// The wait has an end, since a probe that is left from the last run takes a turn and is not passed on.
		for began := time.Now(); s.settled.Load() < o.after && time.Since(began) < 3*time.Second; {
			time.Sleep(time.Millisecond)
		}
		if o.answer == nil {
			return impatient.Call(ctx, job)
		}
		return patient.Call(ctx, job)
	}
	return s
}

func (s *ownServer) fail(o *outage) {
	s.relayed.Store(0)
	s.settled.Store(0)
	s.outage.Store(o)
}

// newStory collects twelve providers through our own servers.
func newStory(t *testing.T, db string, servers int) (*apptest.Story, []*ownServer) {
	ecosystem := simulator.Build()
	for i := range 12 {
		ecosystem.Add(fmt.Sprintf("ZZ/COM/%d/shop/getPrice", i))
	}
	sim := simulator.New(ecosystem)
	config := gateway.Config{Environment: runstate.Environment{Own: "ZZ"}, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler)}
	var own []*ownServer
	for i := range servers {
		own = append(own, newOwnServer(t, sim))
		config.Servers = append(config.Servers, own[i].Server)
	}
	g := gateway.New(config)
	return apptest.New(t, db, sim, func(setup *apptest.Setup) {
		setup.Collector.Log = config.Log
		setup.Around = func(ctx context.Context, job harvest.Job, _ func(context.Context, harvest.Job) harvest.Reply) harvest.Reply {
			reply := g.Call(ctx, job)
			if reply.Fault == nil && reply.Server == own[0].URL && job.Pool != runstate.ListClients {
				own[0].settled.Add(1)
			}
			return reply
		}
	}), own
}

func TestWhenOurServerFailsTheRunFailsAndNoProviderIsMarked(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		s, own := newStory(t, db, 1)
		good, _ := s.Collect()
		for _, o := range outages {
			own[0].fail(&o)
			run := s.Expect(runstate.Failed)
			failures, err := s.Store.Failures(testdb.Admin(t), queries.FailureQuery{})
			s.Must(err)
			breakers, err := s.Store.Breakers(testdb.Admin(t))
			s.Must(err)
			if len(failures) != 1 || failures[0].Blame != faults.BlameUs || len(breakers) > 0 || !strings.Contains(run.Error, o.cause) {
				t.Errorf("when %s: error %q, failures %+v, breakers %+v", o.name, run.Error, failures, breakers)
			}
		}
		if status := apptest.Get[runstate.Freshness](s, "/v1/status"); status.LastGoodRun.ID != good.ID || !status.Instances[0].Failed() {
			t.Errorf("status = %+v", status)
		}
		page := s.Do(http.MethodGet, "/status", "").Body
		if !strings.Contains(page, "The last run of ZZ failed") || !strings.Contains(page, own[0].URL) || strings.Contains(page, "Nothing is failing") {
			t.Errorf("the status page does not name the failure and the server:\n%s", page)
		}
		own[0].fail(nil)
		s.Expect(runstate.OK)
	})
}

func TestTheRunGoesOnThroughAFallback(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		s, own := newStory(t, db, 2)
		for i, o := range outages {
			s.Sim.Edit(func(e *simulator.Ecosystem) { e.Add(fmt.Sprintf("ZZ/COM/%d/shop/getStock", i)) })
			own[0].fail(&o)
			run, _ := s.Collect()
			if run.Status != runstate.OK || run.Server != own[1].URL || !strings.Contains(run.Fallback, o.cause) {
				t.Errorf("when %s: run = %+v", o.name, run)
			}
			s.Exact()
		}
		if metrics := s.Do(http.MethodGet, "/metrics", "").Body; !strings.Contains(metrics, `on_fallback{xroad_instance="ZZ"} 1`) {
			t.Errorf("metrics = %s", metrics)
		}
		if page := s.Do(http.MethodGet, "/status", "").Body; !strings.Contains(page, "fallback server "+own[1].URL) {
			t.Errorf("the status page does not say which server is in use:\n%s", page)
		}
		own[0].fail(nil)
		if run := s.Expect(runstate.OK); run.Server != own[0].URL || run.Fallback != "" {
			t.Errorf("the next run did not go back to the first server: %+v", run)
		}
	})
}

func TestDeadProvidersAreNoReasonToLeaveOurServer(t *testing.T) {
	t.Parallel()
	s, own := newStory(t, testdb.SQLite(t), 2)
	s.Collect()
	for _, member := range []catalog.ID{"ZZ/COM/3", "ZZ/COM/4", "ZZ/COM/5"} {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: member})
	}
	if run := s.Expect(runstate.Partial); run.Failures != 6 || run.Server != own[0].URL {
		t.Errorf("run = %+v", run)
	}
	s.Sim.ResetStats()
	s.Expect(runstate.Partial)
	if stats := s.Sim.Stats(); stats.ProviderCalls() != 9*3+3 || stats.Calls[catalog.ListClients] != 1 {
		t.Errorf("calls = %v, want one to each server that is known to be dead, and no probe", stats.Calls)
	}
	if page := s.Do(http.MethodGet, "/status", "").Body; !strings.Contains(page, "/servers/ZZ/COM/3") {
		t.Errorf("the status page does not name the provider's server:\n%s", page)
	}
}
