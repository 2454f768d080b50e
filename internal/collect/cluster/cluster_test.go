//go:build unix

package cluster_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func shops() *simulator.Server {
	ecosystem := simulator.Build()
	for i := range 12 {
		ecosystem.Add(fmt.Sprintf("ZZ/COM/%d/shop/getPrice", i))
	}
	return simulator.New(ecosystem)
}

// threeAtWork gives a leader and two others, each in the middle of a call.
func threeAtWork(t *testing.T, db string) (f *farm, members []string, release func()) {
	f = newFarm(t, db, shops())
	release = f.Sim.Hold()
	members = []string{f.join()}
	f.requestRun()
	f.inFlight(1)
	members = append(members, f.join(), f.join()) // in mid-run
	f.inFlight(3)
	return f, members, release
}

func (f *farm) signal(address string, signal syscall.Signal) {
	f.Must(f.members[address].Process.Signal(signal))
}

func (f *farm) endsExact(after int64) runstate.Run {
	run := f.goodRun(after)
	if f.Exact(); run.Status != runstate.OK {
		f.T.Errorf("run = %+v", run)
	}
	return run
}

func TestEveryWorkerOfEveryMemberMakesCalls(t *testing.T) {
	t.Parallel()
	f := newFarm(t, testdb.Postgres(t), shops())
	release := f.Sim.Hold()
	for range 3 {
		f.join("--pool", "list-methods=4")
	}
	f.requestRun()
	f.inFlight(12)
	release()
	f.endsExact(0)
}

func TestDeadAndFrozenMembersJobsAreDoneByTheOthers(t *testing.T) {
	t.Parallel()
	f, members, release := threeAtWork(t, testdb.Postgres(t))
	if listed := f.Admin(http.MethodGet, "/admin/cluster", "").Body; strings.Count(listed, `"address"`) != 3 {
		t.Errorf("members: %s", listed)
	}
	f.signal(members[1], syscall.SIGKILL)
	f.signal(members[2], syscall.SIGSTOP)
	release()
	if run := f.endsExact(0); run.ID != 1 {
		t.Errorf("it took %d runs", run.ID)
	}

	f.signal(members[2], syscall.SIGCONT) // it was dropped, and gets back in
	release = f.Sim.Hold()
	f.requestRun()
	f.inFlight(2)
	release()
	f.endsExact(1)
}

func TestTheLastMemberStandingFinishesTheRun(t *testing.T) {
	t.Parallel()
	f, members, release := threeAtWork(t, testdb.Postgres(t))
	f.signal(members[0], syscall.SIGKILL)
	f.signal(members[1], syscall.SIGKILL)
	release()
	f.endsExact(1)
}

func TestAFrozenLeaderWakesAndWritesNothing(t *testing.T) {
	t.Parallel()
	f, members, release := threeAtWork(t, testdb.Postgres(t))
	f.signal(members[0], syscall.SIGSTOP)
	release() // the answers that it will wake to are outdated by then
	apptest.Eventually(t, "they are sent", func() bool { return f.Sim.Stats().InFlight == 0 })
	f.Sim.Edit(func(e *simulator.Ecosystem) {
		for i := range 12 {
			e.Remove(fmt.Sprintf("ZZ/COM/%d/shop/getPrice", i))
			e.Add(fmt.Sprintf("ZZ/COM/%d/shop/getStock", i))
		}
	})
	f.endsExact(1)
	head, err := f.Store.Head(testdb.Admin(t))
	f.Must(err)
	f.signal(members[0], syscall.SIGCONT)
	apptest.Eventually(t, "it is back as a follower", func() bool { m := f.member(members[0]); return m.ID != "" && !m.Leader })
	runs, err := f.Store.Runs(testdb.Admin(t), 0, 10)
	if now, _ := f.Store.Head(testdb.Admin(t)); err != nil || now != head || len(runs) != 2 || runs[1].Status != runstate.Interrupted {
		t.Errorf("the log went from %v to %v; runs: %+v, %v", head, now, runs, err)
	}
}

func TestTheClusterOutlivesARestartOfPostgreSQL(t *testing.T) {
	t.Parallel()
	db, restart := testdb.OwnServer(t)
	f, _, release := threeAtWork(t, db)
	restart()
	f.inFlight(3)
	apptest.Eventually(t, "another run has begun", func() bool { runs, _ := f.Store.Runs(testdb.Admin(t), 0, 2); return len(runs) == 2 })
	release()
	f.endsExact(1)
}

func TestAStrangerGetsNoWorkAndTheLargestDescriptionGetsThrough(t *testing.T) {
	t.Parallel()
	const service = "ZZ/GOV/1/land/getParcel"
	ecosystem := simulator.Build(service)
	wsdl := ecosystem.Service(service).Body()
	wsdl = append(wsdl, bytes.Repeat([]byte("<!-- padding -->"), (32<<20-len(wsdl))/16)...)
	ecosystem.Service(service).Description = wsdl
	f := newFarm(t, testdb.Postgres(t), simulator.New(ecosystem))
	f.join()
	other := f.newCertificate()
	stranger := f.join("--pool", "list-methods=50,fetch-wsdl=50", "--cluster-ca", other, "--cluster-cert", other, "--cluster-key", other)
	friend := f.join("--pool", "list-methods=9,fetch-wsdl=9") // with the most idle workers, it is chosen
	for id := int64(0); f.member(friend).Jobs < 3; id++ {
		f.requestRun()
		if run := f.goodRun(id); run.Status != runstate.OK || id > 20 {
			t.Fatalf("run = %+v", run)
		}
		time.Sleep(time.Second) // a member reports its jobs with its heartbeat
	}
	if got := apptest.Get[catalog.Record](f.Story, "/v1/services/"+service); got.Description != catalog.DigestOf(wsdl) || f.member(stranger).Jobs > 0 {
		t.Errorf("description %s; the stranger did %d jobs", got.Description, f.member(stranger).Jobs)
	}
}

func TestMembersThatCannotWorkTogetherSaySoAndGetNoJobs(t *testing.T) {
	t.Parallel()
	f := newFarm(t, testdb.Postgres(t), shops())
	leader := f.join()
	other := f.join("--instance", "YY", "--pool", "list-methods=9")
	released := runstate.Member{ID: "released", Address: "127.0.0.1:1", Version: "0.1.0"} // the first release names no protocol
	apptest.Eventually(t, "the leader has named both", func() bool {
		released.ID += "+" // it joins anew each time, since it would lapse
		f.Must(f.Store.Join(testdb.Admin(t), released))
		listed, logged := f.Admin(http.MethodGet, "/admin/cluster", "").Body, f.logOf[leader]()
		return strings.Count(listed, `"problem"`) == 2 &&
			bytes.Contains(logged, []byte("older release")) && bytes.Contains(logged, []byte("it collects [YY]"))
	})
	f.requestRun()
	f.endsExact(0)
	if f.member(other).Jobs > 0 {
		t.Error("a member that collects other instances got jobs")
	}
}

func TestMaxCallsHoldsForAllMembersOfOneSecurityServer(t *testing.T) {
	t.Parallel()
	f := newFarm(t, testdb.Postgres(t), shops())
	f.Sim.SetLatency(10 * time.Millisecond)
	release := f.Sim.Hold()
	f.join("--max-calls", "3")
	f.requestRun()
	f.join("--pool", "list-methods=8,fetch-wsdl=8")
	f.inFlight(3)
	release()
	if f.endsExact(0); f.Sim.Stats().Peak != 3 {
		t.Errorf("%d calls were in flight", f.Sim.Stats().Peak)
	}
}

func TestAClusterIsRefusedWithoutPostgreSQLOrCertificates(t *testing.T) {
	t.Parallel()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	for db, want := range map[string]string{testdb.SQLite(t): "needs PostgreSQL", "postgres://127.0.0.1:1/x": "mutual TLS"} {
		output, err := exec.Command(binary, "serve", "--db", db, "--server", "http://127.0.0.1:1", "--client", "ZZ/GOV/1", "--cluster-listen", "127.0.0.1:0").CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s: %v: %s", db, err, output)
		}
	}
}

// BenchmarkThreeMembers compares one member with three, where latency is the limit.
func BenchmarkThreeMembers(b *testing.B) {
	f := newFarm(b, testdb.Postgres(b), simulator.New(simulator.Generate(1000, 1)))
	f.Sim.SetLatency(40 * time.Millisecond)
	var last int64
	timed := func(joining int) float64 {
		for range joining {
			f.join("--pool", "list-methods=8,fetch-wsdl=4,fetch-openapi=4")
		}
		time.Sleep(2 * time.Second) // for the greetings
		f.requestRun()
		run := f.goodRun(last)
		last = run.ID
		return run.Finished.Sub(run.Started).Seconds()
	}
	timed(1)
	one, three := timed(0), timed(2)
	b.ReportMetric(one, "s/one")
	b.ReportMetric(three, "s/three")
	b.ReportMetric(one/three, "speed-up")
	b.ReportMetric(0, "ns/op")
}
