package portal

import (
	"cmp"
	"context"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// The front page shows a break of each of breaksShown providers, and reads at most breaksRead entries to count the rest.
const (
	breaksShown = 5
	breaksRead  = 1000
)

// A latestBreak is a breaking entry, which also stands for the other ones of its provider.
type latestBreak struct {
	catalog.Change
	member, title, reason string
	more                  int
	// affected is the number of consumers that it is known to hurt.
	affected int
	// uncounted says that there may be more than were counted.
	uncounted bool
}

func (v *visit) latestBreaks(ctx context.Context) ([]latestBreak, error) {
	entries, err := v.log(ctx, 0, queries.Filter{Breaking: true}, breaksRead)
	if err != nil {
		return nil, err
	}
	affected, err := v.countAffected(ctx, entries.changes[:min(len(entries.changes), pageSize)])
	if err != nil {
		return nil, err
	}
	// The break that hurts the most consumers stands for its provider, and leads the list. Among equals the latest does.
	var breaks []latestBreak
	for _, group := range byProvider(entries.changes) {
		gravest := slices.MaxFunc(group, func(a, b catalog.Change) int { return cmp.Compare(affected[a.Seq], affected[b.Seq]) })
		breaks = append(breaks, latestBreak{
			Change: gravest, member: entries.names[gravest.ID], affected: affected[gravest.Seq],
			more: len(group) - 1, uncounted: len(entries.changes) == breaksRead,
		})
	}
	slices.SortStableFunc(breaks, func(a, b latestBreak) int { return cmp.Compare(b.affected, a.affected) })
	breaks = breaks[:min(len(breaks), breaksShown)]
	return breaks, v.describeBreaks(ctx, breaks)
}

// describeBreaks adds each service's title, and why the entry breaks clients.
func (v *visit) describeBreaks(ctx context.Context, breaks []latestBreak) error {
	titles, err := v.titles(ctx, each(breaks, func(b latestBreak) catalog.Record { return b.Data }))
	if err != nil {
		return err
	}
	for i, b := range breaks {
		findings, err := v.insight.Explain(ctx, b.Change)
		if err != nil {
			return err
		}
		breaks[i].title = titles[b.ID]
		breaks[i].reason = shorten(firstBreak(findings), 160)
	}
	return nil
}

// byProvider groups entries, and keeps the order in which the providers first appear.
func byProvider(changes []catalog.Change) (groups [][]catalog.Change) {
	places := map[catalog.ID]int{}
	for _, c := range changes {
		place, seen := places[providerOfEntry(c)]
		if !seen {
			place = len(groups)
			places[providerOfEntry(c)] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], c)
	}
	return groups
}

func providerOfEntry(c catalog.Change) catalog.ID { return c.ID.Member().ID() }
