package cutover_test

import (
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const client = "ZZ/GOV/9/portal"

func soap(s *apptest.Story, operation, children string) apptest.Response {
	s.T.Helper()
	return s.Do(http.MethodPost, "/ws", fmt.Sprintf(`<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Header>
		<client xmlns="http://x-road.eu/xsd/xroad.xsd"><xRoadInstance>ZZ</xRoadInstance><memberClass>GOV</memberClass>
		<memberCode>9</memberCode><subsystemCode>portal</subsystemCode></client></e:Header>
		<e:Body><%s xmlns="http://xroad.vrk.fi/xroad-catalog-lister">%s</%[1]s></e:Body></e:Envelope>`, operation, children), "Content-Type", "text/xml")
}

func route(s *apptest.Story, client, to string) {
	s.T.Helper()
	apptest.Decode[struct{}](s, s.Admin(http.MethodPut, "/admin/cutover/routes/"+client, `{"route":"`+to+`"}`))
}

// compared waits until so many calls of the one client have been through the shadow.
func compared(s *apptest.Story, calls int64) (standing cutoverplan.Standing) {
	s.T.Helper()
	apptest.Eventually(s.T, "the answers are compared", func() bool {
		for _, standing = range apptest.Decode[web.List[cutoverplan.Standing]](s, s.Admin(http.MethodGet, "/admin/cutover/report", "")).Items {
			if standing.Agreed+standing.Explained+standing.Differed+standing.Skipped == calls {
				return true
			}
		}
		return false
	})
	return standing
}

// A poller asks what changed since its last poll, and like CKAN takes a name only if it is stamped later than that.
type poller struct {
	last  time.Time
	names map[string]string
}

func (p *poller) poll(s *apptest.Story) (members int) {
	s.T.Helper()
	began := s.Store.Now()
	response := soap(s, "ListMembers", "<startDateTime>"+p.last.Format(time.RFC3339Nano)+"</startDateTime><endDateTime>2200-01-01</endDateTime>")
	if response.Status != http.StatusOK {
		s.T.Fatalf("the poll failed: %v", response)
	}
	var reply struct {
		Members []struct {
			Code    string    `xml:"memberCode"`
			Name    string    `xml:"name"`
			Changed time.Time `xml:"changed"`
		} `xml:"Body>ListMembersResponse>memberList>member"`
	}
	s.Must(xml.Unmarshal([]byte(response.Body), &reply))
	for _, m := range reply.Members {
		if m.Changed.After(p.last) {
			p.names[m.Code] = m.Name
		}
	}
	p.last = began
	return len(reply.Members)
}

// The old system is played by a second xrcat, which collects the same ecosystem at other times.
func TestClientMovesThereAndBackAndMissesNothing(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		sim := simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel", "ZZ/GOV/2/sea"))
		old := apptest.New(t, testdb.SQLite(t), sim)
		s := apptest.New(t, db, sim, func(s *apptest.Setup) { s.Lister.Cutover.Upstream, s.Lister.Cutover.Adapter = old.URL, old.URL })
		s.Must(s.Store.Import(testdb.Admin(t), func(legacydata.Sink) error { return nil }))
		pass := func(d time.Duration) { old.Pass(d); s.Pass(d) }
		collect := func(systems ...*apptest.Story) {
			for _, system := range systems {
				pass(time.Hour)
				system.Collect()
			}
			pass(time.Hour)
		}
		p, want := &poller{last: time.Date(2011, 1, 1, 0, 0, 0, 0, time.UTC), names: map[string]string{}}, map[string]string{}
		rename := func(code, name string) {
			want[code] = name
			sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/GOV/" + code).Name = name })
		}
		check := func(when string) {
			t.Helper()
			if p.poll(s); !maps.Equal(p.names, want) {
				t.Fatalf("%s the client has %v, want %v", when, p.names, want)
			}
		}
		rename("1", "Land")
		rename("2", "Sea")
		collect(old)
		check("before xrcat has collected")

		route(s, "ZZ/GOV/9", "shadow")
		collect(s, old)
		p.last = p.last.AddDate(-1, 0, 0)
		check("in the shadow")
		if got := compared(s, 1); !got.Ready || got.Client != client || got.Agreed != 1 || got.Calls != 2 {
			t.Errorf("with both in step: %+v", got)
		}
		// Only we have seen this change, and the client's window goes past our stamp.
		sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/GOV/1").Name = "Planted" })
		collect(s)
		p.last = p.last.AddDate(-1, 0, 0)
		check("with a difference")
		if got := compared(s, 2); got.Ready || got.Differed != 1 || !strings.Contains(fmt.Sprint(got.Operations), `member[ZZ/GOV/1]/name "Land" "Planted"`) {
			t.Errorf("with a planted difference: %+v", got)
		}

		want["1"] = "Planted"
		route(s, client, "new")
		pass(30 * 24 * time.Hour) // its polls fail for a month
		check("after the move")
		pass(time.Hour)
		check("at the next poll")
		if n := p.poll(s); n != 0 {
			t.Errorf("the window is still wide: %d members", n)
		}

		// Now the old system alone has seen one change, and has yet to see another.
		rename("2", "Ocean")
		collect(old)
		p.poll(s)
		rename("1", "Earth")
		route(s, client, "old")
		pass(time.Minute)
		want["1"] = "Planted"
		check("after the move back")
		collect(old)
		want["1"] = "Earth"
		check("once the old system has caught up")

		// Each system has made its own id for the WSDL, and both answer on both routes.
		all := "/Consumer/ListMembers?startDateTime=2011-01-01&endDateTime=2200-01-01"
		for _, from := range []string{"old", "new"} {
			route(s, "127.0.0.0/8", from)
			id := regexp.MustCompile(`"externalId":"([^"]+)"`).FindStringSubmatch(s.Do(http.MethodGet, all, "", "Accept", "application/json").Body)[1]
			for _, to := range []string{"old", "shadow", "new"} {
				route(s, "127.0.0.0/8", to)
				route(s, client, to)
				for _, got := range []apptest.Response{
					soap(s, "GetWsdl", "<externalId>"+id+"</externalId>"),
					s.Do(http.MethodGet, "/rest-adapter-service/Consumer/GetWsdl?externalId="+id, "", "Accept", "application/json"),
				} {
					if got.Status != http.StatusOK || !strings.Contains(got.Body, "getParcel") {
						t.Errorf("an id of %s on %s: %v", from, to, got)
					}
				}
			}
		}
		if got := soap(s, "GetWsdl", "<externalId>abc</externalId>"); !strings.Contains(got.Body, "wsdl with external id abc not found") {
			t.Errorf("an id of neither: %v", got)
		}
	})
}
