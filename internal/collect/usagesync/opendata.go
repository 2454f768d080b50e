package usagesync

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// readOpenData reads the days that are not stored yet, oldest first, and gives the first fault.
// It holds one day at a time, which bounds its memory. A day that fails does not hold up the later ones.
func (s *Sync) readOpenData(ctx context.Context, published map[usage.Day]bool) (failure *faults.Fault) {
	first := s.firstDay()
	if len(published) > 0 { // after a long pause, go on from the last day that was read
		first = min(first, slices.Max(slices.Collect(maps.Keys(published)))+1)
	}
	var fields []string
	today := usage.DayOf(s.Store.Now())
	for day := max(first, s.oldestKept()); day < today && ctx.Err() == nil; day++ {
		if published[day] {
			continue
		}
		q := usage.Question{From: day.Start(), To: (day + 1).Start(), Fields: fields}
		page, fault := s.ask(ctx, q)
		if page.TooEarly {
			break
		}
		// A day without a single record has not been published, or was lost. It stays unknown, and is asked for again.
		if fault == nil && page.Records > 0 {
			fault = s.commit(ctx, page, usage.Span{From: q.From, To: q.To, Sight: usage.AllCalls})
		}
		if fault == nil {
			fields = page.Fields
			continue
		}
		if fault.Reason == faults.Setup || fault.Class == faults.Down {
			return fault
		}
		dated := *fault
		dated.Cause = day.String() + ": " + fault.Cause
		failure = cmp.Or(failure, &dated)
	}
	return failure
}
