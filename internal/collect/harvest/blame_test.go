package harvest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// sharedServer puts three members on one Security Server, and a fourth on another.
func sharedServer(s *apptest.Story) {
	s.Sim.Edit(func(e *simulator.Ecosystem) {
		for _, id := range []string{"ZZ/COM/1/a", "ZZ/COM/1/b", "ZZ/COM/1/c", "ZZ/COM/2/a", "ZZ/COM/3/a"} {
			e.Add(id + "/get:v1")
			e.Subsystem(id).Servers = []string{"host"}
		}
	})
}

// expectBlame makes a run, and checks that all its failures lie under one party's identifier and say the same.
func expectBlame(s *apptest.Story, status runstate.Status, under catalog.ID, blame faults.Blame, saying string) runstate.Run {
	s.T.Helper()
	run, changes := s.Collect()
	open := failures(s)
	if run.Status != status || len(changes) > 0 || len(open) == 0 {
		s.T.Errorf("the run is %s with %d changes and %d failures", run.Status, len(changes), len(open))
	}
	for _, f := range open {
		if !f.Subject.Under(under) || f.Blame != blame || !strings.Contains(f.Cause+f.Remedy, saying) {
			s.T.Errorf("want %s blamed under %s for %q, got %+v", blame, under, saying, f)
		}
	}
	s.Sim.Heal()
	s.Expect(runstate.OK)
	return run
}

func TestTheRightPartyIsBlamed(t *testing.T) {
	apptest.Each(t, []string{"ZZ/GOV/42/land/getParcel:v1"}, func(t *testing.T, s *apptest.Story) {
		sharedServer(s)
		s.Sim.UseMultipart()
		healthy, _ := s.Collect()
		s.Expect(runstate.OK)

		s.Sim.Fail(simulator.Rule{Fault: simulator.NoCertificate, Under: "ZZ/COM/1"})
		expectBlame(s, runstate.Partial, "ZZ/COM/1", faults.BlameProvider, "signing certificate")

		s.Sim.Fail(simulator.Rule{Fault: simulator.OCSPClosed, Server: "host"})
		expectBlame(s, runstate.Partial, "ZZ/COM", faults.BlameProvider, "port 5577")

		s.Sim.Fail(simulator.Rule{Fault: simulator.Busy, Under: "ZZ/COM/1"})
		expectBlame(s, runstate.Partial, "ZZ/COM/1", faults.BlameUs, "too busy")

		s.Sim.Fail(simulator.Rule{Fault: simulator.Busy, Call: catalog.ListSOAP})
		if busy := expectBlame(s, runstate.Failed, "ZZ", faults.BlameUs, "too busy"); busy.Failures != 1 {
			t.Errorf("a server that is busy throughout gave %d failures, want one cause", busy.Failures)
		}

		s.Sim.Fail(simulator.Rule{Fault: simulator.OwnNoCertificate})
		stopped := expectBlame(s, runstate.Failed, "ZZ", faults.BlameUs, "our member has no usable signing certificate")
		if stopped.Calls >= healthy.Calls {
			t.Errorf("the run went on for %d calls without a certificate", stopped.Calls)
		}

		s.Sim.Fail(simulator.Rule{Fault: simulator.SignerTimeout})
		expectBlame(s, runstate.Failed, "ZZ", faults.BlameUs, "cannot sign")
	})
}

func TestAPassingFaultOfOurServerIsWaitedOut(t *testing.T) {
	t.Parallel()
	sim := simulator.New(simulator.Build("ZZ/GOV/42/land/getParcel:v1"))
	s := apptest.New(t, testdb.SQLite(t), sim, func(setup *apptest.Setup) {
		setup.Collector.Harvest.Retries = 0
		setup.Collector.Harvest.BusyWait = time.Minute
	})
	sim.Fail(simulator.Rule{Fault: simulator.SignerTimeout, Call: catalog.ListSOAP, Times: 1})
	sim.Fail(simulator.Rule{Fault: simulator.SignerTimeout, Call: catalog.ListREST, Times: 1})
	sim.Fail(simulator.Rule{Fault: simulator.Busy, Call: catalog.GetWSDL, Times: 1})
	run, _ := s.Collect()
	if run.Status != runstate.OK || run.Finished.Sub(run.Started) < time.Second {
		t.Errorf("want a good run that waited as it was asked to, got %+v", run)
	}
}

func TestASilentFirstTenantOpensNoBreakerOfAServerThatAnswers(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build()))
	sharedServer(s)
	s.Sim.Fail(simulator.Rule{Fault: simulator.OCSPClosed, Under: "ZZ/COM/1/a"})
	run, _ := s.Collect()
	if open := apptest.Get[runstate.Freshness](s, "/v1/status").Instances[0].BreakersOpen; run.Failures != 2 || open > 0 {
		t.Errorf("%d failures and %d open breakers, want only that tenant's two listings", run.Failures, open)
	}
}
