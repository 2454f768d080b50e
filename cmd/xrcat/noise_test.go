package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestANightlyGenerationTimeIsNoticedAndItsPatternEndsIt(t *testing.T) {
	t.Parallel()
	const maps = "ZZ/GOV/42/land/maps"
	sim := simulator.New(simulator.Build(maps))
	server := httptest.NewServer(sim)
	defer server.Close()
	env := shell{"XRCAT_DB": testdb.SQLite(t), "XRCAT_SERVER": server.URL, "XRCAT_CLIENT": "ZZ/GOV/1/catalog"}
	night := func(day int, args ...string) outcome {
		sim.Edit(func(e *simulator.Ecosystem) {
			e.Service(maps).Type = catalog.OpenAPI
			e.Service(maps).Description = simulator.OpenAPI(fmt.Sprintf("Kartat. Luotu %d.4.2031 klo 03.00", day), simulator.Operation{Name: "maps"})
		})
		return env.xrcat(t, append([]string{"collect"}, args...)...)
	}
	offered := func() []string {
		return regexp.MustCompile(`--noise '(.*)'`).FindStringSubmatch(env.xrcat(t, "doctor").stdout)
	}

	night(1)
	night(2)
	if offer := offered(); offer != nil {
		t.Errorf("one change is no habit, but doctor offers %s", offer[0])
	}
	night(3)
	offer := offered()
	if offer == nil {
		t.Fatal("doctor offers no pattern")
	}
	status := shell{"XRCAT_DB": env["XRCAT_DB"]}.serving(t, "serve").Do(http.MethodGet, "/status", "").Body
	if !strings.Contains(status, offer[1]) {
		t.Errorf("the status page lacks %s", offer[1])
	}
	wantOutcome(t, night(14, "--noise", offer[1]), 0, "changes: 0")
}
