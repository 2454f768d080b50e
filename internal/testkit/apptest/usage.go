package apptest

import (
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// Called stores the calls of a past day, as if the latest run had read them from open data.
func (s *Story) Called(latest runstate.Run, daysAgo int, calls map[usage.Series]int64) {
	s.T.Helper()
	ctx, day := testdb.Admin(s.T), usage.DayOf(s.Store.Now())-usage.Day(daysAgo)
	reading := usage.Reading{Span: usage.Span{From: day.Start(), To: (day + 1).Start(), Sight: usage.AllCalls}, Tally: usage.Tally{}}
	for series, count := range calls {
		reading.Tally.At(usage.Key{Series: series, Day: day}).Producer.Calls = count
	}
	_, err := s.Store.BeginUsage(ctx, latest.ID, usage.Reader{Source: usage.OpenData, Days: usage.DefaultDays})
	s.Must(err)
	s.Must(s.Store.CommitUsage(ctx, latest.ID, reading))
}
