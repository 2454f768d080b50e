package harvest

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/xrcat/xrcat/internal/model/faults"
)

const (
	// setupRetries is the fewest retries of a passing fault that would end the whole run, whatever --retries says.
	setupRetries = 2
	// busyPause is the wait after a busy reply that names no time.
	busyPause = time.Second
	// maxTurnedAway is how many calls in a row may be given up as busy before our server counts as failed.
	maxTurnedAway = 10
)

// ask makes a call, and makes it again after a passing fault. No worker is held during the pauses.
func (h *Harvest) ask(ctx context.Context, job Job) Reply {
	job.Run = h.run.ID
	retries := h.newRetries()
	for {
		reply := h.submit(ctx, job)
		if ctx.Err() != nil {
			return reply
		}
		h.calls.Add(1)
		pause, again := retries.after(reply.Fault)
		if !again {
			return h.countTurnedAway(reply)
		}
		select {
		case <-ctx.Done():
			return reply
		case <-time.After(pause):
		}
	}
}

// countTurnedAway makes a busy reply a failure of our server once it has turned away several calls and answered none.
// Otherwise every remaining call of the run would wait in vain.
func (h *Harvest) countTurnedAway(reply Reply) Reply {
	if !reply.Fault.Busy() {
		h.turnedAway.Store(0)
		return reply
	}
	if h.turnedAway.Add(1) >= maxTurnedAway {
		failed := *reply.Fault
		failed.Reason = faults.Setup
		reply.Fault = &failed
	}
	return reply
}

// retries decides whether one call is made again.
type retries struct {
	allowed, made int
	pauses        backoff.ExponentialBackOff
	// patience is what is left of BusyWait.
	patience time.Duration
}

func (h *Harvest) newRetries() *retries {
	return &retries{
		allowed:  h.Retries,
		pauses:   backoff.ExponentialBackOff{InitialInterval: h.Backoff, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Minute},
		patience: h.BusyWait,
	}
}

// after gives the pause before the next try, if the fault is worth one.
func (r *retries) after(fault *faults.Fault) (pause time.Duration, again bool) {
	if fault == nil || fault.Class != faults.Transient || fault.Reason == faults.TimedOut {
		return 0, false
	}
	if fault.Reason == faults.Busy { // waiting as we were asked to uses up no retry
		pause = max(fault.RetryAfter, busyPause)
		r.patience -= pause
		return pause, r.patience >= 0
	}
	allowed := r.allowed
	if fault.Reason == faults.Setup {
		allowed = max(allowed, setupRetries)
	}
	r.made++
	return r.pauses.NextBackOff(), r.made <= allowed
}
