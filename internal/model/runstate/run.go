// Package runstate holds what xrcat knows about its own work, as opposed to the ecosystem:
// runs, failures, held-back removals and the tuning of pools.
package runstate

import (
	"errors"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// Errors that callers tell apart.
var (
	ErrBusy     = errors.New("another run is going on in this database: wait for it to end, or cancel it")
	ErrLockLost = errors.New("the connection to the database was lost")
	ErrFenced   = errors.New("another run has taken over the database")
)

// Status is how a run ended.
type Status string

// The states of a run.
const (
	Running     Status = "running"
	OK          Status = "ok"
	Partial     Status = "partial"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
)

// A Run is one pass over the ecosystem.
type Run struct {
	ID       int64     `json:"id"`
	Status   Status    `json:"status" enum:"running,ok,partial,failed,interrupted"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	Calls    int       `json:"calls"`
	Failures int       `json:"failures"`
	Held     int       `json:"held"`
	Changes  int       `json:"changes"`
	// Scope is the member or subsystem that the run was limited to.
	Scope catalog.ID `json:"scope,omitempty"`
	// Error says in plain words why the run failed or stopped.
	Error    string   `json:"error,omitempty"`
	Measures Measures `json:"-"`
}

// Good reports whether the run refreshed the catalogue.
func (r Run) Good() bool { return r.Status == OK || r.Status == Partial }

// Measures are a run's progress and what its pools did. They are stored as it goes, so that
// any process can show them, and stay for tuning advice.
type Measures struct {
	Subsystems int            `json:"subsystems"`
	Done       int            `json:"done"`
	Pools      []PoolMeasures `json:"pools"`
	Limits
}

// PoolMeasures are one pool's figures in the present or the last run.
type PoolMeasures struct {
	Name  Pool `json:"name"`
	Size  int  `json:"size"`
	Busy  int  `json:"busy"`
	Queue int  `json:"queue"`
	Calls int  `json:"calls"`
	// Throughput is in calls a second: over the last seconds while a run goes on, else over the whole run.
	Throughput float64 `json:"throughput"`
	// CallSeconds is the sum of the calls' durations, without the wait for a worker or a limit.
	CallSeconds float64 `json:"call_seconds"`
	Latency     Latency `json:"latency_ms"`
}

// Latency holds percentiles of a call's duration, in milliseconds.
type Latency struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
}

// Freshness says whether the catalogue can be relied on.
type Freshness struct {
	// Stale is true if no full run has succeeded within the set time.
	Stale       bool `json:"stale"`
	LastRun     *Run `json:"last_run,omitempty"`
	LastGoodRun *Run `json:"last_good_run,omitempty"`
	// AgeSeconds is the time since the last good run ended.
	AgeSeconds float64 `json:"age_seconds,omitempty"`
	Paused     bool    `json:"paused"`
	Failures   int     `json:"failures"`
	Held       int     `json:"held"`
	Counts     Counts  `json:"counts"`
}

// Counts are the numbers of active records.
type Counts struct {
	Members       int `json:"members"`
	Subsystems    int `json:"subsystems"`
	Services      int `json:"services"`
	Servers       int `json:"servers"`
	Organizations int `json:"organizations"`
}
