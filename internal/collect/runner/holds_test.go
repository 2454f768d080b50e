package runner_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/runner"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

func holdOf(s *apptest.Story, call catalog.Call) runstate.Hold {
	for _, hold := range apptest.Decode[struct{ Items []runstate.Hold }](s, s.Admin(http.MethodGet, "/admin/holds", "")).Items {
		if hold.Call == call {
			return hold
		}
	}
	return runstate.Hold{}
}

func TestAHeldRemovalIsTheAdministratorsToDecide(t *testing.T) {
	var shops []string
	for i := range 13 {
		shops = append(shops, fmt.Sprintf("ZZ/COM/%02d/shop/getPrice", i))
	}
	apptest.Each(t, shops, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem("ZZ/COM/00/shop").Servers = nil })
		s.Collect()
		unhosted := holdOf(s, runstate.Hosting)
		if status(s).Held != 1 || !unhosted.Due.Equal(unhosted.Since.Add(168*time.Hour)) || unhosted.Removes.Services != 1 {
			t.Errorf("the status counts %d holds, with %+v", status(s).Held, unhosted)
		}
		before := status(s).Counts
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Members = e.Members[:2] })
		s.Collect()

		serve(s, "@every 5h", runner.Runner{})
		order(s, "runs")
		order(s, "runs")
		clients := holdOf(s, catalog.ListClients)
		if status(s).Counts != before || clients.Runs != 1 || clients.RunsLeft != 2 {
			t.Fatalf("runs on request have counted: %+v", clients)
		}
		if want := (runstate.Counts{Members: 11, Subsystems: 11, Services: 11}); clients.Removes != want {
			t.Errorf("it is said to remove %+v, want %+v", clients.Removes, want)
		}
		if due := clients.Due.Sub(status(s).NextRun); due != 5*time.Hour {
			t.Errorf("it is due %v after the next run, want at the one after that", due)
		}
		page := s.Admin(http.MethodGet, "/manage/holds", "").Body
		for _, want := range []string{"remove 33 records: 11 members, 11 subsystems, 11 services", "carried out by itself on", "Reject"} {
			if !strings.Contains(page, want) {
				t.Errorf("the page lacks %q", want)
			}
		}

		order(s, "holds/"+clients.Token+"/reject")
		order(s, "holds/"+holdOf(s, catalog.GlobalConf).Token+"/reject")
		for range runstate.AgreeingRuns {
			s.Expect(runstate.Partial)
		}
		if kept := holdOf(s, catalog.ListClients); !kept.Rejected || !kept.Due.IsZero() || status(s).Held != 3 {
			t.Errorf("a rejected hold is out of view: %+v", kept)
		}

		s.Pass(200 * time.Hour) // the unhosted subsystem's grace is over, but the confirmed run is not to see to that
		order(s, "holds/"+clients.Token+"/confirm")
		if got, want := status(s).Counts, (runstate.Counts{Members: 2, Subsystems: 2, Services: 2, Servers: before.Servers}); got != want {
			t.Errorf("after one confirmation the catalogue has %+v, want %+v", got, want)
		}
		if reply := s.Admin(http.MethodPost, "/admin/holds/"+clients.Token+"/reject", ""); reply.Status != http.StatusNotFound {
			t.Errorf("rejecting what is carried out gives %+v", reply)
		}
	}, quiet)
}
