package portal_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
)

func TestNoFormRepeatsOnReloadOrLosesWhatWasTyped(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(ecosystem...)),
		func(setup *apptest.Setup) { setup.Lister.Feeds.Webhooks.AllowPrivate = true })
	admin := newReader(s).signIn()

	for _, step := range []struct {
		path, button string
		typed        []string
	}{
		{"/manage/webhooks", "Add", []string{"url", "http://127.0.0.1:1/"}},
		{"/manage/webhooks", "Rotate the secret", nil},
		{"/manage/clients", "Register", []string{"name", "ann"}},
		{"/manage/clients/ann", "Issue a token", nil},
	} {
		answer := admin.open(step.path).press(step.button, step.typed...).shows("Shown only this once")
		secret := textOf(answer.all("pre")[0])
		if !strings.HasPrefix(answer.path, step.path) || !strings.Contains(answer.path, "?shown=") || strings.Contains(answer.path, secret) {
			t.Errorf("%s was answered at %s, and not by a redirect", step.button, answer.path)
		}
		admin.open(answer.path).answers(http.StatusOK).hides(secret)
	}

	for _, step := range []struct {
		path, button string
		typed        []string
	}{
		{"/manage", "Collect now", []string{"scope", `"><b>ZZ`}},
		{"/manage", "Set the limits", []string{"max_calls", "many", "max_rate", "2.5"}},
		{"/manage/cutover", "Add the row", []string{"client", "nobody", "route", "new"}},
		{"/manage/webhooks", "Add", []string{"url", "ftp://x", "name", "Alerts", "kind", "service"}},
		{"/manage/clients/ann", "Add the agreement", []string{"under", "ZZ\n</textarea>", "scope", "overview", "last_day", "2999-01-01"}},
	} {
		refused := admin.open(step.path).press(step.button, step.typed...).answers(http.StatusUnprocessableEntity)
		for i := 0; i < len(step.typed); i += 2 {
			refused.holds(step.typed[i], step.typed[i+1])
		}
	}
	// Of the forms that share an address, only the one that was sent is filled.
	pools := admin.post("/manage/pool", "pool", "fetch-wsdl", "size", "999")
	if fields := strings.Join(pools.fields(), " "); strings.Count(fields, "999") != 1 || !strings.Contains(fields, "fetch-wsdl size 999") {
		t.Errorf("the fields are %s", fields)
	}
}

func TestTheCutOverPageSaysWhetherItsRoutesAreInForce(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(ecosystem...)))
	newReader(s).signIn().open("/manage/cutover").shows("No route is in force", "Not in force: would be old")
	old := httptest.NewServer(http.NotFoundHandler())
	defer old.Close()
	staged := s.Beside(func(c *lister.Config) { c.Cutover.Upstream = old.URL })
	newReader(staged).signIn().open("/manage/cutover").shows("defaultOld").hides("in force")
}
