package harvest_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestNoFaultAtAnyCallAddsAnEntry(t *testing.T) {
	t.Parallel()
	for _, call := range []catalog.Call{catalog.ListClients, catalog.GlobalConf, catalog.ListSOAP, catalog.ListREST, catalog.GetWSDL, catalog.GetOpenAPI} {
		t.Run(string(call), func(t *testing.T) {
			under := catalog.ID(land)
			if harvest.PoolOf(call) == runstate.ListClients {
				under = ""
			}
			testdb.Each(t, func(t *testing.T, db string) {
				var hanging atomic.Bool
				s := apptest.New(t, db, simulator.New(simulator.Build(twoProviders...)), func(setup *apptest.Setup) {
					setup.XRoad.MaxDescription, setup.XRoad.MaxList, setup.Collector.Harvest.Retries = 64<<10, 64<<10, 0
					apptest.Impatient(cmp.Or(under, "ZZ"))(setup)
					impatient := setup.Around
					setup.Around = func(ctx context.Context, job harvest.Job, next func(context.Context, harvest.Job) harvest.Reply) harvest.Reply {
						if hanging.Load() && job.Call == call {
							return impatient(ctx, job, next)
						}
						return next(ctx, job)
					}
				})
				withREST(s)
				for _, fault := range simulator.Faults {
					if fault == simulator.OddEntry && call != catalog.ListClients && call != catalog.ListSOAP && call != catalog.ListREST {
						continue
					}
					hanging.Store(fault == simulator.Hang || fault == simulator.Stall)
					s.Sim.Heal()
					s.Sim.Fail(simulator.Rule{Fault: fault, Call: call, Under: under})
					run, changes := s.Collect()
					named := slices.ContainsFunc(failures(s), func(f runstate.Failure) bool {
						return f.Run == run.ID && f.Cause != "" && (f.Call == call || f.Reason == faults.Setup)
					})
					if len(changes) > 0 || run.Status == runstate.OK || !named {
						t.Errorf("%s: run is %s with %d entries, and failures %+v", fault, run.Status, len(changes), failures(s))
					}
				}
				s.Sim.Heal()
				hanging.Store(false)
				s.Expect(runstate.OK)
				if left := failures(s); len(left) > 0 {
					t.Errorf("failures after recovery: %+v", left)
				}
			})
		})
	}
}

func TestAFailedListingIsNoEmptyOne(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		withREST(s)
		fetched := apptest.Get[catalog.Record](s, "/v1/services/"+maps).Fetched
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(tax); e.Remove(parcel) })
		s.Sim.Fail(simulator.Rule{Fault: simulator.BadGateway, Call: catalog.ListREST, Under: land})
		s.Expect(runstate.Partial, "removed "+tax, "removed "+parcel)
		first := failures(s)
		s.Expect(runstate.Partial)
		again := failures(s)
		if len(again) != 1 || !again[0].FirstSeen.Equal(first[0].FirstSeen) || !again[0].LastSeen.After(first[0].LastSeen) || !again[0].LastSuccess.Equal(fetched) {
			t.Errorf("one failure should last since the first run that met it:\n%+v\n%+v", first, again)
		}
		if now := apptest.Get[catalog.Record](s, "/v1/services/"+maps).Fetched; !now.Equal(fetched) || health(s, maps) != runstate.Unreachable {
			t.Errorf("the REST service is %q and was fetched %v, want it unreachable and not refreshed", health(s, maps), now)
		}
	})
}

func TestAnOutageOfAllProvidersFailsTheRun(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		withREST(s)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down})
		if run := s.Expect(runstate.Failed); !strings.Contains(run.Error, "no provider answered") {
			t.Errorf("error = %q", run.Error)
		}
		s.Sim.Heal()
		s.Expect(runstate.OK)
	})
}

func TestOurOwnFaultStopsTheRunAndIsSaidOnce(t *testing.T) {
	apptest.Each(t, subsystems(60), func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.ClientUnregistered})
		run, _ := s.Collect()
		if all := failures(s); run.Status != runstate.Failed || len(all) != 1 || all[0].Blame != faults.BlameUs || s.Sim.Stats().ProviderCalls() >= 60 {
			t.Errorf("run is %s after %d calls, with failures %+v", run.Status, s.Sim.Stats().ProviderCalls(), all)
		}
		s.Sim.Heal()
		if run, _ := s.Collect(); run.Status != runstate.OK || len(failures(s)) > 0 {
			t.Errorf("after the mend the run is %s, with failures %+v", run.Status, failures(s))
		}
	}, func(setup *apptest.Setup) {
		setup.Collector.Tuning.Sizes = map[runstate.Pool]int{runstate.ListMethods: 1}
	})
}

func TestABodyThatIsNoDescriptionKeepsTheLastGoodOne(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		withREST(s)
		good := simulator.WSDL("urn:land", simulator.Operation{Name: "getParcel", Version: "v1", Input: []simulator.Field{{Name: "Elukoht "}}})
		for _, body := range [][]byte{{}, good[:len(good)/2], []byte("<html/>"), simulator.OpenAPI("Wrong kind")} {
			serve(s, parcel, body)
			s.Expect(runstate.Partial)
			if health(s, parcel) != runstate.Failing || health(s, maps) != "" {
				t.Errorf("with %.20q the service is %q and its neighbour %q", body, health(s, parcel), health(s, maps))
			}
		}
		serve(s, parcel, good) // it breaks XML Schema's rules for names, as real ones do
		s.Expect(runstate.OK, "changed "+parcel+" description")
	})
}

func TestOnlyTransientFaultsAreTriedAgain(t *testing.T) {
	apptest.Each(t, []string{parcel}, func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description503, Times: 2})
		if run, _ := s.Collect(); run.Status != runstate.OK || s.Sim.Stats().Calls[catalog.GetWSDL] != 3 {
			t.Errorf("run is %s after %v", run.Status, s.Sim.Stats().Calls)
		}
		s.Sim.ResetStats()
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404})
		if s.Expect(runstate.Partial); s.Sim.Stats().Calls[catalog.GetWSDL] != 1 {
			t.Errorf("calls after a permanent fault: %v", s.Sim.Stats().Calls)
		}
	})
}

func TestAProvidersOwnWordsAreForAdministrators(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: land})
		s.Collect()
		public, admin := s.Do(http.MethodGet, "/v1/failures?member="+member, "").Body, s.Admin(http.MethodGet, "/v1/failures?member="+member, "").Body
		if strings.Contains(public, "target host") || !strings.Contains(public, land) || !strings.Contains(admin, "target host") {
			t.Errorf("anyone sees %s\nthe administrator %s", public, admin)
		}
		if others := apptest.Get[struct{ Items []runstate.Failure }](s, "/v1/failures?member=ZZ/GOV/2").Items; len(others) > 0 {
			t.Errorf("another member's failures: %+v", others)
		}
	})
}

func TestOldErrorsAndRunsExpire(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404, Under: land})
		s.Collect()
		since := failures(s)[0].FirstSeen
		s.Pass(100 * 24 * time.Hour)
		s.Expect(runstate.Partial)
		if runs := apptest.Get[struct{ Items []runstate.Run }](s, "/v1/runs").Items; len(runs) != 1 || !failures(s)[0].FirstSeen.Equal(since) {
			t.Errorf("%d runs are kept, and the failure is since %v", len(runs), failures(s)[0].FirstSeen)
		}
	})
}

// subsystems names a service in each of n subsystems of as many members.
func subsystems(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("ZZ/COM/%03d/shop/getPrice", i))
	}
	return ids
}
