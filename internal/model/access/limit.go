package access

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// maxLimited bounds the callers whose requests are counted. Past it, the one least recently seen starts afresh.
const maxLimited = 50_000

// Limits counts callers' requests in one process. The zero value is ready.
type Limits struct {
	mu       sync.Mutex
	limiters *simplelru.LRU[string, *rate.Limiter]
}

// Take counts a request, or says how long the caller must wait. A minute's worth may come at once.
func (l *Limits) Take(caller string, perMinute int, now time.Time) (wait time.Duration) {
	if perMinute == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limiters == nil {
		l.limiters, _ = simplelru.NewLRU[string, *rate.Limiter](maxLimited, nil) // the size is positive
	}
	limiter, known := l.limiters.Get(caller)
	if !known || limiter.Burst() != perMinute {
		limiter = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
		l.limiters.Add(caller, limiter)
	}
	place := limiter.ReserveN(now, 1)
	wait = place.DelayFrom(now)
	if wait > 0 {
		place.CancelAt(now)
	}
	return wait
}
