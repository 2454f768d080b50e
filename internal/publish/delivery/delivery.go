// Package delivery tells receivers what concerns them, whether they are webhooks or mailboxes.
//
// A dispatcher reads the log once, matches each entry against an index of all hooks, and stores a
// message for each hook that it concerns. Couriers then empty each hook's queue, in order and at
// least once. Any process can change hooks, and one at a time delivers.
package delivery

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

// A Catalogue is what messages tell of. It limits every read to the grant of the context.
type Catalogue interface {
	Since(ctx context.Context, since string) (queries.Cursor, error)
	Changes(ctx context.Context, after queries.Cursor, filter queries.Filter, limit int) (queries.Page, error)
	Change(ctx context.Context, seq int64) (change catalog.Change, before catalog.Record, err error)
	Await(ctx context.Context, after queries.Cursor)
	Records(ctx context.Context, q queries.Query) ([]catalog.Record, error)
	Sunsets(ctx context.Context) ([]catalog.Record, error)
	UsedServices(ctx context.Context, consumers []catalog.ID) ([]usage.Used, error)
	Failures(ctx context.Context, q queries.FailureQuery) ([]runstate.Failure, error)
	Holds(ctx context.Context) ([]runstate.Hold, error)
	Freshness(ctx context.Context, maxAge time.Duration) (runstate.Freshness, error)
}

// A Store keeps the catalogue, the hooks and their queues.
type Store interface {
	Catalogue
	Now() time.Time
	Lock(ctx context.Context, name string) (held context.Context, release func(), err error)

	Subscriptions(ctx context.Context, ids ...string) ([]watchstate.Subscription, error)
	DeliveryPosition(ctx context.Context) (webhookstate.Position, error)
	Enqueue(ctx context.Context, batch webhookstate.Batch) error
	Told(ctx context.Context) ([]webhookstate.Topic, error)
	Backlog(ctx context.Context) (map[string]bool, error)
	Queued(ctx context.Context, hook string, limit int) ([]webhookstate.Message, error)
	NoteAttempt(ctx context.Context, messages []webhookstate.Message, done bool, edit func(*webhookstate.Progress)) error
}

// A Judge says what changes mean for a service's clients, as far as the context's grant may see.
type Judge interface {
	Explain(ctx context.Context, change catalog.Change) (verdict.Findings, error)
	// Foreshadows reports whether a service's namesake in a test environment differs from it by a break that is still to come.
	Foreshadows(ctx context.Context, test, production catalog.ID) (bool, error)
}

// A Sender hands a letter to its receiver. An error of type *Failure says more of what went wrong.
type Sender interface {
	Send(ctx context.Context, letter Letter) error
}

// A Failure is a delivery that the other side did not accept. Its text is shown to the hook's owner, so it holds no secret.
type Failure struct {
	Text string
	// RetryAfter is how long the receiver asked us to wait.
	RetryAfter time.Duration
	// Gone stops the hook until someone resumes it.
	Gone bool
	// ServerDown says that the mail server is at fault and not this mailbox, so that all mail waits alike.
	ServerDown bool
}

func (f *Failure) Error() string { return f.Text }

// Config is what a Service works with.
type Config struct {
	Store          Store
	Judge          Judge
	Webhooks, Mail Sender
	// GrantOf gives an owner's rights as they are now, or errkind.ErrNotFound.
	GrantOf func(ctx context.Context, owner string) (access.Grant, error)
	Log     *slog.Logger
	// Origin is what makes a path of the lister absolute.
	Origin   string
	Messages *i18n.Bundle
	// Timezone is that of digests, sunsets and the times in messages.
	Timezone   *time.Location
	StaleAfter time.Duration
	Previews   watchstate.Previews
	// Poll is how soon another process's orders, or its death, are noticed. The default is 5 seconds.
	Poll time.Duration
}

// A Service delivers while Run runs.
type Service struct {
	Config
	// orders has a value once hooks were changed in this process.
	orders chan struct{}
}

// New makes a service.
func New(config Config) *Service {
	config.Poll = cmp.Or(config.Poll, 5*time.Second)
	config.Timezone = cmp.Or(config.Timezone, time.UTC)
	return &Service{Config: config, orders: make(chan struct{}, 1)}
}

// Wake makes this process read the hooks again. Call it after committing a change to them.
func (s *Service) Wake() { signal(s.orders) }

func signal(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// Run delivers until ctx ends, whenever there is a hook and no other process is delivering. ctx must be an administrator's.
func (s *Service) Run(ctx context.Context) {
	trouble := troubleLog{log: s.Log}
	for ctx.Err() == nil {
		trouble.note(ctx, s.lead(ctx))
		s.rest(ctx, s.Poll)
	}
}

// rest waits until ctx ends, the time is up, or an order is given in this process.
func (s *Service) rest(ctx context.Context, atMost time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(atMost):
	case <-s.orders:
	}
}

// lead delivers for as long as this process holds the lock and there are hooks.
func (s *Service) lead(ctx context.Context) error {
	backlog, err := s.Store.Backlog(ctx)
	if err != nil || len(backlog) == 0 {
		return err
	}
	held, release, err := s.Store.Lock(ctx, "webhooks")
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

	couriers := newCouriers(s)
	work.Go(func() { couriers.run(held) })
	newDispatcher(s, couriers).run(held)
	return nil
}

// A troubleLog logs the first of the errors in a row, so that an outage of the database is one line.
type troubleLog struct {
	log     *slog.Logger
	failing bool
}

func (t *troubleLog) note(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !t.failing {
		t.log.Warn("webhooks and mail are held up", "error", err)
	}
	t.failing = err != nil
}
