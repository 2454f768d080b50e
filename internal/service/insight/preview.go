package insight

import (
	"context"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// recentBreaks is how many of a test service's breaking entries are looked through for one that production lacks.
const recentBreaks = 20

// A ComingBreak is a breaking change to a service in a test environment that its namesake in production does not have yet.
type ComingBreak struct {
	Test catalog.ID `json:"test" doc:"The service in the test environment"`
	Seq  int64      `json:"seq" doc:"The entry of the log that made the change there"`
}

// ComingBreaks gives the breaks that a production service's namesakes in test environments have and it has not.
func (in *Insight) ComingBreaks(ctx context.Context, production catalog.ID, namesakes []catalog.ID) ([]ComingBreak, error) {
	if len(namesakes) == 0 {
		return nil, nil
	}
	records, err := in.store.Records(ctx, queries.Query{IDs: append([]catalog.ID{production}, namesakes...), Removed: true})
	live := slices.IndexFunc(records, func(r catalog.Record) bool { return r.ID == production && r.Active() })
	if err != nil || live < 0 {
		return nil, err
	}
	var coming []ComingBreak
	for _, test := range records {
		if test.ID == production {
			continue
		}
		// The caller sees both records, and the log tells anyone who does that an entry is breaking.
		seq, err := in.comingBreak(access.AsAdministrator(ctx), records[live], test)
		if err != nil {
			return nil, err
		}
		if seq != 0 {
			coming = append(coming, ComingBreak{Test: test.ID, Seq: seq})
		}
	}
	return coming, nil
}

// Foreshadows reports whether a test service has a break that its namesake in production does not have yet.
func (in *Insight) Foreshadows(ctx context.Context, test, production catalog.ID) (bool, error) {
	coming, err := in.ComingBreaks(ctx, production, []catalog.ID{test})
	return len(coming) > 0, err
}

// comingBreak gives the seq of the test service's entry that production's clients have ahead of them, or 0.
func (in *Insight) comingBreak(ctx context.Context, production, test catalog.Record) (int64, error) {
	breaks, err := in.store.Latest(ctx, 0, queries.Filter{ID: test.ID, Breaking: true}, recentBreaks)
	if err != nil || len(breaks) == 0 {
		return 0, err
	}
	if !test.Active() {
		return breaks[0].Seq, nil
	}
	ahead, err := in.judge(ctx, verdict.Transition{Old: production, New: test})
	if err != nil || !ahead.Breaking() {
		return 0, err
	}
	for _, entry := range breaks {
		findings, err := in.Explain(ctx, entry)
		if err != nil {
			return 0, err
		}
		if shareABreak(findings, ahead) {
			return entry.Seq, nil
		}
	}
	// The two differ in some other way. If production has changed since, it is the one that is ahead.
	if production.Changed.After(breaks[0].Time) {
		return 0, nil
	}
	return breaks[0].Seq, nil
}

func shareABreak(some, others verdict.Findings) bool {
	type place struct{ rule, operation, path string }
	broken := map[place]bool{}
	for _, f := range some {
		if f.Level == verdict.Breaking {
			broken[place{f.Rule, f.Operation, f.Path}] = true
		}
	}
	return slices.ContainsFunc(others, func(f verdict.Finding) bool { return broken[place{f.Rule, f.Operation, f.Path}] })
}

// Deprecated names the operations that the description marks as deprecated.
func (o Offer) Deprecated() (names []string) {
	if o.Contract == nil {
		return nil
	}
	for _, operation := range o.Contract.Operations {
		if operation.Deprecated {
			names = append(names, operation.Name)
		}
	}
	return names
}
