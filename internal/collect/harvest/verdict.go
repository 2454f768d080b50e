package harvest

import (
	"context"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/grading"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// judge adds to u the level of each service that changed or came back, and the comparisons behind those levels.
func (s *shelf) judge(ctx context.Context, changes []catalog.Change, stored map[catalog.ID]catalog.Record, u *runstate.Update) error {
	levels, comparisons, err := grading.Judge(ctx, changes, stored, s.compare)
	u.Seen.Levels = levels
	u.Comparisons = append(u.Comparisons, comparisons...)
	return err
}

func (s *shelf) compare(ctx context.Context, old, changed catalog.Service) (verdict.Comparison, error) {
	s.h.cpu <- struct{}{}
	defer func() { <-s.h.cpu }()
	return s.library().Compare(ctx, old, changed)
}

func (s *shelf) library() grading.Library { return grading.Library{Reader: s.h.Reader, Bodies: s.body} }
