// Package queries holds the questions that the store answers about records and the change log.
package queries

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
)

// A Query selects records, in the order of their identifiers. Zero fields select everything.
type Query struct {
	Kind  catalog.Kind
	IDs   []catalog.ID
	Under catalog.ID
	// Subjects selects by the subject of the source: the services of subsystems, the
	// members, subsystems and servers of instances, or the organisations with codes.
	Subjects []catalog.ID
	Type     catalog.ServiceType
	// Removed includes removed records.
	Removed bool
	// At gives the catalogue as it stood then.
	At    time.Time
	After catalog.ID
	Limit int
}

// A Page is a stretch of the log.
type Page struct {
	Changes []catalog.Change
	// Cursor is where the next page starts. It moves past the entries that the filter left out.
	Cursor Cursor
	More   bool
}

// A FailureQuery selects failures, in the order that they were recorded.
type FailureQuery struct {
	Under catalog.ID
	After int64
	Limit int
}

// A Cursor names an entry of the log. Nonce is a random number drawn when the entry commits. So the same Seq in another
// database, or after a backup has been restored, gives another cursor.
type Cursor struct {
	Seq   int64
	Nonce int64

	// The fields below are set in the cursors that a filter with UsedBy gives. Its reader is owed the entries
	// that it passed before xrcat learnt that their service is called.

	// Start is the Seq at which the reader began to follow.
	Start int64
	// Learnt is a time in microseconds. The reader is owed nothing about services that were learnt before it.
	Learnt int64
	// Late is the last Seq that the reader has had of the services that were learnt at exactly that time.
	Late int64
}

// Entry gives the cursor of the same entry, without what UsedBy adds.
func (c Cursor) Entry() Cursor { return Cursor{Seq: c.Seq, Nonce: c.Nonce} }

// Errors of cursors.
var (
	ErrBadCursor = errors.New(`want a cursor from an earlier reply, a time such as 2031-04-05T03:00:00Z, or "now"`)
	ErrGone      = errkind.New(errkind.ErrGone,
		"this cursor is from another database, or from a history that a restored backup has replaced: read again from the start")
)

var cursorForm = regexp.MustCompile(`^([0-9]{1,18})-([0-7][0-9a-f]{15})(?:-([0-9]{1,18})-([0-9]{1,18})-([0-9]{1,18}))?$`)

func (c Cursor) String() string {
	if c.Learnt == 0 {
		return fmt.Sprintf("%d-%016x", c.Seq, c.Nonce)
	}
	return fmt.Sprintf("%s-%d-%d-%d", c.Entry(), c.Start, c.Learnt, c.Late)
}

// ParseCursor reads what String wrote.
func ParseCursor(text string) (Cursor, error) {
	match := cursorForm.FindStringSubmatch(text)
	if match == nil {
		return Cursor{}, ErrBadCursor
	}
	number := func(part, base int) int64 {
		n, _ := strconv.ParseInt(match[part], base, 64) // the pattern bounds each part, and an absent one is 0
		return n
	}
	return Cursor{Seq: number(1, 10), Nonce: number(2, 16), Start: number(3, 10), Learnt: number(4, 10), Late: number(5, 10)}, nil
}

// ParseTime reads an RFC 3339 time, or a date as its first moment in UTC.
func ParseTime(text string) (time.Time, error) {
	if len(text) == len(time.DateOnly) {
		text += "T00:00:00Z"
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, errors.New(`want a time such as 2031-04-05T03:00:00Z or a date such as 2031-04-05; in a URL, write "+" as %2B`)
	}
	if t.IsZero() {
		t = t.Add(time.Microsecond) // the zero time would mean that no time was given
	}
	return t, nil
}
