package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// says runs a command, checks its exit status and what it prints, and gives that.
func (env shell) says(t *testing.T, args string, status int, texts ...string) string {
	t.Helper()
	out := env.xrcat(t, strings.Fields(args)...)
	printed := out.stdout + out.stderr
	for _, text := range texts {
		if out.status != status || !strings.Contains(printed, text) {
			t.Errorf("xrcat %s: want status %d and %q, got %d:\n%s", args, status, text, out.status, printed)
		}
	}
	return printed
}

func TestAFallbackHasItsOwnPin(t *testing.T) {
	t.Parallel()
	fallback := httptest.NewTLSServer(simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel")))
	defer fallback.Close()
	dead := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	env := beside(t, testdb.SQLite(t), dead)
	env["XRCAT_FALLBACK_SERVER"] = fallback.URL + "/"
	pin := fmt.Sprintf(" --fallback-pin %s=%x", fallback.URL, sha256.Sum256(fallback.Certificate().Raw))

	env.says(t, "collect --fallback-pin "+strings.Repeat("0", 64), 1, "does not match the pin")
	env.says(t, "collect"+pin, 0, "ok after", "through the fallback server "+fallback.URL)
	env.says(t, "status", 0, "through the fallback server "+fallback.URL, env["XRCAT_SERVER"]+" failed")
	env.says(t, "doctor"+pin, 1, "failed   connection:", "ok       registration ("+fallback.URL+")")
	env.says(t, "collect --fallback-pin https://127.0.0.1:1=00", 2, "as it stands in --fallback-server")
	env.says(t, "collect --fallback-pin short", 2, "--fallback-pin: not a SHA-256")
	env.says(t, "collect --fallback-server "+env["XRCAT_SERVER"], 2, "name each Security Server once")
}

func TestOneCommandCollectsTwoEnvironments(t *testing.T) {
	t.Parallel()
	test := simulator.New(simulator.Build("YY/COM/7/shop/getPrice"))
	server := beside(t, "", test)["XRCAT_SERVER"]
	env := beside(t, testdb.SQLite(t), simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel")))
	env["XRCAT_ENVIRONMENT"] = tempFile(t, "test.toml", "\ufeffServer = \""+server+"\"\r\nclient = \"YY/COM/7/shop\"\r\n")

	env.says(t, "collect", 0, "Run 1: ok", "Run 2: ok")
	env.says(t, "collect --only YY/COM/7", 0, "Run 3: ok")
	test.Edit(func(e *simulator.Ecosystem) { e.Members = nil })
	env.says(t, "collect", 0, "Run 4: ok", "Run 5: partial")
	listed := env.says(t, "holds", 0, "would remove 3 records: 1 member, 1 subsystem, 1 service", "2 more scheduled runs")
	token := regexp.MustCompile(`listClients YY \(shrunk, token (\w+)`).FindStringSubmatch(listed)[1]
	env.says(t, "holds reject "+token, 0, "It is rejected")
	env.says(t, "holds confirm "+token, 0, "It is confirmed")
	env.says(t, "holds confirm 0000", 1, "not found")

	test.Fail(simulator.Rule{Fault: simulator.ConfExpired, Call: catalog.ListClients})
	env.says(t, "collect", 1, "Run 6: ok", "Run 7: failed", "(our server: "+server+")")
	env.says(t, "instances", 0, "Instance YY is fresh", "has expired", "Instance ZZ is fresh")
	env.says(t, "instances set-aside YY", 0, "YY is set aside")
	env.says(t, "status", 0, "Instance YY is set aside", "No run is scheduled")

	env["XRCAT_ENVIRONMENT"] = tempFile(t, "same.toml", "server = \""+server+"\"\nclient = \"ZZ/GOV/1\"\n")
	env.says(t, "collect", 2, "shares an instance")
	env["XRCAT_ENVIRONMENT"] = tempFile(t, "whole.toml", "db = \"other.db\"\n")
	env.says(t, "collect", 2, `unknown key "db"`, "takes only server")
}

func TestAFastClockIsRefusedAndItsTracesAreRepaired(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		sim := simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel"))
		yesterday := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Date", time.Now().Add(-24*time.Hour).UTC().Format(http.TimeFormat))
			sim.ServeHTTP(w, r)
		})
		beside(t, db, yesterday).says(t, "collect", 1, "changes: 0", "clock is 24h", "Set the clock")

		s := apptest.New(t, db, sim)
		const year = 365 * 24 * time.Hour
		s.Pass(year)
		s.Collect()
		s.Pass(-year)
		var follower apptest.Replica
		follower.Follow(s)
		env := beside(t, db, sim)
		env.says(t, "status", 1, "clock that ran fast", "xrcat clock --repair")
		env.says(t, "clock", 1, "xrcat clock --repair")
		if page := s.Do(http.MethodGet, "/status", "").Body; !strings.Contains(page, "xrcat clock --repair") {
			t.Error("the status page does not tell the way out")
		}

		env.says(t, "clock --repair", 0, "moved back to now: 4")
		env.says(t, "status", 0, "Fresh")
		sim.Edit(func(e *simulator.Ecosystem) { e.Add("ZZ/GOV/1/land/getOwner") })
		s.Collect()
		s.Exact()
		later := apptest.Get[struct{ Changes []catalog.Change }](s, "/v1/changes?since="+follower.Cursor).Changes
		old := apptest.Get[catalog.Record](s, "/v1/services/ZZ/GOV/1/land/getParcel")
		if len(later) != 1 || later[0].Time.After(time.Now()) || old.Created.After(later[0].Time) {
			t.Errorf("after the repair: entries %+v, and an older record created %v", later, old.Created)
		}
	})
}
