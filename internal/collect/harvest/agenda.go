package harvest

import (
	"cmp"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/fair"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// An Agenda decides which subsystem is visited next. The subsystems of one server form a lane.
// A lane gets one call at a time until its server has answered, and none while its breaker
// rests. An Agenda is not safe for concurrent use.
type Agenda struct {
	h     *Harvest
	queue fair.Queue[string, *Visit]
	lanes map[string]*lane
	// Total and Done count subsystems.
	Total, Done int

	all        tally
	byInstance map[catalog.ID]tally
	start      doubtfulStart
	// turnedAway holds the failures of the visits that our server was too busy for. They are committed last,
	// so that a run which fails for that reason has one cause and marks no provider.
	turnedAway runstate.Update
	// allProbed holds the lanes whose turns as the probe start again, until the first commit.
	allProbed []faults.BreakerEvent
}

type lane struct {
	breaker   faults.Breaker     // this run's own copy; the stored one changes only by events
	tokenless []catalog.MemberID // the members whose signing token was out of use in this run
	parallel  bool               // the server's last call was answered, so several visits may ask it at once
	answered  bool               // the server has answered at least once in this run
	fault     *faults.Fault      // the server's latest failure to answer in this run
}

func (h *Harvest) newAgenda(visits []*Visit) *Agenda {
	a := &Agenda{h: h, lanes: map[string]*lane{}, Total: len(visits), byInstance: map[catalog.ID]tally{}}
	// A run of a few subsystems cannot tell their servers' outage from ours.
	a.start = doubtfulStart{over: !h.run.Full(), lanes: map[string]bool{}}
	untried := map[string]bool{}
	for _, v := range visits {
		l := a.lanes[v.lane]
		if l == nil {
			l = &lane{breaker: h.memory.Breakers[v.lane], parallel: v.unhosted}
			l.breaker.Key = v.lane
			a.lanes[v.lane] = l
		}
		v.wasMissing, v.wasBroken = h.lastRunOf(v.ID)
		v.probed = slices.Contains(l.breaker.Tried, v.ID)
		v.lastAnswer = latest(h.lastSuccess(question(catalog.ListSOAP, v.ID)), h.lastSuccess(question(catalog.ListREST, v.ID)))
		untried[v.lane] = untried[v.lane] || !v.probed
		if l.breaker.Open() && l.breaker.Failures%2 == 1 { // the protocols take turns as the probe
			slices.Reverse(v.unasked)
		}
	}
	for key, l := range a.lanes {
		if l.breaker.Failures > 0 {
			h.failingLanes.Store(key, true)
		}
		if !untried[key] && len(l.breaker.Tried) > 0 {
			a.allProbed = append(a.allProbed, faults.BreakerEvent{Key: key, Kind: faults.AllProbed})
		}
	}
	// Open breakers go first, so that their timeouts pass while the others are at work.
	slices.SortFunc(visits, func(v, w *Visit) int {
		return cmp.Or(
			falseFirst(!a.lanes[v.lane].breaker.Open(), !a.lanes[w.lane].breaker.Open()),
			falseFirst(v.probed, w.probed),
			falseFirst(v.wasBroken, w.wasBroken),
			w.lastAnswer.Compare(v.lastAnswer),
			cmp.Compare(v.ID, w.ID))
	})
	for _, v := range visits {
		a.queue.Push(v.lane, v)
	}
	return a
}

// Next gives a visit to take a Step with, or nil if none may start now.
func (a *Agenda) Next() *Visit {
	if a.start.hopeless() {
		return nil
	}
	now := a.h.store.Now()
	v, _ := a.queue.Pop(func(key string, out int) bool {
		l := a.lanes[key]
		// Every run probes an open breaker once, however lately it opened.
		return l.parallel || out == 0 && (l.fault == nil || !l.breaker.Resting(a.h.Breaker, now))
	})
	return v
}

// Answered notes that v's server has answered, so that the other visits of its lane may start.
func (a *Agenda) Answered(v *Visit) (u runstate.Update) {
	l := a.lanes[v.lane]
	if !l.parallel { // also if this run has seen no failure, since a live check may have counted one
		u.Breakers = []faults.BreakerEvent{{Key: v.lane, Kind: faults.CallAnswered}}
	}
	l.parallel, l.answered = true, true
	l.breaker.Succeed()
	a.h.failingLanes.Delete(v.lane)
	return a.start.inTurn(u)
}

// Stepped takes in the outcome of a Step, and gives all that there is to commit for it.
func (a *Agenda) Stepped(v *Visit, o Outcome) runstate.Update {
	a.queue.Done(v.lane)
	a.h.budget.Finish(v.ID, o.Update.Bytes())
	l := a.lanes[v.lane]
	wasHealthy := l.breaker.Failures == 0
	if l.blamedFor(v, o.unreachable) {
		event := faults.BreakerEvent{Key: v.lane, Kind: faults.CallFailed, Policy: a.h.Breaker, Probe: v.ID}
		o.Update.Breakers = append(o.Update.Breakers, event)
		l.breaker.Apply(event, a.h.store.Now())
		l.parallel, l.fault = false, o.unreachable
		a.h.failingLanes.Store(v.lane, true)
	}
	instance := runstate.InstanceOf(v.ID)
	a.all = a.all.with(o)
	a.byInstance[instance] = a.byInstance[instance].with(o)
	if o.requeue {
		a.queue.Push(v.lane, v)
	} else {
		a.Done++
	}
	if !o.listed && o.fault.Busy() {
		a.turnedAway.Add(o.Update)
		return runstate.Update{}
	}
	return a.start.pass(v, o, wasHealthy)
}

// blamedFor reports whether a visit's unanswered listing counts against the whole server.
func (l *lane) blamedFor(v *Visit, fault *faults.Fault) bool {
	switch {
	case fault == nil:
		return false
	case l.answered && v.wasMissing: // a subsystem that is known to be broken says nothing of a server that has just answered
		return false
	case fault.Reason == faults.TokenInactive: // the token may be one tenant's own, until a second member's fails too
		if !slices.Contains(l.tokenless, v.ID.Member()) {
			l.tokenless = append(l.tokenless, v.ID.Member())
		}
		return len(l.tokenless) > 1
	}
	return true
}

// Close records the visits that still wait behind an open breaker as failed. It is called when nothing else is left.
// If no provider answered at all, it records one failure of our own instead, and nothing against any provider.
func (a *Agenda) Close() runstate.Update {
	if fault := a.ownFault(); fault != nil {
		return a.h.Stopped(fault)
	}
	n := a.h.notes()
	n.Add(a.turnedAway)
	for _, v := range a.queue.Drain() {
		for _, call := range v.unasked {
			v.listings[call] = Reply{Fault: notAsked("its Security Server keeps failing", a.lanes[v.lane].fault)}
		}
		for call, listing := range v.listings {
			n.failed(question(call, v.ID), listing.Fault)
		}
		a.Done++
	}
	return a.start.end(n.Update)
}

// notAsked is the fault of a call that was spared because of an earlier one.
func notAsked(why string, earlier *faults.Fault) *faults.Fault {
	return &faults.Fault{
		Class: faults.Down, Blame: earlier.Blame, Reason: faults.BreakerIsOpen,
		Cause: "not asked, because " + why + ": " + earlier.Cause, Remedy: earlier.Remedy,
	}
}

// lastRunOf reports whether a listing of the subsystem was missing in the last run, and whether
// it was broken: asked for, and not just spared by a breaker.
func (h *Harvest) lastRunOf(subsystem catalog.ID) (missing, broken bool) {
	for _, call := range protocols {
		if failure, open := h.memory.Failures[question(call, subsystem)]; open && failure.Silences() {
			missing = true
			broken = broken || failure.Reason != faults.BreakerIsOpen
		}
	}
	return missing, broken
}

// lastSuccess is when a question was last answered, as far as earlier runs know.
func (h *Harvest) lastSuccess(q runstate.Question) time.Time {
	if q.Server != "" {
		return time.Time{}
	}
	return h.memory.Answers[q.Source].Time
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
