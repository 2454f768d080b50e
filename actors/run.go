package actors

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// Why a run stops early without having failed.
var (
	errCancelled = errors.New("an administrator cancelled it")
	errShutdown  = errors.New("xrcat was told to stop")
)

// Run is Collect for a run of everything, or of one member or subsystem, as xrcat collect makes it.
func (c *Collector) Run(ctx context.Context, scope catalog.ID) (runstate.Run, error) {
	return c.Collect(ctx, runstate.Order{Trigger: runstate.Command, Scope: scope})
}

// Collect makes a run and gives its record. When ctx ends, what is finished is committed.
// An error means that no run began: runstate.ErrBusy if another is going on in this database.
func (c *Collector) Collect(ctx context.Context, order runstate.Order) (runstate.Run, error) {
	ctx = access.AsAdministrator(ctx) // a run compares with the whole catalogue, whoever asked for it
	held, release, err := c.config.Store.Lock(ctx, runstate.RunLock)
	if err != nil {
		return runstate.Run{}, err
	}
	defer release()
	run, err := c.begin(held, order)
	if err != nil {
		return run, err
	}
	log := c.config.Log.With("run", run.ID)
	log.Log(ctx, levelOf(run), "run began", "trigger", run.Trigger, "instances", run.Instances, "scope", run.Scope)
	if ahead, _ := c.config.Store.LogAheadUntil(ctx); !ahead.IsZero() && run.Full() { // the first commit reports an outage
		log.Error("the change log is ahead of the clock, so new entries are stamped in the future", "until", ahead, "remedy", runstate.ClockRemedy)
	}
	c.tellPools(runBegan{})

	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(held, func() {
		if cause := context.Cause(held); errors.Is(cause, runstate.ErrLockLost) {
			stop(cause)
		}
		stop(errShutdown)
	})()
	timer := time.AfterFunc(c.config.RunTimeout, func() {
		stop(errors.New("it took longer than --run-timeout: raise that, or the sizes of the pools"))
	})
	defer timer.Stop()

	s := &supervisor{collector: c, ctx: working, stop: stop, order: order, run: run, log: log, ended: make(chan struct{})}
	s.usageDeadline = time.Now().Add(c.config.RunTimeout / 10 * 9) // the rest is for ending the run in good order
	// Every run uses the same names, since protoactor's registry keeps a little for each new one.
	props := actor.PropsFromProducer(func() actor.Actor { return s }, actor.WithSupervisor(stopOnPanic()))
	pid, err := c.system.Root.SpawnNamed(props, "supervisor")
	if err != nil {
		return run, err
	}
	var following sync.WaitGroup
	following.Go(func() { c.followOrders(working, run.ID, stop) })
	<-s.ended
	_ = c.system.Root.StopFuture(pid).Wait()
	ended := s.conclusion()
	stop(nil)
	following.Wait()
	c.tellPools(runEnded{})
	return c.finish(ctx, ended, log), nil
}

// begin records a run, with the tuning that it starts with. The caller holds the lock.
func (c *Collector) begin(held context.Context, order runstate.Order) (runstate.Run, error) {
	c.record(held)
	control, err := c.config.Store.EditControl(held, func(control *runstate.Control) error {
		control.Settings = c.config.Tuning
		return nil
	})
	if err != nil {
		return runstate.Run{}, err
	}
	c.Tune(control.Tuning)
	if order.Environment.Own == "" {
		order.Environment = runstate.Environment{Own: c.config.Harvest.Own, Instances: c.config.Harvest.Instances}
	}
	return c.config.Store.Begin(held, order)
}

// levelOf keeps the rechecks that find nothing out of the log.
func levelOf(run runstate.Run) slog.Level {
	switch {
	case run.Status == runstate.Failed:
		return slog.LevelError
	case run.Trigger == runstate.Recheck && run.Changes == 0:
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

// controlInterval is how soon an order given to another process is obeyed.
const controlInterval = 500 * time.Millisecond

func (c *Collector) followOrders(ctx context.Context, run int64, stop func(error)) {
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

func (c *Collector) finish(ctx context.Context, run runstate.Run, log *slog.Logger) runstate.Run {
	store := c.config.Store
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWrite)
	defer cancel()
	run.Finished = store.Now()
	run.Measures.Pools, run.Measures.Limits = c.Pools()
	if _, err := store.Commit(last, run, runstate.Update{}); err != nil {
		if run.Status != runstate.Failed {
			run.Status, run.Error = runstate.Failed, err.Error()
		}
		c.unrecorded.Store(&run)
		go c.recordLater(ctx, &run)
	}
	log.Log(ctx, levelOf(run), "run ended", "status", run.Status, "took", run.Finished.Sub(run.Started).Round(time.Millisecond),
		"calls", run.Calls, "changes", run.Changes, "failures", run.Failures, "held", run.Held, "server", run.Server, "error", run.Error)
	if run.Good() && run.Trigger != runstate.Recheck && ctx.Err() == nil {
		if err := store.Expire(ctx, run.Finished.Add(-c.config.Retention)); err != nil {
			log.Warn("old runs and errors were not deleted", "error", err)
		}
	}
	if c.config.Progress != nil {
		c.config.Progress(run)
	}
	return run
}

// recordLater waits out an outage of the database, so that the run is not shown as running.
func (c *Collector) recordLater(ctx context.Context, run *runstate.Run) {
	for c.unrecorded.Load() == run && ctx.Err() == nil {
		time.Sleep(time.Second)
		c.record(ctx)
	}
}

func (c *Collector) record(ctx context.Context) {
	if run := c.unrecorded.Load(); run != nil {
		if _, err := c.config.Store.Commit(ctx, *run, runstate.Update{}); err == nil || errors.Is(err, runstate.ErrFenced) {
			c.unrecorded.CompareAndSwap(run, nil)
		}
	}
}
