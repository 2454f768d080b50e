// Package actors runs harvests on protoactor. A supervisor fans a run out to pools, whose
// workers pull one call at a time, and commits what comes back in batches. A crash costs
// one job, a slow provider holds up no other, and every run ends.
//
// Actors only route and supervise. What to ask and what to believe is decided in
// internal/collect/harvest. This package knows nothing of SQL, XML or JSON.
package actors

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/xrcat/xrcat/internal/collect/fair"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// store is what a collector needs of the database.
type store interface {
	harvest.Store
	// Lock gives runstate.ErrBusy while someone else holds the lock of that name.
	Lock(ctx context.Context, name string) (held context.Context, release func(), err error)
	Begin(context.Context, runstate.Order) (runstate.Run, error)
	// Commit stores all of an update or nothing.
	Commit(context.Context, runstate.Run, runstate.Update) (changes int, err error)
	Control(context.Context) (runstate.Control, error)
	EditControl(context.Context, func(*runstate.Control) error) (runstate.Control, error)
	Expire(ctx context.Context, before time.Time) error
	LogAheadUntil(context.Context) (time.Time, error)
}

// Config is what a Collector is made of.
type Config struct {
	Store   store
	Harvest harvest.Config
	// Server names the Security Server, whose limits are shared with the members of a cluster that use it too.
	Server string
	// Call does one job, and returns once its deadline has passed or its context has ended.
	Call func(context.Context, harvest.Job) harvest.Reply
	// Tuning comes from the settings. Sizes and limits that administrators have stored override it.
	Tuning runstate.Tuning
	// RunTimeout ends a run that takes longer, and Retention is how long runs and errors are kept.
	RunTimeout, Retention time.Duration
	Log                   *slog.Logger
	// Progress, if set, is called with the run's figures as it goes, and once more when it has ended.
	Progress func(runstate.Run)
}

// A Collector owns the pools, and makes runs with them.
type Collector struct {
	config Config
	system *actor.ActorSystem
	pools  map[runstate.Pool]*actor.PID
	closed chan struct{}
	// gate limits the calls to this process's Security Server.
	gate    *fair.Gate
	flights flights
	// workers is the sum of the pools that call a Security Server.
	workers atomic.Int64
	// unrecorded is a run that ended while the database could not be written.
	unrecorded atomic.Pointer[runstate.Run]

	mu     sync.Mutex
	tuning runstate.Tuning
	crews  []harvest.Crew
	gates  map[string]*fair.Gate // by server
}

// New starts the pools. The caller must Close.
func New(config Config) *Collector {
	c := &Collector{config: config, pools: map[runstate.Pool]*actor.PID{}, gate: &fair.Gate{}, closed: make(chan struct{})}
	c.gates = map[string]*fair.Gate{config.Server: c.gate}
	// The library's own log says nothing that ours does not.
	noLog := func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }
	c.system = actor.NewActorSystem(actor.WithLoggerFactory(noLog))
	for _, name := range runstate.Pools {
		c.pools[name] = c.system.Root.Spawn(newPool(name, config.Log))
	}
	c.Tune(runstate.Tuning{})
	return c
}

// Close stops the pools. No run may be going on.
func (c *Collector) Close() {
	close(c.closed)
	c.unrecorded.Store(nil)
	for _, pid := range c.pools {
		_ = c.system.Root.StopFuture(pid).Wait() // it can only time out, and then there is nothing more to do
	}
	c.system.Shutdown()
}

// Tune applies the administrators' stored tuning on top of the settings, and resizes at once. No job is lost.
func (c *Collector) Tune(stored runstate.Tuning) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tuning = runstate.DefaultTuning().With(c.config.Tuning).With(stored)
	c.staff()
}

// Enlist names the other members of a cluster, whose workers take jobs beside our own.
func (c *Collector) Enlist(crews []harvest.Crew) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.crews = crews
	c.staff()
}

// staff sizes the pools, and sets each Security Server's gate to the lowest limits of those who use it.
func (c *Collector) staff() {
	own := harvest.Crew{Member: runstate.Member{Server: c.config.Server, Sizes: c.tuning.Sizes, Limits: c.tuning.Limits()}, Do: c.call}
	limits := map[string]runstate.Limits{} // by Security Server, as is workers
	workers := map[string]int{}
	sizes := map[runstate.Pool]resize{}
	for _, name := range runstate.Pools {
		sizes[name] = resize{}
	}
	for _, crew := range append([]harvest.Crew{own}, c.crews...) {
		c.gates[crew.Server] = cmp.Or(c.gates[crew.Server], &fair.Gate{})
		l := limits[crew.Server]
		limits[crew.Server] = runstate.Limits{MaxCalls: lowest(l.MaxCalls, crew.MaxCalls), MaxRate: lowest(l.MaxRate, crew.MaxRate)}
		for _, name := range runstate.Pools {
			// Other members get no client lists, which are large, and no registry calls, whose rate one process must keep.
			// Nor do they get usage, whose paths are matched against the stored descriptions.
			if crew.ID != "" && (name == runstate.ListClients || name == runstate.FetchUsage || !name.XRoad()) {
				continue
			}
			sizes[name][crew.ID] = share{crew.Sizes[name], through(c.gates[crew.Server], c.flights.track(crew.Do))}
			if c.callsServer(name) {
				workers[crew.Server] += crew.Sizes[name]
			}
		}
	}
	total := 0
	for server, l := range limits {
		c.gates[server].Set(cmp.Or(l.MaxCalls, workers[server], 1), l.MaxRate)
		total += workers[server]
	}
	c.workers.Store(int64(total))
	for name, pid := range c.pools {
		c.system.Root.Send(pid, sizes[name])
	}
}

// callsServer reports whether a pool's workers call the Security Server. Those of usage do so only for its monitoring.
func (c *Collector) callsServer(pool runstate.Pool) bool {
	if pool == runstate.FetchUsage {
		return c.config.Harvest.Usage.Reader.Source == usage.Monitoring
	}
	return pool.XRoad()
}

// lowest is the lower of two limits, where 0 is none.
func lowest[T int | float64](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func (c *Collector) call(ctx context.Context, job harvest.Job) (harvest.Reply, bool) {
	return c.config.Call(ctx, job), true
}

// through makes calls to a Security Server wait for a place at its gate.
func through(gate *fair.Gate, do doer) doer {
	return func(ctx context.Context, job harvest.Job) (harvest.Reply, bool) {
		if job.Pool.XRoad() && job.Call != usage.OpenDataCall {
			if err := gate.Enter(ctx, job.Urgent); err != nil {
				return harvest.Reply{Fault: faults.FaultOf(err)}, true
			}
			defer gate.Leave()
		}
		return do(ctx, job)
	}
}

// Pools gives each pool's figures in the present or the last run, and the limits over them.
func (c *Collector) Pools() (pools []runstate.PoolMeasures, limits runstate.Limits) {
	c.mu.Lock()
	limits = c.tuning.Limits()
	c.mu.Unlock()
	for _, name := range runstate.Pools {
		answer := make(measure, 1)
		c.system.Root.Send(c.pools[name], answer)
		select {
		case pool := <-answer:
			pools = append(pools, pool)
		case <-c.closed:
		}
	}
	return pools, limits
}

// Do hands a job to its pool and waits for the reply. An urgent job shares a run's call
// in flight, or else passes the pool's queue, but not the limits on calls.
func (c *Collector) Do(ctx context.Context, job harvest.Job) harvest.Reply {
	if job.Urgent {
		if shared := c.flights.join(ctx, job.Question); shared != nil {
			return *shared
		}
		reply, _ := through(c.gate, c.call)(ctx, job)
		return reply
	}
	t := &task{ctx: ctx, job: job, reply: make(chan harvest.Reply, 1)}
	c.system.Root.Send(c.pools[job.Pool], t)
	select {
	case reply := <-t.reply:
		return reply
	case <-ctx.Done():
		return harvest.Reply{Fault: faults.FaultOf(ctx.Err())}
	}
}

func (c *Collector) tellPools(message any) {
	for _, pid := range c.pools {
		c.system.Root.Send(pid, message)
	}
}
