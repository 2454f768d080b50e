package lister_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// A reply could betray calls by a number, an order or a status, with no secret word in it.
// So this test stores more calls, and requires every reply to stay as it was.
func TestNoReplyDependsOnCallsThatTheCallerMayNotSee(t *testing.T) {
	t.Parallel()
	p := plant(t, testdb.SQLite(t))
	site, url := p.site(t, access.Public...)
	allButUsage := access.Terms{Scopes: slices.DeleteFunc(slices.Clone(access.Scopes), func(s access.Scope) bool { return s == access.Usage })}
	ownUsage := access.Terms{Scopes: []access.Scope{access.Usage}, Under: []catalog.ID{ownMember}}
	admin := walker{name: "the administrator", url: url, token: apptest.AdminToken}
	without := walker{name: "a client without the scope", url: url, token: p.Register("without", allButUsage)}
	limited := walker{name: "a client with the scope for itself", url: url, token: p.Register("limited", allButUsage, ownUsage)}
	// These replies must change for the administrator, or their staying the same for others would prove nothing.
	controls := []request{
		{target: "/"}, {target: "/usage"}, {target: "/changes/" + p.seq}, {target: "/v1/changes/" + p.seq}, {target: "/report.csv"},
		{target: "/v1/changes?used_by=" + ownSubsystem}, {target: "/v1/changes.atom?used_by=" + ownSubsystem},
		{target: "/subsystems/" + ownSubsystem}, {target: "/v1/dependencies/" + ownSubsystem}, {target: "/v1/consumers/" + ownSubsystem},
	}
	everything := slices.Clone(controls)
	for _, route := range site.Routes {
		// The metrics count these very requests. TestNoRouteTellsASecret looks for words in them, and in the replies to other methods.
		// The poll of a mirror is recorded as a run, which the status then shows.
		writes := route.Pattern == "GET /metrics" || strings.Contains(route.Pattern, "/admin/mirror")
		if strings.HasPrefix(route.Pattern, "GET ") && !writes && !route.Rule.Admin {
			requests, _ := p.requests(site, route) // that test reports the error too
			everything = append(everything, requests...)
		}
	}
	today := usage.DayOf(p.Store.Now())
	var comparisons []func()
	remember := func(w walker, requests []request, wantChange bool) {
		for _, r := range requests {
			before := p.lasting(w, r)
			comparisons = append(comparisons, func() {
				after := p.lasting(w, r)
				if changed := after != before; changed != wantChange && usage.DayOf(p.Store.Now()) == today { // midnight moves every window
					t.Errorf("%s: %s: changed is %v: %s", w.name, r.target, changed, firstDifference(before, after))
				}
			})
		}
	}
	remember(admin, controls, true)
	remember(without, everything, false)
	remember(limited, controls, false)

	service := catalog.ID("ZZ/COM/" + p.code + "/hushsystem/hushservice")
	p.Called(p.run, 0, map[usage.Series]int64{
		{Consumer: ownSubsystem, Service: service}: 5, {Consumer: service.Parent(), Service: ownSubsystem + "/getRate"}: 6,
		{Consumer: "ZZ/COM/9/hushnewcomer", Service: service}: 7,
	})
	p.Pass(7 * time.Minute) // as on a slow machine
	for _, compare := range comparisons {
		compare()
	}
}

// passing matches an age, the breakers that the live routes open, and the time in a cursor at which anyone's new calls were last stored.
var passing = regexp.MustCompile(`"age_seconds":[\d.]+|"breakers_open":\d+|-\d{16}-`)

// lasting gives a reply's status and body, without what changes with the time.
func (p *planted) lasting(w walker, r request) string {
	status, reply := p.send(w, r)
	_, body, _ := strings.Cut(reply, "\n")
	return http.StatusText(status) + "\n" + passing.ReplaceAllString(incidental.ReplaceAllString(body, ""), "")
}

func firstDifference(a, b string) string {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	from := max(same-60, 0)
	return a[from:min(same+60, len(a))] + " became " + b[from:min(same+60, len(b))]
}
