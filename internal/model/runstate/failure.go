package runstate

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

// A Question is a call about a subject, addressed to one provider's server. If Server is empty, our own server picks
// one.
type Question struct {
	catalog.Source
	Server catalog.ID `json:"server,omitempty"`
}

// A Failure is a question that went unanswered in one run. The latest stays open until the
// question is answered or no longer asked; the earlier ones are the error log.
type Failure struct {
	ID  int64 `json:"id"`
	Run int64 `json:"run"`
	Question
	faults.Fault
	FirstSeen   time.Time `json:"first_seen"`
	LastSeen    time.Time `json:"last_seen"`
	LastSuccess time.Time `json:"last_success,omitzero"`
}

// An Answer says when a source last answered in full, which is when its records were fetched.
type Answer struct {
	catalog.Source
	Time time.Time
	// Version lets a registry say that nothing changed since.
	Version string
}

// Health says why a record may be out of date. It is no part of the change log.
type Health struct {
	Status HealthStatus `json:"status" enum:"unreachable,failing"`
	Since  time.Time    `json:"since"`
	Cause  string       `json:"cause,omitempty"`
}

// HealthStatus tells a provider that cannot be listed from a description that cannot be fetched.
type HealthStatus string

// The states other than healthy.
const (
	Unreachable HealthStatus = "unreachable"
	Failing     HealthStatus = "failing"
)
