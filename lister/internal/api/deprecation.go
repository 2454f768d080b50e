package api

import (
	"context"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// deprecationsOf sums up, for each of up to a page of records, its own deprecation and those of what it lies under.
func (a *api) deprecationsOf(ctx context.Context, records []catalog.Record, at time.Time) (map[catalog.ID]annotation.Deprecation, error) {
	var ids []catalog.ID
	for _, r := range records {
		ids = append(ids, annotation.Lineage(r.ID.Parent())...)
	}
	slices.Sort(ids)
	above := map[catalog.ID]catalog.Record{}
	if len(ids) > 0 {
		parents, err := a.Store.Records(ctx, queries.Query{IDs: slices.Compact(ids), Removed: true, At: at})
		if err != nil {
			return nil, err
		}
		for _, r := range parents {
			above[r.ID] = r
		}
	}
	deprecations := map[catalog.ID]annotation.Deprecation{}
	for _, r := range records {
		deprecations[r.ID] = annotation.DeprecationOf(r, above[r.ID.Parent()], above[r.ID.Parent().Parent()])
	}
	return deprecations, nil
}
