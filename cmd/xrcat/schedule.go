package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/internal/ops"
)

// requestInterval is how soon a request for a run is noticed, whichever process took it.
const requestInterval = 250 * time.Millisecond

// collect makes the runs of the schedule and those that administrators ask for, until ctx ends.
func (s *service) collect(ctx context.Context, collector *actors.Collector) {
	head, err := s.store.Head(ctx)
	empty := err == nil && head.Seq == 0
	if control, err := s.store.Control(ctx); err == nil && len(control.Tuning.Sizes) > 0 {
		s.log.Info("stored pool sizes outrank the settings, until xrcat pools --reset", "sizes", control.Tuning.Sizes)
	}
	wake := time.NewTicker(requestInterval)
	defer wake.Stop()
	s.schedule.Follow(ctx, empty, func() { s.scheduled(ctx, collector) }, wake.C, func() { s.requested(ctx, collector) })
}

func (s *service) scheduled(ctx context.Context, collector *actors.Collector) {
	control, err := s.store.Control(ctx)
	if err == nil && !control.Paused {
		_, err = collector.Run(ctx, "")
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
	if _, err := s.store.EditControl(ctx, func(c *ops.Control) error {
		at := slices.Index(c.Requests, scope)
		if at < 0 {
			return ops.ErrNotFound // another process took it
		}
		c.Requests = slices.Delete(c.Requests, at, at+1)
		return nil
	}); err != nil {
		return
	}
	if _, err = collector.Run(ctx, scope); errors.Is(err, ops.ErrBusy) {
		err = s.lister.Desk.Start(ctx, scope)
	}
	if err != nil && ctx.Err() == nil {
		s.log.Error("a requested run did not begin", "scope", scope, "error", err)
	}
}
