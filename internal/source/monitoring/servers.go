package monitoring

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/source/xroad"
)

// Servers asks Security Servers for their operational data, through ours.
type Servers struct {
	// XRoad makes its calls as Asker.
	XRoad *xroad.Client
	Asker catalog.ID
}

var (
	oldServerFields = slices.Concat(neededFields, detailFields, []string{"monitoringDataTs", "requestInTs", "securityServerInternalIp"})
	serverFields    = slices.Concat(oldServerFields, restFields)
)

var errStuck = &faults.Fault{
	Class: faults.Permanent, Blame: faults.BlameProvider, Reason: faults.InvalidReply,
	Cause:  "the Security Server's records do not fit the time that was asked for",
	Remedy: "Its owner should check its operational monitoring and its clock.",
}

// Ask reads one page of a server's records, with one call.
func (s Servers) Ask(ctx context.Context, q usage.Question) (usage.Page, error) {
	if q.Fields == nil {
		q.Fields = serverFields
	}
	counter := newCounter(q)
	page := usage.Page{Tally: counter.tally, Fields: q.Fields}
	var trouble error
	next, err := xroad.OperationalData(ctx, s.XRoad, q, func(r *record, end time.Time) {
		stored := time.Unix(r.Stored, 0).UTC()
		switch {
		case trouble != nil:
			return
		case r.Stored == 0:
			trouble = errStuck
			return
		case stored.Before(q.From) || !stored.Before(end): // another page has it
			return
		}
		page.Records++
		if page.Oldest.IsZero() || stored.Before(page.Oldest) {
			page.Oldest = stored
		}
		page.Sight = s.sightAfter(page.Sight, r)
		var b *bucket
		b, trouble = counter.bucketOf(r, r.day())
		counter.add(b, r.Path)
	})
	page.Next = next
	switch {
	case says(err, "Records not available from"): // the server's clock is behind ours, or it keeps a longer time closed
		return usage.Page{TooEarly: true}, nil
	case says(err, "Unknown output field") && len(q.Fields) > len(oldServerFields):
		return usage.Page{AskAgain: true, Fields: oldServerFields}, nil
	case err != nil:
		return usage.Page{}, err
	case trouble != nil:
		return usage.Page{}, trouble
	case !next.After(q.From):
		return usage.Page{}, errStuck
	}
	return page, nil
}

// says reports whether a server refused with these words. Its refusals share one code.
func says(err error, words string) bool {
	var fault *faults.Fault
	return errors.As(err, &fault) && strings.Contains(fault.Detail, words)
}

// sightAfter tells what a page shows, once it is known to hold one more record.
func (s Servers) sightAfter(before usage.Sight, r *record) usage.Sight {
	if before == usage.AllCalls || r.ServerAddress != "" {
		return usage.AllCalls
	}
	_, counts := r.series()
	ours := r.consumer().ID().Under(s.Asker) || r.provider().ID().Under(s.Asker)
	if counts && !ours {
		return usage.AllCalls
	}
	return usage.OwnCalls
}

// day is the day on which the call came in. The two servers agree on that far better than on when they stored it.
func (r *record) day() usage.Day {
	stored, received := time.Unix(r.Stored, 0), time.UnixMilli(r.Received)
	if stored.Sub(received).Abs() > 24*time.Hour {
		return usage.DayOf(stored)
	}
	return usage.DayOf(received)
}
