// Package harvest decides what to ask in a run and what to believe of the answers. It is
// plain functions: the actors give it a way to ask, run it, and commit what it returns.
//
// A run is Directory, then a Step for each visit on the Agenda, beside a Registry for each
// registry, and at last ReadUsage. Nothing here ever takes a failure for a removal.
package harvest

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/fair"
	"github.com/xrcat/xrcat/internal/collect/usagesync"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/source/registry"
	"github.com/xrcat/xrcat/internal/source/schemas"
)

// Config holds the rules of a harvest.
type Config struct {
	// Instances are those to collect, and Own is the one of our Security Server. A run of another environment names its own.
	Instances []catalog.ID
	Own       catalog.ID
	// Exclude lists the members and subsystems never to ask.
	Exclude []catalog.ID
	Grace   time.Duration
	Breaker faults.BreakerPolicy
	// Retries follow a transient fault, the first after about Backoff.
	Retries int
	Backoff time.Duration
	// BusyWait is the longest that one call waits, in all, while our server asks us to come back later.
	BusyWait time.Duration
	Reader   *description.Reader
	// Schemas says where the files that descriptions import are read.
	Schemas schemas.Map

	// MaxBytes bounds the descriptions that a run keeps in memory. Zero is DefaultMaxBytes.
	MaxBytes int

	// Registries are asked only in the runs of Own's environment.
	Registries     []registry.Source
	RegistryMaxAge time.Duration
	// Usage too is read only in the runs of Own's environment.
	Usage usagesync.Config
}

// Store is what a harvest reads. An error ends the run.
type Store interface {
	usagesync.Store
	Memory(context.Context) (runstate.Memory, error)
	Records(context.Context, queries.Query) ([]catalog.Record, error)
	Documents(context.Context, []catalog.Digest) ([]documents.Document, error)
}

// A Harvest is one run's view of the work. Its methods may be called at the same time.
type Harvest struct {
	Config
	run    runstate.Run
	store  *batchedStore
	do     func(context.Context, Job) Reply
	memory runstate.Memory
	// failing and holding index the memory by subsystem.
	failing map[catalog.ID][]runstate.Question
	holding map[catalog.ID][]catalog.Source
	// confirming is true in the run that a confirmation asks for, which carries out only what is confirmed.
	confirming bool
	// cpu bounds the descriptions being parsed, and so the memory of their trees.
	cpu   chan struct{}
	calls atomic.Int64
	// schemas holds the imported files that this run has read.
	schemas schemaCache
	// turnedAway counts the latest calls in a row that were given up because our server stayed busy.
	turnedAway atomic.Int64
	// witnesses holds a *witness for each server that has been asked by name.
	witnesses sync.Map
	// failingLanes holds the lanes whose server's last call went unanswered, in this run or an earlier one.
	failingLanes sync.Map
	// budget is shared by the visits, and usualSize is a running mean of the descriptions' sizes.
	budget    *fair.Budget[catalog.ID]
	usualSize atomic.Int64
	lastRoute atomic.Pointer[route]
}

// New prepares a run. do makes one call, and always returns.
func New(ctx context.Context, config Config, store Store, run runstate.Run, do func(context.Context, Job) Reply) (*Harvest, error) {
	if run.Environment != config.Own {
		config.Registries = nil
		config.Usage = usagesync.Config{}
	}
	config.Own, config.Instances = run.Environment, run.Instances
	config.MaxBytes = cmp.Or(config.MaxBytes, DefaultMaxBytes)
	memory, err := store.Memory(ctx)
	if err != nil {
		return nil, err
	}
	h := &Harvest{
		Config: config, run: run, store: batched(ctx, store), do: do, memory: memory,
		budget:  fair.NewBudget[catalog.ID](config.MaxBytes),
		failing: map[catalog.ID][]runstate.Question{}, holding: map[catalog.ID][]catalog.Source{},
		cpu: make(chan struct{}, min(runtime.GOMAXPROCS(0), 4)),
	}
	h.usualSize.Store(int64(config.MaxBytes / firstFetches))
	for q := range memory.Failures {
		h.failing[subsystemOf(q.Subject)] = append(h.failing[subsystemOf(q.Subject)], q)
	}
	for source, hold := range memory.Holds {
		h.confirming = h.confirming || hold.Confirmed && run.Trigger == runstate.Requested
		h.holding[subsystemOf(source.Subject)] = append(h.holding[subsystemOf(source.Subject)], source)
	}
	return h, nil
}

// subsystemOf is a service's subsystem. Any other subject stands for itself.
func subsystemOf(subject catalog.ID) catalog.ID {
	if subject.Kind() == catalog.KindService {
		return subject.Parent()
	}
	return subject
}

// Calls counts the calls made so far, retries included.
func (h *Harvest) Calls() int { return int(h.calls.Load()) }

// askProvider is ask for a metaservice. Its error ends the run: the run was stopped, or the
// fault is one that every call would meet.
func (h *Harvest) askProvider(ctx context.Context, q runstate.Question, lane string) (Reply, error) {
	reply := h.ask(ctx, Job{Question: q, Pool: PoolOf(q.Call), Lane: lane})
	switch {
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case reply.Fault != nil && reply.Fault.Reason == faults.Setup:
		return reply, reply.Fault
	}
	return reply, nil
}

// Stopped is the one failure that a run records when our own set-up stops it.
func (h *Harvest) Stopped(fault *faults.Fault) runstate.Update {
	n := h.notes()
	n.failed(h.setup(), fault)
	return n.Update
}

// Working closes the failure that Stopped opened.
func (h *Harvest) Working() runstate.Update {
	n := h.notes()
	n.recovered(h.setup())
	return n.Update
}

func (h *Harvest) setup() runstate.Question { return question("setup", h.Own) }

func question(call catalog.Call, subject catalog.ID) runstate.Question {
	return runstate.Question{Source: catalog.Source{Call: call, Subject: subject}}
}
