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

// RunLock is the name of the lock that a process holds while it makes a run.
const RunLock = "run"

// Abandoned is the Error of a run that no process holds, though it never recorded its end.
const Abandoned = "its process ended, or could no longer write to the database, in mid-run"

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

	Trigger   Trigger      `json:"trigger,omitempty" enum:"schedule,command,request,resume,recheck"`
	Instances []catalog.ID `json:"instances,omitempty" doc:"The instances that it asked for"`
	Server    string       `json:"server,omitempty" doc:"The Security Server of ours that it called last"`
	Fallback  string       `json:"fallback,omitempty" doc:"Why that is not the one in --server"`
	// Environment is the instance of that server.
	Environment catalog.ID `json:"-"`
	// Refreshed lists the instances whose client list came and whose providers answered. It is known only as the run ends.
	Refreshed []catalog.ID `json:"-"`
}

// Full reports whether the run asks every member of its instances.
func (r Run) Full() bool { return r.Scope == "" && r.Trigger != Recheck }

// Votes reports whether the run counts towards the AgreeingRuns that carry out a held removal.
// Runs that an administrator or a restart can cause in quick succession do not.
func (r Run) Votes() bool { return r.Scope == "" && (r.Trigger == Scheduled || r.Trigger == Command) }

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
