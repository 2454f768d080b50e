package portal_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/service/livecheck"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// asking starts a story whose lister can ask providers live.
func asking(t *testing.T, sim *simulator.Server, changes ...func(*apptest.Setup)) (s *apptest.Story) {
	askLive := func(setup *apptest.Setup) {
		setup.Lister.Overview = livecheck.Config{
			Breaker: setup.Collector.Harvest.Breaker, Timeout: time.Minute,
			Do: func(ctx context.Context, job harvest.Job) harvest.Reply { return s.Collector.Do(ctx, job) },
		}
	}
	s = apptest.New(t, testdb.SQLite(t), sim, append(changes, askLive)...)
	return s
}

func TestCheckingAMemberNow(t *testing.T) {
	t.Parallel()
	s := asking(t, simulator.New(simulator.Build(append(ecosystem[:3:3], member+"/permits/apply")...)))
	s.Collect()
	newReader(s).open("/members/" + member).hides("Check now").post("/check/" + member).shows("Sign in")
	checked := newReader(s).signIn().open("/members/"+member).press("Check now").shows("land", "permits", "As in the catalogue").hides("Differs")

	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(subsystem + "/listOwners").Code = "findOwners" })
	s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: member + "/permits"})
	checked.press("Check again").shows("Differs", "Not yet in the catalogue: findOwners", "No longer listed: listOwners", "Failed")

	r := registered(s, "ann", subsystem, "overview")
	r.open("/members/" + member).press("Check now").shows("findOwners").hides("permits")
	r.open("/members/ZZ/COM/2").hides("Check now").post("/check/ZZ/COM/2").answers(http.StatusNotFound)
}
