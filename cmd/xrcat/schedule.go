package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// requestInterval is how soon a request for a run is noticed, whichever process took it.
const requestInterval = 250 * time.Millisecond

// collect makes the runs of the schedule and those that administrators ask for, until ctx ends.
func (s *service) collect(ctx context.Context, collector *actors.Collector) {
	if control, err := s.store.Control(ctx); err == nil && len(control.Tuning.Sizes) > 0 {
		s.log.Info("stored pool sizes outrank the settings, until xrcat pools --reset", "sizes", control.Tuning.Sizes)
	}
	wake := time.NewTicker(requestInterval)
	defer wake.Stop()
	s.schedule.Follow(ctx, s.cannotWait(ctx), func() { s.scheduled(ctx, collector) }, wake.C, func() { s.requested(ctx, collector) })
}

// cannotWait reports whether the catalogue is empty, or was left half collected.
func (s *service) cannotWait(ctx context.Context) bool {
	status, err := s.store.Freshness(ctx, 0)
	if last := status.LastRun; last != nil {
		return status.LastGoodRun == nil || last.Status == runstate.Running
	}
	return err == nil && status.Counts == runstate.Counts{}
}

func (s *service) scheduled(ctx context.Context, collector *actors.Collector) {
	control, err := s.store.Control(ctx)
	if err == nil && !control.Paused {
		_, err = collector.Run(ctx, "")
	}
	if errors.Is(err, runstate.ErrBusy) { // which stands in for ours, unless it is for one member only
		if runs, _ := s.store.Runs(ctx, 0, 1); len(runs) > 0 && runs[0].Scope != "" {
			err = s.lister.Desk.Start(ctx, "")
		}
	}
	if err != nil && ctx.Err() == nil {
		s.log.Error("a scheduled run did not begin", "error", err)
	}
}

// requested makes the first run that waits. The request is taken first, so that one made
// during the run gets a run of its own, and put back if the run cannot begin.
func (s *service) requested(ctx context.Context, collector *actors.Collector) {
	control, err := s.store.Control(ctx)
	if err != nil || len(control.Requests) == 0 {
		return
	}
	scope := control.Requests[0]
	if _, err := s.store.EditControl(ctx, func(c *runstate.Control) error {
		at := slices.Index(c.Requests, scope)
		if at < 0 {
			return errkind.ErrNotFound // another process took it
		}
		c.Requests = slices.Delete(c.Requests, at, at+1)
		return nil
	}); err != nil {
		return
	}
	if _, err = collector.Run(ctx, scope); err == nil {
		return
	}
	if lost := s.lister.Desk.Start(ctx, scope); ctx.Err() == nil && (lost != nil || !errors.Is(err, runstate.ErrBusy)) {
		s.log.Error("a requested run did not begin", "scope", scope, "error", err)
	}
}
