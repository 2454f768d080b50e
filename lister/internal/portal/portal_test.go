package portal_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestAnIntegratorFindsAServiceAndSeesWhatBrokeIt(t *testing.T) {
	apptest.Each(t, ecosystem, func(_ *testing.T, s *apptest.Story) {
		r := newReader(s)
		r.open("/").shows("The catalogue is empty", "Not collected yet")
		s.Pass(-72 * time.Hour)
		describe(s, cadastralID)
		s.Collect()
		then := s.Store.Now().Format(time.DateOnly)
		s.Pass(72 * time.Hour)
		describe(s, cadastralID, purpose)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(subsystem + "/listOwners") })
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/COM/2"})
		s.Collect()

		r.open("/").shows("-1 in 3 days", "Service removed", "and 1 more")
		hits := r.open("/search?q=CADASTRAL").shows("1 result", "cadastralId")
		if marks := hits.all("mark"); len(marks) != 1 || textOf(marks[0]) != "cadastral" {
			s.T.Errorf("%d marks in %s", len(marks), hits.text)
		}
		service := hits.follow("getParcel:v1").shows("As on the title deed.", "<id:serviceVersion>v1</id:serviceVersion>", "broke clients")
		service.follow("Follow").follow("Open the feed").shows("getParcel")
		change := service.follow("See what changed").shows("request-required-field-added", `<xs:element name="purposeOfUse"`)
		change.follow("As it was before").shows("as it stood on", "cadastralId").hides("purposeOfUse")

		r.open("/members").follow("Member 1").follow("land").shows("Removed").follow("listOwners").shows("Removed on")
		r.open("/services").hides("listOwners").follow("With removed").shows("listOwners")
		r.open("/members?at=" + then).hides("Unreachable").follow("Member 1").follow("land").follow("listOwners").hides("Removed on").shows("as it stood on")
		r.open("/changes?at=" + then).shows("Service added").hides("Service removed")
		r.open("/changes?breaking=true&under=" + subsystem).shows("Service removed").hides("Service added")

		r.open("/members").shows("Unreachable since", member+"11") // one subsystem, and one service left
		r.open("/services/ZZ/COM/2/bank/pay").shows("Unreachable since")
		r.open("/status").shows("Partial", "Member 2", "ZZ/COM/2/bank")
		r.open("/servers").follow("ss-GOV-1-land").shows(subsystem)
		r.open("/reference").follow("/v1/changes").shows("since", "cursor")
	})
}

func TestWrongAddressesGetAPageThatSaysWhy(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		for path, want := range map[string]string{
			"/nothing": "404 typing mistake", "/members/ZZ/GOV/9": "404 has no ZZ/GOV/9", "/changes/999": "404 not found",
			"/members/" + member + "?at=2001-01-01": "200 first appeared", "/reference/x": "404 no such operation", "/?at=soon": "422 At:",
			"/members/ZZ/%00/1": "422 control character", "/services?after=%FF": "422 UTF-8", "/search?kind=x": "422 want one of",
			"/changes?after=-1": "422 whole number", "/changes/x": "422 its number", "/members/" + getParcel: "200 Call it",
			"/members/ZZ/GOV": "200 Member 1", "/search?q=nowhere": "200 Nothing matches", "/?at=0001-01-01": "200 is empty", "/?at=9999-12-31": "200 Members",
			"/sign-out": "405 takes POST", "/admin/nothing": `40 "status"`,
		} {
			status, text, _ := strings.Cut(want, " ")
			if p := newReader(s).open(path).shows(text); !strings.HasPrefix(fmt.Sprint(p.status), status) {
				t.Errorf("%s: status %d, want %s", path, p.status, status)
			}
		}
	})
}

func TestLongListsArePaged(t *testing.T) {
	t.Parallel()
	e := simulator.Build(getParcel)
	var operations []simulator.Operation
	for i := range 60 {
		e.Add(fmt.Sprintf("ZZ/COM/%d", 100+i))
		operations = append(operations, simulator.Operation{Name: fmt.Sprint("list", 100+i)})
	}
	e.Subsystem(subsystem).Services = []*simulator.Service{{Code: "rest", Type: catalog.OpenAPI, Description: simulator.OpenAPI("Lists", operations...)}}
	s := apptest.New(t, testdb.SQLite(t), simulator.New(e))
	s.Collect()
	r := newReader(s)
	r.open("/members").shows("Member 148").hides("Member 149").follow("Next page").shows("Member 149", "Member 159").hides("Member 148").hides("Next page")
	r.open("/changes").hides("Member 100").follow("Next page").shows("Member 100")
	second := r.open("/search?q=member+1").follow("Next page")
	third := second.follow("Next page").shows("First page")
	if back := third.follow("Previous page"); back.path != second.path || back.follow("Previous page").path != "/search?q=member+1" {
		t.Errorf("the page before %s is %s", third.path, back.path)
	}
	r.open("/changes").follow("Next page").follow("Previous page").shows("Member 159").hides("Previous page")
	r.open("/services/" + subsystem + "/rest").hides("/list159").follow("Next page").follow("/list159").shows("/r1/ZZ/GOV/1/land/rest/list159")
}
