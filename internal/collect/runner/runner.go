// Package runner decides which run comes next: one that was cut short, a scheduled one, one that an
// administrator asked for, or a recheck. It is the only place that starts runs.
package runner

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/scheduler"
)

// pollInterval is how soon a request for a run is noticed, whichever process took it.
const pollInterval = 250 * time.Millisecond

// Store is what a runner reads and writes.
type Store interface {
	Control(context.Context) (runstate.Control, error)
	Running(context.Context) (*runstate.Run, error)
	Freshness(ctx context.Context, maxAge time.Duration) (runstate.Freshness, error)
	KnownInstances(context.Context) ([]runstate.KnownInstance, error)
	OwnTimetable(ctx context.Context, environment catalog.ID) (owned context.Context, release func(), err error)
	PublishTimetable(ctx context.Context, environment catalog.ID, timetable runstate.Timetable) error
}

// A Collector makes a run. An error means that none began.
type Collector interface {
	Collect(context.Context, runstate.Order) (runstate.Run, error)
}

// A Runner starts the runs of one process.
type Runner struct {
	Store     Store
	Collector Collector
	// Environments are collected one after another. There is at least one.
	Environments []runstate.Environment
	Schedule     scheduler.Schedule
	// RecheckEvery is the pause between rechecks, and 0 for none. RecheckMax is the most subsystems in one.
	RecheckEvery time.Duration
	RecheckMax   int
	// Watched lists the subsystems to recheck.
	Watched func(context.Context) ([]catalog.ID, error)
	// Leader is true in a cluster. A new leader makes the last one's unfinished run again, even with the schedule off.
	Leader bool
	Log    *slog.Logger
}

// Once makes a run of each environment, or one of a member or subsystem, and tells ended of each.
// It waits for a recheck and for a run of other instances. Any other run that is going on gives runstate.ErrBusy.
func (r *Runner) Once(ctx context.Context, scope catalog.ID, ended func(runstate.Run)) error {
	control, err := r.Store.Control(ctx)
	if err != nil {
		return err
	}
	known, err := r.Store.KnownInstances(ctx)
	if err != nil {
		return err
	}
	for i, environment := range r.Environments {
		order := runstate.Order{Trigger: runstate.Command, Environment: environment, Scope: scope}
		if scope != "" && i != max(r.environmentOf(scope, known), 0) {
			continue
		}
		for _, request := range control.Requests { // which may have no serving collector to take them
			if scope == "" && request != "" && r.environmentOf(request, known) == i {
				order.Takes = append(order.Takes, request)
			}
		}
		run, err := r.collectInTurn(ctx, order)
		if err != nil {
			return err
		}
		ended(run)
		if run.Status == runstate.Interrupted {
			break
		}
	}
	return nil
}

func (r *Runner) collectInTurn(ctx context.Context, order runstate.Order) (runstate.Run, error) {
	// The lock is taken a moment before the run is recorded, so a holder that cannot be seen yet gets a few tries.
	const mostUnseen = 4
	for unseen := 0; ; pause(ctx, pollInterval) {
		run, busy := r.Collector.Collect(ctx, order)
		if !errors.Is(busy, runstate.ErrBusy) {
			return run, busy
		}
		other, err := r.Store.Running(ctx)
		switch {
		case err != nil:
			return run, err
		case other == nil && unseen < mostUnseen:
			unseen++
		case other == nil || other.Trigger != runstate.Recheck && sameInstances(*other, order.Environment):
			return run, busy
		}
	}
}

// sameInstances reports whether a run asks for all of an environment's instances. A run that names none may be of any.
func sameInstances(run runstate.Run, environment runstate.Environment) bool {
	lacks := func(instance catalog.ID) bool { return !slices.Contains(run.Instances, instance) }
	return len(run.Instances) == 0 || !slices.ContainsFunc(environment.Instances, lacks)
}

// environmentOf gives the index of the environment that id lies in, or -1 if other processes collect it.
// An instance that nobody has collected goes to the first, whose run then says that it is not there.
func (r *Runner) environmentOf(id catalog.ID, known []runstate.KnownInstance) int {
	instance := runstate.InstanceOf(id)
	named := slices.IndexFunc(r.Environments, func(e runstate.Environment) bool { return slices.Contains(e.Instances, instance) })
	if named >= 0 {
		return named
	}
	at := slices.IndexFunc(known, func(k runstate.KnownInstance) bool { return k.Instance == instance })
	if at < 0 {
		return 0
	}
	// Without --instance a server gives its own instance, however --client spells it.
	return slices.IndexFunc(r.Environments, func(e runstate.Environment) bool {
		return e.Own == known[at].Environment && slices.Equal(e.Instances, []catalog.ID{e.Own})
	})
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
