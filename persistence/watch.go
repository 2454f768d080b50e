package persistence

import (
	"context"
	"sync"
	"time"

	"github.com/xrcat/xrcat/internal/model/queries"
)

// pollInterval is how soon a commit by another process is noticed.
const pollInterval = 200 * time.Millisecond

// A watch lets any number of readers wait for the log at the cost of one poll.
type watch struct {
	mu      sync.Mutex
	seq     int64
	learnt  micros // when a consumer was last found to call a new service
	moved   chan struct{}
	waiters int
	polling bool
}

func (w *watch) advance(seq int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if seq != w.seq {
		w.seq = seq
		w.wake()
	}
}

func (w *watch) learn(learnt micros) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if learnt != w.learnt {
		w.learnt = learnt
		w.wake()
	}
}

func (w *watch) wake() {
	if w.moved != nil {
		close(w.moved)
		w.moved = nil
	}
}

// passed reports whether the log has something new for the reader of a cursor.
func (w *watch) passed(after queries.Cursor) bool {
	return w.seq > after.Seq || after.Learnt != 0 && int64(w.learnt) >= after.Learnt
}

// Await returns once the log has gone past a cursor, or ctx has ended. With a cursor of used_by, it also returns when a
// consumer is found to call a new service.
func (s *Store) Await(ctx context.Context, after queries.Cursor) {
	w := &s.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiters++
	if !w.polling {
		w.polling = true
		go s.poll()
	}
	for !w.passed(after) && ctx.Err() == nil {
		if w.moved == nil {
			w.moved = make(chan struct{})
		}
		moved := w.moved
		w.mu.Unlock()
		select {
		case <-moved:
		case <-ctx.Done():
		}
		w.mu.Lock()
	}
	w.waiters--
}

// poll reads the head of the log at intervals, for as long as anyone is waiting.
func (s *Store) poll() {
	w := &s.watch
	for {
		ctx, cancel := context.WithTimeout(context.Background(), lease)
		if head, err := s.Head(ctx); err == nil { // during an outage, waiters wait until their own deadline
			w.advance(head.Seq)
		}
		if learnt, err := lastLearnt(s.read(ctx)); err == nil {
			w.learn(learnt)
		}
		cancel()
		time.Sleep(pollInterval)
		w.mu.Lock()
		idle := w.waiters == 0
		w.polling = !idle
		w.mu.Unlock()
		if idle {
			return
		}
	}
}
