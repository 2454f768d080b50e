package faults

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// A Breaker remembers that a provider's server keeps failing. The zero value is a healthy one.
type Breaker struct {
	// Key names the servers of a subsystem, or the subsystem where they are unknown, or a registry.
	Key string `json:"key"`
	// Failures counts those in a row.
	Failures int `json:"failures"`
	// Opened is the last failure at or past the threshold. It is zero while the breaker is closed.
	Opened time.Time `json:"opened,omitzero"`
	// Tried lists the subsystems that have had their turn as the probe.
	Tried []catalog.ID `json:"tried,omitempty"`
}

// BreakerPolicy says when a breaker opens, and for how long.
type BreakerPolicy struct {
	Failures int
	Rest     time.Duration
}

// Open reports whether the server is given up on, probes aside.
func (b Breaker) Open() bool { return !b.Opened.IsZero() }

// Resting reports whether the breaker is open and it is too early for a probe.
func (b Breaker) Resting(p BreakerPolicy, now time.Time) bool {
	return b.Open() && now.Sub(b.Opened) < p.Rest
}

// Fail counts a failure.
func (b *Breaker) Fail(p BreakerPolicy, now time.Time) {
	b.Failures++
	if b.Failures >= p.Failures {
		b.Opened = now
	}
}

// Succeed closes the breaker.
func (b *Breaker) Succeed() { *b = Breaker{Key: b.Key} }

// Silences reports whether a fault in a listing speaks of the whole server, and not of one subsystem.
func (f *Fault) Silences() bool {
	if f == nil || f.Reason == NotHosted || f.Reason == NoCertificate || f.Reason == Busy {
		return false
	}
	return f.Class == Down || f.Class == Transient
}
