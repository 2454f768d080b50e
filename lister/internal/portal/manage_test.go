package portal_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestASessionLastsAcrossProcessesUntilItEndsOrTheTokenChanges(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		r := newReader(s)
		if p := r.open("/manage/holds").shows("Sign in"); p.path != "/sign-in?next=%2Fmanage%2Fholds" {
			t.Errorf("a stranger is sent to %s", p.path)
		}
		r.post("/manage/pause").shows("Sign in").hides("paused")
		r.post("/sign-in", "token", "wrong").shows("That token is not known")
		for next, want := range map[string]string{"/manage/holds": "/manage/holds", "//127.0.0.1:0/": "/manage", `/\127.0.0.1:0/`: "/manage"} {
			if p := r.post("/sign-in", "token", " "+apptest.AdminToken+"\n", "next", next); p.path != want {
				t.Errorf("signing in for %s led to %s", next, p.path)
			}
		}

		// A jar gives the cookies of a host to all its ports.
		reader{apptest.New(t, s.DB, s.Sim), r.client}.open("/manage").shows("Sign out")
		for token, want := range map[string]string{"another-token": "Sign in", "": "--admin-token"} {
			other := apptest.New(t, s.DB, s.Sim, func(setup *apptest.Setup) { setup.Lister.AdminToken = token })
			reader{other, r.client}.open("/manage").shows(want).hides("Sign out")
		}
		if p := r.open("/admin/webhooks"); p.status != http.StatusUnauthorized {
			t.Errorf("the cookie got %d from the JSON API", p.status)
		}
		s.Pass(13 * time.Hour)
		r.open("/manage").hides("Sign out")
		r.signIn().open("/manage").press("Sign out").open("/manage").hides("Sign out")
	})
}

func TestTheCookieIsHiddenFromScriptsAndOtherSites(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(ecosystem...)))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/sign-in", strings.NewReader("token="+url.QueryEscape(apptest.AdminToken)))
	s.Must(err)
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "X-Forwarded-Proto": {"https"}}
	response, err := http.DefaultTransport.RoundTrip(request)
	s.Must(err)
	defer response.Body.Close()
	cookie := response.Cookies()[0]
	if !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteStrictMode || cookie.MaxAge <= 0 || strings.Contains(cookie.Value, apptest.AdminToken) {
		t.Errorf("cookie = %v", cookie)
	}
	for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://elsewhere.example"}} {
		if reply := s.Do(http.MethodPost, "/manage/pause", "", "Cookie", cookie.Name+"="+cookie.Value, header[0], header[1]); reply.Status != http.StatusForbidden {
			t.Errorf("%v: status %d", header, reply.Status)
		}
	}
	for value, admitted := range map[string]bool{cookie.Value: true, "9" + cookie.Value: false, "": false} {
		if reply := s.Do(http.MethodGet, "/manage", "", "Cookie", cookie.Name+"="+value); strings.Contains(reply.Body, "Pause the schedule") != admitted {
			t.Errorf("cookie %q: admitted is not %v", value, admitted)
		}
	}
}

func TestAnAdministratorSteersTheCollector(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		r := newReader(s).signIn()
		r.open("/manage").shows("No run yet").press("Pause the schedule").shows("Schedule paused").press("Resume the schedule").hides("Schedule paused")
		s.Collect()
		r.post("/manage/pool", "pool", "fetch-wsdl", "size", "3").shows("fetch-wsdl now has 3 workers", "0 of 3")
		r.post("/manage/pool", "pool", "fetch-wsdl", "size", "999").shows("cannot have 999 workers", "0 of 3")
		r.post("/manage/limits", "max_calls", "many").shows("want a whole number")
		r.post("/manage/limits", "max_calls", "5", "max_rate", "0").shows("The limits are set")
		if _, limits := s.Collector.Pools(); limits.MaxCalls != 5 {
			t.Errorf("the collector's limits = %+v", limits)
		}
		r.open("/manage").hides("The limits are set").press("Go back to the settings").hides("0 of 3")
		r.post("/manage/advice", "run", "77").shows("read it again")

		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(member); e.Remove("ZZ/COM/2") })
		s.Collect()
		holds := r.open("/manage/holds").shows("much shorter", member)
		for strings.Contains(holds.text, "Confirm the removal") && !t.Failed() {
			holds = holds.press("Confirm the removal").shows("The next run carries")
		}
		s.Collect()
		r.open("/members/" + member).shows("Removed on")
		r.post("/manage/collect", "scope", "YY").shows("no member or subsystem")
		r.post("/manage/collect").shows("A run of everything")
		if control, err := s.Store.Control(testdb.Admin(t)); err != nil || len(control.Requests) == 0 || control.Tuning.Sizes[runstate.FetchWSDL] != 0 {
			t.Errorf("control = %+v, %v", control, err)
		}
	})
}

func TestAnAdministratorRoutesClientsAndKeepsWebhooks(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		r := newReader(s).signIn()
		s.Must(s.Store.CountCutover(testdb.Admin(t), []cutoverplan.Usage{{Client: member, Row: cutoverplan.Default, Tally: cutoverplan.Tally{
			Operation: "ListMembers", Counts: cutoverplan.Counts{Calls: 2, Differed: 2}, Examples: []cutoverplan.Example{{Path: "name", Old: markup, New: "other"}},
		}}}))
		r.post("/manage/cutover/set", "client", "nobody", "route", "new").shows("Cannot route")
		r.post("/manage/cutover/set", "client", member, "route", "shadow").shows("ListMembers", markup).press("New").shows("is now new")
		if table, err := s.Store.Routing(testdb.Admin(t)); err != nil || table.Match(cutoverplan.Caller{ID: subsystem}).Route != cutoverplan.New {
			t.Errorf("table = %+v, %v", table, err)
		}
		r.open("/manage/cutover").press("Delete").press("Count anew").shows("No calls yet").hides(member)

		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }))
		defer receiver.Close()
		r.post("/manage/webhooks", "url", receiver.URL, "under", "Land Board").shows("Under:", "No webhooks yet")
		secret := textOf(r.post("/manage/webhooks", "url", receiver.URL, "name", "Alerts", "breaking", "on").shows("whsec_").all("pre")[0])
		hooks := r.open("/manage/webhooks").shows("Alerts", "Breaking changes").hides(secret)
		hooks.press("Send a test").shows(fmt.Sprint("status ", http.StatusAccepted))
		hooks.press("Rotate the secret").shows("whsec_").hides(secret)
		hooks.press("Delete").shows("No webhooks yet")
	}, func(setup *apptest.Setup) { setup.Lister.Feeds.Webhooks.AllowPrivate = true })
}

func TestTheAdministratorSeesTheCluster(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.Postgres(t), simulator.New(simulator.Build(ecosystem...)))
	admin := newReader(s).signIn()
	admin.open("/manage").hides("Cluster")
	s.Must(s.Store.Join(testdb.Admin(t), runstate.Member{ID: "a", Address: "127.0.0.1:7001", Leader: true, Jobs: 1200}))
	admin.open("/manage").shows("Cluster", "127.0.0.1:7001 Leader", "1,200")
}
