package actors_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func shops(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("ZZ/COM/%03d/shop/getPrice", i))
	}
	return ids
}

// start begins a run, and gives the way to wait for it.
func start(ctx context.Context, s *apptest.Story) (wait func() runstate.Run) {
	done := make(chan runstate.Run, 1)
	go func() {
		run, err := s.Collector.Run(ctx, "")
		if err != nil {
			run.Error = err.Error()
		}
		done <- run
	}()
	return func() runstate.Run { return <-done }
}

func tune(s *apptest.Story, t runstate.Tuning) {
	_, err := s.Store.EditControl(testdb.Admin(s.T), func(c *runstate.Control) error { c.Tuning = c.Tuning.With(t); return nil })
	s.Must(err)
}

func held(s *apptest.Story, calls int) {
	s.T.Helper()
	apptest.Eventually(s.T, fmt.Sprint(calls, " calls are in flight"), func() bool { return s.Sim.Stats().Held == calls })
}

func TestPoolsAndLimitsChangeInMidRunAndLoseNoJob(t *testing.T) {
	apptest.Each(t, shops(12), func(t *testing.T, s *apptest.Story) {
		three := 3
		tune(s, runstate.Tuning{Sizes: map[runstate.Pool]int{runstate.ListMethods: 1, runstate.FetchWSDL: 0}, MaxCalls: &three})
		release := s.Sim.Hold()
		wait := start(t.Context(), s)
		held(s, 1)
		tune(s, runstate.Tuning{Sizes: map[runstate.Pool]int{runstate.ListMethods: 8}})
		held(s, 3)
		tune(s, runstate.Tuning{MaxCalls: new(int)})
		held(s, 8)
		tune(s, runstate.Tuning{Sizes: map[runstate.Pool]int{runstate.ListMethods: 2, runstate.FetchWSDL: 1}})
		release()
		if run := wait(); run.Status != runstate.OK || run.Calls != 2+36 || s.Sim.Stats().Peak > 9 {
			t.Errorf("run = %+v, with a peak of %d", run, s.Sim.Stats().Peak)
		}
		s.Exact()
	})
}

func TestAPanicCostsOneJob(t *testing.T) {
	apptest.Each(t, shops(4), func(t *testing.T, s *apptest.Story) {
		run, _ := s.Collect()
		failures, err := s.Store.Failures(testdb.Admin(t), queries.FailureQuery{})
		if err != nil || run.Status != runstate.Partial || len(failures) != 1 || failures[0].Blame != faults.BlameUs || run.Changes != 16 {
			t.Errorf("run = %+v, failures = %+v, %v", run, failures, err)
		}
	}, func(setup *apptest.Setup) {
		setup.Collector.Log = slog.New(slog.DiscardHandler)
		setup.Collector.Tuning.Sizes = map[runstate.Pool]int{runstate.FetchWSDL: 1}
		setup.Around = func(ctx context.Context, job harvest.Job, call func(context.Context, harvest.Job) harvest.Reply) harvest.Reply {
			if job.Call == catalog.GetWSDL && job.Subject.Under("ZZ/COM/000") {
				panic("a bug")
			}
			return call(ctx, job)
		}
	})
}

func TestASlowProviderHoldsUpNoOtherAndAStoppedRunKeepsWhatItFinished(t *testing.T) {
	apptest.Each(t, shops(8), func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Hang, Under: "ZZ/COM/000"})
		ctx, stop := context.WithCancel(t.Context())
		wait := start(ctx, s)
		apptest.Eventually(t, "the others are committed", func() bool {
			return len(apptest.Get[struct{ Items []catalog.Record }](s, "/v1/services").Items) == 7
		})
		if _, err := s.Collector.Run(t.Context(), ""); !errors.Is(err, runstate.ErrBusy) {
			t.Errorf("a second run gave %v", err)
		}
		if runs := apptest.Get[struct{ Items []runstate.Run }](s, "/v1/runs").Items; len(runs) != 1 || runs[0].Status != runstate.Running {
			t.Errorf("runs = %+v", runs)
		}
		stop()
		if run := wait(); run.Status != runstate.Interrupted || run.Failures != 0 {
			t.Errorf("run = %+v", run)
		}
		s.Sim.Heal()
		s.Expect(runstate.OK, "created ZZ/COM/000/shop/getPrice")
	}, func(setup *apptest.Setup) {
		setup.Collector.Tuning.Sizes = map[runstate.Pool]int{runstate.ListMethods: 2}
	})
}

func TestARunEndsEvenWithAPoolOfNone(t *testing.T) {
	apptest.Each(t, shops(1), func(t *testing.T, s *apptest.Story) {
		tune(s, runstate.Tuning{Sizes: map[runstate.Pool]int{runstate.ListMethods: 0}})
		if run, _ := s.Collect(); run.Status != runstate.Failed || run.Error == "" {
			t.Errorf("run = %+v", run)
		}
	}, func(setup *apptest.Setup) {
		setup.Collector.Log, setup.Collector.RunTimeout = slog.New(slog.DiscardHandler), 300*time.Millisecond
	})
}

func TestARunThatAnotherHasFollowedWritesNothing(t *testing.T) {
	apptest.Each(t, shops(2), func(t *testing.T, s *apptest.Story) {
		release := s.Sim.Hold()
		wait := start(t.Context(), s)
		held(s, 2)
		apptest.Eventually(t, "the members are committed", func() bool { return apptest.Get[runstate.Freshness](s, "/v1/status").Counts.Members == 2 })
		_, err := s.Store.BeginRun(testdb.Admin(t), "") // as after its lock has lapsed
		s.Must(err)
		release()
		if run := wait(); run.Status != runstate.Failed || s.Do(http.MethodGet, "/v1/services/"+shops(1)[0], "").Status != http.StatusNotFound {
			t.Errorf("run = %+v", run)
		}
		if runs := apptest.Get[struct{ Items []runstate.Run }](s, "/v1/runs").Items; runs[1].Status != runstate.Interrupted {
			t.Errorf("runs = %+v", runs)
		}
	}, func(setup *apptest.Setup) { setup.Collector.Log = slog.New(slog.DiscardHandler) })
}

func TestARunForOneMemberAsksNoOther(t *testing.T) {
	apptest.Each(t, shops(3), func(t *testing.T, s *apptest.Story) {
		run, err := s.Collector.Run(t.Context(), "ZZ/COM/001")
		if err != nil || run.Status != runstate.OK || s.Sim.Stats().ProviderCalls() != 3 {
			t.Errorf("run = %+v, %v, after %v", run, err, s.Sim.Stats().Calls)
		}
		if !apptest.Get[runstate.Freshness](s, "/v1/status").Stale {
			t.Error("a run for one member made the whole catalogue fresh")
		}
	})
}

func TestAnUrgentJobSharesTheRunsCallInFlight(t *testing.T) {
	apptest.Each(t, shops(1), func(t *testing.T, s *apptest.Story) {
		release := s.Sim.Hold()
		wait := start(t.Context(), s)
		held(s, 1)
		job := harvest.Job{Urgent: true, Pool: runstate.ListMethods}
		job.Call, job.Subject = catalog.ListSOAP, "ZZ/COM/000/shop"
		brief, stop := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer stop()
		if s.Collector.Do(brief, job); s.Sim.Stats().Held != 1 {
			t.Errorf("%d calls wait, want only the run's", s.Sim.Stats().Held)
		}
		release()
		if run := wait(); run.Status != runstate.OK || s.Sim.Stats().Calls[catalog.ListSOAP] != 1 {
			t.Errorf("run = %+v after %v", run, s.Sim.Stats().Calls)
		}
	})
}
