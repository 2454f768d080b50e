package manage

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// adviceRuns is how many of the latest runs advice looks at.
const adviceRuns = 50

// A PoolReport is the pools as the API and the command show them.
type PoolReport struct {
	Items []runstate.PoolMeasures `json:"items"`
	runstate.Limits
	// Stored is what administrators have set above the settings.
	Stored runstate.Tuning `json:"stored"`
	Advice Advice          `json:"advice"`
}

// Report gives the pools with the advice on them.
func (d *Desk) Report(ctx context.Context) (PoolReport, error) {
	m, poolsErr := d.Pools(ctx)
	control, controlErr := d.Store.Control(ctx)
	advice, adviceErr := d.Advice(ctx)
	return PoolReport{m.Pools, m.Limits, control.Tuning, advice}, cmp.Or(poolsErr, controlErr, adviceErr)
}

// Advice reads the last full runs' measurements.
func (d *Desk) Advice(ctx context.Context) (Advice, error) {
	runs, err := d.Store.Runs(ctx, 0, adviceRuns)
	return advise(runs), err
}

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
	m := latestMeasures(runs)
	tuning := inForce(control)
	if d.Collector != nil {
		d.Collector.Tune(control.Tuning)
		live, limits := d.Collector.Pools()
		hasWorked := slices.ContainsFunc(live, func(p runstate.PoolMeasures) bool { return p.Calls+p.Busy+p.Queue > 0 })
		if hasWorked || len(m.Pools) == 0 {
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

// latestMeasures gives the figures of the newest run that has any. In a run that has ended, nothing is busy or queued.
func latestMeasures(runs []runstate.Run) runstate.Measures {
	for _, run := range runs {
		if len(run.Measures.Pools) == 0 {
			continue
		}
		if run.Status != runstate.Running {
			for i := range run.Measures.Pools {
				run.Measures.Pools[i].Busy, run.Measures.Pools[i].Queue = 0, 0
			}
		}
		return run.Measures
	}
	return runstate.Measures{}
}

// inForce lays the administrator's tuning over the settings, and those over the defaults.
func inForce(c runstate.Control) runstate.Tuning {
	return runstate.DefaultTuning().With(c.Settings).With(c.Tuning)
}

// Tune changes sizes and limits, all or none. They outrank the settings until Untune.
func (d *Desk) Tune(ctx context.Context, t runstate.Tuning) error {
	if err := t.Check(); err != nil {
		return refused("%w", err)
	}
	return d.retune(ctx, "tune-pools", strings.Join(assignments(t), " "), func(stored runstate.Tuning) runstate.Tuning {
		return stored.With(t)
	})
}

// FollowAdvice applies the advice from one run, which the administrator has read, unless a later run has replaced it.
func (d *Desk) FollowAdvice(ctx context.Context, run int64) error {
	advice, err := d.Advice(ctx)
	if err != nil {
		return err
	}
	if advice.Suggested == nil || advice.Run != run {
		return refused("a later run has changed the advice: read it again")
	}
	return d.Tune(ctx, *advice.Suggested)
}

// Untune goes back to the settings.
func (d *Desk) Untune(ctx context.Context) error {
	return d.retune(ctx, "reset-pools", "pools", func(runstate.Tuning) runstate.Tuning { return runstate.Tuning{} })
}

func (d *Desk) retune(ctx context.Context, action, object string, edit func(stored runstate.Tuning) runstate.Tuning) error {
	var control runstate.Control
	err := d.administer(ctx, action, object, func(ctx context.Context, act *access.Act) (err error) {
		control, err = d.Store.EditControl(ctx, func(c *runstate.Control) error {
			before := fieldsOfTuning(inForce(*c))
			c.Tuning = edit(c.Tuning)
			noteChanges(act, before, fieldsOfTuning(inForce(*c)))
			return nil
		})
		return err
	})
	if err == nil && d.Collector != nil {
		d.Collector.Tune(control.Tuning)
	}
	return err
}

// fieldsOfTuning lists what a tuning sets, by the names that ParseTuning reads.
func fieldsOfTuning(t runstate.Tuning) (fields []field) {
	for _, pool := range runstate.Pools {
		if size, ok := t.Sizes[pool]; ok {
			fields = append(fields, field{string(pool), strconv.Itoa(size)})
		}
	}
	if t.MaxCalls != nil {
		fields = append(fields, field{"max-calls", strconv.Itoa(*t.MaxCalls)})
	}
	if t.MaxRate != nil {
		fields = append(fields, field{"max-rate", strconv.FormatFloat(*t.MaxRate, 'g', -1, 64)})
	}
	return fields
}

// assignments writes a tuning as the arguments of xrcat pools.
func assignments(t runstate.Tuning) (words []string) {
	for _, f := range fieldsOfTuning(t) {
		words = append(words, f.name+"="+f.value)
	}
	return words
}
