package insight

import (
	"context"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// MaxDays is the most days that Statistics gives at once.
const MaxDays = 3660

// A Day is the catalogue as a day ended, and the entries that were logged during it.
type Day struct {
	Date string `json:"date" format:"date"`
	runstate.Counts
	Types   Types   `json:"service_types"`
	Changes Entries `json:"changes"`
}

// Types counts services.
type Types struct {
	SOAP    int `json:"soap"`
	OpenAPI int `json:"openapi"`
	REST    int `json:"rest"`
	Unknown int `json:"unknown"`
}

// Entries counts entries of the log. The breaking ones are among the changed and the removed.
type Entries struct {
	Created  int `json:"created"`
	Changed  int `json:"changed"`
	Removed  int `json:"removed"`
	Restored int `json:"restored"`
	Breaking int `json:"breaking"`
}

// Statistics counts each day in a zone, oldest first, from the date of first to that of last
// as each reads in its own location. With under it counts only that part of the catalogue.
func (in *Insight) Statistics(ctx context.Context, first, last time.Time, zone *time.Location, under catalog.ID) ([]Day, error) {
	// Not every day has a midnight, so the span is wide enough for any zone, and each entry finds its own day.
	return in.countDays(ctx, dateOf(first), dateOf(last), zone, queries.Span{Until: dateOf(last).AddDate(0, 0, 2), Under: under})
}

// StatisticsUntil is Statistics up to an exact moment. The last day is counted as it stood then.
func (in *Insight) StatisticsUntil(ctx context.Context, first, until time.Time, zone *time.Location, under catalog.ID) ([]Day, error) {
	return in.countDays(ctx, dateOf(first), dateOf(until.In(zone)), zone, queries.Span{Until: until, Under: under})
}

// countDays replays the log from the day before first to the end of a span.
func (in *Insight) countDays(ctx context.Context, first, last time.Time, zone *time.Location, span queries.Span) ([]Day, error) {
	index := func(date time.Time) int { return int((date.Unix() - first.Unix()) / (24 * 60 * 60)) }
	n := index(last) + 1
	switch {
	case n < 1:
		return nil, badQuestionf("the first day, %s, is after the last, %s", first.Format(time.DateOnly), last.Format(time.DateOnly))
	case n > MaxDays:
		return nil, badQuestionf("that is %d days: ask for up to %d at a time", n, MaxDays)
	}
	var (
		days    = make([]Day, 0, n)
		running Day
		states  = map[catalog.ID]state{}
		// The entries of one commit share a time, so its day is worked out once.
		at  time.Time
		day = -1
	)
	endDays := func(upTo int) {
		for len(days) < upTo {
			running.Date = first.AddDate(0, 0, len(days)).Format(time.DateOnly)
			days = append(days, running)
			running.Changes = Entries{}
		}
	}
	span.After = first.AddDate(0, 0, -1)
	span.Opening = true
	err := in.store.Steps(ctx, span, func(step queries.Step) {
		if !step.Time.Equal(at) {
			at = step.Time
			day = index(dateOf(at.In(zone)))
			endDays(min(day, n))
		}
		if day >= 0 {
			running.Changes.add(step)
		}
		kind := step.ID.Kind()
		now := state{step.Type, step.Active}
		running.count(kind, states[step.ID], -1)
		running.count(kind, now, 1)
		states[step.ID] = now
	})
	endDays(n)
	return days, err
}

// A state is what a record is counted by.
type state struct {
	serviceType catalog.ServiceType
	active      bool
}

// dateOf gives the date that t reads, as its beginning in UTC.
func dateOf(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

func (d *Day) count(kind catalog.Kind, s state, n int) {
	if !s.active {
		return
	}
	switch kind {
	case catalog.KindMember:
		d.Members += n
	case catalog.KindSubsystem:
		d.Subsystems += n
	case catalog.KindServer:
		d.Servers += n
	case catalog.KindOrganization:
		d.Organizations += n
	case catalog.KindService:
		d.Services += n
		*d.Types.of(s.serviceType) += n
	}
}

func (t *Types) of(serviceType catalog.ServiceType) *int {
	switch serviceType {
	case catalog.SOAP:
		return &t.SOAP
	case catalog.OpenAPI:
		return &t.OpenAPI
	case catalog.REST:
		return &t.REST
	default:
		return &t.Unknown
	}
}

func (e *Entries) add(step queries.Step) {
	switch step.Op {
	case catalog.Created:
		e.Created++
	case catalog.Changed:
		e.Changed++
	case catalog.Removed:
		e.Removed++
	case catalog.Restored:
		e.Restored++
	}
	if step.Breaking {
		e.Breaking++
	}
}
