package fair

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A Gate bounds the calls in flight and the calls a second. Both limits can change while
// calls wait, and urgent calls go first. The zero value has no limits.
type Gate struct {
	mu       sync.Mutex
	limit    int
	interval time.Duration
	inside   int
	last     time.Time
	waiting  []*waiter
	timer    *time.Timer
}

type waiter struct {
	urgent bool
	in     chan struct{}
}

// Set changes the limits. Zero is no limit.
func (g *Gate) Set(inFlight int, perSecond float64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limit, g.interval = inFlight, 0
	if perSecond > 0 {
		g.interval = time.Duration(float64(time.Second) / perSecond)
	}
	g.admit()
}

// Enter waits for a place. After a nil error the caller must Leave.
func (g *Gate) Enter(ctx context.Context, urgent bool) error {
	w := &waiter{urgent, make(chan struct{})}
	g.mu.Lock()
	at := len(g.waiting)
	for urgent && at > 0 && !g.waiting[at-1].urgent {
		at--
	}
	g.waiting = slices.Insert(g.waiting, at, w)
	g.admit()
	g.mu.Unlock()
	select {
	case <-w.in:
		return nil
	case <-ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := slices.Index(g.waiting, w); i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
	} else {
		g.inside-- // it was admitted just as its context ended
		g.admit()
	}
	return ctx.Err()
}

// Leave frees a place.
func (g *Gate) Leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inside--
	g.admit()
}

func (g *Gate) admit() {
	for len(g.waiting) > 0 && (g.limit == 0 || g.inside < g.limit) {
		now := time.Now()
		wait := g.interval - now.Sub(g.last)
		if wait > 0 {
			if g.timer != nil {
				g.timer.Stop()
			}
			g.timer = time.AfterFunc(wait, func() {
				g.mu.Lock()
				defer g.mu.Unlock()
				g.admit()
			})
			return
		}
		// Counting from when the call was due keeps late timers from lowering the rate.
		g.last = g.last.Add(g.interval)
		if now.Sub(g.last) > g.interval {
			g.last = now
		}
		g.inside++
		close(g.waiting[0].in)
		g.waiting = slices.Delete(g.waiting, 0, 1)
	}
}
