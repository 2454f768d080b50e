package insight

import (
	"context"
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// An Impact says whom a change hurts.
type Impact struct {
	// Affected is nil if nothing is known of the window, so that unknown cannot pass for nobody.
	Affected []usage.Affected `json:"affected,omitzero" required:"false" doc:"Who calls what changed, most calls first. Absent if unknown"`
	Coverage *usage.Coverage  `json:"coverage,omitempty"`
}

// Hurts reports whether an entry is of the kind that has an Impact.
func Hurts(change catalog.Change) bool {
	return change.Kind == catalog.KindService && change.Level.AtLeast(catalog.LevelWarning)
}

// HurtOperations lists the operations of the breaking findings and the warnings. It is empty if one concerns the whole service.
func HurtOperations(findings verdict.Findings) []string {
	var operations []string
	for _, finding := range findings {
		if !finding.Level.AtLeast(catalog.LevelWarning) {
			continue
		}
		if finding.Operation == "" {
			return nil
		}
		operations = append(operations, finding.Operation)
	}
	slices.Sort(operations)
	return slices.Compact(operations)
}

// ImpactOf gives those who called an entry's service in the window before it. It is zero for an entry that hurts nobody.
func (u *Usage) ImpactOf(ctx context.Context, change catalog.Change, findings verdict.Findings) (Impact, error) {
	if !Hurts(change) {
		return Impact{}, nil
	}
	return u.impact(ctx, change.ID, usage.Before(change.Time, u.Days), HurtOperations(findings))
}

// Foresee gives those whom a change to a service would hurt now. With no operations, the change concerns the whole service.
func (u *Usage) Foresee(ctx context.Context, service catalog.ID, window usage.Window, operations []string) (Impact, error) {
	records, err := u.store.Records(ctx, queries.Query{Kind: catalog.KindService, IDs: []catalog.ID{service}, Removed: true})
	if err != nil {
		return Impact{}, err
	}
	if len(records) == 0 {
		return Impact{}, fmt.Errorf("the service %s: %w; name it as the catalogue does, with its version", service, errkind.ErrNotFound)
	}
	return u.impact(ctx, service, window, operations)
}

func (u *Usage) impact(ctx context.Context, service catalog.ID, window usage.Window, operations []string) (Impact, error) {
	var spared func(counted string) bool
	if len(operations) > 0 {
		hurt := usage.Concerning(operations)
		spared = func(counted string) bool { return !hurt(counted) }
	}
	affected, err := u.store.Affected(ctx, service, window, spared)
	coverage := u.Coverage(service, window)
	if len(affected) == 0 && coverage.Blank() {
		affected = nil
	}
	return Impact{Affected: affected, Coverage: &coverage}, err
}
