package portal

import (
	"fmt"
	"math"
	"strconv"

	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/service/insight"
)

// callChart is the columns of a row of days. Its high is the busiest day's calls.
func callChart(days []insight.DayOfCalls) chart {
	c := chart{values: each(days, func(d insight.DayOfCalls) int { return int(d.Calls) })}
	for _, calls := range c.values {
		c.high = max(c.high, calls)
	}
	return c
}

// callsOn says what is known of one day. A day that was not read is never said to have had no calls.
func (v *visit) callsOn(d insight.DayOfCalls) string {
	calls := v.N("count.calls", int(d.Calls)) + ", " + v.N("usage.failed_calls", int(d.Failed))
	switch {
	case d.State == usage.Unknown && d.Calls == 0:
		calls = v.T("usage.unknown")
	case d.State != usage.Known:
		calls += " (" + v.T("usage.partial") + ")"
	}
	return v.ShortDay(d.Day.Start()) + ": " + calls
}

// branch is the curve from a consumer, in the middle on the left, to one of its dependencies, in a square of 100.
func branch(row, rows int) string {
	y := (float64(row) + 0.5) * 100 / float64(rows)
	return fmt.Sprintf("M0 50C50 50 50 %.2f 100 %.2f", y, y)
}

// branchWidth grows with the number of digits in the calls, since one service often has most of them.
func branchWidth(calls int64) string {
	return strconv.FormatFloat(min(1+math.Log10(float64(max(calls, 1))), 8), 'f', 1, 64)
}
