package harvest_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/source/registry"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/simulator/registries"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

var company, town, estonian = registries.BusinessID(0), registries.BusinessID(1), registries.RegistryCode(0)

// withRegistries tells a story of members that the registries know, and one with an invented code.
func withRegistries(t *testing.T, entries []registries.Entry, tell func(*testing.T, *apptest.Story, *registries.Registries), changes ...func(*apptest.Setup)) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		registers, ecosystem := registries.New(entries...), simulator.Build(tax)
		server := httptest.NewServer(registers)
		t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		for _, entry := range entries {
			ecosystem.Add("ZZ/COM/" + entry.Code)
			ecosystem.Member("ZZ/COM/" + entry.Code).Name = entry.Name
		}
		tell(t, apptest.New(t, db, simulator.New(ecosystem), append([]func(*apptest.Setup){func(setup *apptest.Setup) {
			setup.Collector.Harvest.Retries = 0
			for _, name := range []string{"ytj", "ptv", "ariregister"} {
				source, err := registry.New(registry.Config{Name: name, URL: server.URL + "/" + name})
				if err != nil {
					t.Fatal(err)
				}
				setup.Collector.Harvest.Registries = append(setup.Collector.Harvest.Registries, source)
			}
		}}, changes...)...), registers)
	})
}

var three = []registries.Entry{{Code: company, Name: "Rope Oy"}, {Code: town, Name: "Harbour Town", Public: true, Parts: 2}, {Code: estonian, Name: "Köis AS"}}

func TestMembersAreLinkedToWhatTheRegistriesSay(t *testing.T) {
	withRegistries(t, three, func(t *testing.T, s *apptest.Story, registers *registries.Registries) {
		s.Collect()
		if calls := registers.Calls(""); calls != 5 {
			t.Errorf("%d calls, want two to each Finnish registry and one file", calls)
		}
		linked := apptest.Get[struct{ Organizations []catalog.ID }](s, "/v1/members/ZZ/COM/"+company).Organizations
		parts := apptest.Get[struct{ Items []catalog.Record }](s, "/v1/organizations?member=ZZ/COM/"+town).Items
		if len(linked) != 1 || linked[0] != catalog.ID("ytj:"+company) || len(parts) != 3 || parts[0].Licence.Credit == "" {
			t.Errorf("the company has %v, and the town %+v", linked, parts)
		}
		registers.Shuffle(3)
		s.Expect(runstate.OK)

		registers.Rename(company, "Cable Oy")
		registers.SetStatus(estonian, catalog.StatusBankrupt)
		if _, changes := s.Collect(); len(changes) != 2 {
			t.Errorf("entries = %+v, want one for each", changes)
		}
		report := s.Do(http.MethodGet, "/v1/reports/organizations", "").Body
		if !strings.Contains(report, `"other_name"`) || !strings.Contains(report, `"bankrupt"`) || strings.Contains(report, town) {
			t.Errorf("report = %s", report)
		}
		registers.Remove(company)
		s.Expect(runstate.OK, "removed ytj:"+company)
		s.Exact()
	})
}

func TestARegistrysFailureRemovesNothing(t *testing.T) {
	withRegistries(t, three, func(t *testing.T, s *apptest.Story, registers *registries.Registries) {
		s.Collect()
		for i, fault := range []registries.Fault{registries.ServerError, registries.GatewayTimeout, registries.WrongBase, registries.Maintenance, registries.CutOff} {
			registers.Shuffle(uint64(i))
			registers.Fail("", fault)
			s.Expect(runstate.Partial)
		}
		registers.Fail("", registries.Healthy)
		if s.Expect(runstate.OK); len(failures(s)) > 0 {
			t.Errorf("failures after recovery: %+v", failures(s))
		}
	})
}

func TestAnAnswerIsAskedAgainOnlyWhenOld(t *testing.T) {
	withRegistries(t, three, func(t *testing.T, s *apptest.Story, registers *registries.Registries) {
		s.Collect()
		calls := registers.Calls("")
		if s.Expect(runstate.OK); registers.Calls("") != calls {
			t.Errorf("%d more calls at once", registers.Calls("")-calls)
		}
		s.Pass(2 * time.Hour)
		if s.Expect(runstate.OK); registers.Calls("") != 2*calls {
			t.Errorf("%d calls in all, want %d", registers.Calls(""), 2*calls)
		}
	}, func(setup *apptest.Setup) { setup.Collector.Harvest.RegistryMaxAge = time.Hour })
}

func TestManyCompaniesVanishingAreHeldBackAndADeadRegistryIsLeftAlone(t *testing.T) {
	var entries []registries.Entry
	for i := range 12 {
		entries = append(entries, registries.Entry{Code: registries.BusinessID(i), Name: "Rope Oy"})
	}
	withRegistries(t, entries, func(t *testing.T, s *apptest.Story, registers *registries.Registries) {
		s.Collect()
		registers.Fail("ytj", registries.GatewayTimeout)
		s.Expect(runstate.Partial)
		if s.Expect(runstate.Partial); registers.Calls("ytj") != 12+2+1 {
			t.Errorf("%d calls to a dead registry, want two and then one", registers.Calls("ytj")-12)
		}
		registers.Fail("", registries.Healthy)
		for _, entry := range entries[1:] {
			registers.Remove(entry.Code)
		}
		s.Expect(runstate.Partial)
		s.Expect(runstate.Partial)
		if run, changes := s.Collect(); run.Status != runstate.OK || len(changes) != 11 {
			t.Errorf("the third run is %s with %d entries", run.Status, len(changes))
		}
	})
}

func TestASlowRegistryDelaysNoServiceAndTakesNoPlaceFromOne(t *testing.T) {
	one := 1
	withRegistries(t, three, func(t *testing.T, s *apptest.Story, registers *registries.Registries) {
		registers.Fail("", registries.Hang)
		ctx, stop := context.WithCancel(t.Context())
		var ended atomic.Bool
		go func() { _, _ = s.Collector.Run(ctx, ""); ended.Store(true) }()
		apptest.Eventually(t, "the service is committed", func() bool { return s.Do(http.MethodGet, "/v1/services/"+tax, "").Status == http.StatusOK })
		if ended.Load() {
			t.Error("the run did not wait for the registries")
		}
		stop()
		apptest.Eventually(t, "the run ends", ended.Load)
	}, func(setup *apptest.Setup) { setup.Collector.Tuning.MaxCalls = &one })
}
