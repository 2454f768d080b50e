// Package apptest puts a whole xrcat together for tests: a simulated Security Server, a real
// database, the collector and the lister, all over real HTTP on loopback.
package apptest

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/gateway"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/collect/usagesync"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/internal/source/xroad"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
	"github.com/xrcat/xrcat/persistence"
)

// AdminToken is the administrator's in every story.
const AdminToken = "a-token-only-for-tests"

// Setup is what a story can change before it begins.
type Setup struct {
	XRoad     xroad.Config
	Collector actors.Config
	Lister    lister.Config
	// Usage answers for the source that Collector.Harvest.Usage names.
	Usage usagesync.Source
	// Around, if set, stands between a worker and its call.
	Around func(ctx context.Context, job harvest.Job, call func(context.Context, harvest.Job) harvest.Reply) harvest.Reply
}

// Impatient gives the calls about what lies under roots a short deadline. They are to hang,
// while no other call can time out on a loaded machine.
func Impatient(roots ...catalog.ID) func(*Setup) {
	return func(setup *Setup) {
		setup.Around = func(ctx context.Context, job harvest.Job, call func(context.Context, harvest.Job) harvest.Reply) harvest.Reply {
			if slices.ContainsFunc(roots, job.Subject.Under) {
				short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
				defer cancel()
				ctx = short
			}
			return call(ctx, job)
		}
	}
}

// A Story is one xrcat.
type Story struct {
	T         testing.TB
	DB        string
	Sim       *simulator.Server
	Store     *persistence.Store
	Collector *actors.Collector
	// Lister is what the lister was started with.
	Lister lister.Config
	// URL is the lister's.
	URL string
	// skew is how far the store's clock is ahead.
	skew atomic.Int64
}

// Each tells a story on both databases, about an ecosystem built of identifiers.
func Each(t *testing.T, ids []string, tell func(*testing.T, *Story), changes ...func(*Setup)) {
	t.Helper()
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) { tell(t, New(t, db, simulator.New(simulator.Build(ids...)), changes...)) })
}

// New starts an xrcat, which ends with the test.
func New(t testing.TB, db string, sim *simulator.Server, changes ...func(*Setup)) *Story {
	t.Helper()
	s := &Story{T: t, DB: db, Sim: sim}
	var err error
	s.Store, err = persistence.Open(t.Context(), db, persistence.WithClock(func() time.Time {
		return time.Now().Add(time.Duration(s.skew.Load()))
	}))
	s.Must(err)
	t.Cleanup(func() { s.Must(s.Store.Close()) })
	server := httptest.NewServer(sim)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })

	setup := s.defaults(server.URL)
	for _, change := range changes {
		change(&setup)
	}
	client, err := xroad.New(setup.XRoad)
	s.Must(err)
	t.Cleanup(client.Close)
	caller := &harvest.Caller{XRoad: client, Own: setup.Collector.Harvest.Own, Registries: setup.Collector.Harvest.Registries, Log: setup.Collector.Log}
	caller.Usage = setup.Usage
	own := gateway.New(gateway.Config{
		Environment: runstate.Environment{Own: caller.Own}, Servers: []gateway.Server{{URL: setup.XRoad.Server, Call: caller.Call}},
		Timeout: setup.XRoad.Timeout, Log: caller.Log,
	})
	setup.Collector.Call = own.Call
	if setup.Around != nil {
		setup.Collector.Call = func(ctx context.Context, job harvest.Job) harvest.Reply { return setup.Around(ctx, job, own.Call) }
	}
	s.Collector = actors.New(setup.Collector)
	t.Cleanup(s.Collector.Close)

	setup.Lister.Desk = &manage.Desk{Store: s.Store, Collector: s.Collector}
	s.serve(setup.Lister)
	return s
}

func (s *Story) serve(config lister.Config) {
	life, stop := context.WithCancel(context.Background())
	strict := config
	strict.Log = slog.New(strictLog{config.Log.Handler(), s.T})
	handler, wait, err := lister.New(life, strict)
	site := httptest.NewServer(handler)
	s.T.Cleanup(func() { stop(); site.Close(); wait() })
	s.Must(err)
	s.Lister, s.URL = config, site.URL
}

// Beside starts another lister on the same store, with other settings. The story that it gives is for requests only.
func (s *Story) Beside(change func(*lister.Config)) *Story {
	config := s.Lister
	change(&config)
	other := &Story{T: s.T, DB: s.DB, Store: config.Store}
	other.serve(config)
	return other
}

func (s *Story) defaults(server string) Setup {
	reader, err := description.NewReader(200, nil)
	s.Must(err)
	log := slog.New(slog.NewTextHandler(s.T.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	own := catalog.ID("ZZ")
	setup := Setup{
		XRoad: xroad.Config{Server: server, Client: catalog.ID("ZZ/GOV/1/catalog").Subsystem(), Timeout: time.Minute},
		Collector: actors.Config{
			Store: s.Store, Log: log, RunTimeout: time.Hour, Retention: 90 * 24 * time.Hour,
			Harvest: harvest.Config{
				Own: own, Instances: []catalog.ID{own}, Grace: 168 * time.Hour, Reader: reader,
				Retries: 2, Backoff: time.Millisecond, Breaker: faults.BreakerPolicy{Failures: 2, Rest: 10 * time.Minute},
			},
		},
	}
	l := &setup.Lister
	l.Store, l.Reader, l.Log, l.Version, l.AdminToken = s.Store, reader, log, "test", AdminToken
	l.Timezone, l.StaleAfter, l.MaxRequest, l.MaxWaiting = time.UTC, 30*time.Hour, 1<<20, 2000
	return setup
}

// Must ends the test on an error.
func (s *Story) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Pass moves the store's clock. Before the first run it may go back.
func (s *Story) Pass(d time.Duration) { s.skew.Add(int64(d)) }

// Collect makes a run, and gives it with the entries that it added.
func (s *Story) Collect() (runstate.Run, []catalog.Change) {
	s.T.Helper()
	before, err := s.Store.Head(testdb.Admin(s.T))
	s.Must(err)
	run, err := s.Collector.Run(s.T.Context(), "")
	s.Must(err)
	page, err := s.Store.Changes(testdb.Admin(s.T), before, queries.Filter{}, 1<<30)
	s.Must(err)
	return run, page.Changes
}

// Eventually waits until done holds, for as long as a loaded machine may need.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Samples is the folder of real files by others. Without it the test is skipped.
func Samples(t testing.TB) string {
	t.Helper()
	folder := os.Getenv("XRCAT_SAMPLES")
	if folder == "" {
		t.Skip("needs the outside samples: set XRCAT_SAMPLES to their folder")
	}
	return folder
}
