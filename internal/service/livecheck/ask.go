package livecheck

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A call is one metaservice call that a live request needs.
type call struct {
	target  target
	name    catalog.Call
	subject catalog.ID
	// began is when the request started asking. known holds the breakers as they were then.
	began time.Time
	known map[string]faults.Breaker
}

// keys names the breakers that guard a call: its servers', its subsystem's, and for a description the service's.
func (c call) keys() []string {
	return slices.Compact([]string{c.target.lane, string(c.target.id), string(c.subject)})
}

// An answer is shared between callers, and must not be modified.
type answer struct {
	harvest.Reply
	// doc is the reply's body, if it is a description.
	doc    documents.Document
	late   bool // the caller's time limit came first
	spared bool // not asked, because a breaker is open
	waited time.Duration
}

// ask starts the call, or joins the same call if it is in flight. The call goes on when ctx ends, so only the
// collector's own deadline can make it count as a failure.
func (s *Service) ask(ctx context.Context, c call) (a answer) {
	if s.breakers.resting(c.known, c.keys()) {
		return answer{spared: true}
	}
	select {
	case result := <-s.flights.DoChan(string(c.name)+" "+string(c.subject), func() (any, error) { return s.makeCall(c), nil }):
		a = result.Val.(answer)
	case <-ctx.Done():
		a.late = true
	}
	a.waited = time.Since(c.began)
	return a
}

// makeCall makes a call if its breakers allow it, and counts the outcome against them.
func (s *Service) makeCall(c call) (a answer) {
	defer func() { // nothing else would recover a panic in this goroutine
		if cause := recover(); cause != nil {
			slog.Error("a live call crashed", "call", c.name, "subject", c.subject, "cause", cause, "stack", string(debug.Stack()))
			a = answer{Reply: harvest.Reply{Fault: harvest.Crashed()}}
		}
	}()
	release, admitted := s.breakers.admit(s.life, c)
	if !admitted {
		return answer{spared: true}
	}
	defer release()
	a.Reply = s.config.Do(s.life, harvest.Job{
		Question: runstate.Question{Source: catalog.Source{Call: c.name, Subject: c.subject}},
		Pool:     harvest.PoolOf(c.name), Lane: c.target.lane, Urgent: true,
	})
	if s.life.Err() == nil {
		s.breakers.count(s.life, c, a.Fault)
	}
	if a.Fault == nil && c.subject != c.target.id {
		a.doc, a.Fault = s.read(c.name, a.Body)
	}
	return a
}
