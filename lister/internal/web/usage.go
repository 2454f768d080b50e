package web

import (
	"context"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/service/insight"
)

// Usage answers a request's questions about who calls what. It refuses a caller without the scope for that.
func (s *Site) Usage(ctx context.Context) (*insight.Usage, error) {
	return insight.NewUsage(ctx, s.Store, s.UsageDays)
}

// Impact says whom an entry hurts. It is zero for a caller who may not know.
func (s *Site) Impact(ctx context.Context, change catalog.Change, findings verdict.Findings) (insight.Impact, error) {
	if !insight.Hurts(change) || !access.From(ctx).Has(access.Usage) {
		return insight.Impact{}, nil
	}
	answers, err := s.Usage(ctx)
	if err != nil {
		return insight.Impact{}, err
	}
	return answers.ImpactOf(ctx, change, findings)
}
