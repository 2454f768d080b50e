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

// A Call collects the timings of one request for the call log.
type Call struct {
	mu      sync.Mutex
	timings []Timing
}

type callKey struct{}

// During gives a context in which Spent adds to c.
func During(ctx context.Context, c *Call) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

// Spent records a step for the call log and Server-Timing. The name is shown to the caller.
// It is safe from several goroutines, and does nothing outside a request.
func Spent(ctx context.Context, name string, d time.Duration) {
	if c, ok := ctx.Value(callKey{}).(*Call); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.timings = append(c.timings, Timing{name, d})
	}
}

// Timings gives what has been recorded so far.
func (c *Call) Timings() []Timing {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.timings)
}
