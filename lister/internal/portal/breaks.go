package portal

import (
	"context"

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
	// uncounted says that there may be more than were counted.
	uncounted bool
}

func (v *visit) latestBreaks(ctx context.Context) ([]latestBreak, error) {
	entries, err := v.log(ctx, 0, queries.Filter{Breaking: true}, pageSize)
	groups := runs(entries.changes, providerOfEntry)
	if err == nil && len(entries.changes) == pageSize && len(groups) <= breaksShown {
		entries, err = v.log(ctx, 0, queries.Filter{Breaking: true}, breaksRead)
		groups = runs(entries.changes, providerOfEntry)
	}
	if err != nil {
		return nil, err
	}
	var breaks []latestBreak
	for i, group := range groups[:min(len(groups), breaksShown)] {
		findings, err := v.insight.Explain(ctx, group[0])
		if err != nil {
			return nil, err
		}
		breaks = append(breaks, latestBreak{
			Change: group[0], member: entries.names[group[0].ID], reason: shorten(firstBreak(findings), 160),
			more: len(group) - 1, uncounted: i == len(groups)-1 && len(entries.changes) == breaksRead,
		})
	}
	return breaks, nil
}

func providerOfEntry(c catalog.Change) catalog.ID { return c.ID.Member().ID() }
