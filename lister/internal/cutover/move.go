package cutover

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

const (
	// overlap is how long after a move a window may start and still be widened. It is compared with the start that the
	// client sends, which does not advance while the client's polls fail.
	overlap = 48 * time.Hour
	// skew is how far a client's clock may be ahead of ours.
	skew = 5 * time.Minute
	// slack allows for a change that the old system stamped some time before the import could see it.
	slack = 24 * time.Hour

	soapTime = "2006-01-02T15:04:05.000Z07:00"
	// beginning is a date before any stamp.
	beginning = "1971-01-01"
)

// A move is the last time that a client was passed from one system to the other. At any time since the import, its new
// system may have seen a change that the previous one had not yet shown to it.
type move struct {
	at, imported time.Time
	zone         *time.Location
}

func (m move) recent(now time.Time) bool { return now.Before(m.at.Add(overlap)) }

// startsBefore reports whether the call's window may start after the import and before limit. A window that starts
// before the import already holds every change on which the systems can disagree.
func (m move) startsBefore(c call, limit time.Time) bool {
	earliest, latest := readings(c.values.Get(c.startName()), m.zone)
	return !m.at.IsZero() && c.startName() != "" && latest.After(m.imported) && earliest.Before(limit)
}

// widen makes the window of a client that has just moved begin before the import, so that it misses no change.
func (m move) widen(c call) call {
	switch {
	case !m.startsBefore(c, m.at.Add(overlap)):
		return c
	case m.imported.IsZero():
		return c.withStart(beginning)
	}
	return c.withStart(m.imported.Add(-slack).In(m.zone).Format(time.DateOnly))
}

// raise gives a writer that shows each change since the import as made at the time of the move, because clients
// take only what is stamped later than their last poll. It is nil once the client has finished a poll since its move.
func (m move) raise(w http.ResponseWriter, c call, now time.Time) *raiser {
	to := m.at.Add(skew)
	if c.operation != "ListMembers" || !m.startsBefore(c, to) {
		return nil
	}
	if now.Before(to) {
		to = now // a stamp in the future would hide the next real change
	}
	return &raiser{ResponseWriter: w, after: m.imported, to: to.In(m.zone)}
}

var timeForm = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(T\d\d:\d\d:\d\d(?:\.\d+)?)?(Z|[-+ ]\d\d:\d\d)?$`)

// readings returns the earliest and the latest instant that a time can mean. Clients write UTC without an offset, and
// the old system ignores offsets. Both results are zero if the text is not a time.
func readings(text string, zone *time.Location) (earliest, latest time.Time) {
	parts := timeForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return earliest, latest
	}
	if parts[2] == "" {
		parts[2] = "T00:00:00"
	}
	if parts[3] == "" {
		parts[3] = "Z"
	}
	local, localErr := time.ParseInLocation("2006-01-02T15:04:05", parts[1]+parts[2], zone)
	stated, statedErr := time.Parse(time.RFC3339, parts[1]+parts[2]+strings.Replace(parts[3], " ", "+", 1))
	switch {
	case localErr != nil || statedErr != nil:
		return earliest, latest
	case local.Before(stated):
		return local, stated
	}
	return stated, local
}

// changedStamp finds the changed stamps in a reply. It cannot match members' text, in which < and " are escaped. It
// also finds the list's name, which shows where the echoed headers end.
var changedStamp = regexp.MustCompile(`memberList|(?:<(?:[\w.-]{1,32}:)?changed>|"changed" ?: ?")([-+:.\dTZ]{20,35})[<"]`)

// longestMatch is longer than any text that changedStamp can match.
const longestMatch = 100

// A raiser makes the changed stamps in a ListMembers reply later, as the XML or JSON streams through it.
type raiser struct {
	http.ResponseWriter
	after, to time.Time
	pending   []byte
	listing   bool
}

func (r *raiser) WriteHeader(status int) {
	r.Header().Del("Content-Length")
	r.ResponseWriter.WriteHeader(status)
}

func (r *raiser) Write(p []byte) (int, error) {
	r.Header().Del("Content-Length")
	r.pending = append(r.pending, p...)
	var out []byte
	done := 0
	for _, match := range changedStamp.FindAllSubmatchIndex(r.pending, -1) {
		from, to, end := match[2], match[3], match[1]
		switch {
		case from < 0: // the list's name, which has no stamp
			r.listing = true
		case r.listing && r.isRaised(string(r.pending[from:to])):
			out = append(out, r.pending[done:from]...)
			out = r.to.AppendFormat(out, soapTime)
			done = to
		}
		out = append(out, r.pending[done:end]...)
		done = end
	}
	// The last bytes wait for the next write, since a stamp may be split between the two.
	safe := max(done, len(r.pending)-longestMatch)
	out = append(out, r.pending[done:safe]...)
	r.pending = append(r.pending[:0], r.pending[safe:]...)
	_, err := r.ResponseWriter.Write(out)
	return len(p), err
}

func (r *raiser) isRaised(text string) bool {
	stamp, err := time.Parse(time.RFC3339, text)
	return err == nil && stamp.After(r.after) && stamp.Before(r.to)
}

func (r *raiser) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *raiser) finish() { _, _ = r.ResponseWriter.Write(r.pending) } // the caller has gone
