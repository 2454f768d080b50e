package usagesync_test

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/usagesync"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/source/monitoring"
	"github.com/xrcat/xrcat/internal/source/xroad"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// The ecosystem of these stories.
const (
	central = "ZZ/GOV/1/monitor"

	land      = "ZZ/GOV/2/land"
	getParcel = land + "/getParcel:v1"
	parcels   = land + "/parcels" // REST
	getOwner  = land + "/getOwner"
	// neighbour is on the same server as land.
	neighbour = "ZZ/GOV/2/maps"
	getRate   = "ZZ/GOV/3/tax/getRate" // on a server before X-Road 7.6

	bank = "ZZ/COM/4/bank" // on two servers
	shop = "ZZ/COM/5/shop"

	personalCode = "38001085718"
)

func parcelsAPI(required bool) []byte {
	return simulator.OpenAPI("Parcels",
		simulator.Operation{Name: "list", Method: "GET", Path: "/parcels/search"},
		simulator.Operation{Name: "get", Method: "GET", Path: "/parcels/{id}", Input: []simulator.Field{{Name: "reason", Required: required}}},
	)
}

func ecosystem() *simulator.Ecosystem {
	e := simulator.Build(central, getParcel, parcels, getOwner, neighbour, getRate, bank, shop)
	e.Subsystem(land).Servers = []string{"land"}
	e.Subsystem(neighbour).Servers = []string{"land"}
	e.Subsystem(bank).Servers = []string{"bank-1", "bank-2"}
	e.Subsystem(shop).Servers = []string{"shop"}
	e.Subsystem(getRate).Release = "7.4"
	*e.Service(parcels) = simulator.Service{Code: "parcels", Type: catalog.OpenAPI, Description: parcelsAPI(false)}
	return e
}

// A story is an xrcat whose clock stands at noon, so that no day ends while it is told.
type story struct {
	*apptest.Story
	traffic simulator.Traffic
}

// newStory reads usage from a source, through monitoring as the central client or from open data.
func newStory(t *testing.T, db string, source usage.Source, asker catalog.ID, changes ...func(*apptest.Setup)) *story {
	s := &story{traffic: simulator.Traffic{MonitoringClient: central, PageSize: 25}}
	sim := simulator.New(ecosystem())
	readUsage := func(setup *apptest.Setup) {
		setup.Collector.Harvest.Usage = usagesync.Config{Reader: usage.Reader{Source: source, Asker: asker, Days: 5}, KeepDays: 40, ServerDays: 7}
		setup.Usage = sourceOf(t, sim, setup.XRoad, source, asker)
	}
	s.Story = apptest.New(t, db, sim, append([]func(*apptest.Setup){readUsage}, changes...)...)
	s.Pass(time.Until(time.Now().UTC().Truncate(24 * time.Hour).Add(12 * time.Hour)))
	s.traffic.Now = s.Store.Now
	return s
}

func sourceOf(t *testing.T, sim *simulator.Server, server xroad.Config, source usage.Source, asker catalog.ID) usagesync.Source {
	if source == usage.OpenData {
		site := httptest.NewServer(sim.OpenData())
		t.Cleanup(site.Close)
		open, err := monitoring.NewOpenData(site.URL, "test", time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		return open
	}
	server.Client = asker.Subsystem()
	client, err := xroad.New(server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return monitoring.Servers{XRoad: client, Asker: asker}
}

// calls adds a flow of so many days ago.
func (s *story) calls(daysAgo int, flow simulator.Flow) {
	flow.Day = s.Store.Now().AddDate(0, 0, -daysAgo)
	s.traffic.Flows = append(s.traffic.Flows, flow)
	s.Sim.SetTraffic(s.traffic)
}

// usualTraffic makes calls of every kind, and gives what must be counted of them.
func (s *story) usualTraffic() counts {
	s.calls(1, simulator.Flow{Consumer: bank, Service: getParcel, Calls: 40, Failed: 3})
	s.calls(3, simulator.Flow{Consumer: bank, Service: getParcel, Calls: 60, AtOnce: true}) // one second holds more than a page
	s.calls(3, simulator.Flow{Consumer: bank, Service: getParcel, Calls: 2, Failed: 2, Undelivered: true})
	s.calls(2, simulator.Flow{Consumer: neighbour, Service: getParcel, Calls: 7})
	s.calls(4, simulator.Flow{Consumer: "ZZ/COM/5", Service: getRate, Calls: 5}) // a member, without a subsystem
	s.calls(5, simulator.Flow{Consumer: shop, Service: parcels, Method: "GET", Path: "/parcels/" + personalCode, Calls: 4})
	s.calls(1, simulator.Flow{Consumer: bank, Service: parcels, Method: "GET", Path: "/parcels/search", Calls: 9})
	s.calls(1, simulator.Flow{Consumer: central, Service: land + "/listMethods", Calls: 3})
	s.calls(1, simulator.Flow{Consumer: shop, Service: land + "/", Calls: 1, Failed: 1, Undelivered: true}) // it named no service
	s.calls(6, simulator.Flow{Consumer: shop, Service: getOwner, Calls: 8})                                 // before the first reading begins
	return counts{
		{bank, getParcel}: {Calls: 102, Failed: 5}, {neighbour, getParcel}: {Calls: 7}, {"ZZ/COM/5", getRate}: {Calls: 5},
		{shop, parcels}: {Calls: 4}, {bank, parcels}: {Calls: 9},
	}
}

// counts are by consumer and service.
type counts map[[2]catalog.ID]usage.Count

func (s *story) stored() counts {
	s.T.Helper()
	uses, err := s.Store.Uses(testdb.Admin(s.T), usage.Query{Window: usage.Before(s.Store.Now(), 400)})
	s.Must(err)
	stored := counts{}
	for _, use := range uses {
		stored[[2]catalog.ID{use.Consumer, use.Service}] = use.Count
	}
	return stored
}

func (s *story) expectCounts(when string, want counts) {
	s.T.Helper()
	if diff := cmp.Diff(want, s.stored()); diff != "" {
		s.T.Fatalf("the counts %s (-want +got):\n%s", when, diff)
	}
}

// An answer is any reply of the API about usage.
type answer struct {
	Items []struct {
		usage.Use
		State, Lifecycle string
		ListedAs         catalog.ID `json:"listed_as"`
		Health           struct{ Status string }
	}
	Next     string
	Affected []usage.Affected
	Coverage usage.Coverage

	Changes []catalog.Change
	Cursor  string
	More    bool
}

func (s *story) ask(path string) answer {
	s.T.Helper()
	return apptest.Decode[answer](s.Story, s.Admin("GET", path, ""))
}

func onBoth(t *testing.T, tell func(t *testing.T, db string)) {
	t.Parallel()
	testdb.Each(t, tell)
}
