package harvest_test

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/ops"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

// keepMembers cuts the client list, and with it the global configuration.
func keepMembers(s *apptest.Story, n int) {
	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Members = e.Members[:n] })
}

func TestAShrunkenListIsBelievedOnTheThirdRunInARow(t *testing.T) {
	apptest.Each(t, subsystems(20), func(t *testing.T, s *apptest.Story) {
		s.Collect()
		keepMembers(s, 6)
		s.Expect(ops.Partial)
		keepMembers(s, 5) // another list, so the count starts again
		for range 2 {
			if run, changes := s.Collect(); run.Held != 2 || run.Failures != 0 || len(changes) > 0 {
				t.Fatalf("run = %+v with %d entries, want both lists held", run, len(changes))
			}
		}
		if run, _ := s.Collect(); run.Status != ops.OK {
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
		s.Expect(ops.Partial)

		holds, err := s.Store.Holds(t.Context())
		s.Must(err)
		for _, hold := range holds {
			_, err := s.Store.Confirm(t.Context(), hold.Token)
			s.Must(err)
		}
		if run, changes := s.Collect(); run.Status != ops.OK || len(changes) != 8 {
			t.Errorf("once confirmed, the run is %s with %d entries", run.Status, len(changes))
		}
	})
}

func TestWhatAListWithAnOddEntryLacksIsHeld(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		withREST(s)
		s.Sim.Fail(simulator.Rule{Fault: simulator.OddEntry, Call: catalog.ListSOAP, Under: land})
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(parcel); e.Add(land + "/getOwner") })
		s.Expect(ops.Partial, "created "+land+"/getOwner")
		s.Expect(ops.Partial)
		s.Expect(ops.Partial, "removed "+parcel)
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
		s.Expect(ops.Partial)
		serve(s, maps, []byte("---\n"+whole)) // noise, so the stored bytes are no longer those served
		s.Expect(ops.OK)
		serve(s, maps, []byte("---\n"+start+"  /roads:\n"))
		s.Expect(ops.Partial)
		serve(s, maps, []byte(start))
		s.Expect(ops.Partial)
		s.Expect(ops.Partial)
		s.Expect(ops.OK, "changed "+maps+" description")
	})
}

func TestASubsystemOnNoServerKeepsItsServicesForTheGrace(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		withREST(s)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem(land).Servers = nil })
		s.Sim.ResetStats()
		s.Expect(ops.OK)
		if calls := s.Sim.Stats().ProviderCalls(); calls != 3 || health(s, parcel) != ops.Unreachable {
			t.Errorf("%d calls, want only the other provider's 3; the service is %q", calls, health(s, parcel))
		}
		s.Pass(167 * time.Hour)
		s.Expect(ops.OK)
		s.Pass(2 * time.Hour)
		s.Sim.Fail(simulator.Rule{Fault: simulator.HTML, Call: catalog.GlobalConf})
		s.Expect(ops.Partial) // only the global configuration can say that it is still on none
		s.Sim.Heal()
		s.Expect(ops.OK, "removed "+parcel, "removed "+maps)
	})
}

func TestAServerWithoutTheGlobalConfigurationIsEnough(t *testing.T) {
	apptest.Each(t, append([]string{"ZZ/GOV/3/idle"}, twoProviders...), func(t *testing.T, s *apptest.Story) {
		s.Sim.SetRelease("7.7-slim")
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem("ZZ/GOV/3/idle").Servers = nil })
		withREST(s)
		s.Expect(ops.OK)
	})
}

func TestServersThatDisagreeChangeNothing(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem(land).Servers = []string{"a", "b"} })
		withREST(s)
		s.Sim.ResetStats()
		if s.Expect(ops.OK); s.Sim.Stats().Calls[catalog.ListSOAP] != 2 {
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
			s.Expect(ops.OK)
		}
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Server: "b"})
		s.Expect(ops.Partial)
		s.Pass(169 * time.Hour)
		s.Expect(ops.Partial, "changed "+parcel+" description", "removed "+maps)
		s.Sim.Heal()
		s.Expect(ops.OK)
	})
}

func TestExcludedMembersAreListedAndNeverAsked(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: member})
		s.Expect(ops.OK, "created "+member, "created "+land, "created ZZ/GOV/2", "created ZZ/GOV/2/tax", "created "+tax)
	}, func(setup *apptest.Setup) { setup.Collector.Harvest.Exclude = []catalog.ID{member} })
}

func TestWhileAListIsHeldNothingIsForgottenAndRunsForOneMemberDoNotCount(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404, Under: land})
		s.Collect()
		keepMembers(s, 0)
		s.Expect(ops.Partial)
		for range 3 {
			if run, err := s.Collector.Run(t.Context(), member); err != nil || run.Changes > 0 {
				t.Fatalf("run = %+v, %v", run, err)
			}
		}
		if health(s, parcel) != ops.Failing {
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
		s.Expect(ops.OK)
		share(s)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Server: "shared"}) // so it is not even asked
		s.Expect(ops.Partial)
		s.Pass(200 * time.Hour)
		s.Sim.Edit(unhost)
		s.Expect(ops.Partial)
	})
}

func TestAFailingDescriptionHidesNoChangeThatAllServersList(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem(land).Servers = []string{"a", "b"} })
		withREST(s)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404, Under: land})
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(maps).Endpoints = nil })
		s.Expect(ops.Partial, "changed "+maps+" endpoints")
	})
}
