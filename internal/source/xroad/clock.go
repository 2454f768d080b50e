package xroad

import (
	"fmt"
	"net/http"
	"time"

	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A clockError says how far this machine's clock is ahead of our Security Server's.
type clockError struct{ ahead time.Duration }

func (e *clockError) Error() string { return fmt.Sprintf("the reply is dated %v ago", e.ahead) }

// checkClock compares our clock with the date of a reply that our server made by itself. A Security Server must keep
// good time for its signatures. A fast clock here would stamp the change log in the future, and the log's times never fall.
func checkClock(header http.Header) error {
	date, _ := http.ParseTime(header.Get("Date")) // a reply without a date tells nothing
	if date.IsZero() || header.Get("Age") != "" { // a cache keeps the date of the reply that it stored
		return nil
	}
	ahead := time.Since(date)
	if ahead <= runstate.ClockTolerance {
		return nil
	}
	return &clockError{ahead.Round(time.Minute)}
}

func (e *clockError) fault() *faults.Fault {
	return &faults.Fault{
		Class: faults.Ours, Blame: faults.BlameUs, Reason: faults.Setup,
		Cause:  fmt.Sprintf("this machine's clock is %v ahead of our Security Server's, so nothing was stamped with it", e.ahead),
		Remedy: "Set the clock that is wrong, best by NTP, and collect again.",
	}
}
