package runner_test

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/runner"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
	"github.com/xrcat/xrcat/scheduler"
)

var zz = runstate.Environment{Own: "ZZ", Instances: []catalog.ID{"ZZ"}}

func quiet(setup *apptest.Setup) { setup.Collector.Log = slog.New(slog.DiscardHandler) }

// A serving is a runner at work. It counts how often the runner has looked for something to do.
type serving struct {
	*persistence.Store
	t     testing.TB
	looks atomic.Int64
	stop  func()
}

func (s *serving) Running(ctx context.Context) (*runstate.Run, error) {
	defer s.looks.Add(1)
	return s.Store.Running(ctx)
}

// settle waits until the runner has had its chance to start whatever is due, and that has ended.
func (s *serving) settle() {
	from := s.looks.Load()
	apptest.Eventually(s.t, "the runner has looked again", func() bool { return s.looks.Load() >= from+3 })
}

func serve(s *apptest.Story, schedule string, r runner.Runner) *serving {
	var err error
	r.Schedule, err = scheduler.Parse(schedule)
	s.Must(err)
	served := &serving{Store: s.Store, t: s.T}
	r.Store, r.Collector, r.Log = served, s.Collector, slog.New(slog.DiscardHandler)
	if r.Environments == nil {
		r.Environments = []runstate.Environment{zz}
	}
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Serve(ctx) })
	served.stop = func() { stop(); running.Wait() }
	s.T.Cleanup(served.stop)
	return served
}

func status(s *apptest.Story) runstate.Freshness {
	return apptest.Get[runstate.Freshness](s, "/v1/status")
}

func runs(s *apptest.Story) []runstate.Run {
	return apptest.Get[struct{ Items []runstate.Run }](s, "/v1/runs").Items
}

func waiting(s *apptest.Story) []catalog.ID {
	control, err := s.Store.Control(testdb.Admin(s.T))
	s.Must(err)
	return control.Requests
}

// order posts to /admin, and waits for any run that this asks for.
func order(s *apptest.Story, path string) {
	s.T.Helper()
	apptest.Decode[struct{}](s, s.Admin(http.MethodPost, "/admin/"+path, ""))
	apptest.Eventually(s.T, "no run waits or goes on", func() bool { return len(waiting(s)) == 0 && runs(s)[0].Status != runstate.Running })
}
