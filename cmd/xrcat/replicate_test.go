package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/simulator/ckan"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	replicatedLand   = "ZZ/GOV/1/land"
	replicatedParcel = replicatedLand + "/getParcel:v1"
)

func replicationSource(t testing.TB, ecosystem *simulator.Ecosystem) *apptest.Story {
	source := apptest.New(t, testdb.SQLite(t), simulator.New(ecosystem))
	source.Collect()
	return source
}

func replicationMirror(t testing.TB, db string) *apptest.Story {
	return apptest.New(t, db, simulator.New(simulator.Build(replicatedLand)), func(s *apptest.Setup) { s.Lister.Mirror = true })
}

// countedEnd stands before an xrcat and counts its requests.
func countedEnd(t testing.TB, s *apptest.Story, requests *atomic.Int64) string {
	target, _ := url.Parse(s.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { requests.Add(1); proxy.ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	return server.URL
}

func replicationShell(t testing.TB, left, right, rightToken string) shell {
	return shell{
		"XRCAT_DB": testdb.SQLite(t), "XRCAT_LEFT": left, "XRCAT_RIGHT": right,
		"XRCAT_LEFT_TOKEN": apptest.AdminToken, "XRCAT_RIGHT_TOKEN": rightToken,
	}
}

func (env shell) replicateOnce(t testing.TB) (report replicator.Report) {
	t.Helper()
	var stdout, stderr syncBuffer
	status := run(t.Context(), []string{"replicate", "--once", "--json"}, func(name string) string { return env[name] }, &stdout, &stderr)
	if err := json.Unmarshal([]byte(stdout.String()), &report); status != 0 || err != nil || report.Waiting > 0 {
		t.Fatalf("replicate: exit %d, %v: %s%s", status, err, &stdout, &stderr)
	}
	return report
}

func sameReplayedFeeds(t testing.TB, source, mirror *apptest.Story) {
	t.Helper()
	var theirs, ours apptest.Replica
	theirs.Follow(source)
	ours.Follow(mirror)
	ownStamps := cmp.Options{
		cmpopts.IgnoreFields(catalog.Stamps{}, "Changed", "Fetched", "Removed"), cmpopts.IgnoreFields(catalog.Annotations{}, "Changed"),
		cmpopts.IgnoreFields(catalog.Service{}, "DescriptionCreated", "DescriptionChanged"), cmpopts.EquateEmpty(),
	}
	if diff := cmp.Diff(theirs.Records, ours.Records, ownStamps); diff != "" {
		t.Fatalf("-source +mirror:\n%.3000s", diff)
	}
	for id, record := range theirs.Records {
		if record.Active() != ours.Records[id].Active() {
			t.Errorf("%s is removed at only one end", id)
		}
	}
}

func TestReplicateKeepsAMirrorInStepBothWays(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		source, mirror := replicationSource(t, simulator.Build(replicatedParcel, replicatedLand+"/getOwner")), replicationMirror(t, db)
		var left, right atomic.Int64
		env := replicationShell(t, countedEnd(t, source, &left), countedEnd(t, mirror, &right), apptest.AdminToken)
		if out := env.xrcat(t, "replicate", "--dry-run"); out.status != 0 || !strings.Contains(out.stdout, "right create  "+replicatedParcel) {
			t.Errorf("dry run: %+v", out)
		}
		if _, err := os.Stat(env["XRCAT_DB"]); err == nil {
			t.Error("the dry run made a database")
		}
		if env.replicateOnce(t).Right.Written == 0 {
			t.Error("the dry run left nothing to write")
		}
		sameReplayedFeeds(t, source, mirror)

		apptest.Decode[any](mirror, mirror.Admin(http.MethodPut, "/admin/annotations/"+replicatedLand, `{"title":"Land register"}`))
		source.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(replicatedParcel) })
		source.Collect()
		env.replicateOnce(t)
		if got := apptest.Get[catalog.Record](source, "/v1/subsystems/"+replicatedLand).Annotations.Title; got != "Land register" {
			t.Errorf("title at the source = %q", got)
		}
		sameReplayedFeeds(t, source, mirror)

		left.Store(0)
		right.Store(0)
		if report := env.replicateOnce(t); report.Compared > 0 || left.Load() != 1 || right.Load() != 1 {
			t.Errorf("a further poll made %d and %d requests: %+v", left.Load(), right.Load(), report)
		}
	})
}

func TestReplicateToCKAN(t *testing.T) {
	t.Parallel()
	source, site := replicationSource(t, simulator.Build(replicatedParcel)), ckan.New()
	server := httptest.NewServer(site)
	defer server.Close()
	do := func(action string, arguments ckan.Object) ckan.Object {
		result, err := site.Do(action, arguments)
		source.Must(err)
		return result
	}
	resources := func() []ckan.Object { return do("package_show", ckan.Object{"id": "zz-gov-1-land"}).List("resources") }
	env := replicationShell(t, source.URL, "ckan+"+server.URL, ckan.Token)
	env.replicateOnce(t)
	if service := apptest.Get[catalog.Record](source, "/v1/services/"+replicatedParcel); catalog.DigestOf(site.File(resources()[0].Text("id"))) != service.Description {
		t.Error("the description was not uploaded")
	}

	do("resource_patch", ckan.Object{"id": resources()[0]["id"], "name": "Parcels"})
	do("package_patch", ckan.Object{"id": "zz-gov-1-land", "title": "Land register"})
	if report, r := env.replicateOnce(t), resources()[0]; report.Right.Refused != 1 || r["name"] != "getParcel.v1" || !strings.Contains(r.Text("xrcat_notices"), "Parcels") {
		t.Errorf("after the edit: %+v, %v", report, r)
	}
	if got := apptest.Get[catalog.Record](source, "/v1/subsystems/"+replicatedLand).Annotations.Title; got != "Land register" {
		t.Errorf("title at the source = %q", got)
	}

	source.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(replicatedParcel) })
	source.Collect()
	if env.replicateOnce(t); len(resources()) != 0 {
		t.Errorf("after the removal: %v", resources())
	}
}

func TestADeadEndHoldsUpNoOtherPair(t *testing.T) {
	t.Parallel()
	source, site := replicationSource(t, simulator.Build(replicatedParcel)), ckan.New()
	serve := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	hanging := serve(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body); <-r.Context().Done() })
	tokens := fmt.Sprintf("left-token-file=%s right-token-file=%s", tempFile(t, "left", apptest.AdminToken), tempFile(t, "right", "\ufeff"+ckan.Token+"\r\n"))
	config := tempFile(t, "xrcat.toml", fmt.Sprintf("[pair]\ndead = '%[1]s %[2]s %[4]s'\nportal = '%[1]s ckan+%[3]s %[4]s under=ZZ/GOV'\n",
		source.URL, hanging, serve(site.ServeHTTP), tokens))
	env := shell{"XRCAT_DB": testdb.SQLite(t), "XRCAT_CONFIG": config}
	output := env.background(t, "replicate", "--metrics-listen", "127.0.0.1:0", "--log-level", "debug")
	apptest.Eventually(t, "the live pair has polled", func() bool { return strings.Contains(output.String(), "msg=polled pair=portal") })
	metrics := &apptest.Story{T: t, URL: "http://" + regexp.MustCompile(`address=(\S+)`).FindStringSubmatch(output.String())[1]}
	if page := metrics.Do(http.MethodGet, "/metrics", "").Body; site.Writes() == 0 || !strings.Contains(page, `xrcat_replication_lag_seconds{pair="dead"}`) {
		t.Errorf("%d writes; metrics: %s", site.Writes(), page)
	}
	if log := output.String(); strings.Contains(log, ckan.Token) || strings.Contains(log, apptest.AdminToken) {
		t.Errorf("a token is in the log: %s", log)
	}

	env = replicationShell(t, source.URL, serve(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }), "")
	if out := env.xrcat(t, "replicate", "--once"); out.status != 1 || !strings.Contains(out.stderr, "right end") {
		t.Errorf("with an end down: %+v", out)
	}
	noMirror := apptest.New(t, testdb.SQLite(t), source.Sim)
	if out := replicationShell(t, source.URL, noMirror.URL, apptest.AdminToken).xrcat(t, "replicate", "--once"); out.status != 1 || !strings.Contains(out.stderr, "mirror") {
		t.Errorf("with an end that is no mirror: %+v", out)
	}
}

func TestReplicateRefusesAWrongCall(t *testing.T) {
	const a, b = "http://127.0.0.1:1", "http://127.0.0.1:2"
	for want, args := range map[string][]string{
		"name two catalogues": {"--left", a},
		"must begin with":     {"--left", a, "--right", "127.0.0.1:2"},
		"no password":         {"--left", a, "--right", "http://me:hunter2@127.0.0.1:2"},
		"same catalogue":      {"--left", a, "--right", a + "/"},
		"use left or right":   {"--left", a, "--right", b, "--prefer", "up"},
		"use start or now":    {"--left", a, "--right", b, "--from", "May"},
		"want INSTANCE":       {"--left", a, "--right", b, "--replicate-under", replicatedLand},
		"NAME=LEFT RIGHT":     {"--pair", a + " " + b},
		"option 1 is unknown": {"--pair", "p=" + a + " " + b + " token=hunter2"},
		"the same ends":       {"--left", a, "--right", b, "--pair", "p=" + a + " " + b},
	} {
		out := shell{"XRCAT_DB": testdb.SQLite(t)}.xrcat(t, slices.Concat([]string{"replicate", "--once"}, args)...)
		if out.status != 2 || !strings.Contains(out.stderr, want) || strings.Contains(out.stderr, "hunter2") {
			t.Errorf("%v: %+v, want exit 2 and %q", args, out, want)
		}
	}
}
