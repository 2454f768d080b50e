package runstate

import (
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// Freshness says whether the catalogue can be relied on.
type Freshness struct {
	// Stale is true if any instance that is not set aside is stale, or if no run has succeeded.
	Stale   bool `json:"stale"`
	LastRun *Run `json:"last_run,omitempty"`
	// LastGoodRun is that of the instance that has waited longest, and AgeSeconds the time since it ended.
	LastGoodRun *Run    `json:"last_good_run,omitempty"`
	AgeSeconds  float64 `json:"age_seconds,omitempty"`
	Paused      bool    `json:"paused"`
	Failures    int     `json:"failures"`
	Held        int     `json:"held"`
	Counts      Counts  `json:"counts"`

	Instances   []InstanceStatus `json:"instances"`
	NextRun     time.Time        `json:"next_run,omitzero" doc:"Absent if the schedule is off or paused, or if no collector is serving"`
	LastRecheck *Run             `json:"last_recheck,omitempty"`
	// LogAheadUntil is the time of the change log's last entry, if that lies in the future.
	LogAheadUntil time.Time `json:"log_ahead_until,omitzero" doc:"Set if a clock once ran fast: new entries are stamped with this time until it comes"`
}

// InstanceStatus says whether one X-Road instance's part of the catalogue can be relied on.
type InstanceStatus struct {
	Instance catalog.ID `json:"instance"`
	Stale    bool       `json:"stale" doc:"No full run has refreshed it within --stale-after"`
	SetAside bool       `json:"set_aside" doc:"It is no longer collected, and does not make the whole catalogue stale"`
	// LastRun is the latest full run that asked for the instance.
	LastRun      *Run      `json:"last_run,omitempty"`
	LastGoodRun  *Run      `json:"last_good_run,omitempty"`
	AgeSeconds   float64   `json:"age_seconds,omitempty"`
	NextRun      time.Time `json:"next_run,omitzero"`
	Failures     int       `json:"failures"`
	Held         int       `json:"held"`
	BreakersOpen int       `json:"breakers_open"`
}

// Failed reports whether the latest full run has ended in failure, or left the instance unrefreshed.
func (s InstanceStatus) Failed() bool {
	run := s.LastRun
	if run == nil || s.LastGoodRun != nil && s.LastGoodRun.ID >= run.ID {
		return false
	}
	return run.Status == Failed || run.Good()
}

// A KnownInstance is one that a full run has asked for.
type KnownInstance struct {
	Instance catalog.ID
	// Environment is the instance of the Security Server that it was last asked through.
	Environment catalog.ID
	SetAside    bool
}

// InstanceOf is the instance that an identifier, or a breaker's key, begins with.
func InstanceOf[T ~string](id T) catalog.ID {
	instance, _, _ := strings.Cut(string(id), "/")
	return catalog.ID(instance)
}

// ClockTolerance is how far clocks may differ before one of them counts as wrong.
const ClockTolerance = time.Hour

// ClockRemedy is the way out when the change log is ahead of the clock.
const ClockRemedy = "If this machine's clock is wrong, set it. If it is right, stop xrcat and run: xrcat clock --repair"

// Counts are the numbers of active records.
type Counts struct {
	Members       int `json:"members"`
	Subsystems    int `json:"subsystems"`
	Services      int `json:"services"`
	Servers       int `json:"servers"`
	Organizations int `json:"organizations"`
}

// Add counts n more records of a kind.
func (c *Counts) Add(kind catalog.Kind, n int) {
	switch kind {
	case catalog.KindMember:
		c.Members += n
	case catalog.KindSubsystem:
		c.Subsystems += n
	case catalog.KindService:
		c.Services += n
	case catalog.KindServer:
		c.Servers += n
	case catalog.KindOrganization:
		c.Organizations += n
	}
}

// Total is the number of records of all kinds.
func (c Counts) Total() int {
	return c.Members + c.Subsystems + c.Services + c.Servers + c.Organizations
}
