package portal_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mmcdole/gofeed"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// buried is a message with so many fields that its groups are folded, and titleHolder deep inside.
func buried() []simulator.Field {
	var filler []simulator.Field
	for i := range 50 {
		filler = append(filler, simulator.Field{Name: fmt.Sprint("filler", i)})
	}
	deed := simulator.Field{Name: "deed", Fields: []simulator.Field{{Name: "titleHolder", Documentation: "Whoever signed."}}}
	return []simulator.Field{{Name: "other", Fields: filler}, {Name: "parcel", Fields: []simulator.Field{deed}}}
}

// unfolded reports whether every group round the field that a page scrolls to is open.
func (p page) unfolded() bool {
	found := p.byID("found")
	if found == nil {
		return false
	}
	for above := range found.Ancestors() {
		if above.Data == "details" && !hasAttribute(above, "open") {
			return false
		}
	}
	return true
}

func TestListsAndLinksLeadWhereTheySay(t *testing.T) {
	t.Parallel()
	e := simulator.Build(getParcel, subsystem+"/listOwners", subsystem+"/listOwners:v2", "ZZ/COM/2/bank/pay", "ZZ/COM/2/bank/refund")
	e.Member(member).Name = "Ääriviiva Oy"
	e.Service(getParcel).Description = simulator.WSDL("urn:land", simulator.Operation{
		Name: "getParcel", Version: "v1", Title: "Parcel details", Titles: map[string]string{"fi": "Kiinteistön tiedot"}, Input: buried(),
	})
	land := e.Subsystem(subsystem)
	land.Services = append(land.Services, restService(simulator.Operation{Name: "find"}, simulator.Operation{Name: "sign", Output: buried()}))
	s := apptest.New(t, testdb.SQLite(t), simulator.New(e))
	setClock(s, "2031-03-10T08:00:00Z")
	s.Collect()
	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove("ZZ/COM/2/bank/refund") })
	s.Collect()
	r := newReader(s)

	follow := r.open("/services/" + subsystem + "/listOwners").follow("Follow").shows("feed reader")
	feed, err := gofeed.NewParser().ParseURL(textOf(follow.all("pre")[0]))
	s.Must(err)
	if len(feed.Items) != 1 || !strings.Contains(feed.Items[0].Link, "/changes/") {
		t.Errorf("the feed of a service with a namesake has %v", feed.Items)
	}
	follow.follow("See the changes so far").shows("listOwners").hides("listOwners:v2")

	for _, words := range []string{"titleholder", "whoever signed"} {
		hits := r.open("/").search(words).shows("2 results", "getParcel › parcel › deed › titleHolder")
		for _, name := range []string{"Parcel details", "Parcel map"} {
			opened := hits.follow(name).shows("parcel › deed › titleHolder")
			if !opened.unfolded() {
				t.Errorf("%s hides the field", opened.path)
			}
		}
	}
	r.open("/search?q=nowhere").hides("without filters")
	r.open("/search?q=titleholder&kind=member").follow("Search without filters").shows("2 results")
	r.open("/search?q=ss-COM&kind=server").follow("ss-COM-2-bank").shows("ZZ/COM/2/bank")

	for _, under := range []string{member + "/", "+ZZ/GOV/+", "aariviiva", "%C3%84%C3%A4riviiva+Oy", "land", "land/getParcel:v1"} {
		r.open("/changes?under=" + under).answers(http.StatusOK).shows("Parcel details").hides("pay")
	}
	r.open("/changes?under=refund").shows("Service removed").hides("Parcel details")
	r.open("/changes?under=nobody").answers(http.StatusOK).shows("Nothing in the catalogue has the name").hides("Service added")

	r.open("/").follow("Subsystems").shows("information systems", subsystem)
	r.open("/services/").shows("Everything that the members offer", "Parcel details getParcel:v1", "Parcel map parcels")
	r.open("/services/ZZ/COM/").shows("pay").hides("Parcel")
	r.open("/servers/").shows("ss-COM-2-bank")
	r.open("/subsystems/" + subsystem + "/?lang=fi").shows("Kiinteistön tiedot")
	if finnish := r.open("/members").text; strings.Index(finnish, "Ääriviiva") < strings.Index(finnish, "Member 2") {
		t.Errorf("in Finnish, Ä comes last: %s", finnish)
	}

	service := r.open("/services/"+getParcel+"?lang=en").shows("Hosted on", "ss-GOV-1-land")
	saved := service.follow("Description").header.Get("Content-Disposition")
	if saved != "attachment; filename=land-getParcel-v1-2031-03-10.wsdl" {
		t.Errorf("the description is saved as %s", saved)
	}
}

func TestTheFrontPageCountsAProvidersBreaksThoughOthersCameBetween(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(append(ecosystem[:3:3], parcels, "ZZ/COM/2/bank/refund")...)))
	s.Collect()
	for _, id := range []string{getParcel, "ZZ/COM/2/bank/pay", parcels} {
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(id) })
		s.Collect()
	}
	newReader(s).open("/").shows("parcels", "pay").hides("getParcel").follow("and 1 more").shows("parcels", "getParcel").hides("pay")
}
