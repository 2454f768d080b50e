package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// A shell runs commands with an environment of its own.
type shell map[string]string

type outcome struct {
	status         int
	stdout, stderr string
}

func (env shell) xrcat(t *testing.T, args ...string) outcome {
	var stdout, stderr syncBuffer
	status := run(t.Context(), args, func(name string) string { return env[name] }, &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// background runs a command until the test ends, when it must exit with 0.
func (env shell) background(t *testing.T, args ...string) (output *syncBuffer) {
	ctx, stop := context.WithCancel(context.Background())
	output = &syncBuffer{}
	status := make(chan int, 1)
	go func() { status <- run(ctx, args, func(name string) string { return env[name] }, output, output) }()
	t.Cleanup(func() {
		if stop(); <-status != 0 {
			t.Errorf("xrcat %s failed: %s", args[0], output)
		}
	})
	return output
}

// serving starts serve or demo on a free port, and gives a client for it.
func (env shell) serving(t *testing.T, args ...string) *apptest.Story {
	output, address := env.background(t, append(args, "--listen", "127.0.0.1:0")...), regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	apptest.Eventually(t, "it listens", func() bool {
		return address.MatchString(output.String()) || strings.Contains(output.String(), "xrcat: ")
	})
	return &apptest.Story{T: t, URL: address.FindString(output.String())}
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// beside gives a shell that is set up for a simulated Security Server.
func beside(t *testing.T, db string, handler http.Handler) shell {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return shell{"XRCAT_DB": db, "XRCAT_SERVER": server.URL, "XRCAT_CLIENT": "ZZ/GOV/1/catalog", "XRCAT_RETRY_PAUSE": "1ms"}
}

func tempFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAScriptCollectsAndReadsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		sim := simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel", "ZZ/GOV/2/tax/getDebt"))
		env, cursor := beside(t, db, sim), filepath.Join(t.TempDir(), "cursor")
		var first runstate.Run
		if out := env.xrcat(t, "collect", "--json"); out.status != 0 || json.Unmarshal([]byte(out.stdout), &first) != nil || first.Status != runstate.OK || first.Changes != 8 {
			t.Fatalf("collect: %+v", out)
		}
		for _, lines := range []int{8, 0} {
			if out := env.xrcat(t, "changes", "--json", "--cursor-file", cursor); out.status != 0 || strings.Count(out.stdout, "\n") != lines {
				t.Errorf("changes: %+v, want %d lines", out, lines)
			}
		}
		following := env.background(t, "changes", "--follow", "--cursor-file", cursor)
		sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/GOV/1").Name = "Survey Office" })
		sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/GOV/2"})
		if out := env.xrcat(t, "collect"); out.status != 0 || !strings.Contains(out.stdout, "partial") || !strings.Contains(out.stdout, "ZZ/GOV/2/tax") {
			t.Errorf("with a provider down: %+v", out)
		}
		apptest.Eventually(t, "the follower prints the rename", func() bool { return strings.Contains(following.String(), "Survey Office") })

		sim.Fail(simulator.Rule{Fault: simulator.HTML, Call: "listClients"})
		if out := env.xrcat(t, "collect"); out.status != 1 || !strings.Contains(out.stderr, "no client list") {
			t.Errorf("without a client list: %+v", out)
		}
		if fresh, stale := env.xrcat(t, "status"), env.xrcat(t, "status", "--stale-after", "1ns"); fresh.status != 0 || stale.status != 1 || !strings.HasPrefix(stale.stdout, "Stale") {
			t.Errorf("status: %+v, %+v", fresh, stale)
		}
	})
}

func TestServeCollectsAnEmptyCatalogueAtOnceUnlessTheScheduleIsOff(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		env := beside(t, db, simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel")))
		idle := env.serving(t, "serve", "--schedule", "off")
		if status := apptest.Get[runstate.Freshness](idle, "/v1/status"); !status.Stale || status.LastRun != nil {
			t.Errorf("status = %+v", status)
		}
		env.serving(t, "serve")
		apptest.Eventually(t, "the catalogue is fresh", func() bool { return !apptest.Get[runstate.Freshness](idle, "/v1/status").Stale })
	})
}

func TestTheDemoIsFilledAtOnceAndKeepsChanging(t *testing.T) {
	t.Parallel()
	demo := shell{"XRCAT_DB": "/nowhere/production.db"}.serving(t, "demo", "--every", "200ms")
	if counts := apptest.Get[runstate.Freshness](demo, "/v1/status").Counts; counts.Services < 100 || counts.Organizations == 0 {
		t.Errorf("counts = %+v", counts)
	}
	for _, query := range []string{"breaking=true", "since=now&wait=2m"} {
		if feed := demo.Do(http.MethodGet, "/v1/changes?"+query, "").Body; !strings.Contains(feed, `"seq"`) {
			t.Errorf("%s: %s", query, feed)
		}
	}
}

func TestAFlagOutranksTheEnvironmentWhichOutranksTheFile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	env := beside(t, "", simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel")))
	env["XRCAT_CONFIG"] = tempFile(t, "xrcat.toml", "\ufeffDB = '"+folder+"/file.db'\r\nmax_calls = 4\r\nlisten = 'for another command'\r\n"+
		"exclude = ['ZZ/GOV/1']\r\n[pool]\r\nlist-methods = 2\r\n")
	for _, step := range []struct{ env, flag, want string }{{"", "", "file.db"}, {"env.db", "", "env.db"}, {"env.db", "flag.db", "flag.db"}} {
		args := []string{"collect"}
		if step.env != "" {
			env["XRCAT_DB_FILE"] = tempFile(t, "secret", filepath.Join(folder, step.env)+"\r\n")
		}
		if step.flag != "" {
			args = append(args, "--db", filepath.Join(folder, step.flag))
		}
		out := env.xrcat(t, args...)
		if _, err := os.Stat(filepath.Join(folder, step.want)); err != nil || !strings.Contains(out.stdout, "Calls: 2,") {
			t.Errorf("%+v: %+v, %v", step, out, err)
		}
	}
}

func TestAWrongSettingStopsTheStartAndIsNamed(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite(t)
	env := beside(t, db, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was called") }))
	for _, wrong := range [][]string{
		{"--server", "ss.example:8080"}, {"--client", "ZZ/GOV"}, {"--client-cert", "missing.pem"}, {"--schedule", "0 0 30 2 *"},
		{"--pool", "list-metods=3"}, {"--pool", "fetch-wsdl=0"}, {"--timeout", "75"}, {"--admin-token", "short"}, {"--timezone", "Mars"},
		{"--listen", "8070"}, {"--noise", "("}, {"--registry", "phonebook"}, {"--max-description", "big"}, {"--exclude", "ZZ"},
	} {
		if out := env.xrcat(t, append([]string{"serve"}, wrong...)...); out.status != 2 || !strings.Contains(out.stderr, wrong[0][2:]) {
			t.Errorf("%v: %+v", wrong, out)
		}
	}
	for text, want := range map[string]string{"sever = 'x'": `"sever"`, "\nserver = http://x": "xrcat.toml:2", "grace = 'a week'": "grace"} {
		if out := env.xrcat(t, "serve", "--config", tempFile(t, "xrcat.toml", text)); out.status != 2 || !strings.Contains(out.stderr, want) {
			t.Errorf("%q: %+v", text, out)
		}
	}
	if out := env.xrcat(t, "status"); out.status != 1 || !strings.Contains(out.stderr, "no database") {
		t.Errorf("a database was made: %+v", out)
	}
}

func TestHelpAndVersion(t *testing.T) {
	for _, args := range [][]string{{"--help"}, {"collect", "--help"}, {"--version"}} {
		if out := (shell{}).xrcat(t, args...); out.status != 0 || !strings.Contains(out.stdout, "xrcat") {
			t.Errorf("%v: %+v", args, out)
		}
	}
	if out := (shell{}).xrcat(t); out.status != 2 || !strings.Contains(out.stderr, "xrcat demo") {
		t.Errorf("without a command: %+v", out)
	}
}
