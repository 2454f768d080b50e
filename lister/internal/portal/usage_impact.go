package portal

import (
	"context"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/service/insight"
)

// An impactView is whom one entry hurts.
type impactView struct {
	coverage usage.Coverage
	affected part[usage.Affected]
	names    map[catalog.ID]string
}

// impactOf is nil for an entry that hurts nobody, and where usage is not shown.
func (v *visit) impactOf(ctx context.Context, change catalog.Change, findings verdict.Findings) (*impactView, error) {
	answers, err := v.usage(ctx)
	if answers == nil || !insight.Hurts(change) {
		return nil, err
	}
	impact, err := answers.ImpactOf(ctx, change, findings)
	if err != nil {
		return nil, err
	}
	view := &impactView{coverage: *impact.Coverage}
	view.affected, err = partOf(v, impact.Affected, "affected", entryPath(change.Seq))
	if err != nil {
		return nil, err
	}
	view.names, err = v.memberNames(ctx, each(view.affected.items, func(a usage.Affected) catalog.ID { return a.Consumer }))
	return view, err
}

// countAffected gives, by seq, how many consumers each breaking entry is known to hurt.
func (v *visit) countAffected(ctx context.Context, changes []catalog.Change) (map[int64]int, error) {
	answers, err := v.usage(ctx)
	if answers == nil {
		return nil, err
	}
	counts := map[int64]int{}
	for _, change := range changes {
		if !change.Breaking {
			continue
		}
		var findings verdict.Findings
		if change.Data.Type != catalog.SOAP { // only a REST service's calls are told apart by operation
			findings, err = v.insight.Explain(ctx, change)
			if err != nil {
				return nil, err
			}
		}
		impact, err := answers.ImpactOf(ctx, change, findings)
		if err != nil {
			return nil, err
		}
		counts[change.Seq] = len(impact.Affected)
	}
	return counts, nil
}
