package webhook

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

// delays are the waits after each failure in a row. The last repeats: no entry is given up.
var delays = []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour}

var errLost = errors.New(`the cursor is not of this database's history: give a since, such as a time, "start" or "now"`)

// Run sends until ctx ends, whenever there is a webhook and no other process is sending.
func (s *Service) Run(ctx context.Context) {
	defer s.transport.CloseIdleConnections()
	s.repeat(ctx, func(context.Context) (bool, error) { return false, s.lead(ctx) })
}

// lead keeps a goroutine for each webhook, so that none waits for another, for as long as
// this process holds the lock.
func (s *Service) lead(ctx context.Context) error {
	if ids, err := s.ids(ctx); err != nil || len(ids) == 0 {
		return err
	}
	held, release, err := s.store.Lock(ctx, "webhooks")
	if errors.Is(err, runstate.ErrBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	defer release()
	var work sync.WaitGroup
	defer work.Wait()
	held, resign := context.WithCancel(held)
	defer resign()

	senders := map[string]context.CancelFunc{}
	s.repeat(held, func(context.Context) (bool, error) {
		ids, err := s.ids(held)
		if err != nil {
			return false, err
		}
		for id, stop := range senders {
			if !slices.Contains(ids, id) {
				stop()
				delete(senders, id)
			}
		}
		for _, id := range ids {
			if senders[id] == nil {
				ctx, stop := context.WithCancel(held)
				senders[id] = stop
				work.Go(func() { s.repeat(ctx, func(idle context.Context) (bool, error) { return s.step(ctx, idle, id) }) })
			}
		}
		if len(ids) == 0 {
			resign()
		}
		return false, nil
	})
	return nil
}

func (s *Service) ids(ctx context.Context) (ids []string, err error) {
	hooks, err := s.store.Webhooks(ctx)
	for _, h := range hooks {
		ids = append(ids, h.ID)
	}
	return ids, err
}

// repeat calls do until ctx ends. Unless do says again, it first waits for idle, which ends
// with the next poll or the next order given in this process.
func (s *Service) repeat(ctx context.Context, do func(idle context.Context) (again bool, err error)) {
	for failing := false; ctx.Err() == nil; {
		idle, cancel := context.WithTimeout(ctx, s.options.Poll)
		forget := context.AfterFunc(s.orders.next(), cancel)
		again, err := do(idle)
		if err != nil && ctx.Err() == nil && !failing {
			s.log.Warn("webhooks are held up", "error", err)
		}
		if failing = err != nil; failing || !again {
			<-idle.Done()
		}
		forget()
		cancel()
	}
}

// step delivers the next entry, or waits for one. It reads the webhook anew each time, so
// that orders given in any process apply from the next delivery.
func (s *Service) step(ctx, idle context.Context, id string) (again bool, err error) {
	hooks, err := s.store.Webhooks(ctx, id)
	if err != nil || len(hooks) == 0 || hooks[0].Stopped {
		return false, err
	}
	h := hooks[0]
	if wait := h.NextAttempt.Sub(s.store.Now()); wait > 0 {
		select {
		case <-time.After(wait):
		case <-idle.Done():
		}
		return true, nil
	}
	page, err := s.next(ctx, h)
	switch {
	case errors.Is(err, queries.ErrGone):
		s.log.Warn("a webhook has stopped", "webhook", id, "error", errLost)
		return false, s.note(ctx, h, func(h *webhookstate.Hook) {
			h.Trouble = webhookstate.Trouble{Stopped: true, Error: errLost.Error(), FailingSince: s.store.Now()}
		})
	case err != nil:
		return false, err
	case len(page.Changes) > 0:
		attempt := s.deliver(ctx, h, messageOf(h, page.Changes[0]))
		return true, s.settle(ctx, h, page.Cursor, attempt)
	case page.Cursor.String() != h.Cursor:
		return true, s.note(ctx, h, func(h *webhookstate.Hook) { h.Cursor, h.Trouble = page.Cursor.String(), webhookstate.Trouble{} })
	}
	s.store.Await(idle, page.Cursor)
	return true, nil
}

// next gives the entry that is due, if any, and the cursor after it.
func (s *Service) next(ctx context.Context, h webhookstate.Hook) (queries.Page, error) {
	cursor, err := s.store.Since(ctx, h.Cursor)
	if err != nil {
		return queries.Page{}, err
	}
	return s.store.Changes(ctx, cursor, h.Filter, 1)
}

// settle stores how an attempt went.
func (s *Service) settle(ctx context.Context, h webhookstate.Hook, after queries.Cursor, attempt Attempt) error {
	now := s.store.Now()
	if attempt.Delivered {
		// Noted even while xrcat stops, which spares the receiver a repeat.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.options.Timeout)
		defer cancel()
		return s.note(ctx, h, func(h *webhookstate.Hook) {
			h.Cursor, h.Progress = after.String(), webhookstate.Progress{Delivered: h.Delivered + 1, LastDelivered: now}
		})
	}
	if err := ctx.Err(); err != nil {
		return err // cut short by us, which is not the receiver's failure
	}
	s.log.Warn("a webhook delivery failed", "webhook", h.ID, "attempts", h.Attempts+1, "error", attempt.Error)
	return s.note(ctx, h, func(h *webhookstate.Hook) {
		if h.Attempts == 0 {
			h.FailingSince = now
		}
		delay := delays[min(h.Attempts, len(delays)-1)]
		h.Attempts, h.Error, h.NextAttempt = h.Attempts+1, attempt.Error, now.Add(max(delay+rand.N(delay/5), attempt.retryAfter)).Truncate(time.Microsecond)
		if attempt.Status == http.StatusGone {
			h.Stopped, h.NextAttempt = true, time.Time{}
		}
	})
}

// note changes a webhook only if its cursor is still the one that was read. An administrator
// may have moved it since, or a process that has taken over the lock.
func (s *Service) note(ctx context.Context, read webhookstate.Hook, edit func(*webhookstate.Hook)) error {
	_, err := s.store.EditWebhook(ctx, read.ID, func(h *webhookstate.Hook) {
		if h.Cursor == read.Cursor {
			edit(h)
		}
	})
	if errors.Is(err, errkind.ErrNotFound) {
		return nil
	}
	return err
}

// A bell tells any number of goroutines that an order was given.
type bell struct {
	mu   sync.Mutex
	rung context.Context
	end  context.CancelFunc
}

// next gives a context that ends at the next ring.
func (b *bell) next() context.Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung == nil {
		b.rung, b.end = context.WithCancel(context.Background())
	}
	return b.rung
}

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung != nil {
		b.end()
		b.rung = nil
	}
}
