package cutover

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// A call that is past any of these limits is counted as skipped, so that no client ever waits for a comparison.
const (
	maxCompared = 32 << 20 // bytes of one answer
	maxQueued   = 64 << 20 // bytes of all the calls that wait to be compared
	maxJobs     = 1000
	jobTimeout  = time.Minute
)

// A shadow computes our answer to a call after the old system's has been sent, and compares the two. It handles one
// call at a time.
type shadow struct {
	*web.Site
	tallies *tallies
	jobs    chan job
	memory  *semaphore.Weighted
}

type job struct {
	call     call
	ours     http.Handler
	usage    cutoverplan.Usage
	imported time.Time
	old      *copier
}

func newShadow(site *web.Site, tallies *tallies) *shadow {
	return &shadow{site, tallies, make(chan job, maxJobs), semaphore.NewWeighted(maxQueued)}
}

// beside serves the old system's answer, and queues a copy of it for comparison.
func (s *shadow) beside(old http.Handler, j job) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		j.old = &copier{ResponseWriter: w, memory: s.memory}
		j.old.reserve(len(j.call.body))
		queued := false
		defer func() { // this also runs if the old system breaks off, which the proxy reports by a panic
			if !queued {
				s.memory.Release(j.old.reserved)
				s.tallies.add(j.usage, cutoverplan.Counts{Skipped: 1})
			}
		}()
		old.ServeHTTP(j.old, r)
		j.old.copy.header = w.Header().Clone()
		if j.old.copy.long || j.old.copy.status == http.StatusBadGateway || r.Method == http.MethodHead {
			return
		}
		select {
		case s.jobs <- j:
			queued = true
		default:
		}
	})
}

func (s *shadow) work(life context.Context) {
	for {
		select {
		case <-life.Done():
			return
		case j := <-s.jobs:
			counts, examples := s.compare(life, j)
			s.memory.Release(j.old.reserved)
			for i := range examples {
				examples[i].Time = j.usage.LastCall
			}
			j.usage.Examples = examples
			s.tallies.add(j.usage, counts)
		}
	}
}

func (s *shadow) compare(life context.Context, j job) (counts cutoverplan.Counts, examples []cutoverplan.Example) {
	// The call's context has ended, but its grant must still limit what the store shows.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(j.call.original.Context()), jobTimeout)
	defer cancel()
	defer context.AfterFunc(life, cancel)()
	ours := &reply{header: http.Header{}, limit: maxCompared}
	defer func() {
		cause := recover()
		switch {
		case ours.long || life.Err() != nil:
			counts, examples = cutoverplan.Counts{Skipped: 1}, nil
		case cause != nil:
			s.Log.ErrorContext(ctx, "our answer broke off on the shadow route", "operation", j.usage.Operation, "cause", fmt.Sprint(cause))
			counts = cutoverplan.Counts{Differed: 1}
			examples = []cutoverplan.Example{{Path: "reply", Old: "an answer", New: "broke off: see the log"}}
		}
	}()
	c := &comparison{operation: j.call.operation, imported: j.imported, zone: s.Timezone, reader: s.Reader, now: j.usage.LastCall}
	asked := j.call
	if asked.operation == "ListMembers" {
		// The collectors stamp one change at different times, so each member that the old system
		// matched is looked for among all of ours, and not only in the window.
		_, c.start = readings(asked.values.Get("startDateTime"), s.Timezone)
		c.end, _ = readings(asked.values.Get("endDateTime"), s.Timezone)
		if !c.start.IsZero() {
			asked = asked.withStart(beginning)
		}
	}
	j.ours.ServeHTTP(ours, asked.request(ctx))
	busy := ours.code() == http.StatusServiceUnavailable
	if ours.long || busy || j.call.mayBeForeign(j.imported) && ours.unknownID() != j.old.copy.unknownID() {
		return cutoverplan.Counts{Skipped: 1}, nil
	}
	return c.replies(&j.old.copy, ours)
}

// A copier keeps a copy of what streams through it, up to a limit.
type copier struct {
	http.ResponseWriter
	copy     reply
	memory   *semaphore.Weighted
	reserved int64
}

func (c *copier) reserve(n int) bool {
	if c.copy.long || c.reserved+int64(n) > maxCompared || !c.memory.TryAcquire(int64(n)) {
		c.memory.Release(c.reserved)
		c.copy, c.reserved = reply{long: true}, 0
		return false
	}
	c.reserved += int64(n)
	return true
}

func (c *copier) WriteHeader(status int) {
	c.copy.WriteHeader(status)
	c.ResponseWriter.WriteHeader(status)
}

func (c *copier) Write(p []byte) (int, error) {
	if c.reserve(len(p)) {
		c.copy.body.Write(p)
	}
	return c.ResponseWriter.Write(p)
}

func (c *copier) Unwrap() http.ResponseWriter { return c.ResponseWriter }
