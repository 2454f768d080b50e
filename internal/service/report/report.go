// Package report sums up a month for the ecosystem's operator: growth, breaks by provider, what could not be
// collected, and use. It reads with the caller's context, and says of each part how much of it is known.
package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/insight"
)

// batch is how many rows are read at a time.
const batch = 2000

// Store is the catalogue, and the record of its runs.
type Store interface {
	Since(ctx context.Context, since string) (queries.Cursor, error)
	Changes(ctx context.Context, after queries.Cursor, filter queries.Filter, limit int) (queries.Page, error)
	Below(ctx context.Context, roots []catalog.ID, at time.Time) ([]catalog.ID, error)
	FailedDuring(ctx context.Context, from, until time.Time) ([]runstate.Failure, error)
	FirstRunFrom(ctx context.Context, from time.Time) (started time.Time, followsExpired bool, err error)
}

// Sources are what a report is made from. Usage is nil for a caller who may not see it.
type Sources struct {
	Store   Store
	Insight *insight.Insight
	Usage   *insight.Usage
}

// Known says how much of a month a part of the report covers.
type Known string

// The degrees.
const (
	Complete Known = "complete"
	Partial  Known = "partial"  // so its figures are lower bounds
	Unknown  Known = "unknown"  // nothing was read, or it has expired
	Withheld Known = "withheld" // the caller lacks the scope
)

// A Month is the report. Until is its last moment, which is earlier than the month's if that is still going on.
type Month struct {
	From, Until time.Time
	Growth      []Growth
	Breaks      []Breaks
	Uncollected Uncollected
	Use         Use
}

// Growth is how many records of a kind there were as the month began and ended.
type Growth struct {
	Kind       catalog.Kind
	Start, End int
}

// Breaks counts a provider's breaking entries, the services that they hit, and the entries that withdrew a service.
type Breaks struct {
	Provider                    catalog.ID
	Changes, Services, Removals int
}

// Month reports on the month that begins at from, in from's zone, as far as it had come at a moment.
func (s Sources) Month(ctx context.Context, from, moment time.Time) (m Month, err error) {
	m.From = from
	m.Until = from.AddDate(0, 1, 0).Add(-time.Microsecond)
	if moment.Before(m.Until) {
		m.Until = moment.In(from.Location())
	}
	m.Growth, err = s.growth(ctx, m.From, m.Until)
	if err != nil {
		return m, err
	}
	m.Breaks, err = s.breaks(ctx, m.From, m.Until)
	if err != nil {
		return m, err
	}
	m.Uncollected, err = s.uncollected(ctx, m.From, m.Until)
	if err != nil {
		return m, err
	}
	m.Use, err = s.use(ctx, m.From, m.Until)
	return m, err
}

// Subjects lists the identifiers that the rows are about.
func (m Month) Subjects() (ids []catalog.ID) {
	for _, b := range m.Breaks {
		ids = append(ids, b.Provider)
	}
	for _, u := range m.Uncollected.Subjects {
		ids = append(ids, u.Subject)
	}
	for _, u := range m.Use.Providers {
		ids = append(ids, u.Provider)
	}
	return ids
}

func (s Sources) growth(ctx context.Context, from, until time.Time) ([]Growth, error) {
	days, err := s.Insight.StatisticsUntil(ctx, from.AddDate(0, 0, -1), until, from.Location(), "")
	if err != nil {
		return nil, err
	}
	start, end := days[0], days[len(days)-1]
	growth := []Growth{
		{catalog.KindMember, start.Members, end.Members},
		{catalog.KindSubsystem, start.Subsystems, end.Subsystems},
		{catalog.KindService, start.Services, end.Services},
	}
	if access.From(ctx).Has(access.Operations) {
		growth = append(growth, Growth{catalog.KindServer, start.Servers, end.Servers})
	}
	return growth, nil
}

// breaks puts the provider with the most first.
func (s Sources) breaks(ctx context.Context, from, until time.Time) ([]Breaks, error) {
	byProvider := map[catalog.ID]Breaks{}
	hit := map[catalog.ID]bool{}
	err := s.eachBreak(ctx, from, until, func(c catalog.Change) {
		provider := c.ID.Member().ID()
		b := byProvider[provider]
		b.Provider = provider
		b.Changes++
		if !hit[c.ID] {
			b.Services++
		}
		if c.Op == catalog.Removed {
			b.Removals++
		}
		hit[c.ID] = true
		byProvider[provider] = b
	})
	return slices.SortedFunc(maps.Values(byProvider), func(a, b Breaks) int {
		return cmp.Or(b.Changes-a.Changes, cmp.Compare(a.Provider, b.Provider))
	}), err
}

func (s Sources) eachBreak(ctx context.Context, from, until time.Time, yield func(catalog.Change)) error {
	cursor, err := s.Store.Since(ctx, from.UTC().Format(time.RFC3339))
	if err != nil {
		return err
	}
	for {
		page, err := s.Store.Changes(ctx, cursor, queries.Filter{Breaking: true}, batch)
		for _, c := range page.Changes {
			if c.Time.After(until) {
				return nil
			}
			yield(c)
		}
		if err != nil || !page.More {
			return err
		}
		cursor = page.Cursor
	}
}
