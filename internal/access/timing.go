package access

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A Timing says how long one step of a request took.
type Timing struct {
	Name string
	Took time.Duration
}

// Timings collects those of one request.
type Timings struct {
	mu   sync.Mutex
	list []Timing
}

type timingsKey struct{}

// Timed makes Spent record in t.
func Timed(ctx context.Context, t *Timings) context.Context {
	return context.WithValue(ctx, timingsKey{}, t)
}

// Spent records a step for the call log and Server-Timing. The name is shown to the caller.
// It is safe from several goroutines, and does nothing outside a request.
func Spent(ctx context.Context, name string, d time.Duration) {
	if t, ok := ctx.Value(timingsKey{}).(*Timings); ok {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.list = append(t.list, Timing{name, d})
	}
}

// List gives what has been recorded so far.
func (t *Timings) List() []Timing {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.list)
}
