// Package webhookstate is a webhook as the database keeps it, secrets included. Only the store and
// the sender use it: what administrators are shown is webhook.Status.
package webhookstate

import (
	"time"

	"github.com/xrcat/xrcat/internal/model/queries"
)

// A Hook is a receiver and its place in the change log.
type Hook struct {
	ID, Name, URL string
	Filter        queries.Filter
	Created       time.Time
	// Secrets has the newest first.
	Secrets []Secret
	// Cursor is what has been delivered or passed over.
	Cursor string
	Progress
}

// A Secret signs deliveries, until a time if another has replaced it.
type Secret struct {
	Key   []byte    `json:"key"`
	Until time.Time `json:"until,omitzero"`
}

// Progress is how the deliveries have gone.
type Progress struct {
	Delivered     int64     `json:"delivered" doc:"Entries that the receiver has accepted"`
	LastDelivered time.Time `json:"last_delivered,omitzero"`
	Trouble
}

// Trouble is why the next entry has not been delivered. It is zero while all is well.
type Trouble struct {
	Stopped      bool      `json:"stopped,omitempty" doc:"Nothing is sent until the webhook is resumed"`
	Error        string    `json:"error,omitempty"`
	Attempts     int       `json:"attempts,omitempty" doc:"Failed attempts in a row"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	NextAttempt  time.Time `json:"next_attempt,omitzero"`
}
