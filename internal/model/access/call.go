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

// An Act is a change that the administrator made, or a client through /admin.
type Act struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Who     string    `json:"who" doc:"administrator, a client's name, or the system's user who ran a command"`
	From    string    `json:"from" doc:"The connection's address, or command"`
	What    string    `json:"what" doc:"The route or the command"`
	Object  string    `json:"object,omitempty"`
	Request string    `json:"request_id,omitempty" doc:"Its line in the call log"`
}

// A Call collects what the work for one request tells the call log and the record of acts.
type Call struct {
	mu       sync.Mutex
	timings  []Timing
	object   string
	declined bool
}

type callKey struct{}

// During makes Spent, Touched and Declined tell c.
func During(ctx context.Context, c *Call) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

func tell(ctx context.Context, note func(*Call)) {
	if c, ok := ctx.Value(callKey{}).(*Call); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		note(c)
	}
}

// Spent records a step for the call log and Server-Timing. The name is shown to the caller.
// It is safe from several goroutines, and does nothing outside a request.
func Spent(ctx context.Context, name string, d time.Duration) {
	tell(ctx, func(c *Call) { c.timings = append(c.timings, Timing{name, d}) })
}

// Touched names what a change was made to, where the request's path does not. It must hold no secret.
func Touched(ctx context.Context, object string) { tell(ctx, func(c *Call) { c.object = object }) }

// Declined says that nothing was changed, though the reply's status is no error.
func Declined(ctx context.Context) { tell(ctx, func(c *Call) { c.declined = true }) }

// Timings gives what has been recorded so far.
func (c *Call) Timings() []Timing {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.timings)
}

// Outcome gives what Touched and Declined said.
func (c *Call) Outcome() (object string, declined bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.object, c.declined
}
