package runstate

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// AgreeingRuns is how many scheduled runs in a row must see the same doubtful removal.
const AgreeingRuns = 3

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
	Token string `json:"token"`
	// Runs counts the scheduled runs in a row that have seen it.
	Runs      int       `json:"runs"`
	Since     time.Time `json:"since"`
	Confirmed bool      `json:"confirmed"`
	Rejected  bool      `json:"rejected" doc:"Nothing but a confirmation carries it out, for as long as the same removal is seen"`
	GraceEnds time.Time `json:"grace_ends,omitzero" doc:"For a subsystem on no server: the first run after this removes its services"`

	// The rest is worked out when the hold is read.
	Removes  Counts    `json:"removes" doc:"Every record that would be removed, with those below the listed ones"`
	RunsLeft int       `json:"runs_left,omitempty" doc:"How many more scheduled runs must agree before it is carried out by itself"`
	Due      time.Time `json:"due,omitzero" doc:"The earliest that it is carried out by itself. Absent if it is decided, or if no run is scheduled"`
}

// HoldState says what a hold waits for.
type HoldState string

// The states of a hold.
const (
	AwaitsRuns    HoldState = "waiting"
	AwaitsGrace   HoldState = "grace"
	HoldRejected  HoldState = "rejected"
	HoldConfirmed HoldState = "confirmed"
)

// State says what the hold waits for.
func (h Hold) State() HoldState {
	switch {
	case h.Confirmed:
		return HoldConfirmed
	case h.Rejected:
		return HoldRejected
	case h.Reason == Unhosted:
		return AwaitsGrace
	}
	return AwaitsRuns
}

// Forecast fills in when the hold is carried out by itself, given the times of the next scheduled runs.
func (h *Hold) Forecast(scheduled []time.Time) {
	switch h.State() {
	case AwaitsGrace:
		h.Due = h.GraceEnds
	case AwaitsRuns:
		h.RunsLeft = max(AgreeingRuns-h.Runs, 1)
		if h.RunsLeft <= len(scheduled) {
			h.Due = scheduled[h.RunsLeft-1]
		}
	case HoldRejected, HoldConfirmed:
	}
}
