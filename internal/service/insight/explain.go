package insight

import (
	"context"
	"errors"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/analysis/grading"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// comparisons spares the store from being read for each of the services that share a description.
var comparisons = newCache[verdict.Findings](16 << 20)

// An Explained is an entry of the log with its findings.
type Explained struct {
	catalog.Change
	verdict.Report
	// Impact is set only where one entry is asked for, by a caller with the scope for usage.
	Impact
}

// Explain says what an entry means for the clients of its service, and of no other that shares
// the description. A restored service is compared with what it was when removed. Creations and
// other kinds of record have no findings.
func (in *Insight) Explain(ctx context.Context, change catalog.Change) (verdict.Findings, error) {
	switch {
	case change.Kind != catalog.KindService || change.Op == catalog.Created:
		return verdict.Findings{}, nil
	case change.Op == catalog.Removed:
		return contract.Removed(), nil
	}
	earlier, err := in.store.Latest(ctx, change.Seq, queries.History(change.ID), 1)
	if err != nil || len(earlier) == 0 {
		return verdict.Findings{}, err
	}
	findings, err := in.judge(ctx, verdict.Transition{Seq: change.Seq, Old: earlier[0].Data, New: change.Data})
	return contract.Uphold(findings, change.Level), err
}

// judge compares two states of a service, for a client written against the first.
func (in *Insight) judge(ctx context.Context, t verdict.Transition) (verdict.Findings, error) {
	if !grading.NeedsComparison(t.Old.Service, t.New.Service) {
		return grading.Findings(t.Old, t.New, nil), nil
	}
	compared, err := in.compared(ctx, t)
	return grading.Findings(t.Old, t.New, compared), err
}

// judgeFully is judge, but also looks into a description that did not change, to name the parts of it that cannot be read.
func (in *Insight) judgeFully(ctx context.Context, t verdict.Transition) (verdict.Findings, error) {
	unchanged := t.New.Description != "" && t.Old.Contract() == t.New.Contract()
	if !unchanged || !access.From(ctx).Covers(access.Descriptions, t.New.ID) {
		return in.judge(ctx, t)
	}
	id := t.New.ID.Service()
	compared, err := in.compared(ctx, t)
	return grading.Findings(t.Old, t.New, compared.For(id.Code, id.Version)), err
}

// compared gives the findings between the descriptions of two states. They are read from the store
// if anyone has worked them out before, and else worked out and stored.
func (in *Insight) compared(ctx context.Context, t verdict.Transition) (verdict.Findings, error) {
	grant := access.From(ctx)
	if !grant.Covers(access.Descriptions, t.Old.ID) || !grant.Covers(access.Descriptions, t.New.ID) {
		return contract.Unavailable("The description changed. Only a caller with the descriptions scope can see how."), nil
	}
	k := key{in.reader, verdict.PairOf(t.Old.Service, t.New.Service)}
	// The store is asked every time, since the cache does not know what has been redacted.
	_, oldErr := in.store.DescriptionHead(ctx, k.pair.Old)
	_, newErr := in.store.DescriptionHead(ctx, k.pair.New)
	err := errors.Join(oldErr, newErr)
	if errors.Is(err, errkind.ErrNotFound) {
		return grading.NoLongerStored(), nil
	}
	if err != nil {
		return nil, err
	}
	findings, err := in.storedFindings(ctx, k)
	if !errors.Is(err, errkind.ErrNotFound) {
		return findings, err
	}
	return comparisons.derive(ctx, k, func(ctx context.Context) (weighed[verdict.Findings], error) {
		comparison, err := in.library().Compare(ctx, t.Old.Service, t.New.Service)
		if err == nil {
			_ = in.store.KeepComparison(ctx, comparison, t.Seq != 0) // a database that cannot be written can still be read
		}
		return weighFindings(comparison.Findings), err
	})
}

// storedFindings gives errkind.ErrNotFound for a pair that nobody has compared.
func (in *Insight) storedFindings(ctx context.Context, k key) (verdict.Findings, error) {
	if findings, ok := comparisons.get(k); ok {
		return findings, nil
	}
	findings, err := in.store.Findings(ctx, k.pair)
	if err == nil {
		comparisons.put(k, weighFindings(findings))
	}
	return findings, err
}

func weighFindings(findings verdict.Findings) weighed[verdict.Findings] {
	const fixed = 200 // a finding's fields and its short texts
	weight := fixed
	for _, f := range findings {
		weight += fixed + len(f.Message) + len(f.Path)
		if f.Witness != nil {
			weight += len(f.Witness.Body)
		}
	}
	return weighed[verdict.Findings]{findings, weight}
}
