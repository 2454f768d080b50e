// Package manage takes an administrator's orders. They go through the database, so the
// API, the portal and the commands work alike beside the collector or in another process.
package manage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// Store is where orders are kept.
type Store interface {
	Control(context.Context) (runstate.Control, error)
	EditControl(context.Context, func(*runstate.Control) error) (runstate.Control, error)
	Runs(ctx context.Context, before int64, limit int) ([]runstate.Run, error)
	Confirm(ctx context.Context, token string) (runstate.Hold, error)
}

// Collector is one in this process, which need not wait to read an order.
type Collector interface {
	Tune(stored runstate.Tuning)
	Pools() ([]runstate.PoolMeasures, runstate.Limits)
}

// A Desk takes orders.
type Desk struct {
	Store Store
	// Collector is nil in a process that does not collect.
	Collector Collector
}

// ErrRefused marks an order that cannot be carried out as given.
var ErrRefused = errkind.New(errkind.ErrInvalid, "refused")

// maxRequests bounds the runs that wait while no collector takes them.
const maxRequests = 100

// Pools gives the present sizes and limits, with the figures of the present or the last run.
func (d *Desk) Pools(ctx context.Context) (runstate.Measures, error) {
	control, err := d.Store.Control(ctx)
	if err != nil {
		return runstate.Measures{}, err
	}
	runs, err := d.Store.Runs(ctx, 0, 2)
	if err != nil {
		return runstate.Measures{}, err
	}
	var m runstate.Measures
	if i := slices.IndexFunc(runs, func(r runstate.Run) bool { return len(r.Measures.Pools) > 0 }); i >= 0 {
		m = runs[i].Measures
		for j := range m.Pools {
			if runs[i].Status != runstate.Running {
				m.Pools[j].Busy, m.Pools[j].Queue = 0, 0
			}
		}
	}
	tuning := runstate.DefaultTuning().With(control.Settings).With(control.Tuning)
	if d.Collector != nil {
		d.Collector.Tune(control.Tuning)
		live, limits := d.Collector.Pools()
		if len(m.Pools) == 0 || slices.ContainsFunc(live, func(p runstate.PoolMeasures) bool { return p.Calls+p.Busy+p.Queue > 0 }) {
			m.Pools = live
		}
		tuning.MaxCalls, tuning.MaxRate = &limits.MaxCalls, &limits.MaxRate
		for _, p := range live {
			tuning.Sizes[p.Name] = p.Size
		}
	}
	if len(m.Pools) == 0 {
		for _, name := range runstate.Pools {
			m.Pools = append(m.Pools, runstate.PoolMeasures{Name: name})
		}
	}
	for i, p := range m.Pools {
		m.Pools[i].Size = tuning.Sizes[p.Name]
	}
	m.Limits = tuning.Limits()
	return m, nil
}

// adviceRuns is how many of the latest runs advice looks at.
const adviceRuns = 50

// Advice reads the last full runs' measurements.
func (d *Desk) Advice(ctx context.Context) (Advice, error) {
	runs, err := d.Store.Runs(ctx, 0, adviceRuns)
	return advise(runs), err
}

// Report gives the pools with the advice on them.
func (d *Desk) Report(ctx context.Context) (PoolReport, error) {
	m, err1 := d.Pools(ctx)
	control, err2 := d.Store.Control(ctx)
	advice, err3 := d.Advice(ctx)
	return PoolReport{m.Pools, m.Limits, control.Tuning, advice}, cmp.Or(err1, err2, err3)
}

// Tune changes sizes and limits, all or none. They outrank the settings until Untune.
func (d *Desk) Tune(ctx context.Context, t runstate.Tuning) error {
	if err := t.Check(); err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return d.edit(ctx, func(c *runstate.Control) error { c.Tuning = c.Tuning.With(t); return nil })
}

// Untune goes back to the settings.
func (d *Desk) Untune(ctx context.Context) error {
	return d.edit(ctx, func(c *runstate.Control) error { c.Tuning = runstate.Tuning{}; return nil })
}

// Pause stops or resumes the schedule. Runs on request go on.
func (d *Desk) Pause(ctx context.Context, paused bool) error {
	return d.edit(ctx, func(c *runstate.Control) error { c.Paused = paused; return nil })
}

// Start asks for a run of a member or a subsystem or, with "", of everything. It begins as
// soon as a serving collector is free.
func (d *Desk) Start(ctx context.Context, scope catalog.ID) error {
	if scope != "" {
		if _, err := catalog.ParseID(string(scope)); err != nil {
			return fmt.Errorf("%w: %w", ErrRefused, err)
		}
		if kind := scope.Kind(); kind != catalog.KindMember && kind != catalog.KindSubsystem {
			return fmt.Errorf("%w: %q is no member or subsystem: want INSTANCE/CLASS/MEMBER[/SUBSYSTEM], or nothing for all", ErrRefused, scope)
		}
	}
	return d.edit(ctx, func(c *runstate.Control) error {
		if len(c.Requests) >= maxRequests {
			return fmt.Errorf("%w: %d runs are waiting already: check that xrcat serve is running with --server", ErrRefused, maxRequests)
		}
		if !slices.Contains(c.Requests, scope) {
			c.Requests = append(c.Requests, scope)
		}
		return nil
	})
}

// Cancel stops the run that is going on, and drops those that wait. What is finished stays.
func (d *Desk) Cancel(ctx context.Context) (runstate.Run, error) {
	runs, err := d.Store.Runs(ctx, 0, 1)
	if err != nil {
		return runstate.Run{}, err
	}
	if len(runs) == 0 || runs[0].Status != runstate.Running {
		return runstate.Run{}, fmt.Errorf("no run is going on: %w", errkind.ErrNotFound)
	}
	return runs[0], d.edit(ctx, func(c *runstate.Control) error { c.Cancel, c.Requests = runs[0].ID, nil; return nil })
}

// Confirm believes a held removal, and asks for the run that carries it out if it still sees it.
func (d *Desk) Confirm(ctx context.Context, token string) (runstate.Hold, error) {
	hold, err := d.Store.Confirm(ctx, token)
	if err != nil {
		return hold, err
	}
	var scope catalog.ID
	if kind := hold.Subject.Kind(); kind == catalog.KindSubsystem || kind == catalog.KindService {
		scope = hold.Subject.Subsystem().ID()
	}
	return hold, d.Start(ctx, scope)
}

func (d *Desk) edit(ctx context.Context, edit func(*runstate.Control) error) error {
	control, err := d.Store.EditControl(ctx, edit)
	if err == nil && d.Collector != nil {
		d.Collector.Tune(control.Tuning)
	}
	return err
}
