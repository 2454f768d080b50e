package harvest

import (
	"context"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/grading"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// judge adds to u the level of each service that changed or came back, and the comparisons behind those levels.
// Each pair of descriptions is compared once, however many services share it.
func (s *shelf) judge(ctx context.Context, changes []catalog.Change, stored map[catalog.ID]catalog.Record, u *runstate.Update) error {
	compared := map[verdict.Pair]verdict.Findings{}
	u.Seen.Levels = map[catalog.ID]catalog.Level{}
	for _, change := range changes {
		if change.Op != catalog.Changed && change.Op != catalog.Restored {
			continue
		}
		old := stored[change.ID]
		pair := verdict.PairOf(old.Service, change.Data.Service)
		if _, done := compared[pair]; !done && grading.NeedsComparison(old.Service, change.Data.Service) {
			comparison, err := s.compare(ctx, old.Service, change.Data.Service)
			if err != nil {
				return err
			}
			compared[pair] = comparison.Findings
			u.Comparisons = append(u.Comparisons, comparison)
		}
		u.Seen.Levels[change.ID] = grading.Findings(old, change.Data, compared[pair]).Level()
	}
	return nil
}

func (s *shelf) compare(ctx context.Context, old, changed catalog.Service) (verdict.Comparison, error) {
	s.h.cpu <- struct{}{}
	defer func() { <-s.h.cpu }()
	return s.library().Compare(ctx, old, changed)
}

func (s *shelf) library() grading.Library { return grading.Library{Reader: s.h.Reader, Bodies: s.body} }
