package harvest_test

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	member = "ZZ/GOV/1"
	land   = member + "/land"
	parcel = land + "/getParcel:v1"
	maps   = land + "/maps"
	tax    = "ZZ/GOV/2/tax/getDebt"
)

var twoProviders = []string{parcel, maps, tax}

// withREST turns the service maps into one with an OpenAPI document, and makes the first run.
func withREST(s *apptest.Story) {
	s.T.Helper()
	s.Sim.Edit(func(e *simulator.Ecosystem) {
		tile := simulator.Operation{Name: "tile"}
		*e.Service(maps) = simulator.Service{Code: "maps", Type: catalog.OpenAPI, Endpoints: simulator.Endpoints(tile), Description: simulator.OpenAPI("Maps", tile)}
	})
	s.Collect()
	s.Exact()
}

func serve(s *apptest.Story, id string, description []byte) {
	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(id).Description = description })
}

func failures(s *apptest.Story) []runstate.Failure {
	return apptest.Get[struct{ Items []runstate.Failure }](s, "/v1/failures?limit=1000").Items
}

func health(s *apptest.Story, service string) runstate.HealthStatus {
	return apptest.Get[struct{ Health runstate.Health }](s, "/v1/services/"+service).Health.Status
}

func TestAnEcosystemIsCollectedWithTheFewestCallsAndOrderIsNoChange(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		ecosystem := simulator.Generate(30, 1)
		fewest := ecosystem.FewestCalls()
		s := apptest.New(t, db, simulator.New(ecosystem))
		s.Collect()
		s.Exact()
		s.Sim.Shuffle(7)
		s.Expect(runstate.OK)
		if stats := s.Sim.Stats(); stats.ProviderCalls() != 2*fewest || stats.Malformed > 0 {
			t.Errorf("two runs made %d calls, want %d; malformed: %q", stats.ProviderCalls(), 2*fewest, stats.LastMalformed)
		}
	})
}

func TestRemovedThingsComeBackUnderOneIdentity(t *testing.T) {
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		withREST(s)
		first := apptest.Get[catalog.Record](s, "/v1/services/"+parcel)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member(member).Name = "Survey  Office"; e.Remove(parcel) })
		s.Expect(runstate.OK, "changed "+member+" name", "removed "+parcel)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member(member).Name = " Survey Office"; e.Restore(parcel) })
		s.Expect(runstate.OK, "restored "+parcel)

		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(member) })
		s.Expect(runstate.OK, "removed "+parcel, "removed "+maps, "removed "+land, "removed "+member)
		if listed := apptest.Get[struct{ Items []catalog.Record }](s, "/v1/services").Items; len(listed) != 1 {
			t.Errorf("%d services are listed, want only the other member's", len(listed))
		}
		if apptest.Get[catalog.Record](s, "/v1/services/"+parcel).Active() {
			t.Error("a removed service is not marked")
		}
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Restore(member) })
		s.Expect(runstate.OK, "restored "+parcel, "restored "+maps, "restored "+land, "restored "+member)
		s.Exact()
		if again := apptest.Get[catalog.Record](s, "/v1/services/"+parcel); !again.Created.Equal(first.Created) || !again.DescriptionChanged.Equal(first.DescriptionChanged) {
			t.Errorf("stamps after its return: %+v, at first: %+v", again, first)
		}
	})
}

func TestVersionsAreTextAndAnEmptyOneIsNone(t *testing.T) {
	apptest.Each(t, []string{land + "/a:1", land + "/a:1.0", land + "/a:1.10", land + "/a", "ZZ/GOV/1/a%2Fb c/ä%25"}, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		s.Exact()
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(land + "/a").EmptyVersion = true })
		s.Expect(runstate.OK)
		if got := apptest.Get[catalog.Record](s, "/v1/services/ZZ/GOV/1/a%252Fb%20c/%C3%A4%2525").ID.Service(); got.Code != "ä%" || got.Subsystem.Code != "a/b c" {
			t.Errorf("the odd identifier came back as %+v", got)
		}
	})
}

func TestNoiseInADescriptionIsNoChangeAndKeepsTheStoredBytes(t *testing.T) {
	wsdl := func(note, address string) []byte {
		doc := simulator.WSDL("urn:land", simulator.Operation{Name: "getParcel", Version: "v1", Notes: note})
		return bytes.ReplaceAll(doc, []byte("http://example.org/xroad-endpoint"), []byte(address))
	}
	apptest.Each(t, twoProviders, func(t *testing.T, s *apptest.Story) {
		first := wsdl("Genereerimise aeg: 22.03.2019 08:00:30, Current time: 2019-03-22 08:00:30", "http://app1.internal/ws")
		serve(s, parcel, first)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(maps).Type = catalog.OpenAPI })
		serve(s, maps, []byte(`{"openapi":"3.0.0","info":{"title":"Maps","version":"1"},"servers":[{"url":"https://host/api"}],"paths":{}}`))
		s.Collect()

		serve(s, parcel, wsdl("Genereerimise aeg: 23.03.2019\n   09:10:11, Current time: 2019-03-23 09:10:11", "http://example.org/xroad-endpoint"))
		serve(s, maps, []byte("---\nopenapi: \"3.0.0\"\npaths: {}\nservers:\n- url: /api\ninfo: {version: \"1\", title: Maps}\n"))
		s.Expect(runstate.OK)
		s.Expect(runstate.OK)
		stored := apptest.Get[catalog.Record](s, "/v1/services/"+parcel).Description
		if got := s.Do(http.MethodGet, "/v1/descriptions/"+string(stored), "").Body; got != string(first) {
			t.Error("the stored version was not kept")
		}
		serve(s, parcel, wsdl("Now with owners", "http://example.org/xroad-endpoint"))
		s.Expect(runstate.OK, "changed "+parcel+" description")
	})
}

func TestAWSDLThatLacksItsServiceIsKeptAndCoversNoOtherVersion(t *testing.T) {
	apptest.Each(t, []string{land + "/a:v1", land + "/a:v2"}, func(t *testing.T, s *apptest.Story) {
		serve(s, land+"/a:v1", simulator.WSDL("urn:other", simulator.Operation{Name: "b"}))
		s.Collect()
		s.Exact()
	})
}

func TestProvidersOfEveryRelease(t *testing.T) {
	apptest.Each(t, append([]string{land + "/tiles"}, twoProviders...), func(t *testing.T, s *apptest.Story) {
		release := func(version string) {
			s.Sim.Edit(func(e *simulator.Ecosystem) { e.Subsystem(land).Release = version })
		}
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			*e.Service(land + "/tiles") = simulator.Service{Code: "tiles", Type: catalog.REST}
		})
		release("6.21")
		withREST(s)
		s.Expect(runstate.OK)
		release("6.26")
		s.Expect(runstate.OK, "changed "+maps+" type,description")
		release("7.8")
		s.Expect(runstate.OK, "changed "+maps+" endpoints")
		s.Exact()
		release("6.26") // a list that says nothing of endpoints has not lost them
		s.Expect(runstate.OK)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(land + "/tiles") })
		s.Expect(runstate.OK, "removed "+land+"/tiles")
	})
}

func TestFederatedInstancesFailApart(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		sim := simulator.New(simulator.Build(parcel), simulator.Build("YY/COM/7/shop/getPrice"))
		s := apptest.New(t, db, sim, func(setup *apptest.Setup) { setup.Collector.Harvest.Instances = []catalog.ID{"ZZ", "YY"} })
		s.Collect()
		s.Exact()
		sim.Fail(simulator.Rule{Fault: simulator.ConfExpired, Call: catalog.ListClients, Under: "YY"})
		sim.Edit(func(e *simulator.Ecosystem) { e.Add(maps) })
		s.Expect(runstate.Partial, "created "+maps)
	})
}

func TestRealDescriptionsComeBackByteForByte(t *testing.T) {
	t.Parallel()
	corpus := filepath.Join(apptest.Samples(t), "corpus")
	testdb.Each(t, func(t *testing.T, db string) {
		ecosystem, served := simulator.Build(), map[string][]byte{}
		for folder, kind := range map[string]catalog.ServiceType{"wsdl": catalog.SOAP, "openapi": catalog.OpenAPI} {
			files, _ := filepath.Glob(filepath.Join(corpus, folder, "*"))
			for _, file := range files {
				id := land + "/" + filepath.Base(file)
				ecosystem.Add(id)
				served[id] = simulator.FromFile(file)
				ecosystem.Service(id).Type, ecosystem.Service(id).Description = kind, served[id]
			}
		}
		s := apptest.New(t, db, simulator.New(ecosystem))
		if run, _ := s.Collect(); run.Status != runstate.OK || len(served) < 50 {
			t.Fatalf("%d files: run is %s: %+v", len(served), run.Status, failures(s))
		}
		for id, body := range served {
			if s.Do(http.MethodGet, "/v1/descriptions/"+string(catalog.DigestOf(body)), "").Body != string(body) {
				t.Errorf("%s differs", id)
			}
		}
	})
}

// TestTheReplayedLogEqualsTheCatalogue changes random ecosystems at random, under random
// faults, while a client follows the feed.
func TestTheReplayedLogEqualsTheCatalogue(t *testing.T) {
	t.Parallel()
	faults := []simulator.Fault{
		simulator.Down, simulator.CannotSign, simulator.Description404, simulator.UnknownService, simulator.ClientUnregistered,
		simulator.IOError, simulator.Reset, simulator.Truncated, simulator.Empty, simulator.HTML, simulator.OtherJSON, simulator.OddEntry,
	}
	calls := []catalog.Call{"", "", catalog.ListClients, catalog.GlobalConf, catalog.ListSOAP, catalog.ListREST, catalog.GetWSDL, catalog.GetOpenAPI}
	for seed := range uint64(2) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			testdb.Each(t, func(t *testing.T, db string) {
				rng := rand.New(rand.NewPCG(seed, 0))
				s := apptest.New(t, db, simulator.New(simulator.Generate(10, seed+1)))
				s.Sim.Shuffle(seed)
				var (
					replica apptest.Replica
					reader  sync.WaitGroup
				)
				for range 10 {
					s.Sim.Edit(func(e *simulator.Ecosystem) {
						for range rng.IntN(5) {
							e.Mutate(rng)
						}
					})
					s.Sim.Heal()
					for range rng.IntN(3) {
						s.Sim.Fail(simulator.Rule{Fault: faults[rng.IntN(len(faults))], Call: calls[rng.IntN(len(calls))], Times: 1 + rng.IntN(12)})
					}
					reader.Go(func() {
						for range 5 {
							replica.Follow(s)
						}
					})
					_, changes := s.Collect()
					reader.Wait()
					for _, r := range s.Sim.Records() {
						for _, c := range changes {
							if c.Op == catalog.Removed && c.ID == r.ID {
								t.Fatalf("%s was removed, though it is there", c.ID)
							}
						}
					}
				}
				s.Sim.Heal()
				for range 3 { // enough for any hold
					s.Collect()
				}
				replica.Follow(s)
				s.Matches(&replica)
				s.Exact()
			})
		})
	}
}
