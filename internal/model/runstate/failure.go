package runstate

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

// A Question is a source as asked of one server, or of whichever our own server picks.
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

// HoldReason says why something that looks removed is not believed yet.
type HoldReason string

// The reasons to hold back.
const (
	Shrunk     HoldReason = "shrunk"      // the list is empty or much shorter
	OddEntries HoldReason = "odd_entries" // what is missing may be among entries that could not be read
	CutOff     HoldReason = "cut_off"     // the description is only the beginning of the stored one
	Unhosted   HoldReason = "unhosted"    // the subsystem is on no server, and its grace is running
)

// Hosting is the call of an Unhosted hold, which no one metaservice answers.
const Hosting catalog.Call = "hosting"

// A Hold is a removal that waits for more runs to agree, for time, or for an administrator.
type Hold struct {
	catalog.Source
	Reason HoldReason `json:"reason"`
	// Records would go, or lose their server or their description.
	Records []catalog.ID `json:"records"`
	// Token names exactly this removal: a run that sees another one starts counting anew.
	Token     string    `json:"token"`
	Runs      int       `json:"runs"`
	Since     time.Time `json:"since"`
	Confirmed bool      `json:"confirmed"`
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
