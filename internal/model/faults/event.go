package faults

import (
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// A BreakerEvent is what one call says about a server. Runs and live checks send events, and the store
// applies them to the stored breaker, so neither overwrites what the other has counted.
type BreakerEvent struct {
	Key  string
	Kind EventKind
	// Policy and Probe belong to CallFailed. Probe is the subsystem that a run asked.
	Policy BreakerPolicy
	Probe  catalog.ID
}

// EventKind says what happened.
type EventKind int

// The kinds of event.
const (
	CallAnswered EventKind = iota // closes the breaker
	CallFailed
	AllProbed // every subsystem has had its turn as the probe, so the turns start again
)

// Apply takes in an event.
func (b *Breaker) Apply(e BreakerEvent, now time.Time) {
	b.Key = e.Key
	switch e.Kind {
	case CallAnswered:
		b.Succeed()
	case AllProbed:
		b.Tried = nil
	case CallFailed:
		b.Fail(e.Policy, now)
		if e.Probe != "" && !slices.Contains(b.Tried, e.Probe) {
			b.Tried = append(slices.Clip(b.Tried), e.Probe)
		}
	}
}
