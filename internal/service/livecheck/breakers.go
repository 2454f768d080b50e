package livecheck

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/xrcat/xrcat/internal/model/faults"
)

// breakers applies the collector's stored breakers to live calls. Each subsystem and each description
// also gets a breaker of its own, so that a broken one on a healthy server does not shut its neighbours out.
type breakers struct {
	store  Store
	policy faults.BreakerPolicy
	// deciding is held from reading the breakers until acting on them. A call to a healthy provider never takes it.
	deciding sync.Mutex
	// probes holds a channel for each breaker that is being probed. It is closed when the probe ends.
	probes map[string]chan struct{}

	mu               sync.Mutex
	answered, failed map[string]time.Time
}

func newBreakers(store Store, policy faults.BreakerPolicy) *breakers {
	return &breakers{
		store: store, policy: policy,
		probes: map[string]chan struct{}{}, answered: map[string]time.Time{}, failed: map[string]time.Time{},
	}
}

func (b *breakers) load(ctx context.Context) (map[string]faults.Breaker, error) {
	stored, err := b.store.Breakers(ctx)
	byKey := make(map[string]faults.Breaker, len(stored))
	for _, breaker := range stored {
		byKey[breaker.Key] = breaker
	}
	return byKey, err
}

func (b *breakers) resting(stored map[string]faults.Breaker, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return stored[key].Resting(b.policy, b.store.Now()) })
}

// admit reports whether a call may be made. It may if its breakers are closed. If an open one has rested, one call is
// admitted as the probe, and the others wait for its outcome.
func (b *breakers) admit(ctx context.Context, c call) (release func(), admitted bool) {
	keys := c.keys()
	widestOpen := func(stored map[string]faults.Breaker) int {
		return slices.IndexFunc(keys, func(key string) bool { return stored[key].Open() })
	}
	for widestOpen(c.known) >= 0 {
		b.deciding.Lock()
		stored, err := b.load(ctx)
		open := widestOpen(stored)
		refused := err != nil || b.resting(stored, keys)
		if refused || open < 0 {
			b.deciding.Unlock()
			return func() {}, !refused
		}
		probe, taken := b.probes[keys[open]]
		if !taken {
			probe = make(chan struct{})
			b.probes[keys[open]] = probe
		}
		b.deciding.Unlock()
		if !taken {
			return func() {
				b.deciding.Lock()
				defer b.deciding.Unlock()
				delete(b.probes, keys[open])
				close(probe)
			}, true
		}
		<-probe
	}
	return func() {}, true
}

// count applies a call's outcome to its breakers. A fault on our own side says nothing about the provider, and is not
// counted.
func (b *breakers) count(ctx context.Context, c call, fault *faults.Fault) {
	var err error
	switch {
	case fault != nil && (fault.Class == faults.Ours || fault.Blame == faults.BlameUs):
	case fault.Silences():
		err = b.fail(ctx, c, fault)
	default:
		err = b.succeed(ctx, c)
	}
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "a live call's outcome was not counted", "subject", c.subject, "error", err)
	}
}

func (b *breakers) succeed(ctx context.Context, c call) error {
	troubled := false
	b.mu.Lock()
	for _, key := range c.keys() {
		troubled = troubled || c.known[key].Failures > 0 || !b.failed[key].Before(c.began)
		b.answered[key] = time.Now()
	}
	b.mu.Unlock()
	if !troubled {
		return nil
	}
	b.deciding.Lock()
	defer b.deciding.Unlock()
	return b.send(ctx, faults.CallAnswered, c.keys())
}

func (b *breakers) send(ctx context.Context, kind faults.EventKind, keys []string) error {
	events := make([]faults.BreakerEvent, len(keys))
	for i, key := range keys {
		events[i] = faults.BreakerEvent{Key: key, Kind: kind, Policy: b.policy}
	}
	return b.store.CountCalls(ctx, events)
}

// fail counts a failed call. A subsystem's two failed listings count once, and nothing counts against a
// server that has answered meanwhile. A description comes from a host behind the server, so its
// failure can keep the server's breaker open but cannot open it.
func (b *breakers) fail(ctx context.Context, c call, fault *faults.Fault) error {
	b.deciding.Lock()
	defer b.deciding.Unlock()
	stored, err := b.load(ctx)
	if err != nil {
		return err
	}
	own := string(c.subject)
	b.mu.Lock()
	counted := !b.failed[own].Before(c.began)
	keys := slices.DeleteFunc(c.keys(), func(key string) bool {
		// A description's host and a tenant's token are narrower than the breakers around them.
		narrower := c.subject != c.target.id || fault.Reason == faults.TokenInactive
		return counted || !b.answered[key].Before(c.began) || narrower && key != own && !stored[key].Open()
	})
	for _, key := range keys {
		b.failed[key] = time.Now()
	}
	b.mu.Unlock()
	return b.send(ctx, faults.CallFailed, keys)
}
