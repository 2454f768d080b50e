package harvest_test

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// keepMembers cuts the client list, and with it the global configuration.
func keepMembers(s *apptest.Story, n int) {
	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Members = e.Members[:n] })
}

func TestAShrunkenListIsBelievedOnTheThirdRunInARow(t *testing.T) {
	apptest.Each(t, subsystems(20), func(t *testing.T, s *apptest.Story) {
		s.Collect()
		keepMembers(s, 6)
		s.Expect(runstate.Partial)
		keepMembers(s, 5) // another list, so the count starts again
		for range 2 {
			if run, changes := s.Collect(); run.Held != 2 || run.Failures != 0 || len(changes) > 0 {
				t.Fatalf("run = %+v with %d entries, want both lists held", run, len(changes))
			}
		}
		if run, _ := s.Collect(); run.Status != runstate.OK {
			t.Errorf("the third run is %s", run.Status)
		}
		s.Exact()
	})
}

func TestTenRemovalsAreBelievedAtOnceAndAnEmptyListNeverIs(t *testing.T) {
	apptest.Each(t, subsystems(12), func(t *testing.T, s *apptest.Story) {
		s.Collect()
		keepMembers(s, 2)
		s.Collect()
		s.Exact()
		keepMembers(s, 0)
		s.Expect(runstate.Partial)

		holds, err := s.Store.Holds(testdb.Admin(t))
		s.Must(err)
		for _, hold := range holds {
			_, err := s.Store.Confirm(testdb.Admin(t), hold.Token)
			s.Must(err)
		}
		if run, changes := s.Collect(); run.Status != runstate.OK || len(changes) != 8 {
			t.Errorf("once confirmed, the run is %s with %d entries", run.Status, len(changes))
		}
	})
}

func TestWhatAListWithAnOddEntryLacksIsHeld(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		withREST(s)
		s.Sim.Fail(simulator.Rule{Fault: simulator.OddEntry, Call: catalog.ListSOAP, Under: land})
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(parcel); e.Add(land + "/getOwner") })
		s.Expect(runstate.Partial, "created "+land+"/getOwner")
		s.Expect(runstate.Partial)
		s.Expect(runstate.Partial, "removed "+parcel)
	})
}

func TestYAMLThatIsOnlyTheBeginningOfTheStoredIsHeld(t *testing.T) {
	const start = "openapi: 3.0.0\ninfo: {title: Maps, version: '1'}\npaths:\n  /tiles:\n    get: {responses: {'200': {description: ok}}}\n"
	const whole = start + "  /roads:\n    get: {responses: {'200': {description: ok}}}\n"
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		withREST(s)
		serve(s, maps, []byte(whole))
		s.Collect()
		serve(s, maps, []byte(start))
		s.Expect(runstate.Partial)
		serve(s, maps, []byte("---\n"+whole)) // noise, so the stored bytes are no longer those served
		s.Expect(runstate.OK)
		serve(s, maps, []byte("---\n"+start+"  /roads:\n"))
		s.Expect(runstate.Partial)
		serve(s, maps, []byte(start))
		s.Expect(runstate.Partial)
		s.Expect(runstate.Partial)
		s.Expect(runstate.OK, "changed "+maps+" description")
	})
}

func TestASubsystemOnNoServerKeepsItsServicesForTheGrace(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		withREST(s)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem(land).Servers = nil })
		s.Sim.ResetStats()
		s.Expect(runstate.OK)
		if calls := s.Sim.Stats().ProviderCalls(); calls != 3 || health(s, parcel) != runstate.Unreachable {
			t.Errorf("%d calls, want only the other provider's 3; the service is %q", calls, health(s, parcel))
		}
		s.Pass(167 * time.Hour)
		s.Expect(runstate.OK)
		s.Pass(2 * time.Hour)
		s.Sim.Fail(simulator.Rule{Fault: simulator.HTML, Call: catalog.GlobalConf})
		s.Expect(runstate.Partial) // only the global configuration can say that it is still on none
		s.Sim.Heal()
		s.Expect(runstate.OK, "removed "+parcel, "removed "+maps)
	})
}

func TestAServerWithoutTheGlobalConfigurationIsEnough(t *testing.T) {
	apptest.Each(t, append([]string{"ZZ/GOV/3/idle"}, twoProviders...), func(t *testing.T, s *apptest.Story) {
		s.Sim.SetRelease("7.7-slim")
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem("ZZ/GOV/3/idle").Servers = nil })
		withREST(s)
		s.Expect(runstate.OK)
	})
}

func TestServersThatDisagreeChangeNothing(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem(land).Servers = []string{"a", "b"} })
		withREST(s)
		s.Sim.ResetStats()
		if s.Expect(runstate.OK); s.Sim.Stats().Calls[catalog.ListSOAP] != 2 {
			t.Errorf("with nothing to confirm: %v", s.Sim.Stats().Calls)
		}
		changed := simulator.WSDL("urn:new", simulator.Operation{Name: "getParcel", Version: "v1"})
		s.Sim.Edit(func(e *simulator.Ecosystem) { // a is ahead of b
			sub := e.Subsystem(land)
			sub.On = map[string][]*simulator.Service{"b": slices.Clone(sub.Services)}
			sub.Services = []*simulator.Service{{Code: "getParcel", Version: "v1", Description: changed}}
		})
		for _, server := range []string{"a", "b", "a"} {
			s.Sim.Prefer(server)
			s.Expect(runstate.OK)
		}
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Server: "b"})
		s.Expect(runstate.Partial)
		s.Pass(169 * time.Hour)
		s.Expect(runstate.Partial, "changed "+parcel+" description", "removed "+maps)
		s.Sim.Heal()
		s.Expect(runstate.OK)
	})
}

func TestExcludedMembersAreListedAndNeverAsked(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: member})
		s.Expect(runstate.OK, "created "+member, "created "+land, "created ZZ/GOV/2", "created ZZ/GOV/2/tax", "created "+tax)
	}, func(setup *apptest.Setup) { setup.Collector.Harvest.Exclude = []catalog.ID{member} })
}

func TestWhileAListIsHeldNothingIsForgottenAndRunsForOneMemberDoNotCount(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404, Under: land})
		s.Collect()
		keepMembers(s, 0)
		s.Expect(runstate.Partial)
		for range 3 {
			if run, err := s.Collector.Run(t.Context(), member); err != nil || run.Changes > 0 {
				t.Fatalf("run = %+v, %v", run, err)
			}
		}
		if health(s, parcel) != runstate.Failing {
			t.Error("the service's failure was forgotten")
		}
	}, func(setup *apptest.Setup) { setup.Collector.Log = slog.New(slog.DiscardHandler) })
}

func TestTheGraceStartsAgainAfterASubsystemWasHosted(t *testing.T) {
	apptest.Each(t, crowded(), func(t *testing.T, s *apptest.Story) {
		share(s)
		s.Collect()
		unhost := func(e *simulator.Ecosystem) { e.Subsystem(subsystems(1)[0]).Servers = nil }
		s.Sim.Edit(unhost)
		s.Expect(runstate.OK)
		share(s)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Server: "shared"}) // so it is not even asked
		s.Expect(runstate.Partial)
		s.Pass(200 * time.Hour)
		s.Sim.Edit(unhost)
		s.Expect(runstate.Partial)
	})
}

func TestAFailingDescriptionHidesNoChangeThatAllServersList(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem(land).Servers = []string{"a", "b"} })
		withREST(s)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404, Under: land})
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(maps).Endpoints = nil })
		s.Expect(runstate.Partial, "changed "+maps+" endpoints")
	})
}
