// Package webhookstate holds the receivers of messages as the database keeps them, secrets included,
// and the messages that wait for them. People are shown webhook.Status and watch.Status instead.
package webhookstate

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/queries"
)

// A Hook is one receiver with its queue: an administrator's webhook, a watch's webhook or a watch's mailbox.
type Hook struct {
	ID, Name, URL string
	// Filter selects the entries for an administrator's webhook. A watch's hooks use the watch's terms.
	Filter  queries.Filter
	Format  Format
	Created time.Time
	// Secrets has the newest first.
	Secrets []Secret
	// Watch and Owner are empty for an administrator's webhook.
	Watch, Owner string
	Mailbox      Mailbox
	// Cursor is the place in the log up to which all is delivered or passed over. Storing another one moves the hook there.
	Cursor string
	// Matched is the seq up to which no entry is queued for the hook again.
	Matched int64
	// Next is the message at the head of its queue. It is zero if none waits.
	Next Message
	Progress
}

// A Format says how a hook's messages are written. The empty one is JSON.
type Format string

// The formats.
const (
	JSON Format = "json"
	Text Format = "text"
	Mail Format = "mail"
)

// A Mailbox is the e-mail address of a hook whose format is Mail.
type Mailbox struct {
	Address   string `json:"address,omitempty"`
	Confirmed bool   `json:"confirmed,omitempty"`
	// Key is in the links that confirm and unsubscribe. Only the mails hold it, so showing it proves that one has them.
	Key string `json:"key,omitempty"`
}

// NewID makes a random identifier with a prefix such as wh.
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:16]) }

// A Secret signs deliveries. Once another has replaced it, it does so only until Until.
type Secret struct {
	Key   []byte    `json:"key"`
	Until time.Time `json:"until,omitzero"`
}

// Progress is how the deliveries have gone.
type Progress struct {
	Delivered     int64     `json:"delivered" doc:"Messages that the receiver has accepted"`
	LastDelivered time.Time `json:"last_delivered,omitzero"`
	Trouble
}

// Trouble is why the next message has not been delivered. It is zero while all is well.
type Trouble struct {
	Stopped      bool      `json:"stopped,omitempty" doc:"Nothing is sent until the webhook is resumed"`
	Error        string    `json:"error,omitempty"`
	Attempts     int       `json:"attempts,omitempty" doc:"Failed attempts in a row"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	NextAttempt  time.Time `json:"next_attempt,omitzero"`
}
