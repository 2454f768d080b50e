// Package scheduler says when a run starts. It knows nothing of what a run does.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // CRON_TZ works on a machine without zone files

	"github.com/robfig/cron/v3"
)

// A Schedule is a checked cron line. The zero value is off.
type Schedule struct{ cron cron.Schedule }

// Parse reads five cron fields, in UTC unless they follow CRON_TZ=Zone; a word such as
// @daily or "@every 30m"; or "off". A schedule that can never fire is refused.
func Parse(spec string) (s Schedule, err error) {
	const remedy = `want five cron fields such as "0 3 * * *", which may follow CRON_TZ=Europe/Helsinki, or "@every 30m", or "off"`
	spec = strings.TrimSpace(spec)
	if strings.EqualFold(spec, "off") {
		return s, nil
	}
	line := spec
	if !strings.HasPrefix(spec, "CRON_TZ=") && !strings.HasPrefix(spec, "TZ=") {
		line = "CRON_TZ=UTC " + spec
	}
	_, fields, _ := strings.Cut(line, " ")
	if fields == "" { // the library panics on a zone alone
		return s, fmt.Errorf("%q has no times: %s", spec, remedy)
	}
	parsed, err := cron.ParseStandard(line)
	if err != nil {
		return Schedule{}, fmt.Errorf("%q: %w: %s", spec, err, remedy)
	}
	s.cron = acrossClockChanges(parsed)
	if every, ok := strings.CutPrefix(strings.TrimSpace(fields), "@every "); ok {
		interval, _ := time.ParseDuration(every)
		if interval < time.Second {
			return Schedule{}, errors.New("@every needs an interval of at least 1s")
		}
	}
	if s.Next(time.Now()).IsZero() {
		return Schedule{}, fmt.Errorf("%q never fires: name a day that its month has", spec)
	}
	return s, nil
}

// Next returns the first time of the schedule after t, or zero if the schedule is off. A time that a clock change skips
// fires at the first moment after it, and one that is repeated fires once.
func (s Schedule) Next(t time.Time) time.Time {
	if s.cron == nil {
		return time.Time{}
	}
	return s.cron.Next(t)
}

// Follow calls run at each time of the schedule, and requested whenever wake fires, until ctx ends. The calls never
// overlap, and a scheduled time that passes during a run is skipped. With atOnce, run is also called at the start,
// unless the schedule is off.
func (s Schedule) Follow(ctx context.Context, atOnce bool, run func(), wake <-chan time.Time, requested func()) {
	next := s.Next(time.Now())
	if atOnce && !next.IsZero() {
		next = time.Now()
	}
	for ctx.Err() == nil {
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
		case <-wake:
			requested()
		case <-due:
			run()
			next = s.Next(time.Now())
		}
	}
}
