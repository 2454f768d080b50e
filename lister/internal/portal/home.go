package portal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/insight"
)

type homeView struct {
	// days start with the first that has anything, and end with the day that the page shows.
	days   []insight.Day
	breaks []latestBreak
	fresh  *runstate.Freshness
}

func (p *portal) home(ctx context.Context, v *visit) (screen, error) {
	var h homeView
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() error { return h.readDays(ctx, v) })
	reads.Go(func() (err error) {
		h.breaks, err = v.latestBreaks(ctx)
		return err
	})
	if v.grant.Has(access.Operations) && !v.past() {
		reads.Go(func() error {
			fresh, err := p.Store.Freshness(ctx, p.StaleAfter)
			h.fresh = &fresh
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return screen{}, err
	}
	return screen{title: v.T("home.title"), section: "/", dated: true, feed: feedOf(queries.Filter{Level: catalog.LevelInfo}), body: homePage(h)}, nil
}

func (h *homeView) readDays(ctx context.Context, v *visit) error {
	days, err := v.days(ctx)
	first := slices.IndexFunc(days, func(d insight.Day) bool { return d.Counts != runstate.Counts{} })
	if first >= 0 {
		h.days = days[first:]
	}
	return err
}

// A chart is drawn in a square of 100, which the page stretches.
type chart struct {
	low, high int
	values    []int
}

// chartOf spans round numbers about the values, and not from zero, since a catalogue grows by a few in thousands.
func chartOf(days []insight.Day, value func(insight.Day) int) chart {
	values := each(days, value)
	low, high := slices.Min(values), slices.Max(values)
	step := 1
	for step*20 <= high-low {
		step *= 10
	}
	low = max(0, (low/step-1)*step)
	high = (high/step + 1) * step
	high += (high - low) % (2 * step) // the middle of the axis is then a round number too
	return chart{low, high, values}
}

// x is the middle of a day's column.
func (c chart) x(day int) float64 { return (float64(day) + 0.5) * c.column() }
func (c chart) column() float64   { return 100 / float64(len(c.values)) }

func (c chart) line() string {
	y := func(value int) float64 { return 100 - 100*float64(value-c.low)/float64(c.high-c.low) }
	var path strings.Builder
	fmt.Fprintf(&path, "M0 %.2f", y(c.values[0]))
	for day, value := range c.values {
		fmt.Fprintf(&path, "L%.2f %.2f", c.x(day), y(value))
	}
	return path.String() + "H100"
}

// bar is a day's column, up to a share of the height.
func (c chart) bar(day, part, whole int) string {
	width := min(c.column()*0.56, 4)
	return fmt.Sprintf("M%.2f 100v%.2fh%.2fV100z", c.x(day)-width/2, -100*float64(part)/float64(max(whole, 1)), width)
}

// activity is each day's number of entries. It leaves out the first day's, which would dwarf the rest if that was the first run.
func activity(days []insight.Day) []int {
	totals := each(days, func(d insight.Day) int {
		return d.Changes.Created + d.Changes.Changed + d.Changes.Removed + d.Changes.Restored
	})
	totals[0] = 0
	return totals
}

func (v *visit) growth(values []int) string {
	change := values[len(values)-1] - values[0]
	if change == 0 {
		return v.T("home.no_growth")
	}
	return v.N("home.growth", len(values)-1, "Change", v.signed(change))
}

// signed writes a number with its sign, a plus too.
func (v *visit) signed(n int) string {
	if n > 0 {
		return "+" + v.Number(n)
	}
	return v.Number(n)
}

func (v *visit) shortDay(d insight.Day) string {
	day, _ := time.Parse(time.DateOnly, d.Date) // written by Statistics
	return v.ShortDay(day)
}

// servicesOn says how many services there were as a day ended.
func (v *visit) servicesOn(d insight.Day) string {
	return v.shortDay(d) + ": " + v.N("count.services", d.Services)
}

// changesOn says how many of a day's entries, of which there are total, were breaking.
func (v *visit) changesOn(d insight.Day, total int) string {
	return v.shortDay(d) + ": " + v.N("count.changes", total) + ", " + v.N("home.breaking", d.Changes.Breaking)
}
