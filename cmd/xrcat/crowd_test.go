package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// dial opens a connection to a lister, which lasts as long as the test.
func dial(s *apptest.Story) *net.TCPConn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	s.Must(err)
	s.T.Cleanup(func() { _ = conn.Close() })
	return conn.(*net.TCPConn)
}

func TestIdleConnectionsCannotShutOutAProbe(t *testing.T) {
	t.Parallel()
	env := shell{"XRCAT_DB": testdb.SQLite(t)}
	s := env.serving(t, "serve", "--max-connections", "3")
	first := dial(s)
	dial(s)
	dial(s)
	if reply := s.Do(http.MethodGet, "/readyz", ""); reply.Status != http.StatusOK {
		t.Errorf("with every connection taken, the probe got %d", reply.Status)
	}
	if n, _ := io.Copy(io.Discard, first); n != 0 { // this returns once the server has closed it
		t.Errorf("the oldest connection was sent %d bytes", n)
	}
	out := env.xrcat(t, "serve", "--trusted-proxy", "proxy.example")
	if out.status != 2 || !strings.Contains(out.stderr, "a host name will not do") {
		t.Errorf("a proxy's host name: %+v", out)
	}
}

func TestAnIdleConnectionIsClosedBeforeABusyOne(t *testing.T) {
	c := newConnections(2)
	open := func(state http.ConnState, age time.Duration) net.Conn {
		conn, _ := net.Pipe()
		c.track(conn, http.StateNew)
		c.open[conn] = connectionState{busy: state == http.StateActive, since: time.Now().Add(-age)}
		return conn
	}
	poll := open(http.StateActive, time.Hour)
	idle := open(http.StateIdle, time.Minute)
	open(http.StateActive, 0)
	if _, kept := c.open[idle]; kept || len(c.open) != 2 {
		t.Errorf("the idle connection is kept: %t, and %d are open", kept, len(c.open))
	}
	open(http.StateActive, 0)
	if _, kept := c.open[poll]; kept {
		t.Error("with none idle, the oldest request's connection is kept")
	}
}

const listMembers = `<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>
	<ListMembers xmlns="http://xroad.vrk.fi/xroad-catalog-lister">
	<startDateTime>2011-01-01</startDateTime><endDateTime>2111-01-01</endDateTime></ListMembers></e:Body></e:Envelope>`

// heavyRequests ask for each long reply, without compression.
func heavyRequests() []string {
	requests := []string{fmt.Sprintf("POST /ws HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", len(listMembers), listMembers)}
	for path := range strings.FieldsSeq(`
		/Consumer/ListMembers?startDateTime=2011-01-01&endDateTime=2111-01-01 /api/getListOfServices /api/getListOfServicesCSV
		/api/listDescriptors /api/listSecurityServers /v1/backstage.yaml /v1/dcat.jsonld /.well-known/api-catalog
		/v1/compare?from=2011-01-01&limit=1000 /v1/services?limit=1000 /v1/changes?limit=1000`) {
		requests = append(requests, "GET "+path+" HTTP/1.1\r\nHost: x\r\n\r\n")
	}
	return requests
}

// BenchmarkStalledReaders has 50 clients ask for each long reply at once, and read none of it. Beside them it times the
// feed, asks the probe and makes a run. xrcat is a process of its own, so that its memory is its own.
func BenchmarkStalledReaders(b *testing.B) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			sim := simulator.New(simulator.Generate(1000, 1))
			collected := apptest.New(b, database(b), sim)
			collected.Pass(-48 * time.Hour) // the old list of services has only members from before today
			collected.Collect()
			server := httptest.NewServer(sim)
			b.Cleanup(server.Close)
			env := shell{
				"XRCAT_DB": collected.DB, "XRCAT_SERVER": server.URL, "XRCAT_CLIENT": "ZZ/GOV/1/catalog", "XRCAT_ADMIN_TOKEN": apptest.AdminToken,
			}
			p := env.start(b, "serve", "--listen", "127.0.0.1:0", "--schedule", "off", "--stall-timeout", "10m")
			s := p.lister()
			idle := feedLatency(s)

			var stalled []net.Conn
			for range 50 {
				for _, request := range heavyRequests() {
					conn := dial(s)
					s.Must(conn.SetReadBuffer(4096))
					_, err := io.WriteString(conn, request)
					s.Must(err)
					stalled = append(stalled, conn)
				}
			}
			arriving := feedLatency(s)
			for _, conn := range stalled {
				status := make([]byte, len("HTTP/1.1 200"))
				if _, err := io.ReadFull(conn, status); err != nil || string(status) != "HTTP/1.1 200" {
					b.Fatalf("a reader got %q: %v", status, err)
				}
			}
			beside := feedLatency(s)

			sim.Edit(func(e *simulator.Ecosystem) { e.Mutate(rand.New(rand.NewPCG(1, 1))) })
			s.Admin(http.MethodPost, "/admin/runs", "{}")
			apptest.Eventually(b, "a run has committed", func() bool {
				time.Sleep(100 * time.Millisecond)
				last := apptest.Get[runstate.Freshness](s, "/v1/status").LastGoodRun
				return last.ID == 2
			})
			peak := peakMegabytes(b, p.cmd.Process.Pid)
			if beside > 5*idle || peak > 400 {
				b.Errorf("the feed takes %v against %v when idle, and the process has taken %.0f MB", beside, idle, peak)
			}
			b.ReportMetric(idle.Seconds()*1000, "idle-ms")
			b.ReportMetric(arriving.Seconds()*1000, "arriving-ms")
			b.ReportMetric(beside.Seconds()*1000, "stalled-ms")
			b.ReportMetric(peak, "peak-MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// feedLatency gives the median time of a page of the feed. The probe must pass meanwhile.
func feedLatency(s *apptest.Story) time.Duration {
	var took []time.Duration
	for range 100 {
		start := time.Now()
		feed := s.Do(http.MethodGet, "/v1/changes", "")
		took = append(took, time.Since(start))
		if probe := s.Do(http.MethodGet, "/readyz", ""); feed.Status != http.StatusOK || probe.Status != http.StatusOK {
			s.T.Fatalf("the feed got %d, and the probe %d", feed.Status, probe.Status)
		}
	}
	slices.Sort(took)
	return took[len(took)/2]
}

func peakMegabytes(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		b.Skip("needs Linux, to read a process's peak memory")
	}
	kilobytes, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kilobytes / 1000
}
