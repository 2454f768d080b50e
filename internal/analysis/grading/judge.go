package grading

import (
	"context"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// A Comparer compares two versions of a description, as [Library.Compare] does.
type Comparer func(ctx context.Context, old, changed catalog.Service) (verdict.Comparison, error)

// Judge gives the level of each service that changed or came back, and the comparisons behind those levels.
// stored holds the records before the changes. Each pair of descriptions is compared once, however many services share it.
func Judge(
	ctx context.Context, changes []catalog.Change, stored map[catalog.ID]catalog.Record, compare Comparer,
) (levels map[catalog.ID]catalog.Level, comparisons []verdict.Comparison, err error) {
	compared := map[verdict.Pair]verdict.Findings{}
	levels = map[catalog.ID]catalog.Level{}
	for _, change := range changes {
		if change.Op != catalog.Changed && change.Op != catalog.Restored {
			continue
		}
		old := stored[change.ID]
		pair := verdict.PairOf(old.Service, change.Data.Service)
		if _, done := compared[pair]; !done && NeedsComparison(old.Service, change.Data.Service) {
			comparison, err := compare(ctx, old.Service, change.Data.Service)
			if err != nil {
				return nil, nil, err
			}
			compared[pair] = comparison.Findings
			comparisons = append(comparisons, comparison)
		}
		levels[change.ID] = Findings(old, change.Data, compared[pair]).Level()
	}
	return levels, comparisons, nil
}
