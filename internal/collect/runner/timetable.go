package runner

import (
	"context"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

// claimInterval is how often a process tries to take over a timetable that another owns, or that could not be stored.
const claimInterval = 10 * time.Second

// A timetable follows the schedule, and publishes its next times for the status and for held removals.
type timetable struct {
	*Runner
	// due is the next time of the schedule, and reckoned when that was worked out. Both are by the wall clock.
	due, reckoned time.Time

	owned     context.Context
	release   func()
	published time.Time // the due that other processes see
	retry     time.Time
}

func (t *timetable) off() bool { return t.due.IsZero() }

// restart looks for the schedule's next time after now.
func (t *timetable) restart() {
	t.reckoned = time.Now().Round(0) // without its monotonic part, so that a step of the clock shows
	t.due = t.Schedule.Next(t.reckoned)
}

// fire reports whether a time of the schedule has come, and moves on to the next.
func (t *timetable) fire() bool {
	now := time.Now().Round(0)
	came := !t.off() && !now.Before(t.due)
	setBack := t.reckoned.Sub(now) > runstate.ClockTolerance // after a clock that ran fast, due may be years away
	if came || setBack {
		t.restart()
	}
	return came
}

// publish stores the next times if they have changed. It only serves to inform, so a failure stops no run.
func (t *timetable) publish(ctx context.Context) {
	if t.owned != nil && t.owned.Err() != nil {
		t.disown()
	}
	if t.off() || t.owned != nil && t.published.Equal(t.due) || time.Now().Before(t.retry) {
		return
	}
	if err := t.store(ctx); err != nil {
		t.Log.Debug("the time of the next run was not stored", "error", err)
		t.retry = time.Now().Add(claimInterval)
	}
}

func (t *timetable) store(ctx context.Context) (err error) {
	name := t.Environments[0].Own
	if t.owned == nil {
		t.published = time.Time{}
		t.owned, t.release, err = t.Store.OwnTimetable(ctx, name)
		if err != nil {
			return err
		}
	}
	var next runstate.Timetable
	for _, environment := range t.Environments {
		next.Instances = append(next.Instances, environment.Instances...)
	}
	for due := t.due; !due.IsZero() && len(next.Times) < runstate.AgreeingRuns; due = t.Schedule.Next(due) {
		next.Times = append(next.Times, due.UTC())
	}
	if err := t.Store.PublishTimetable(ctx, name, next); err != nil {
		return err
	}
	t.published = t.due
	return nil
}

func (t *timetable) disown() {
	if t.owned != nil {
		t.release()
		t.owned = nil
	}
}
