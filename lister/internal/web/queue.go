package web

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/xrcat/xrcat/internal/model/access"
)

const (
	// maxQueueTime is how long a request waits for its turn.
	maxQueueTime      = 30 * time.Second
	retryAfterSeconds = 5
)

var errBusy = errors.New("too many requests are waiting for their replies: try again in a few seconds")

// A queue lets a few callers work at a time, in the order of their arrival.
type queue struct {
	turns   *semaphore.Weighted
	length  int64
	waiting atomic.Int64
}

func newQueue(turns, length int) *queue {
	return &queue{turns: semaphore.NewWeighted(int64(turns)), length: int64(length)}
}

// A turn is one caller's right to work. The turn of a caller without a queue is never held, and never waits.
type turn struct {
	queue *queue
	held  bool
}

// take waits for the turn. It gives errBusy at once if the queue is full, and otherwise after maxQueueTime.
func (t *turn) take(ctx context.Context) error {
	if t.queue == nil {
		return nil
	}
	t.held = t.queue.turns.TryAcquire(1)
	if t.held {
		return nil
	}
	place := t.queue.waiting.Add(1)
	defer t.queue.waiting.Add(-1)
	if place > t.queue.length {
		return errBusy
	}
	began := time.Now()
	patience, cancel := context.WithTimeout(ctx, maxQueueTime)
	defer cancel()
	if t.retake(patience) != nil {
		return errBusy
	}
	access.Spent(ctx, "queue", time.Since(began))
	return nil
}

// retake waits for the turn however long the queue is. It is for a reply that has begun, and cannot be refused.
func (t *turn) retake(ctx context.Context) error {
	if t.queue == nil {
		return nil
	}
	err := t.queue.turns.Acquire(ctx, 1)
	t.held = err == nil
	return err
}

// release gives up the turn if it is held.
func (t *turn) release() {
	if t.held {
		t.queue.turns.Release(1)
		t.held = false
	}
}
