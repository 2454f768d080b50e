package actors

import (
	"context"
	"sync"

	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// flights are a run's calls in flight, so that a person who asks the same can share the reply.
type flights struct{ calls sync.Map } // of *flight, by runstate.Question

type flight struct {
	landed chan struct{}
	// reply is nil if the call was given up.
	reply *harvest.Reply
}

// track wraps do, so that join can find each of its calls while it lasts.
func (f *flights) track(do doer) doer {
	return func(ctx context.Context, job harvest.Job) (harvest.Reply, bool) {
		ours := &flight{landed: make(chan struct{})}
		f.calls.Store(job.Question, ours)
		defer close(ours.landed)
		defer f.calls.CompareAndDelete(job.Question, ours)
		reply, ok := do(ctx, job)
		if ok && ctx.Err() == nil {
			ours.reply = &reply
		}
		return reply, ok
	}
}

// join waits for the reply of a call in flight. It is nil if there is none to be had.
func (f *flights) join(ctx context.Context, q runstate.Question) *harvest.Reply {
	if known, ok := f.calls.Load(q); ok {
		theirs := known.(*flight)
		select {
		case <-theirs.landed:
			return theirs.reply
		case <-ctx.Done():
		}
	}
	return nil
}
