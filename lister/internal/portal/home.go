package portal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/insight"
)

type homeView struct {
	// days start with the first that has anything, and end with the day that the page shows.
	days     []insight.Day
	breaking log
	// reasons say why each of the breaking entries is.
	reasons []string
	fresh   *runstate.Freshness
}

func (p *portal) home(ctx context.Context, v *visit) (screen, error) {
	var h homeView
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() error { return h.readDays(ctx, v) })
	reads.Go(func() error { return h.readBreaking(ctx, v) })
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
	return screen{title: "X-Road catalogue", section: "/", dated: true, feed: "/v1/changes.atom", body: homePage(h)}, nil
}

func (h *homeView) readDays(ctx context.Context, v *visit) error {
	days, err := v.days(ctx)
	if first := slices.IndexFunc(days, func(d insight.Day) bool { return d.Counts != runstate.Counts{} }); first >= 0 {
		h.days = days[first:]
	}
	return err
}

func (h *homeView) readBreaking(ctx context.Context, v *visit) (err error) {
	if h.breaking, err = v.log(ctx, 0, queries.Filter{Breaking: true}, pageSize); err != nil {
		return err
	}
	// One entry speaks for a provider that withdraws many services at once.
	latest := slices.CompactFunc(h.breaking.changes, func(a, b catalog.Change) bool { return a.ID.Member() == b.ID.Member() && a.Op == b.Op })
	h.breaking.changes = latest[:min(len(latest), 5)]
	for _, c := range h.breaking.changes {
		findings, err := v.insight.Explain(ctx, c)
		if err != nil {
			return err
		}
		h.reasons = append(h.reasons, cmp.Or(shorten(firstBreak(findings), 160), summary(c)))
	}
	return nil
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
	low, high = max(0, (low/step-1)*step), (high/step+1)*step
	return chart{low, high + (high-low)%(2*step), values}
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

// activity is each day's number of entries. The first day is the base: its own would dwarf the rest if it is the first harvest.
func activity(days []insight.Day) []int {
	totals := each(days, func(d insight.Day) int {
		return d.Changes.Created + d.Changes.Changed + d.Changes.Removed + d.Changes.Restored
	})
	totals[0] = 0
	return totals
}

func growth(values []int) string {
	if change := values[len(values)-1] - values[0]; change != 0 {
		return fmt.Sprintf("%+d in %s", change, count(len(values)-1, "day"))
	}
	return "No net change"
}
