package manage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type runStore interface {
	Control(context.Context) (runstate.Control, error)
	EditControl(context.Context, func(*runstate.Control) error) (runstate.Control, error)
	Runs(ctx context.Context, before int64, limit int) ([]runstate.Run, error)
}

// maxRequests bounds the runs that wait while no collector takes them.
const maxRequests = 100

// Pause stops or resumes the schedule. Runs on request go on.
func (d *Desk) Pause(ctx context.Context, paused bool) error {
	action := "resume-schedule"
	if paused {
		action = "pause-schedule"
	}
	return d.administer(ctx, action, "schedule", func(ctx context.Context, act *access.Act) error {
		_, err := d.Store.EditControl(ctx, func(c *runstate.Control) error {
			act.Changed("paused", strconv.FormatBool(c.Paused), strconv.FormatBool(paused))
			c.Paused = paused
			return nil
		})
		return err
	})
}

// Start asks for a run of a subsystem, a member, an instance's environment or, with "", everything.
// It begins as soon as a serving collector is free.
func (d *Desk) Start(ctx context.Context, scope catalog.ID) error {
	if scope != "" {
		if _, err := catalog.ParseID(string(scope)); err != nil {
			return refused("%w", err)
		}
		known, err := d.Store.KnownInstances(ctx)
		if err != nil {
			return err
		}
		if scope.Kind() != catalog.KindMember && scope.Kind() != catalog.KindSubsystem && !oneOfSeveral(known, scope) {
			return refused("%q is no member or subsystem: want INSTANCE/CLASS/MEMBER[/SUBSYSTEM], one of several instances, or nothing for all",
				scope)
		}
	}
	return d.administer(ctx, "start-run", cmp.Or(string(scope), "everything"), func(ctx context.Context, _ *access.Act) error {
		return d.queue(ctx, scope)
	})
}

func (d *Desk) queue(ctx context.Context, scope catalog.ID) error {
	_, err := d.Store.EditControl(ctx, func(c *runstate.Control) error {
		if slices.Contains(c.Requests, scope) {
			return nil
		}
		if len(c.Requests) >= maxRequests {
			return refused("%d runs are waiting already: check that xrcat serve is running with --server", maxRequests)
		}
		c.Requests = append(c.Requests, scope)
		return nil
	})
	return err
}

// Cancel stops the run that is going on, and drops those that wait. What is finished stays.
func (d *Desk) Cancel(ctx context.Context) (run runstate.Run, err error) {
	err = d.administer(ctx, "cancel-run", "", func(ctx context.Context, act *access.Act) error {
		runs, err := d.Store.Runs(ctx, 0, 1)
		if err != nil {
			return err
		}
		if len(runs) == 0 || runs[0].Status != runstate.Running {
			return fmt.Errorf("no run is going on: %w", errkind.ErrNotFound)
		}
		run = runs[0]
		act.Object = fmt.Sprintf("run %d", run.ID)
		_, err = d.Store.EditControl(ctx, func(c *runstate.Control) error {
			act.Changed("waiting runs", strconv.Itoa(len(c.Requests)), "0")
			c.Cancel = run.ID
			c.Requests = nil
			return nil
		})
		return err
	})
	return run, err
}
