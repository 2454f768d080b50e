package portal_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
)

// needsMore holds what an example answers when this small catalogue has nothing for it to act on.
var needsMore = map[string]string{
	"cancel-run": "404", "confirm-hold": "404", "post-redaction": "422", "skip-webhook": "422", "get-organizations-by-id": "404",
	"ask-to-confirm": "409", "test-watch-webhook": "409", "rotate-watch-webhook": "409", "resume-watch-webhook": "409",
	"reject-hold": "404", "set-aside-instance": "404",
}

func TestEveryCurlLineOfTheReferenceWorksAsPrinted(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(ecosystem...)),
		func(setup *apptest.Setup) { setup.Lister.Feeds.Webhooks.AllowPrivate = true })
	describe(s, cadastralID)
	s.Collect()
	// The first webhook of this name is the one that the examples use, so no delivery leaves this machine.
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	s.Admin("POST", "/admin/webhooks", `{"name":"example","url":"`+receiver.URL+`"}`)
	admin := newReader(s.Beside(func(c *lister.Config) { c.Overview.Do = s.Collector.Do })).signIn()
	onMirror := newReader(s.Beside(func(c *lister.Config) { c.Mirror = true })).signIn()

	var operations []*html.Node
	for _, a := range admin.open("/reference").all("a") {
		if strings.HasPrefix(attribute(a, "href"), "/reference/") {
			operations = append(operations, a)
		}
	}
	slices.SortStableFunc(operations, func(a, b *html.Node) int { return cmp.Compare(turnOf(textOf(a)), turnOf(textOf(b))) })
	for _, a := range operations {
		path, browser := attribute(a, "href"), admin
		if strings.Contains(path, "mirror") {
			browser = onMirror
		}
		line := browser.open(path).answers(http.StatusOK).all("pre")[0].FirstChild.Data
		shell := exec.CommandContext(t.Context(), "sh", "-c", line+` -s --noproxy '*' -w '\n%{http_code}'`)
		shell.Env = append(shell.Environ(), "TOKEN="+apptest.AdminToken)
		output, err := shell.Output()
		status := string(output[max(len(output)-3, 0):])
		if err != nil || !strings.HasPrefix(status, cmp.Or(needsMore[strings.TrimPrefix(path, "/reference/")], "2")) {
			t.Errorf("%s needs an example in reference_examples.go:\n%s\n%v %.300s", path, line, err, output)
		}
	}
	if len(operations) < 70 {
		t.Errorf("the reference lists only %d operations", len(operations))
	}
}

// turnOf orders operations so that a thing is made before it is used, and deleted after its parts.
func turnOf(operation string) int {
	depth := strings.Count(operation, "/")
	switch {
	case strings.HasPrefix(operation, "POST"):
		return depth
	case strings.HasPrefix(operation, "DELETE"):
		return 100 - depth
	}
	return 50
}

func TestTheReferenceRunsReadsWithTheVisitorsOwnRights(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(ecosystem...)))
	s.Collect()
	send := func(r reader, operation string, typed ...string) page {
		t.Helper()
		query := url.Values{"send": {"1"}}
		for pair := range slices.Chunk(append(r.open("/reference/"+operation).fields(), typed...), 2) {
			query.Set(pair[0], pair[1])
		}
		return r.open("/reference/" + operation + "?" + query.Encode()).answers(http.StatusOK)
	}
	visitor, admin := newReader(s), newReader(s).signIn()
	send(visitor, "get-members-by-id", "p.id", member).shows("200 OK", `"name": "Member 1"`, "/v1/members/"+member+"'").holds("p.id", member)
	send(visitor, "get-members", "p.limit", "0").shows("422 Unprocessable")
	send(visitor, "get-changes", "p.since", "1-0123456789abcdef").shows("410 Gone", "The cursor no longer holds")
	send(visitor, "look-up-records").shows("200 OK", `"kind": "service"`)
	send(visitor, "list-acts").shows("401 Unauthorized")
	send(admin, "list-acts").shows("200 OK", `"action": "sign-in"`)
	send(admin, "pause-schedule").hides("200 OK ·")
	send(admin, "get-schedule").shows(`"paused": false`)
}
