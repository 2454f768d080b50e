package main

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

var kills = flag.Int("kills", 3, "how often the crash test kills the collector")

func TestKillingTheCollectorLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		ecosystem, random := simulator.Generate(max(*kills, 5), 1), rand.New(rand.NewPCG(1, 2))
		calls := ecosystem.FewestCalls()
		s := apptest.New(t, db, simulator.New(ecosystem))
		s.Sim.SetLatency(15 * time.Millisecond)
		env := beside(t, db, s.Sim)
		var follower apptest.Replica
		for range *kills {
			s.Sim.ResetStats()
			collector, after := env.start(t, "collect", "--max-calls", "2"), 1+random.IntN(calls*3/4)
			apptest.Eventually(t, "the run is under way", func() bool {
				follower.Follow(s)
				return s.Sim.Stats().ProviderCalls() >= after || !collector.running()
			})
			collector.stop(os.Kill)
			s.Sim.Edit(func(e *simulator.Ecosystem) { e.Mutate(random) })
		}
		s.Sim.SetLatency(0)
		release := s.Sim.Hold() // this one is sure to die in mid-run
		collector := env.start(t, "collect")
		apptest.Eventually(t, "a call is held", func() bool { return s.Sim.Stats().Held > 0 || !collector.running() })
		collector.stop(os.Kill)
		release()
		apptest.Eventually(t, "a run is whole", func() bool {
			run, err := s.Collector.Run(t.Context(), "")
			if !errors.Is(err, runstate.ErrBusy) { // PostgreSQL takes a moment to notice the closed connection
				s.Must(err)
			}
			return run.Status == runstate.OK
		})
		follower.Follow(s)
		s.Matches(&follower)
		s.Exact()
		runs, err := s.Store.Runs(testdb.Admin(t), 0, 1000)
		s.Must(err)
		count := map[runstate.Status]int{}
		for _, run := range runs {
			count[run.Status]++
		}
		if t.Log(count); count[runstate.Interrupted] == 0 || count[runstate.Running] > 0 {
			t.Errorf("runs by status = %v, want the dead ones interrupted", count)
		}
	})
}

func TestSIGTERMCommitsWhatIsFinished(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		s := apptest.New(t, db, simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel", "ZZ/GOV/2/tax/getDebt")))
		s.Sim.Fail(simulator.Rule{Fault: simulator.Hang, Under: "ZZ/GOV/2"})
		serve := beside(t, db, s.Sim).start(t, "serve", "--listen", "127.0.0.1:0", "--timeout", "1h")
		lister := serve.lister()
		apptest.Eventually(t, "the living provider is collected", func() bool { return apptest.Get[runstate.Freshness](lister, "/v1/status").Counts.Services == 1 })
		if status := serve.stop(syscall.SIGTERM); status != 0 {
			t.Errorf("exit status %d: %s", status, serve.output)
		}
		runs, err := s.Store.Runs(testdb.Admin(t), 0, 10)
		s.Must(err)
		if !slices.EqualFunc(runs, []runstate.Status{runstate.Interrupted}, func(r runstate.Run, want runstate.Status) bool { return r.Status == want }) {
			t.Errorf("runs = %+v", runs)
		}
		s.Sim.Heal()
		s.Expect(runstate.OK, "created ZZ/GOV/2/tax/getDebt")
	})
}
