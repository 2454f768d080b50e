package portal_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

const parcels = subsystem + "/parcels"

// setClock moves the store's clock to a time, so that a story does not depend on the day when it is told.
func setClock(s *apptest.Story, moment string) {
	t, err := time.Parse(time.RFC3339, moment)
	s.Must(err)
	s.Pass(t.Sub(s.Store.Now()))
}

func restService(operations ...simulator.Operation) *simulator.Service {
	return &simulator.Service{Code: "parcels", Type: catalog.OpenAPI, Description: simulator.OpenAPI("Parcel map", operations...)}
}

// twoMonths collects on 10 March 2031 at 8 and at 16, when the member ZZ/NGO/3 joins, and on 10 April.
// By then getParcel has a new required field, listOwners and an operation of parcels are gone, and the bank is down.
func twoMonths(s *apptest.Story) {
	setClock(s, "2031-03-10T08:00:00Z")
	describe(s, cadastralID)
	s.Sim.Edit(func(e *simulator.Ecosystem) {
		land := e.Subsystem(subsystem)
		land.Services = append(land.Services, restService(simulator.Operation{Name: "find"}, simulator.Operation{Name: "draw"}))
	})
	s.Collect()
	setClock(s, "2031-03-10T16:00:00Z")
	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Add("ZZ/NGO/3/aid/give") })
	s.Collect()
	setClock(s, "2031-04-10T08:00:00Z")
	describe(s, cadastralID, purpose)
	s.Sim.Edit(func(e *simulator.Ecosystem) {
		*e.Service(parcels) = *restService(simulator.Operation{Name: "find"})
		e.Remove(subsystem + "/listOwners")
	})
	s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/COM/2"})
	s.Collect()
}

func TestAPastDateIsNeverLostInSilence(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		twoMonths(s)
		r := newReader(s)
		const then = "as it stood on 20 Mar 2031"
		service := r.open("/services/"+getParcel+"?at=2031-03-20").shows(then, "still in force then").hides("10 Apr")
		service.follow("Service added").shows(then).follow("Open the service").shows(then).hides("purposeOfUse")
		service.follow("First").shows(then)
		hits := service.search("cadastralId").shows("This page shows the present")
		hits.follow("getParcel").shows(then)

		// The third member joined later that day.
		noon := "?at=" + url.QueryEscape("2031-03-10T12:00:00Z")
		r.open("/"+noon).shows("Members 2", "Services 4")
		r.open("/members" + noon).hides("Member 3")
		r.open("/?at=2031-03-10").shows("Members 3", "Services 5")

		gone := r.open("/services/" + parcels + "?at=2031-03-20").follow("/draw")
		gone.follow("Back to the present").answers(http.StatusOK).shows("has no operation GET /draw", "/find").hides("as it stood")

		early := r.open("/members/ZZ/NGO/3" + noon).answers(http.StatusOK).shows("It first appeared on 10 Mar 2031, 16:0")
		early.follow("See it as it was then").shows("Member 3", "as it stood on 10 Mar 2031, 16:0")
		r.open("/members?at=2030-01-01").shows("began later, on 10 Mar 2031").follow("See it as it was then").shows("Member 1")

		r.open("/").shows("and 2 more").follow("and 2 more").shows("getParcel", "parcels", "listOwners")
		readReports(r)
	})
}
