package runner_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/runner"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	land = "ZZ/GOV/1/land"
	tax  = "ZZ/GOV/2/tax"
	post = "ZZ/GOV/3/post"
)

var providers = []string{land + "/getParcel", tax + "/getDebt", post + "/getCode"}

// beginElsewhere begins a run as another process would. die lets go of it without a word.
func beginElsewhere(s *apptest.Story, scope catalog.ID) (die func()) {
	held, release, err := s.Store.Lock(testdb.Admin(s.T), runstate.RunLock)
	s.Must(err)
	_, err = s.Store.Begin(held, runstate.Order{Trigger: runstate.Requested, Environment: zz, Scope: scope})
	s.Must(err)
	return release
}

func TestADeadRunShowsAsInterruptedAndIsMadeAgainOnce(t *testing.T) {
	apptest.Each(t, providers, func(t *testing.T, s *apptest.Story) {
		die := beginElsewhere(s, tax)
		if last := status(s).LastRun; last.Status != runstate.Running {
			t.Errorf("while its process lives, the run is %s", last.Status)
		}
		die()
		if last := status(s).LastRun; last.Status != runstate.Interrupted || last.Finished.IsZero() {
			t.Errorf("with no collector left, the run is %+v", last)
		}

		leader := serve(s, "@every 5h", runner.Runner{Leader: true})
		leader.settle()
		if all := runs(s); len(all) != 2 || all[0].Scope != tax || all[0].Status != runstate.OK {
			t.Errorf("after a failover the runs are %+v, want one more, of the unfinished scope", all)
		}
		if due := time.Until(status(s).NextRun); due < 4*time.Hour || due > 5*time.Hour {
			t.Errorf("the next run is due in %v", due)
		}
		order(s, "schedule/pause")
		paused := status(s).NextRun
		order(s, "schedule/resume")
		leader.stop()
		if stopped := status(s).NextRun; !paused.IsZero() || !stopped.IsZero() {
			t.Errorf("a run is promised while paused (%v) or with no collector (%v)", paused, stopped)
		}
	}, quiet)
}

func TestARequestWaitsInTheQueueUntilItsRunBegins(t *testing.T) {
	apptest.Each(t, providers, func(t *testing.T, s *apptest.Story) {
		die := beginElsewhere(s, land)
		first := serve(s, "off", runner.Runner{})
		s.Admin(http.MethodPost, "/admin/runs", `{"scope":"`+tax+`"}`)
		from := first.looks.Load()
		apptest.Eventually(t, "the runner has seen it twice", func() bool {
			if len(waiting(s)) != 1 {
				t.Fatal("the request has left the queue while another process collects")
			}
			return first.looks.Load() >= from+2
		})
		first.stop()
		if len(waiting(s)) != 1 {
			t.Fatal("a stop has lost the request")
		}

		s.Admin(http.MethodPost, "/admin/runs/cancel", "")
		die()
		cancelled := runstate.Order{Trigger: runstate.Requested, Scope: tax, Takes: []catalog.ID{tax}}
		if run, err := s.Collector.Collect(t.Context(), cancelled); err == nil {
			t.Errorf("a request that was cancelled meanwhile gave %+v", run)
		}
		serve(s, "off", runner.Runner{})
		order(s, "runs")
		if all := runs(s); len(all) != 2 || all[0].Trigger != runstate.Requested || all[0].Scope != "" {
			t.Errorf("runs = %+v", all)
		}
	}, quiet)
}

func TestARecheckAsksOnlyWhatIsWatchedAndIsNoFullRun(t *testing.T) {
	apptest.Each(t, providers, func(t *testing.T, s *apptest.Story) {
		full, _ := s.Collect()
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Remove(land + "/getParcel")
			e.Remove(post + "/getCode")
		})
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: tax})
		s.Sim.ResetStats()
		watched := func(context.Context) ([]catalog.ID, error) { return []catalog.ID{tax, land, "ZZ/GOV/9/unknown"}, nil }
		rechecking := serve(s, "off", runner.Runner{RecheckEvery: time.Millisecond, RecheckMax: 1, Watched: watched})
		apptest.Eventually(t, "each has had two turns", func() bool { last := status(s).LastRecheck; return last != nil && last.ID > full.ID+6 })
		rechecking.stop()

		active := func(id string) bool { return apptest.Get[catalog.Record](s, "/v1/services/"+id).Active() }
		if active(land+"/getParcel") || !active(post+"/getCode") {
			t.Error("want the watched service's removal found, and the other subsystem not asked")
		}
		now := status(s)
		if len(runs(s)) != 1 || now.LastRun.ID != full.ID || now.LastGoodRun.ID != full.ID || now.Instances[0].LastGoodRun.ID != full.ID {
			t.Errorf("rechecks show as runs: %+v", now)
		}
		if now.Failures != 2 || now.Instances[0].BreakersOpen != 1 {
			t.Errorf("status = %+v, want the dead provider marked", now)
		}

		s.Sim.ResetStats()
		run, err := s.Collector.Collect(t.Context(), runstate.Order{Trigger: runstate.Recheck, Subsystems: []catalog.ID{tax, post}})
		if calls := s.Sim.Stats().ProviderCalls(); err != nil || calls != 2 || run.Changes != 1 {
			t.Errorf("%d calls, want two listings and none past the resting breaker; run = %+v, %v", calls, run, err)
		}
	}, quiet)
}

func TestEachInstanceHasItsOwnState(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		test := apptest.New(t, db, simulator.New(simulator.Build("YY/COM/7/shop/getPrice", "YY/COM/8/shop/getPrice")), quiet,
			func(setup *apptest.Setup) {
				setup.Collector.Harvest.Own, setup.Collector.Harvest.Instances = "YY", []catalog.ID{"YY"}
			})
		s := apptest.New(t, db, simulator.New(simulator.Build(providers...)), quiet)
		test.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "YY/COM/8"})
		test.Collect()
		test.Sim.Edit(func(e *simulator.Ecosystem) { e.Members = nil })
		lastGood, _ := test.Collect()
		before := status(s).Instances[0]

		s.Pass(31 * time.Hour)
		s.Collect()
		now := status(s)
		yy, own := now.Instances[0], now.Instances[1]
		if !now.Stale || !yy.Stale || own.Stale || yy.LastGoodRun.ID != lastGood.ID || now.LastGoodRun.ID != lastGood.ID {
			t.Errorf("a good run of ZZ hides that YY is stale: %+v", now)
		}
		if yy.Failures != 2 || yy.Held != 2 || yy.BreakersOpen != 1 || yy.Failures != before.Failures || own.Failures+own.Held > 0 {
			t.Errorf("a run of ZZ has touched YY's failures, holds or breakers: %+v", yy)
		}
		metrics := s.Do(http.MethodGet, "/metrics", "").Body
		for _, want := range []string{
			`xrcat_instance_stale{xroad_instance="YY"} 1`, `xrcat_instance_stale{xroad_instance="ZZ"} 0`,
			`xrcat_instance_held_removals{state="waiting",xroad_instance="YY"} 2`,
		} {
			if !strings.Contains(metrics, want) {
				t.Errorf("the metrics lack %s", want)
			}
		}

		// The collector of ZZ leaves YY's requests to YY's.
		s.Admin(http.MethodPost, "/admin/runs", `{"scope":"YY/COM/7"}`)
		s.Admin(http.MethodPost, "/admin/runs", `{"scope":"ZZ"}`)
		production := serve(s, "off", runner.Runner{})
		production.settle()
		production.stop()
		if left := waiting(s); !slices.Equal(left, []catalog.ID{"YY/COM/7"}) || runs(s)[0].Trigger != runstate.Requested {
			t.Errorf("waiting: %v, after %+v", left, runs(s)[0])
		}

		s.Admin(http.MethodPost, "/admin/instances/YY/set-aside", "")
		if now = status(s); now.Stale || !now.Instances[0].SetAside || now.Failures+now.Held > 0 || now.Counts.Members != 5 {
			t.Errorf("with YY set aside: %+v", now)
		}
		if reply := s.Admin(http.MethodPost, "/admin/instances/XX/set-aside", ""); reply.Status != http.StatusNotFound {
			t.Errorf("an unknown instance gives %+v", reply)
		}
		test.Collect()
		if status(s).Instances[0].SetAside {
			t.Error("a good run leaves its instance set aside")
		}
	})
}
