package portal

import (
	"context"
	"time"

	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// tick is the precision of stored times.
const tick = time.Microsecond

// instant writes a time exactly, for an address or a machine.
func instant(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// parseMoment reads the parameter at. A date means the end of that day.
func parseMoment(text string, zone *time.Location) (time.Time, error) {
	day, err := time.ParseInLocation(time.DateOnly, text, zone)
	if err != nil {
		return web.OptionalTime("at", text)
	}
	return endOfDay(day), nil
}

// endOfDay is the last moment of a time's day, in the time's own zone.
func endOfDay(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, t.Location()).Add(-tick)
}

func (v *visit) past() bool { return !v.at.IsZero() }

// byDate reports whether the visitor gave a date and not an exact time.
func (v *visit) byDate() bool { return v.query.Get("at") == v.date(v.at) }

// moment is the time that the page speaks of.
func (v *visit) moment() time.Time {
	if v.past() && v.at.Before(v.now) {
		return v.at
	}
	return v.now
}

// firstEntry gives the time of the first entry that a filter selects. It is zero if there is none.
func (v *visit) firstEntry(ctx context.Context, filter queries.Filter) (time.Time, error) {
	start, err := v.Store.Since(ctx, "")
	if err != nil {
		return time.Time{}, err
	}
	page, err := v.Store.Changes(ctx, start, filter, 1)
	if len(page.Changes) == 0 {
		return time.Time{}, err
	}
	return page.Changes[0].Time, err
}

// laterStart gives the time when the catalogue began, if a page is seen as of an earlier one. Otherwise it is zero.
func (v *visit) laterStart(ctx context.Context, s screen) (time.Time, error) {
	if !s.dated || !v.past() {
		return time.Time{}, nil
	}
	start, err := v.firstEntry(ctx, queries.Filter{})
	if !start.After(v.at) {
		return time.Time{}, err
	}
	return start, err
}
