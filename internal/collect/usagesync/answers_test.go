package usagesync_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// lastEntry is the path of a record's latest entry, without its first part.
func (s *story) lastEntry(id catalog.ID) string {
	entries, err := s.Store.Latest(testdb.Admin(s.T), 0, queries.History(id), 1)
	s.Must(err)
	return fmt.Sprint("/changes/", entries[0].Seq)
}

func (a answer) lines() (lines []string) {
	for _, item := range a.Items {
		notes := strings.Join([]string{item.State, string(item.ListedAs), item.Health.Status, item.Lifecycle}, " ")
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(item.Consumer, " ", item.Service, " ", item.Calls, " ", notes)), " "))
	}
	for _, affected := range a.Affected {
		lines = append(lines, fmt.Sprint(affected.Consumer, " ", affected.Calls))
	}
	return lines
}

func (s *story) expectLines(path string, want ...string) {
	s.T.Helper()
	if got := s.ask(path).lines(); !slices.Equal(got, want) {
		s.T.Errorf("%s gives\n%q, want\n%q", path, got, want)
	}
}

func TestAProviderLearnsWhomAChangeHurts(t *testing.T) {
	onBoth(t, func(t *testing.T, db string) {
		s := newStory(t, db, usage.Monitoring, central)
		s.usualTraffic()
		s.calls(2, simulator.Flow{Consumer: shop, Service: land + "/getParcel", Calls: 3}) // without its version
		s.calls(2, simulator.Flow{Consumer: shop, Service: land + "/neverWas", Calls: 1, Failed: 1})
		s.calls(2, simulator.Flow{Consumer: neighbour, Service: parcels, Method: "GET", Path: "/undescribed/" + personalCode, Calls: 6})
		s.Collect()
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Service(parcels).Description = parcelsAPI(true)
			e.Remove(getParcel)
		})
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/GOV/3/tax"})
		s.Collect()
		restBreak, removal := s.lastEntry(parcels), s.lastEntry(getParcel)
		apptest.Decode[struct{}](s.Story, s.Admin("PUT", "/admin/annotations/"+parcels, `{"lifecycle":"deprecated"}`))

		s.expectLines("/v1/consumers/"+getParcel, shop+" "+land+"/getParcel 3", bank+" "+getParcel+" 102", neighbour+" "+getParcel+" 7")
		s.expectLines("/v1/consumers/ZZ/GOV/2?days=1", bank+" "+getParcel+" 40", bank+" "+parcels+" 9")
		s.expectLines("/v1/consumers/ZZ/GOV/2?days=1&after="+s.ask("/v1/consumers/ZZ/GOV/2?days=1&limit=1").Next, bank+" "+parcels+" 9")
		s.expectLines("/v1/dependencies/ZZ/COM/5",
			shop+" "+land+"/getParcel 3 removed "+getParcel, shop+" "+land+"/neverWas 1 unlisted",
			shop+" "+parcels+" 4 active deprecated", "ZZ/COM/5 "+getRate+" 5 active unreachable")
		s.expectLines("/v1"+removal, bank+" 102", neighbour+" 7", shop+" 3")
		// The bank calls only an operation that did not break. What the neighbour calls is not known.
		s.expectLines("/v1"+restBreak, neighbour+" 6", shop+" 4")
		s.expectLines("/v1/affected/"+parcels+"?operation=GET+/parcels/search", bank+" 9", neighbour+" 6")
		if got := s.ask("/v1" + s.lastEntry(getOwner)); got.Affected != nil {
			t.Errorf("a creation affects %v", got.Affected)
		}
		for path, status := range map[string]int{
			"/v1/consumers/ZZ/GOV/2/lnad": 404, "/v1/consumers/ZZ": 422, "/v1/dependencies/" + parcels: 422, "/v1/affected/" + land: 404,
			"/v1/consumers/" + land + "?days=0": 422, "/v1/consumers/" + land + "?after=x": 422, "/usage/ZZ/GOV/2/lnad": 404,
			"/v1/changes?used_by=ZZ/COM/5/shpo": 422, "/v1/changes.atom?used_by=ZZ/COM/5/shpo": 422, "/changes?used_by=" + parcels: 422,
		} {
			if got := s.Admin("GET", path, ""); got.Status != status {
				t.Errorf("%s: status %d, want %d: %.300s", path, got.Status, status, got.Body)
			}
		}

		for path, words := range map[string][]string{
			"/":                      {"affects 3 consumers"},
			"/changes":               {"affects 2 consumers"},
			restBreak:                {"Affects 2 consumers", shop},
			"/services/" + getParcel: {"Who calls it", "busiest day had 62 calls", bank, "5 known"},
			"/subsystems/" + shop:    {"picture of the 3 services", "Removed", "Deprecated", "Not in the catalogue"},
			"/usage":                 {"gone", getParcel, "still in use", parcels, "nobody calls", getOwner},
			"/usage/ZZ/GOV/2?days=1": {"Who calls it", bank},
		} {
			page := s.Admin("GET", path, "").Body
			for _, word := range words {
				var found bool
				_, page, found = strings.Cut(page, word)
				if !found {
					t.Errorf("%s lacks %q, or has it too early", path, word)
				}
			}
		}
		checkAgreement(s, removal)
	})
}

// checkAgreement sees that an agreement under a member shows the calls that it makes or receives, and no others.
func checkAgreement(s *story, removal string) {
	terms := func(member catalog.ID) access.Terms {
		return access.Terms{Scopes: []access.Scope{access.Usage}, Under: []catalog.ID{member}}
	}
	consumer, provider := s.Register("bank", terms("ZZ/COM/4")), s.Register("land", terms("ZZ/GOV/2"))
	for _, test := range []struct {
		token, path string
		want        []string
		limited     bool
	}{
		{consumer, "/v1/consumers/" + getParcel, []string{bank + " " + getParcel + " 102"}, true},
		{consumer, "/v1" + removal, []string{bank + " 102"}, true},
		{consumer, "/v1/dependencies/" + shop, nil, true},
		{provider, "/v1" + removal, []string{bank + " 102", neighbour + " 7", shop + " 3"}, false},
		{provider, "/v1/consumers/" + getRate, nil, true},
	} {
		got := apptest.Decode[answer](s.Story, s.As(test.token, test.path))
		if !slices.Equal(got.lines(), test.want) || got.Coverage.Limited != test.limited {
			s.T.Errorf("%s gives %q, limited %v; want %q", test.path, got.lines(), got.Coverage.Limited, test.want)
		}
	}
	if feed := apptest.Decode[answer](s.Story, s.As(consumer, "/v1/changes?used_by="+shop)); len(feed.Changes) > 0 {
		s.T.Errorf("used_by tells the bank what the shop calls: %v", feed.Changes)
	}
}

func TestAFollowerHearsOfABreakThoughUsageIsReadLater(t *testing.T) {
	onBoth(t, func(t *testing.T, db string) {
		s := newStory(t, db, usage.OpenData, "")
		s.traffic.DelayDays = 3
		s.calls(4, simulator.Flow{Consumer: bank, Service: getRate, Calls: 1})
		s.calls(1, simulator.Flow{Consumer: bank, Service: getParcel, Calls: 1})
		s.calls(1, simulator.Flow{Consumer: bank, Service: parcels, Calls: 1})
		s.calls(1, simulator.Flow{Consumer: shop, Service: getOwner, Calls: 1})
		s.Collect()
		cursor := "now"
		follow := func() (entries []string) {
			for more := true; more; {
				page := s.ask("/v1/changes?limit=1&used_by=" + bank + "&since=" + cursor)
				for _, c := range page.Changes {
					entries = append(entries, fmt.Sprint(c.Op, " ", c.ID))
				}
				cursor, more = page.Cursor, page.More
			}
			return entries
		}
		follow()
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			for _, id := range []string{getRate, getParcel, getOwner} {
				e.Remove(id)
			}
		})
		s.Collect()
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Restore(getParcel) })
		s.Collect()
		if got := follow(); !slices.Equal(got, []string{"removed " + getRate}) {
			t.Fatalf("before the calls are published: %q", got)
		}

		// The next run adds nothing to the log, and still wakes a long poll.
		woken := make(chan apptest.Response, 1)
		go func(cursor string) {
			woken <- s.Admin(http.MethodGet, "/v1/changes?wait=5m&used_by="+bank+"&since="+cursor, "")
		}(cursor)
		s.Pass(48 * time.Hour)
		if _, changes := s.Collect(); len(changes) > 0 {
			t.Errorf("reading usage added to the log: %v", changes)
		}
		if page := apptest.Decode[answer](s.Story, <-woken); len(page.Changes) != 2 || page.Coverage.View != usage.PublishedView {
			t.Errorf("the long poll gave %+v", page)
		}
		if got := follow(); !slices.Equal(got, []string{"removed " + getParcel, "restored " + getParcel}) {
			t.Errorf("once they are: %q", got)
		}
		if got := follow(); got != nil {
			t.Errorf("entries came twice: %q", got)
		}
		if atom := s.Admin("GET", "/v1/changes.atom?used_by="+bank, "").Body; !strings.Contains(atom, getParcel) || strings.Contains(atom, getOwner) {
			t.Errorf("the Atom feed: %s", atom)
		}
		if plain := s.ask("/v1/changes?since=" + cursor); len(plain.Changes) > 0 {
			t.Errorf("without used_by, its cursor gives %v", plain.Changes)
		}
	})
}
