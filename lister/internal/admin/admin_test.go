package admin_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/lister/internal/admin"
	"github.com/xrcat/xrcat/lister/internal/web"
)

var ecosystem = []string{"ZZ/GOV/1/a/x", "ZZ/GOV/2/a/x", "ZZ/GOV/3/a/x", "ZZ/GOV/4/a/x", "ZZ/GOV/5/a/x"}

func oneWorker(s *apptest.Setup) {
	s.Collector.Tuning.Sizes = map[runstate.Pool]int{runstate.ListMethods: 1}
}

// begin starts a run that waits at its first call to a provider. end lets it go on, and gives its record.
func begin(s *apptest.Story) (end func() runstate.Run) {
	release, ended := s.Sim.Hold(), make(chan runstate.Run, 1)
	go func() {
		run, _ := s.Collector.Run(s.T.Context(), "")
		ended <- run
	}()
	apptest.Eventually(s.T, "a call is held", func() bool { return s.Sim.Stats().Held > 0 })
	return func() runstate.Run { release(); return <-ended }
}

func TestPoolsAreResizedInMidRunAndLoseNoJob(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		end := begin(s)
		for _, step := range []struct {
			body string
			held int
		}{{`{"list-methods":4,"max-calls":2,"max-rate":5000.5}`, 2}, {`{"max_calls":0}`, 4}} {
			pools := apptest.Decode[manage.PoolReport](s, s.Do(http.MethodPatch, "/admin/pools", step.body,
				"Authorization", "Bearer "+apptest.AdminToken, "Content-Type", "application/x-www-form-urlencoded"))
			if pools.Items[1].Size != 4 || pools.MaxRate != 5000.5 {
				t.Errorf("%s: %+v", step.body, pools)
			}
			apptest.Eventually(t, fmt.Sprint(step.held, " calls are held"), func() bool { return s.Sim.Stats().Held == step.held })
		}
		if pools := apptest.Decode[manage.PoolReport](s, s.Admin(http.MethodDelete, "/admin/pools", "")); pools.Items[1].Size != 1 || pools.Items[1].Busy != 4 {
			t.Errorf("after a reset: %+v", pools)
		}
		if run := end(); run.Status != runstate.OK {
			t.Errorf("run = %+v", run)
		}
		s.Exact()
		if advice := apptest.Decode[manage.Advice](s, s.Admin(http.MethodGet, "/admin/advice", "")); advice.Run != 1 {
			t.Errorf("advice = %+v", advice)
		}
	}, oneWorker)
}

func TestABadOrderOrAWrongTokenChangesNothing(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		before := s.Admin(http.MethodGet, "/admin/pools", "").Body
		for _, wrong := range []string{
			`"lists":1`, `"fetch-wsdl":-1`, `"fetch-wsdl":257`, `"fetch-wsdl":1.5`, `"fetch-wsdl":null`, `"fetch-wsdl":"4"`,
			`"fetch-wsdl":1e30`, `"max-calls":1025`, `"max-rate":-1`, `"list_methods":3`,
		} {
			if reply := s.Admin(http.MethodPatch, "/admin/pools", `{"list-methods":2,`+wrong+`}`); reply.Status != http.StatusUnprocessableEntity {
				t.Errorf("%s: %+v", wrong, reply)
			}
		}
		for _, wrong := range []string{"", "null", "[1]", "{"} {
			if reply := s.Admin(http.MethodPatch, "/admin/pools", wrong); reply.Status/100 != 4 {
				t.Errorf("%q: %+v", wrong, reply)
			}
		}
		paths := apptest.Get[struct {
			Paths map[string]map[string]struct{}
		}](s, "/v1/openapi.json").Paths
		paths["/admin/nothing"] = paths["/admin/pools"]
		for path, methods := range paths {
			for method := range methods {
				for _, token := range []string{"", "Bearer wrong"} {
					path := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x")
					if strings.HasPrefix(path, "/admin") && s.Do(strings.ToUpper(method), path, `{"list-methods":2}`, "Authorization", token).Status != http.StatusUnauthorized {
						t.Errorf("%s %s with %q is not 401", method, path, token)
					}
				}
			}
		}
		if after := s.Admin(http.MethodGet, "/admin/pools", "").Body; after != before {
			t.Errorf("the pools went from %s to %s", before, after)
		}
	})
}

func TestRunsAreAskedForPausedAndCancelled(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		for body, want := range map[string]int{"": 202, `{"scope":"ZZ/GOV/1"}`: 202, `{"scope":"ZZ/GOV/1/a/x"}`: 422, `{"member":"ZZ/GOV/1"}`: 422} {
			if reply := s.Admin(http.MethodPost, "/admin/runs", body); reply.Status != want {
				t.Errorf("%q: %+v, want %d", body, reply, want)
			}
		}
		if schedule := apptest.Decode[admin.Schedule](s, s.Admin(http.MethodPost, "/admin/schedule/pause", "")); !schedule.Paused || len(schedule.Waiting) != 2 {
			t.Errorf("schedule = %+v", schedule)
		}
		if reply := s.Admin(http.MethodPost, "/admin/runs/cancel", ""); reply.Status != http.StatusNotFound {
			t.Errorf("with no run: %+v", reply)
		}
		end := begin(s)
		defer end()
		apptest.Decode[runstate.Run](s, s.Admin(http.MethodPost, "/admin/runs/cancel", ""))
		apptest.Eventually(t, "it stops", func() bool {
			return apptest.Get[runstate.Freshness](s, "/v1/status").LastRun.Status == runstate.Interrupted
		})
		if schedule := apptest.Decode[admin.Schedule](s, s.Admin(http.MethodPost, "/admin/schedule/resume", "")); schedule.Paused || len(schedule.Waiting) != 0 {
			t.Errorf("schedule = %+v", schedule)
		}
	})
}

func TestAnAdministratorSeesBreakersAndConfirmsAHeldRemoval(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/GOV/2"})
		s.Collect()
		breakers := apptest.Decode[web.List[faults.Breaker]](s, s.Admin(http.MethodGet, "/admin/breakers", "")).Items
		if metrics := s.Do(http.MethodGet, "/metrics", "").Body; len(breakers) != 1 || !strings.Contains(metrics, "xrcat_breakers_open 1") {
			t.Errorf("breakers = %+v, metrics = %s", breakers, metrics)
		}
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Members = nil })
		s.Collect()
		for _, hold := range apptest.Decode[web.List[runstate.Hold]](s, s.Admin(http.MethodGet, "/admin/holds", "")).Items {
			apptest.Decode[runstate.Hold](s, s.Admin(http.MethodPost, "/admin/holds/"+hold.Token+"/confirm", ""))
		}
		s.Collect()
		if status := apptest.Get[runstate.Freshness](s, "/v1/status"); status.Counts.Members != 0 || s.Admin(http.MethodPost, "/admin/holds/x/confirm", "").Status != http.StatusNotFound {
			t.Errorf("status = %+v", status)
		}
	})
}

func TestWithoutItsDatabaseTheListerIsAliveButNotReady(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		ready := s.Do(http.MethodGet, "/readyz", "").Status
		s.Must(s.Store.Close())
		if unready, alive := s.Do(http.MethodGet, "/readyz", "").Status, s.Do(http.MethodGet, "/healthz", "").Status; ready != 200 || unready != 503 || alive != 200 {
			t.Errorf("/readyz went from %d to %d, and /healthz is %d", ready, unready, alive)
		}
		if metrics := s.Do(http.MethodGet, "/metrics", "").Body; !strings.Contains(metrics, "xrcat_database_up 0") || strings.Contains(metrics, "xrcat_stale") {
			t.Errorf("metrics = %s", metrics)
		}
	})
}
