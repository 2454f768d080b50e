package insight

import (
	"context"
	"errors"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// An Explained is an entry of the log with its findings.
type Explained struct {
	catalog.Change
	Findings contract.Findings `json:"findings" doc:"What the change means for the service's clients, breaking first"`
}

// Explain says what an entry means for the clients of its service, and of no other that shares
// the description. A restored service is compared with what it was when removed. Creations and
// other kinds of record have no findings.
func (in *Insight) Explain(ctx context.Context, change catalog.Change) (contract.Findings, error) {
	switch {
	case change.Kind != catalog.KindService || change.Op == catalog.Created:
		return contract.Findings{}, nil
	case change.Op == catalog.Removed:
		return contract.Removed(), nil
	}
	earlier, err := in.store.Latest(ctx, change.Seq, queries.History(change.ID), 1)
	if err != nil || len(earlier) == 0 {
		return contract.Findings{}, err
	}
	findings, err := in.judge(ctx, earlier[0].Data, change.Data)
	if change.Breaking {
		contract.Uphold(findings)
	}
	return verdict.Merge(findings), err
}

// judge compares two states of a service, for a client written against the first.
func (in *Insight) judge(ctx context.Context, old, changed catalog.Record) (contract.Findings, error) {
	var (
		described contract.Findings
		err       error
	)
	switch {
	case old.Description == changed.Description:
	case old.Description == "":
		described = contract.Described()
	case changed.Description == "":
		described = contract.Undescribed()
	default:
		described, err = in.judgeDescriptions(ctx, old, changed)
	}
	return verdict.Merge(contract.Listing(old.Service, changed.Service), described), err
}

func (in *Insight) judgeDescriptions(ctx context.Context, old, changed catalog.Record) (contract.Findings, error) {
	if grant := access.From(ctx); !grant.Covers(access.Descriptions, old.ID) || !grant.Covers(access.Descriptions, changed.ID) {
		return contract.Unavailable("The description changed. Seeing how takes the descriptions scope."), nil
	}
	var pair [2]documents.Document
	for i, digest := range []catalog.Digest{old.Description, changed.Description} {
		var err error
		if pair[i], err = in.store.Description(ctx, digest); errors.Is(err, errkind.ErrNotFound) {
			return contract.Unavailable("The description changed, and one of the two is no longer stored."), nil
		} else if err != nil {
			return nil, err
		}
	}
	compared := in.compare(pair[0], pair[1])
	if errors.Is(compared.err, ErrUnreadable) {
		return contract.Unavailable("The description changed, and one of the two cannot be analysed."), nil
	}
	id := changed.ID.Service()
	own := compared.findings.For(id.Code, id.Version)
	if len(own) == 0 && len(compared.findings) > 0 {
		return contract.Elsewhere(), nil
	}
	return own, nil
}
