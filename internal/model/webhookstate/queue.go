package webhookstate

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// A Kind says what a message tells of.
type Kind string

// The kinds of message, with what their Subject and Detail are.
const (
	Changed   Kind = "changed"   // an entry of the log about Subject
	Preview   Kind = "preview"   // a breaking entry about Detail, which is Subject's namesake in the test environment
	Sunset    Kind = "sunset"    // Subject's sunset is near; Detail is the day for which the reminder was due
	Failing   Kind = "failing"   // Subject cannot be collected
	Recovered Kind = "recovered" // Subject is collected again
	Stale     Kind = "stale"     // the instance Subject, or the whole catalogue, has had no good run for too long
	Fresh     Kind = "fresh"     // it has had one again
	Held      Kind = "held"      // a removal under Subject is held back; Detail is its token
	Confirm   Kind = "confirm"   // the mailbox is asked whether it wants these mails
)

// A Topic is what one receiver is told of.
type Topic struct {
	Hook    string
	Kind    Kind
	Subject catalog.ID
	Detail  string
}

// A Message waits in a hook's queue. It holds no member's text: that is read when the message is
// sent, with the rights that the hook's owner has then.
type Message struct {
	// Number orders the messages, and is never used again.
	Number int64
	Topic
	// Seq and Level are those of the entry of the log, if the message tells of one.
	Seq   int64
	Level catalog.Level
	// ByUse is set if only used_by made the message a watch's concern. It then tells who calls what.
	ByUse bool
	// Run is the run that found it. One mail covers the messages of one run.
	Run    int64
	Queued time.Time
}

// A Position is how far the log has been matched against the hooks.
type Position struct {
	Cursor queries.Cursor
	// Learnt is the time up to which matching has known who calls what, and LastLearnt that of the latest such news.
	Learnt, LastLearnt time.Time
	// Moves counts the times that a hook was sent to another place in the log. Matching from before a move is void.
	Moves int64
	// Revision rises with every change to a hook or a watch, other than the outcome of a delivery.
	Revision int64
	// Run is the latest run, and Running says whether it is still going on.
	Run     int64
	Running bool
}

// A Batch is what one round of matching has found. It is stored whole or not at all.
type Batch struct {
	// From is the position at which the round began. To and Learnt are how far it came.
	From     Position
	To       int64
	Learnt   time.Time
	Messages []Message
	// Told are the lasting conditions that the messages tell of, and Ended those that no longer hold.
	Told, Ended []Topic
}
