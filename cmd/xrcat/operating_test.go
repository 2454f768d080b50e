package main

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/doctor"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/simulator/registries"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestPoolsResizesARunningServeThroughTheDatabase(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		sim := simulator.New(simulator.Build("ZZ/GOV/1/a/x", "ZZ/GOV/2/a/x", "ZZ/GOV/3/a/x"))
		env, release := beside(t, db, sim), sim.Hold()
		serve := env.serving(t, "serve", "--pool", "list-methods=1")
		apptest.Eventually(t, "one call is held", func() bool { return sim.Stats().Held == 1 })
		for _, wrong := range []string{"list-methods", "list-methods=-1", "lists=2", "max-rate=NaN", "--reset"} {
			if out := env.xrcat(t, "pools", "fetch-wsdl=2", wrong); out.status != 2 {
				t.Errorf("%s: %+v", wrong, out)
			}
		}
		if out := env.xrcat(t, "pools", "list-methods=3"); out.status != 0 || !strings.Contains(out.stdout, "3*") {
			t.Errorf("pools: %+v", out)
		}
		apptest.Eventually(t, "three calls are held", func() bool { return sim.Stats().Held == 3 })
		release()
		apptest.Eventually(t, "the run is counted", func() bool {
			return strings.Contains(serve.Do(http.MethodGet, "/metrics", "").Body, `xrcat_runs_total{status="ok"} 1`)
		})
		var report manage.PoolReport
		serve.Must(json.Unmarshal([]byte(env.xrcat(t, "pools", "--reset", "--json").stdout), &report))
		if report.Items[1].Size != 1 || report.Items[2].Size != 8 || report.Advice.Run != 1 {
			t.Errorf("after a reset: %+v", report)
		}

		metrics := serve.Do(http.MethodGet, "/metrics", "").Body
		if !strings.Contains(metrics, `xrcat_calls_total{outcome="ok",pool="fetch-wsdl"} 3`) || strings.Contains(metrics, "ZZ/") {
			t.Errorf("metrics = %s", metrics)
		}
		rules, err := os.ReadFile("../../deploy/alerts.yml")
		serve.Must(err)
		for _, name := range regexp.MustCompile(`xrcat_\w+`).FindAllString(string(rules), -1) {
			if !strings.Contains(metrics, "# TYPE "+name+" ") {
				t.Errorf("an alert uses %s, which is no metric", name)
			}
		}
	})
}

func TestDoctorTellsOurFaultsFromAProvidersInFewCalls(t *testing.T) {
	t.Parallel()
	registry, untrusted, gone := httptest.NewServer(registries.New()), httptest.NewTLSServer(nil), httptest.NewServer(nil)
	defer registry.Close()
	defer untrusted.Close()
	gone.Config.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	defer gone.Close()
	for _, c := range []struct {
		failed string
		rule   simulator.Rule
		args   []string
	}{
		{"", simulator.Rule{Fault: simulator.Down, Under: "ZZ/GOV/1"}, []string{"--registry", "ytj=" + registry.URL + "/ytj"}},
		{"registration", simulator.Rule{Fault: simulator.ClientUnregistered}, nil},
		{"connection", simulator.Rule{}, []string{"--server", gone.URL}},
		{"TLS", simulator.Rule{}, []string{"--server", untrusted.URL}},
		{"settings", simulator.Rule{}, []string{"--schedule", "often"}},
		{"database", simulator.Rule{}, []string{"--db", tempFile(t, "notes.txt", strings.Repeat("no database ", 100))}},
		{"registry ytj", simulator.Rule{}, []string{"--registry", "ytj=" + gone.URL}},
	} {
		ecosystem := simulator.Build("ZZ/GOV/1/land/getParcel", "ZZ/GOV/2/tax/getDebt", "ZZ/GOV/2/tax/api", "ZZ/GOV/3/sea/getShip")
		api := ecosystem.Service("ZZ/GOV/2/tax/api")
		api.Type, api.Description = catalog.OpenAPI, simulator.OpenAPI("Tax", simulator.Operation{Name: "debts"})
		sim, db := simulator.New(ecosystem), testdb.SQLite(t)
		if c.rule.Fault != "" {
			sim.Fail(c.rule)
		}
		out := beside(t, db, sim).xrcat(t, append([]string{"doctor", "--json"}, c.args...)...)
		var report struct{ Checks []doctor.Check }
		if err := json.Unmarshal([]byte(out.stdout), &report); err != nil {
			t.Fatalf("%+v: %v", out, err)
		}
		failed := ""
		for _, check := range report.Checks {
			if check.Status == doctor.Failed && check.Remedy != "" {
				failed += check.Name
			} else if c.failed == "" && check.Status != doctor.OK && check.Name != "TLS" {
				t.Errorf("beside one dead provider: %+v", check)
			}
		}
		if _, err := os.Stat(db); failed != c.failed || out.status != min(len(c.failed), 1) || sim.Stats().ProviderCalls() > 6 || err == nil {
			t.Errorf("want only %q to fail, few calls and no database made: %+v after %d calls", c.failed, out, sim.Stats().ProviderCalls())
		}
	}
}

func TestACursorFromAfterABackupIsGoneFromTheRestoredDatabase(t *testing.T) {
	t.Parallel()
	live, file := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel"))), filepath.Join(t.TempDir(), "copy.db")
	var before, after apptest.Replica
	live.Collect()
	before.Follow(live)
	for _, want := range []int{0, 1} { // the second time the file exists
		if out := (shell{"XRCAT_DB": live.DB}).xrcat(t, "backup", file); out.status != want {
			t.Fatalf("backup: %+v, want status %d", out, want)
		}
	}
	live.Sim.Edit(func(e *simulator.Ecosystem) { e.Add("ZZ/GOV/1/land/getOwner") })
	live.Collect()
	after.Follow(live)

	restored := apptest.New(t, file, live.Sim)
	for range 2 { // the second time, a new entry has its seq
		if reply := restored.Do(http.MethodGet, "/v1/changes?since="+after.Cursor, ""); reply.Status != http.StatusGone {
			t.Errorf("a cursor from after the backup: %+v", reply)
		}
		restored.Collect()
	}
	before.Follow(restored)
	restored.Matches(&before)
	restored.Exact()
}

// It is not parallel, so that no other test's goroutines or heap are counted.
func TestTwoHundredRunsLeaveGoroutinesAndHeapFlat(t *testing.T) {
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel")))
	measure := func(runs int) (goroutines int, heap int64) {
		for range runs {
			if run, err := s.Collector.Run(t.Context(), ""); err != nil || run.Status != runstate.OK {
				t.Fatalf("run = %+v, %v", run, err)
			}
		}
		runtime.GC()
		runtime.GC() // the second empties every sync.Pool
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		return runtime.NumGoroutine(), int64(memory.HeapAlloc)
	}
	goroutines, heap := measure(20)
	goroutinesAfter, heapAfter := measure(180)
	t.Logf("goroutines %d to %d, heap %d to %d KiB", goroutines, goroutinesAfter, heap>>10, heapAfter>>10)
	if goroutinesAfter > goroutines+20 || heapAfter > heap+1<<20 {
		t.Error("they grew")
	}
}

func TestTheListerPicksUpARenewedCertificate(t *testing.T) {
	t.Parallel()
	certFile, keyFile, trusted := tempFile(t, "cert.pem", ""), tempFile(t, "key.pem", ""), x509.NewCertPool()
	must := (&apptest.Story{T: t}).Must
	renew := func(serial int64) (writeKey func()) {
		public, private, err := ed25519.GenerateKey(nil)
		must(err)
		template := &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"xrcat.test"}}
		cert, err := x509.CreateCertificate(nil, template, template, public, private)
		must(err)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		must(err)
		text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
		trusted.AppendCertsFromPEM(text)
		must(os.WriteFile(certFile, text, 0o600))
		return func() {
			must(os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
		}
	}
	renew(1)()
	url := shell{"XRCAT_DB": testdb.SQLite(t)}.start(t, "serve", "--listen", "127.0.0.1:0", "--tls-cert", certFile, "--tls-key", keyFile).lister().URL
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: trusted, ServerName: "xrcat.test"}}}
	expect := func(serial int64) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/readyz", nil)
		must(err)
		reply, err := client.Do(request)
		must(err)
		defer reply.Body.Close()
		if got := reply.TLS.PeerCertificates[0].SerialNumber.Int64(); got != serial || reply.StatusCode != http.StatusOK {
			t.Errorf("status %d with certificate %d, want %d", reply.StatusCode, got, serial)
		}
	}
	writeKey := renew(2)
	expect(1)
	writeKey()
	expect(2)
}

func TestCompletionFollowsTheCommandsAndFlags(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"doc": "doctor\n", "--config pools serve --tls": "--tls-cert\n--tls-key\n", "status --log-format j": "json\n",
		"pools max": "max-calls=\nmax-rate=\n", "backup --db ": "",
	} {
		if out := (shell{}).xrcat(t, strings.Split("completion bash -- xrcat "+line, " ")...); out.status != 0 || out.stdout != want {
			t.Errorf("%q: %+v, want %q", line, out, want)
		}
	}
}

func TestThePackagedSettingsAreAllValidOnceUncommented(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../deploy/xrcat.toml")
	(&apptest.Story{T: t}).Must(err)
	file := tempFile(t, "xrcat.toml", regexp.MustCompile(`(?m)^#([a-z])`).ReplaceAllString(string(text), "$1"))
	if out := (shell{}).xrcat(t, "serve", "--config", file); out.status != 2 || !strings.Contains(out.stderr, "/etc/xrcat/lister.pem") {
		t.Errorf("want no complaint but of the example's files: %+v", out)
	}
}
