// Package actors runs harvests on protoactor. A supervisor fans a run out to pools, whose
// workers pull one call at a time, and commits what comes back in batches. A crash costs
// one job, a slow provider holds up no other, and every run ends.
//
// Actors only route and supervise: what to ask and believe is internal/harvest. The package
// knows nothing of SQL, XML or JSON.
package actors

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/fair"
	"github.com/xrcat/xrcat/internal/harvest"
	"github.com/xrcat/xrcat/internal/ops"
)

// store is what a collector needs of the database.
type store interface {
	harvest.Store
	// Lock gives ops.ErrBusy while another holds the name.
	Lock(ctx context.Context, name string) (held context.Context, release func(), err error)
	BeginRun(context.Context, catalog.ID) (ops.Run, error)
	// Commit stores all of an update or nothing.
	Commit(context.Context, ops.Run, ops.Update) (changes int, err error)
	Control(context.Context) (ops.Control, error)
	EditControl(context.Context, func(*ops.Control) error) (ops.Control, error)
	Expire(ctx context.Context, before time.Time) error
}

// Config is what a Collector is made of.
type Config struct {
	Store   store
	Harvest harvest.Config
	// Call does one job, and returns once its deadline has passed or its context has ended.
	Call func(context.Context, harvest.Job) harvest.Reply
	// Tuning is that of the settings. What administrators have stored lies above it.
	Tuning ops.Tuning
	// RunTimeout ends a run that takes longer, and Retention is how long runs and errors are kept.
	RunTimeout, Retention time.Duration
	Log                   *slog.Logger
	// Progress, if set, is told of a run as it goes, and last of all when it has ended.
	Progress func(ops.Run)
}

// A Collector owns the pools, and makes runs with them.
type Collector struct {
	config Config
	system *actor.ActorSystem
	pools  map[ops.Pool]*actor.PID
	gate   fair.Gate
	// workers is the sum of the pools that call the Security Server.
	workers atomic.Int64

	mu     sync.Mutex
	limits ops.Limits
}

// New starts the pools. The caller must Close.
func New(config Config) *Collector {
	c := &Collector{config: config, pools: map[ops.Pool]*actor.PID{}}
	// The library's own log says nothing that ours does not.
	c.system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	for _, name := range ops.Pools {
		c.pools[name] = c.system.Root.Spawn(newPool(name, c.Call, config.Log))
	}
	c.Tune(ops.Tuning{})
	return c
}

// Close stops the pools. No run may be going on.
func (c *Collector) Close() {
	for _, pid := range c.pools {
		_ = c.system.Root.StopFuture(pid).Wait() // it can only time out, and then there is nothing more to do
	}
	c.system.Shutdown()
}

// Tune lays stored over the settings, and resizes at once. No job is lost.
func (c *Collector) Tune(stored ops.Tuning) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tuning, workers := ops.DefaultTuning().With(c.config.Tuning).With(stored), 0
	for name, pid := range c.pools {
		c.system.Root.Send(pid, resize{tuning.Sizes[name]})
		if name.XRoad() {
			workers += tuning.Sizes[name]
		}
	}
	c.workers.Store(int64(workers))
	c.limits = tuning.Limits()
	if c.limits.MaxCalls > 0 {
		workers = c.limits.MaxCalls
	}
	c.gate.Set(max(workers, 1), c.limits.MaxRate)
}

// Pools gives each pool's figures in the present or the last run, and the limits over them.
func (c *Collector) Pools() (pools []ops.PoolMeasures, limits ops.Limits) {
	c.mu.Lock()
	limits = c.limits
	c.mu.Unlock()
	for _, name := range ops.Pools {
		answer, _ := c.system.Root.RequestFuture(c.pools[name], measure{}, 5*time.Second).Result()
		if pool, ok := answer.(ops.PoolMeasures); ok {
			pools = append(pools, pool)
		}
	}
	return pools, limits
}

// Call does one job in the caller's goroutine, within the limits on calls. Workers use it,
// and so can a person's question, which as an urgent job passes the pools' queues.
func (c *Collector) Call(ctx context.Context, job harvest.Job) harvest.Reply {
	if job.Pool.XRoad() {
		if err := c.gate.Enter(ctx, job.Urgent); err != nil {
			return harvest.Reply{Fault: ops.FaultOf(err)}
		}
		defer c.gate.Leave()
	}
	return c.config.Call(ctx, job)
}

// submit hands a job to its pool and waits for the reply.
func (c *Collector) submit(ctx context.Context, job harvest.Job) harvest.Reply {
	t := &task{ctx, job, make(chan harvest.Reply, 1)}
	c.system.Root.Send(c.pools[job.Pool], t)
	select {
	case reply := <-t.reply:
		return reply
	case <-ctx.Done():
		return harvest.Reply{Fault: ops.FaultOf(ctx.Err())}
	}
}

func (c *Collector) tellPools(message any) {
	for _, pid := range c.pools {
		c.system.Root.Send(pid, message)
	}
}

// Why a run stops early without having failed.
var (
	errCancelled = errors.New("an administrator cancelled it")
	errShutdown  = errors.New("xrcat was told to stop")
)

// Run collects everything, or one member or subsystem, and gives the run's record. When ctx
// ends, what is finished is committed. An error means that no run began: ops.ErrBusy if
// another is going on in this database.
func (c *Collector) Run(ctx context.Context, scope catalog.ID) (ops.Run, error) {
	store := c.config.Store
	held, release, err := store.Lock(ctx, "run")
	if err != nil {
		return ops.Run{}, err
	}
	defer release()
	control, err := store.EditControl(ctx, func(control *ops.Control) error {
		control.Settings = c.config.Tuning
		return nil
	})
	if err != nil {
		return ops.Run{}, err
	}
	c.Tune(control.Tuning)
	run, err := store.BeginRun(ctx, scope)
	if err != nil {
		return run, err
	}
	log := c.config.Log.With("run", run.ID)
	log.Info("run began", "scope", scope)
	c.tellPools(runBegan{})

	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(held, func() {
		if ctx.Err() != nil {
			stop(errShutdown)
		}
		stop(context.Cause(held))
	})()
	timer := time.AfterFunc(c.config.RunTimeout, func() {
		stop(errors.New("it took longer than --run-timeout: raise that, or the sizes of the pools"))
	})
	defer timer.Stop()
	var obeying sync.WaitGroup
	obeying.Go(func() { c.obey(working, run.ID, stop) })

	s := &supervisor{collector: c, ctx: working, stop: stop, run: run, log: log, ended: make(chan struct{})}
	pid := c.system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return s }, actor.WithSupervisor(stopOnPanic())))
	<-s.ended
	_ = c.system.Root.StopFuture(pid).Wait()
	run = s.conclusion()
	stop(nil)
	obeying.Wait()
	c.tellPools(runEnded{})
	return c.finish(ctx, run, log), nil
}

// controlInterval is how soon an order given to another process is obeyed.
const controlInterval = 500 * time.Millisecond

func (c *Collector) obey(ctx context.Context, run int64, stop func(error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(controlInterval):
		}
		if control, err := c.config.Store.Control(ctx); err == nil { // the next commit reports an outage
			c.Tune(control.Tuning)
			if control.Cancel == run {
				stop(errCancelled)
			}
		}
	}
}

// lastWrite bounds each write that is made after a run was told to stop.
const lastWrite = 4 * time.Second

func (c *Collector) finish(ctx context.Context, run ops.Run, log *slog.Logger) ops.Run {
	store := c.config.Store
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWrite)
	defer cancel()
	run.Finished = store.Now()
	run.Measures.Pools, run.Measures.Limits = c.Pools()
	if _, err := store.Commit(last, run, ops.Update{}); err != nil && run.Status != ops.Failed {
		run.Status, run.Error = ops.Failed, err.Error()
	}
	level := slog.LevelInfo
	if run.Status == ops.Failed {
		level = slog.LevelError
	}
	log.Log(ctx, level, "run ended", "status", run.Status, "took", run.Finished.Sub(run.Started).Round(time.Millisecond),
		"calls", run.Calls, "changes", run.Changes, "failures", run.Failures, "held", run.Held, "error", run.Error)
	if run.Good() && ctx.Err() == nil {
		if err := store.Expire(ctx, run.Finished.Add(-c.config.Retention)); err != nil {
			log.Warn("old runs and errors were not deleted", "error", err)
		}
	}
	if c.config.Progress != nil {
		c.config.Progress(run)
	}
	return run
}
