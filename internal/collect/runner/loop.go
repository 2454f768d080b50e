package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// retryInterval is the pause after a run could not begin, as while the database is down.
const retryInterval = 2 * time.Second

// A loop is the state of Serve.
type loop struct {
	*Runner
	// starting is true until the loop has looked at what the last process left undone.
	starting bool
	// pending holds the runs that are due. Requests are not among them: they wait in the database.
	pending   []runstate.Order
	timetable timetable
	// nextRecheck is when the next recheck is due, and recheckFrom where in the watched subsystems it starts.
	nextRecheck time.Time
	recheckFrom int
}

// Serve makes runs, one at a time, until ctx ends. It writes nothing while it waits.
func (r *Runner) Serve(ctx context.Context) {
	ctx = access.AsAdministrator(ctx)
	l := &loop{Runner: r, starting: true, timetable: timetable{Runner: r}, nextRecheck: time.Now().Add(r.RecheckEvery)}
	l.timetable.restart()
	defer l.timetable.disown()
	if control, err := r.Store.Control(ctx); err == nil && len(control.Tuning.Sizes) > 0 {
		r.Log.Info("stored pool sizes outrank the settings, until xrcat pools --reset", "sizes", control.Tuning.Sizes)
	}
	failing := false
	for ctx.Err() == nil {
		ran, err := l.step(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			r.Log.Error("no run can begin; trying again", "error", err)
		}
		failing = err != nil
		switch {
		case failing:
			pause(ctx, retryInterval)
		case !ran:
			pause(ctx, pollInterval)
		}
	}
}

// step makes the next run, if one is due.
func (l *loop) step(ctx context.Context) (ran bool, err error) {
	order, err := l.next(ctx)
	l.timetable.publish(ctx)
	if order == nil {
		return false, err
	}
	run, err := l.Collector.Collect(ctx, *order)
	if errors.Is(err, runstate.ErrBusy) || errors.Is(err, errkind.ErrNotFound) { // another process came first
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if order.Trigger != runstate.Requested {
		l.pending = l.pending[1:]
	}
	if run.Status == runstate.Interrupted { // cancelling a run drops those that wait
		l.pending = nil
	}
	if order.Trigger == runstate.Scheduled {
		l.timetable.restart() // a time that fell in the run is skipped
	}
	if order.Trigger == runstate.Recheck {
		l.nextRecheck = time.Now().Add(l.RecheckEvery)
	}
	return true, nil
}

// next chooses the run to make now, or gives nil.
func (l *loop) next(ctx context.Context) (*runstate.Order, error) {
	if l.timetable.fire() {
		l.schedule(l.Environments...)
	}
	control, err := l.Store.Control(ctx)
	if err != nil {
		return nil, err
	}
	running, err := l.Store.Running(ctx)
	if err != nil {
		return nil, err
	}
	if running != nil { // in another process. If it is a full run, it replaces ours of the same instances.
		l.drop(func(o runstate.Order) bool { return running.Full() && sameInstances(*running, o.Environment) })
		return nil, nil
	}
	if l.starting {
		if err := l.catchUp(ctx, control); err != nil {
			return nil, err
		}
		l.starting = false
	}
	if control.Paused {
		l.drop(func(o runstate.Order) bool { return o.Trigger != runstate.Resumed || !l.Leader })
	}
	if len(l.pending) == 0 {
		if order, err := l.requested(ctx, control.Requests); order != nil || err != nil {
			return order, err
		}
	}
	if len(l.pending) == 0 && !control.Paused && l.RecheckEvery > 0 && !time.Now().Before(l.nextRecheck) {
		err = l.recheck(ctx)
	}
	if len(l.pending) == 0 {
		return nil, err
	}
	return &l.pending[0], nil
}

// schedule adds a scheduled run of each environment, unless a full one is pending.
func (l *loop) schedule(environments ...runstate.Environment) {
	for _, environment := range environments {
		full := func(o runstate.Order) bool {
			return o.Environment.Own == environment.Own && o.Scope == "" && o.Trigger != runstate.Recheck
		}
		if !slices.ContainsFunc(l.pending, full) {
			l.pending = append(l.pending, runstate.Order{Trigger: runstate.Scheduled, Environment: environment})
		}
	}
}

func (l *loop) drop(unwanted func(runstate.Order) bool) {
	l.pending = slices.DeleteFunc(l.pending, unwanted)
}

// catchUp adds the runs that cannot wait for the schedule: the one that was cut short, or else the first of each environment.
func (l *loop) catchUp(ctx context.Context, control runstate.Control) error {
	status, err := l.Store.Freshness(ctx, 0)
	if err != nil {
		return err
	}
	known, err := l.Store.KnownInstances(ctx)
	if err != nil {
		return err
	}
	last := status.LastRun
	if last != nil && last.ID != control.Cancel && l.resume(*last) {
		return nil
	}
	imported := last == nil && status.Counts.Total() > 0
	if l.timetable.off() || imported {
		return nil
	}
	for i, environment := range l.Environments {
		collected := func(s runstate.InstanceStatus) bool {
			return s.LastGoodRun != nil && l.environmentOf(s.Instance, known) == i
		}
		if !slices.ContainsFunc(status.Instances, collected) {
			l.schedule(environment)
		}
	}
	return nil
}

// resume adds the last run again if it was ours and was cut short, and reports whether it did.
func (l *loop) resume(last runstate.Run) bool {
	cutShort := last.Error == runstate.Abandoned && !l.timetable.off() || l.Leader && !last.Good()
	at := slices.IndexFunc(l.Environments, func(e runstate.Environment) bool { return e.Own == last.Environment || last.Environment == "" })
	if !cutShort || at < 0 {
		return false
	}
	due := l.pending
	l.pending = []runstate.Order{{Trigger: runstate.Resumed, Environment: l.Environments[at], Scope: last.Scope}}
	if last.Trigger == runstate.Scheduled { // the environments after it never had their turn
		l.schedule(l.Environments[at+1:]...)
	}
	for _, order := range due {
		l.schedule(order.Environment)
	}
	return true
}

// requested gives the first waiting request that this process can take, or nil.
func (l *loop) requested(ctx context.Context, requests []catalog.ID) (*runstate.Order, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	known, err := l.Store.KnownInstances(ctx)
	if err != nil {
		return nil, err
	}
	for _, request := range requests {
		at := l.environmentOf(request, known)
		if at < 0 {
			continue
		}
		order := &runstate.Order{Trigger: runstate.Requested, Environment: l.Environments[at], Takes: []catalog.ID{request}}
		if request.Kind() != "" { // a request for an instance is one for its whole environment
			order.Scope = request
		}
		if request == "" {
			for _, other := range l.Environments[1:] {
				order.Adds = append(order.Adds, other.Instances[0])
			}
		}
		return order, nil
	}
	return nil, nil
}

// recheck adds a recheck of each environment that has watched subsystems. Past the cap, the subsystems take turns.
func (l *loop) recheck(ctx context.Context) error {
	watched, err := l.Watched(ctx)
	if err != nil {
		return err
	}
	known, err := l.Store.KnownInstances(ctx)
	if err != nil {
		return err
	}
	l.nextRecheck = time.Now().Add(l.RecheckEvery)
	watched = slices.DeleteFunc(watched, func(id catalog.ID) bool { return l.environmentOf(id, known) < 0 })
	if len(watched) > l.RecheckMax {
		from := l.recheckFrom % len(watched)
		if from < l.RecheckMax { // once in each round
			l.Log.Warn("more subsystems are watched than --recheck-max allows, so they take turns", "watched", len(watched), "max", l.RecheckMax)
		}
		l.recheckFrom = from + l.RecheckMax
		watched = slices.Concat(watched[from:], watched[:from])[:l.RecheckMax]
	}
	for i, environment := range l.Environments {
		subsystems := slices.DeleteFunc(slices.Clone(watched), func(id catalog.ID) bool { return l.environmentOf(id, known) != i })
		if len(subsystems) > 0 {
			l.pending = append(l.pending, runstate.Order{Trigger: runstate.Recheck, Environment: environment, Subsystems: subsystems})
		}
	}
	return nil
}
