package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// keptListings is how many providers' listings are kept to probe with. One of them may have died meanwhile.
const keptListings = 2

// evidence is what the calls through one server have shown of it.
type evidence struct {
	mu       sync.Mutex
	inFlight int
	// lastHeard is when the server last said anything, and lastRelayed when a provider last answered through it.
	lastHeard, lastRelayed time.Time
	// busySince is the first of the busy replies that the server has given in a row.
	busySince time.Time
	// listingTook is how long the server last needed for its client list.
	listingTook time.Duration
	// silent holds the lanes that have fallen silent since lastRelayed.
	silent map[string]bool
	// answered holds this run's latest listings, newest first and each of another lane.
	answered []answeredJob
	// changed, if someone waits on it, is closed when a call ends.
	changed chan struct{}
}

type answeredJob struct {
	job  harvest.Job
	took time.Duration
}

// relayed reports whether the reply to a provider's call came from the provider.
func relayed(reply harvest.Reply) bool { return reply.Fault == nil || reply.Fault.FromProvider() }

// newlySilent reports whether a run's call went unanswered by a provider that was not known to be failing.
func newlySilent(job harvest.Job, reply harvest.Reply) bool {
	return job.Pool != runstate.ListClients && !job.Urgent && !job.Failing && reply.Fault.MayBeOurs()
}

func (e *evidence) began() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.inFlight++
}

func (e *evidence) ended(job harvest.Job, reply harvest.Reply) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.inFlight--
	if reply.Fault == nil || reply.Fault.Code != "" {
		e.lastHeard = time.Now()
	}
	if !reply.Fault.Busy() {
		e.busySince = time.Time{}
	} else if e.busySince.IsZero() {
		e.busySince = time.Now()
	}
	switch {
	case job.Pool == runstate.ListClients:
		if job.Call == catalog.ListClients && job.Run != 0 && reply.Fault == nil {
			e.listingTook = reply.Took
		}
	case relayed(reply):
		e.lastRelayed, e.silent = time.Now(), nil
		if job.Pool == runstate.ListMethods && !job.Urgent {
			others := slices.DeleteFunc(e.answered, func(a answeredJob) bool { return a.job.Lane == job.Lane })
			e.answered = slices.Insert(others[:min(len(others), keptListings-1)], 0, answeredJob{job, reply.Took})
		}
	case newlySilent(job, reply):
		if e.silent == nil {
			e.silent = map[string]bool{}
		}
		e.silent[job.Lane] = true
	}
	if e.changed != nil {
		close(e.changed)
		e.changed = nil
	}
}

// awaitRelayed reports whether a provider has answered since a time. It gives the calls in flight some time to bring an answer.
func (e *evidence) awaitRelayed(ctx context.Context, since time.Time, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		e.mu.Lock()
		answered, idle := e.lastRelayed.After(since), e.inFlight == 0
		if e.changed == nil {
			e.changed = make(chan struct{})
		}
		changed := e.changed
		e.mu.Unlock()
		if answered || idle {
			return answered
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

func (e *evidence) heardSince(since time.Time) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.lastHeard.After(since)
}

func (e *evidence) busyFor() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.busySince.IsZero() {
		return 0
	}
	return time.Since(e.busySince)
}

func (e *evidence) usualListing() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.listingTook
}

// providers gives the number of lanes that have fallen silent in a row, and listings that were answered before that.
func (e *evidence) providers() (silent int, answered []answeredJob) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.silent), slices.Clone(e.answered)
}

// forgetProviders drops what an earlier run learnt of them, which may be a day old.
func (e *evidence) forgetProviders() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.silent, e.answered, e.busySince = nil, nil, time.Time{}
}
