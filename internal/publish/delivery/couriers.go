package delivery

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

// The most that is done at a time. An administrator's webhook has a lane of its own.
const (
	maxReaders     = 4 // couriers that use the database, so that requests still find a connection
	maxMails       = 4
	maxOwnersPosts = 8 // deliveries to one owner's webhooks, so that its slow receivers delay nobody else
)

// A pause says when a hook's queue is worth looking at again: at a time, or once a run has ended if that is sooner.
type pause struct {
	until time.Time
	run   int64
}

// couriers start a goroutine for each hook whose message is due. A hook with nothing to send costs nothing.
type couriers struct {
	*Service
	bell    chan struct{}
	readers semaphore

	mu sync.Mutex
	// waiting has the hooks that may have messages, and busy those that a goroutine is working for.
	waiting  map[string]pause
	busy     map[string]context.CancelFunc
	lanes    map[string]semaphore
	endedRun int64
	// mailResumes is when the mail server is tried again, after mailFailures failures in a row.
	mailResumes  time.Time
	mailFailures int
}

func newCouriers(s *Service) *couriers {
	return &couriers{
		Service: s, bell: make(chan struct{}, 1), readers: make(semaphore, maxReaders),
		waiting: map[string]pause{}, busy: map[string]context.CancelFunc{}, lanes: map[string]semaphore{},
	}
}

// wake has the queues of the messages' hooks looked at.
func (c *couriers) wake(messages []webhookstate.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, message := range messages {
		c.waiting[message.Hook] = pause{}
	}
	signal(c.bell)
}

// review has every queue with messages looked at, and breaks off the deliveries to hooks that have been deleted.
func (c *couriers) review(backlog map[string]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, stop := range c.busy {
		if _, exists := backlog[id]; !exists {
			stop()
		}
	}
	for id, hasMessages := range backlog {
		if hasMessages {
			c.waiting[id] = pause{}
		}
	}
	signal(c.bell)
}

// runEnded says that all is queued that the runs up to this one have found.
func (c *couriers) runEnded(run int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if run != c.endedRun {
		c.endedRun = run
		signal(c.bell)
	}
}

func (c *couriers) hasEnded(run int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return run <= c.endedRun
}

// run works until ctx ends, and returns once its goroutines have.
func (c *couriers) run(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	for ctx.Err() == nil {
		next := c.startDue(ctx, &work)
		select {
		case <-ctx.Done():
		case <-c.bell:
		case <-time.After(next):
		}
	}
}

// startDue starts a goroutine for each hook whose pause is over, and says how long it is until the next one is.
func (c *couriers) startDue(ctx context.Context, work *sync.WaitGroup) (next time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.Store.Now()
	next = c.Poll
	for id, p := range c.waiting {
		runOver := p.run != 0 && p.run <= c.endedRun
		switch {
		case c.busy[id] != nil:
		case p.until.After(now) && !runOver:
			next = min(next, p.until.Sub(now))
		default:
			delete(c.waiting, id)
			ctx, stop := context.WithCancel(ctx)
			c.busy[id] = stop
			work.Go(func() { c.finish(id, c.drain(ctx, id)) })
		}
	}
	return next
}

// finish notes that a hook's goroutine has ended. A zero pause lasts until the hook is woken.
func (c *couriers) finish(id string, p pause) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy[id]()
	delete(c.busy, id)
	_, woken := c.waiting[id]
	if !woken && p != (pause{}) {
		c.waiting[id] = p
	}
	signal(c.bell)
}

// laneOf gives the limit that a hook shares with others.
func (c *couriers) laneOf(h webhookstate.Hook) semaphore {
	name, size := "owner "+cmp.Or(h.Owner, h.ID), maxOwnersPosts
	if h.Format == webhookstate.Mail {
		name, size = "mail", maxMails
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lanes[name] == nil {
		c.lanes[name] = make(semaphore, size)
	}
	return c.lanes[name]
}

// mailDelays are the waits after each failure in a row of the mail server. The last repeats.
var mailDelays = []time.Duration{2 * time.Second, 5 * time.Second, 10 * time.Second, 20 * time.Second, 30 * time.Second}

// mailPause says when the mail server may be tried.
func (c *couriers) mailPause() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.mailResumes
}

// noteMailServer holds all mail back for a while if the server is down, and gives the end of that while.
func (c *couriers) noteMailServer(down bool) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.Store.Now()
	switch {
	case !down:
		c.mailFailures = 0
	case !c.mailResumes.After(now): // mails that fail side by side count once
		c.mailResumes = now.Add(mailDelays[min(c.mailFailures, len(mailDelays)-1)])
		c.mailFailures++
	}
	return c.mailResumes
}

// A semaphore lets as many in at a time as it has room for.
type semaphore chan struct{}

// within calls do once there is room, unless ctx ends first.
func (s semaphore) within(ctx context.Context, do func() error) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case s <- struct{}{}:
		defer func() { <-s }()
		return do()
	}
}
