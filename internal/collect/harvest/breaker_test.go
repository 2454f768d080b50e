package harvest_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// crowded is six subsystems for one server, and a provider elsewhere.
func crowded() []string { return append(subsystems(6), tax) }

func share(s *apptest.Story) {
	s.Sim.Edit(func(e *simulator.Ecosystem) {
		for _, id := range subsystems(6) {
			e.Subsystem(id).Servers = []string{"shared"}
		}
	})
}

func TestADeadServerCostsTwoTimeoutsAndThenOneARun(t *testing.T) {
	apptest.Each(t, crowded(), func(t *testing.T, s *apptest.Story) {
		share(s)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Hang, Server: "shared"})
		for _, timeouts := range []int{2, 1, 1} {
			run, _ := s.Collect()
			const others = 5 // the two lists, and the living provider's three
			if run.Calls != others+timeouts || run.Status != runstate.Partial || run.Failures != 12 {
				t.Errorf("run = %+v, want %d timeouts and every listing marked", run, timeouts)
			}
		}
	}, apptest.Impatient("ZZ/COM"))
}

func TestAServerThatComesBackIsCollectedInTheNextRun(t *testing.T) {
	apptest.Each(t, crowded(), func(t *testing.T, s *apptest.Story) {
		share(s)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Server: "shared"})
		s.Collect()
		s.Collect()
		s.Sim.Heal()
		s.Collect()
		s.Exact()
		if breakers, err := s.Store.Breakers(testdb.Admin(t)); err != nil || len(breakers) > 0 {
			t.Errorf("breakers = %v, %v", breakers, err)
		}
	})
}

func TestBrokenSubsystemsCannotStarveTheirNeighbours(t *testing.T) {
	apptest.Each(t, crowded(), func(t *testing.T, s *apptest.Story) {
		share(s)
		for i := range 3 { // the first in any order
			s.Sim.Fail(simulator.Rule{Fault: simulator.CannotSign, Under: catalog.ID(fmt.Sprintf("ZZ/COM/%03d", i))})
		}
		for range 3 {
			s.Collect()
		}
		for range 2 { // and from then on, in every run
			if run := s.Expect(runstate.Partial); run.Failures != 6 {
				t.Errorf("failures = %+v, want only the broken ones'", failures(s))
			}
		}
		s.Sim.Heal()
		s.Collect()
		s.Exact()
	})
}

func TestOneHangingDescriptionCostsOneTimeoutAndStarvesNoOther(t *testing.T) {
	apptest.Each(t, []string{land + "/a", land + "/b", land + "/c"}, func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Hang, Call: catalog.GetWSDL, Under: land + "/a"})
		s.Sim.Fail(simulator.Rule{Fault: simulator.Stall, Call: catalog.GetWSDL, Under: land + "/b"})
		if run, _ := s.Collect(); run.Calls != 5 || run.Failures != 3 {
			t.Errorf("run = %+v, want the lists and one fetch", run)
		}
		s.Collect()
		s.Collect()
		if apptest.Get[catalog.Record](s, "/v1/services/"+land+"/c").Description == "" {
			t.Error("the healthy service never got its description")
		}
	}, apptest.Impatient(land+"/a", land+"/b"))
}

func TestHalfBrokenSubsystemsGoLastThoughTheyAnsweredLast(t *testing.T) {
	apptest.Each(t, crowded(), func(t *testing.T, s *apptest.Story) {
		share(s)
		for _, id := range []catalog.ID{"ZZ/COM/004", "ZZ/COM/005"} {
			s.Sim.Fail(simulator.Rule{Fault: simulator.CannotSign, Call: catalog.ListSOAP, Under: id})
		}
		s.Collect()
		s.Collect()
		for range 3 {
			if run, _ := s.Collect(); run.Failures != 2 {
				t.Errorf("failures = %+v", failures(s))
			}
		}
	})
}

func TestTheDeadServerOfAPairIsCalledOnceARun(t *testing.T) {
	apptest.Each(t, subsystems(6), func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			for _, id := range subsystems(6) {
				e.Subsystem(id).Servers = []string{"a", "b"}
			}
		})
		s.Collect()
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Server: "b"})
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			for _, id := range subsystems(6) {
				e.Remove(id)
			}
		})
		s.Sim.ResetStats()
		if s.Expect(runstate.Partial); s.Sim.Stats().Calls[catalog.ListSOAP] != 6+6+1 {
			t.Errorf("calls = %v, want each listing, each again from a, and one to b", s.Sim.Stats().Calls)
		}
	})
}

func TestARunAddsToWhatALiveCheckHasCountedMeanwhile(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		servers := apptest.Get[struct{ Items []catalog.Record }](s, "/v1/servers").Items
		dying, healthy := string(servers[0].ID), string(servers[1].ID)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: land})
		release := s.Sim.Hold()
		var run sync.WaitGroup
		run.Go(func() { s.Collect() })
		apptest.Eventually(t, "the run has read the breakers", func() bool { return s.Sim.Stats().Held == 2 })
		policy := faults.BreakerPolicy{Failures: 2}
		s.Must(s.Store.CountCalls(testdb.Admin(t), []faults.BreakerEvent{
			{Key: dying, Kind: faults.CallFailed, Policy: policy}, {Key: healthy, Kind: faults.CallFailed, Policy: policy},
		}))
		release()
		run.Wait()
		if breakers, err := s.Store.Breakers(testdb.Admin(t)); err != nil || len(breakers) != 1 || breakers[0].Failures != 1+2 {
			t.Errorf("breakers = %+v, %v; want three failures of one server, and the one that answered closed", breakers, err)
		}
	})
}

func TestOneTenantsTokenHidesNoOtherTenant(t *testing.T) {
	apptest.Each(t, append(crowded(), "ZZ/COM/000/stock/getCount"), func(t *testing.T, s *apptest.Story) {
		share(s)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem("ZZ/COM/000/stock").Servers = []string{"shared"} })
		s.Sim.Fail(simulator.Rule{Fault: simulator.CannotSign, Under: "ZZ/COM/000"})
		if run, _ := s.Collect(); run.Failures != 4 {
			t.Errorf("failures = %+v, want only that member's", failures(s))
		}
	})
}
