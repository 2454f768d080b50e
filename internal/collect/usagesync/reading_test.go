package usagesync_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestMonitoringCountsEachCallOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, db string) {
		// The first run is cut off after a few pages, as by a kill.
		firstRun, kill := context.WithCancel(t.Context())
		defer kill()
		var pages atomic.Int64
		s := newStory(t, db, usage.Monitoring, central, func(setup *apptest.Setup) {
			setup.Around = func(ctx context.Context, job harvest.Job, call func(context.Context, harvest.Job) harvest.Reply) harvest.Reply {
				if job.Subject == "ZZ/GOV/2:land" && pages.Add(1) == 3 {
					kill()
					<-ctx.Done()
				}
				return call(ctx, job)
			}
		})
		want := s.usualTraffic()
		run, err := s.Collector.Run(firstRun, "")
		s.Must(err)
		if coverage := s.ask("/v1/consumers/" + land).Coverage; run.Status != runstate.Interrupted || coverage.Complete {
			t.Fatalf("the run is %s, and covers %+v", run.Status, coverage)
		}

		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Call: simulator.OperationalData, Server: "land"})
		s.Expect(runstate.Partial)
		s.expectCounts("with the provider's server dead", withoutNeighbour(want, s.stored()))
		coverage := s.ask("/v1/consumers/" + land).Coverage
		if coverage.Complete || len(coverage.PartialDays) == 0 || !slices.Contains(coverage.UnreadNames, "ZZ/GOV/2:land") {
			t.Errorf("a dead server is not shown as unknown: %+v", coverage)
		}

		s.Sim.Heal()
		for range 2 {
			run = s.Expect(runstate.OK)
			s.expectCounts("after reading again", want)
			s.Pass(time.Minute)
		}
		coverage = s.ask("/v1/consumers/" + land).Coverage
		if !coverage.Complete || coverage.View != usage.CentralView || coverage.KnownDays != 5 {
			t.Errorf("after a whole reading: %+v", coverage)
		}
		pool := run.Measures.Pools[slices.Index(runstate.Pools, runstate.FetchUsage)]
		if stats := s.Sim.Stats(); stats.AskedPersonal > 0 || stats.Malformed > 0 || pool.Calls == 0 {
			t.Errorf("the simulator saw %+v, and the pool %+v", stats, pool)
		}

		// Servers keep seven days, so a longer pause leaves days that are unknown. Later the counts expire.
		s.Pass(10 * 24 * time.Hour)
		s.Expect(runstate.OK)
		if coverage = s.ask("/v1/consumers/" + land + "?days=10").Coverage; len(coverage.UnknownDays) != 2 || len(coverage.PartialDays) != 2 {
			t.Errorf("after a pause of ten days: %+v", coverage)
		}
		s.Pass(29 * 24 * time.Hour)
		s.Expect(runstate.OK)
		s.expectCounts("40 days after the last call", counts{{bank, getParcel}: {Calls: 40, Failed: 3}, {bank, parcels}: {Calls: 9}})
	})
}

// withoutNeighbour takes from got the calls that only the dead server records, of which the cut-off run read some.
func withoutNeighbour(want, got counts) counts {
	expected := counts{}
	for pair := range want {
		expected[pair] = want[pair]
		if pair[0] == neighbour {
			expected[pair] = got[pair]
		}
		if expected[pair].Calls == 0 {
			delete(expected, pair)
		}
	}
	return expected
}

func TestEachAskerHasItsViewAndAWiderOneCountsNothingTwice(t *testing.T) {
	onBoth(t, func(t *testing.T, db string) {
		var all counts
		for _, step := range []struct {
			source usage.Source
			asker  catalog.ID
			view   usage.View
			pairs  int
			// known is how many days of the shop's calls are known in full.
			known int
		}{
			{usage.Monitoring, shop, usage.OwnView, 1, 5},
			{usage.Monitoring, "ZZ/GOV/2", usage.OwnerView, 4, 0},
			{usage.Monitoring, central, usage.CentralView, 5, 5},
			{usage.OpenData, "", usage.PublishedView, 5, 5},
		} {
			s := newStory(t, db, step.source, step.asker)
			all = s.usualTraffic()
			s.Collect()
			coverage, stored := s.ask("/v1/dependencies/"+shop).Coverage, s.stored()
			if coverage.View != step.view || coverage.KnownDays != step.known || len(stored) != step.pairs {
				t.Errorf("as %q: %d pairs, and %+v", step.asker, len(stored), coverage)
			}
			if step.view == usage.OwnView && s.ask("/v1/consumers/"+getRate).Coverage.KnownDays > 0 {
				t.Error("a client that sees only its own calls claims to know who calls others")
			}
			if step.pairs == len(all) {
				s.expectCounts("after a change of source", all)
			}
		}
	})
}

func TestOpenDataCountsWholeDaysOnly(t *testing.T) {
	onBoth(t, func(t *testing.T, db string) {
		s := newStory(t, db, usage.OpenData, "")
		s.traffic.DelayDays = 2
		want := s.usualTraffic()
		s.Sim.Fail(simulator.Rule{Fault: simulator.Truncated, Call: simulator.OpenDataCall, Times: 3}) // the oldest day, with its retries
		run, changes := s.Collect()
		failures, err := s.Store.Failures(testdb.Admin(t), queries.FailureQuery{})
		s.Must(err)
		if run.Status != runstate.Partial || len(changes) == 0 || len(failures) != 1 || !strings.Contains(failures[0].Cause, "cut off") {
			t.Fatalf("the run is %s, with the failures %+v", run.Status, failures)
		}
		s.Exact()
		today := usage.DayOf(s.Store.Now())
		got := s.ask("/v1/consumers/" + parcels)
		if len(got.Items) > 0 || !slices.Equal(got.Coverage.UnknownDays, []usage.Day{today - 5, today - 1}) {
			t.Errorf("a cut-off day and a delayed one: %+v", got)
		}

		s.traffic.DelayDays = 1
		s.Sim.SetTraffic(s.traffic)
		s.Expect(runstate.OK)
		s.Sim.ResetStats()
		s.Expect(runstate.OK)
		s.expectCounts("after reading again", want)
		if again := s.Sim.Stats().Calls[simulator.OpenDataCall]; again > 0 || !s.ask("/v1/consumers/"+parcels).Coverage.Complete {
			t.Errorf("%d days were read again, or some are still unknown", again)
		}

		s.Pass(24 * time.Hour)
		s.traffic.Hidden = []string{"securityServerType"}
		s.calls(1, simulator.Flow{Consumer: shop, Service: getOwner, Calls: 2})
		s.Expect(runstate.Partial)
		s.expectCounts("when the two sides cannot be told apart", want)
		s.traffic.Hidden = []string{"succeeded", "restPath"}
		s.Sim.SetTraffic(s.traffic)
		s.Expect(runstate.OK)
		if got := s.ask("/v1/consumers/" + getOwner); len(got.Items) != 1 || got.Items[0].Calls != 2 || !got.Coverage.FailedHidden {
			t.Errorf("without the column succeeded: %+v", got)
		}
	})
}
