package runstate

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// Trigger says why a run began. It is empty in runs of the first release and of a mirror.
type Trigger string

// The reasons for a run.
const (
	Scheduled Trigger = "schedule"
	Command   Trigger = "command" // xrcat collect, which a timer may be running as its schedule
	Requested Trigger = "request" // an administrator asked for it
	Resumed   Trigger = "resume"  // it makes up for a run that was cut short
	Recheck   Trigger = "recheck" // it asks only the subsystems that watches name
)

// An Environment is the instances that are collected through one Security Server and its fallbacks.
type Environment struct {
	// Own is the instance of that server, and names the environment.
	Own       catalog.ID
	Instances []catalog.ID
}

// An Order is a run to make.
type Order struct {
	Trigger Trigger
	// Environment is the collector's first if it is zero.
	Environment Environment
	// Scope limits the run to a member or a subsystem.
	Scope catalog.ID
	// Subsystems are those that a recheck asks.
	Subsystems []catalog.ID
	// Takes leave the queue of requests in the transaction that begins the run, and Adds join it.
	Takes, Adds []catalog.ID
}

// A Timetable is what a serving collector says of its schedule, for other processes to show.
type Timetable struct {
	Instances []catalog.ID `json:"instances"`
	// Times are those of the next AgreeingRuns runs. There are none if the schedule is off.
	Times []time.Time `json:"times"`
}
