package portal

import (
	"cmp"
	"context"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// The front page shows the latest breaks of breaksShown providers, and reads at most breaksRead entries to count the rest.
const (
	breaksShown = 5
	breaksRead  = 1000
)

// A latestBreak is a breaking entry, which also stands for those of its provider that came just before it.
type latestBreak struct {
	catalog.Change
	member, reason string
	more           int
	// affected is the number of consumers that it is known to hurt.
	affected int
	// uncounted says that there may be more than were counted.
	uncounted bool
}

func (v *visit) latestBreaks(ctx context.Context) ([]latestBreak, error) {
	read := pageSize
	entries, err := v.log(ctx, 0, queries.Filter{Breaking: true}, read)
	groups := runs(entries.changes, providerOfEntry)
	if err == nil && len(entries.changes) == pageSize && len(groups) <= breaksShown {
		read = breaksRead
		entries, err = v.log(ctx, 0, queries.Filter{Breaking: true}, read)
		groups = runs(entries.changes, providerOfEntry)
	}
	if err != nil {
		return nil, err
	}
	affected, err := v.countAffected(ctx, entries.changes[:min(len(entries.changes), pageSize)])
	if err != nil {
		return nil, err
	}
	// The break that hurts the most consumers stands for its group, and leads the list. Among equals the latest does.
	var breaks []latestBreak
	for i, group := range groups {
		gravest := slices.MaxFunc(group, func(a, b catalog.Change) int { return cmp.Compare(affected[a.Seq], affected[b.Seq]) })
		breaks = append(breaks, latestBreak{
			Change: gravest, member: entries.names[gravest.ID], affected: affected[gravest.Seq],
			more: len(group) - 1, uncounted: i == len(groups)-1 && len(entries.changes) == read,
		})
	}
	slices.SortStableFunc(breaks, func(a, b latestBreak) int { return cmp.Compare(b.affected, a.affected) })
	breaks = breaks[:min(len(breaks), breaksShown)]
	for i := range breaks {
		findings, err := v.insight.Explain(ctx, breaks[i].Change)
		if err != nil {
			return nil, err
		}
		breaks[i].reason = shorten(firstBreak(findings), 160)
	}
	return breaks, nil
}

func providerOfEntry(c catalog.Change) catalog.ID { return c.ID.Member().ID() }
