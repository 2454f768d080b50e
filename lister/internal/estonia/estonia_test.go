package estonia_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/snapshots"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
)

const (
	folder = "/catalogue-data/ZZ/"
	land   = "ZZ/GOV/1/land"
)

// wantIndex checks a snapshot, written as a line for each subsystem.
func wantIndex(s *apptest.Story, name string, want ...string) {
	s.T.Helper()
	var got []string
	for _, subsystem := range apptest.Get[[]snapshots.Subsystem](s, folder+name) {
		line := fmt.Sprint(subsystem.Code, " ", subsystem.SOAPStatus, " ", subsystem.RESTStatus)
		for _, method := range subsystem.Methods {
			line += fmt.Sprint(" ", method.Code, "=", method.Status)
		}
		for _, service := range subsystem.Services {
			line += fmt.Sprint(" ", service.Code, "=", service.Status, "/", len(service.Endpoints))
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.T.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func describe(e *simulator.Ecosystem) {
	e.Service(land + "/get").Description = simulator.WSDL("urn:a", simulator.Operation{Name: "get"}, simulator.Operation{Name: "unlisted"})
	api := e.Service(land + "/api")
	api.Type, api.Description = catalog.OpenAPI, simulator.OpenAPI("api", simulator.Operation{Name: "read", Title: "<Päring> & co"})
}

func TestFilesFollowTheCatalogue(t *testing.T) {
	ids := []string{land + "/get", land + "/api", land + "/lacking", land + "-2/ping", "ZZ/GOV/2/slow/a", "ZZ/GOV/2/slow/b", "ZZ/GOV/2/unhosted", "ZZ/GOV/3/excluded"}
	exclude := func(setup *apptest.Setup) { setup.Collector.Harvest.Exclude = []catalog.ID{"ZZ/GOV/3"} }
	apptest.Each(t, ids, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			describe(e)
			e.Service(land + "/lacking").Description = simulator.WSDL("urn:b")
			e.Subsystem("ZZ/GOV/2/unhosted").Servers = nil
		})
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: land + "-2"})
		s.Sim.Fail(simulator.Rule{Fault: simulator.Hang, Call: catalog.GetWSDL, Under: "ZZ/GOV/2/slow"})
		s.Collect()
		const landLine = "land OK OK get=OK lacking=ERROR unlisted=OK api=OK/1"
		wantIndex(s, "index.json", landLine, "land-2 ERROR ERROR", "slow OK OK a=TIMEOUT b=SKIPPED")
		link := apptest.Get[[]snapshots.Subsystem](s, folder+"index.json")[0].Methods[0].WSDL
		before := s.Do("GET", folder+link, "")

		s.Pass(time.Hour)
		s.Sim.Heal()
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Service(land + "/get").Description = simulator.WSDL("urn:a", simulator.Operation{Name: "get"})
			e.Remove("ZZ/GOV/2/slow")
		})
		s.Collect()
		index := s.Do("GET", folder+"index.json?_=1", "")
		s.Pass(time.Hour)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: land})
		s.Collect()
		if again := s.Do("GET", folder+"index.json", "", "If-None-Match", index.Header.Get("ETag")); again.Status != http.StatusNotModified {
			t.Errorf("a failure changed index.json from\n%s\nto\n%s", index.Body, again.Body)
		}
		if after := s.Do("GET", folder+link, ""); after.Body != before.Body || !strings.Contains(after.Body, "unlisted") {
			t.Errorf("%s now gives %d %s", link, after.Status, after.Body)
		}
		history := apptest.Get[[]snapshots.Report](s, folder+"history.json")
		if len(history) != 3 || apptest.Get[snapshots.LastReport](s, folder+"status.json").Time != history[0].Time {
			t.Fatalf("history.json is %v", history)
		}
		wantIndex(s, history[2].Path, landLine, "land-2 ERROR ERROR", "slow OK OK a=ERROR b=ERROR")
		wantIndex(s, history[1].Path, "land OK OK get=OK lacking=ERROR api=OK/1", "land-2 OK OK ping=OK")
		wantIndex(s, "index_19990101000000.json")
		if !strings.Contains(index.Body, `"<Päring> & co"`) {
			t.Errorf("the text is escaped: %s", index.Body)
		}
		for _, path := range []string{"/catalogue-data/YY/index.json", folder + "index_20201301000000.json", folder + land + "/0.wsdl", folder + "ZZ/%ff/%00"} {
			if got := s.Do("GET", path, ""); got.Status != http.StatusNotFound {
				t.Errorf("%s gives %d", path, got.Status)
			}
		}

		// Of expired runs, each day's first and the latest stay.
		s.Must(s.Store.Expire(testdb.Admin(t), s.Store.Now().Add(time.Hour)))
		kept := apptest.Get[[]snapshots.Report](s, folder+"history.json")
		firstOfDay := history[1].Time[:10] != history[2].Time[:10]
		if kept[0] != history[0] || kept[len(kept)-1] != history[2] || (len(kept) == 3) != firstOfDay {
			t.Errorf("of %v, %v are kept", history, kept)
		}
	}, exclude, apptest.Impatient("ZZ/GOV/2/slow/a"))
}

func TestScopesAndOtherOrigins(t *testing.T) {
	apptest.Each(t, []string{land + "/get", land + "/api"}, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(describe)
		s.Collect()
		public := s.Beside(func(c *lister.Config) {
			c.AnonymousScopes, c.CORSOrigins = []access.Scope{access.Catalog}, []string{"https://ui.example"}
		})
		wantIndex(public, "index.json", "land OK OK get=OK api=OK/0")
		index := public.Do("GET", folder+"index.json", "", "Origin", "https://ui.example")
		link := apptest.Decode[[]snapshots.Subsystem](s, index)[0].Services[0].OpenAPI
		if got := public.Do("GET", folder+link, ""); got.Status != http.StatusUnauthorized {
			t.Errorf("without the scope, %s gives %d", link, got.Status)
		}
		if index.Header.Get("Access-Control-Allow-Origin") != "https://ui.example" {
			t.Error(index.Header)
		}
	})
}
