package access

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Limits counts clients' requests in one process. The zero value is ready.
type Limits struct {
	mu       sync.Mutex
	limiters map[string]*rate.Limiter
}

// Take counts a request, or says how long the client must wait. A minute's worth may come at once.
func (l *Limits) Take(client string, perMinute int, now time.Time) (wait time.Duration) {
	if perMinute == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	limiter := l.limiters[client]
	if limiter == nil || limiter.Burst() != perMinute {
		if limiter = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute); l.limiters == nil {
			l.limiters = map[string]*rate.Limiter{}
		}
		l.limiters[client] = limiter
	}
	place := limiter.ReserveN(now, 1)
	if wait = place.DelayFrom(now); wait > 0 {
		place.CancelAt(now)
	}
	return wait
}
