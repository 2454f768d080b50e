// Package webhook administers webhooks, and posts their messages, signed after Standard Webhooks.
// Package delivery decides what is sent and when.
//
// Secrets are given out once, and neither they nor a receiver's URL are logged.
package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/delivery"
)

const (
	// overlap is how long a replaced secret goes on signing, and maxSecrets how many sign at once.
	overlap    = 24 * time.Hour
	maxSecrets = 5
)

// Options are the settings. Their zero values are the defaults.
type Options struct {
	// AllowPrivate admits receivers at private and loopback addresses.
	AllowPrivate bool
	// Timeout bounds one attempt.
	Timeout time.Duration
	// Poll is how soon another process's orders, or its death, are noticed.
	Poll time.Duration
}

// A Store keeps the webhooks and the change log that they are sent from.
type Store interface {
	delivery.Records
	Now() time.Time
	Head(ctx context.Context) (queries.Cursor, error)
	Since(ctx context.Context, since string) (queries.Cursor, error)
	CheckUsedBy(ctx context.Context, consumers []catalog.ID) error

	Webhooks(ctx context.Context, ids ...string) ([]webhookstate.Hook, error)
	AddWebhook(ctx context.Context, h webhookstate.Hook) error
	EditWebhook(ctx context.Context, id string, edit func(*webhookstate.Hook)) (webhookstate.Hook, error)
	DeleteWebhook(ctx context.Context, id string) error
}

// A Service administers webhooks. Its methods need an administrator's context, and those that take an id can give errkind.ErrNotFound.
type Service struct {
	store  Store
	sender *Sender
	// Wake has this process act at once on a change to the webhooks. Call it after the commit.
	Wake func()
}

// NewService makes a service.
func NewService(store Store, sender *Sender, wake func()) *Service {
	return &Service{store: store, sender: sender, Wake: wake}
}

// New gives a webhook with an id and a secret, and nothing else yet.
func New(now time.Time) webhookstate.Hook {
	return webhookstate.Hook{ID: webhookstate.NewID("wh"), Created: now, Secrets: []webhookstate.Secret{newSecret()}}
}

// CheckURL refuses an address that may not be sent to, as far as the URL alone shows.
func (s *Service) CheckURL(url string) error { return checkURL(url, s.sender.options.AllowPrivate) }

// Issued is a webhook with its new secret, which is never shown again.
type Issued struct {
	Status
	Secret string `json:"secret" doc:"Shown only this once"`
}

// Create adds a webhook.
func (s *Service) Create(ctx context.Context, r Request) (Issued, error) {
	h, err := s.hookOf(ctx, r)
	if err != nil {
		return Issued{}, err
	}
	head, err := s.store.Head(ctx)
	if err != nil {
		return Issued{}, err
	}
	if err := s.store.AddWebhook(ctx, h); err != nil {
		return Issued{}, err
	}
	return Issued{s.status(h, head), SecretText(h.Secrets[0])}, nil
}

// Delete removes a webhook. If it is a watch's, the watch goes on without it.
func (s *Service) Delete(ctx context.Context, id string) error {
	if _, err := s.find(ctx, id); err != nil {
		return err
	}
	return s.store.DeleteWebhook(ctx, id)
}

// Test sends a message of type webhook.test now. It changes neither the cursor nor the state.
func (s *Service) Test(ctx context.Context, id string) (Attempt, error) {
	h, err := s.find(ctx, id)
	if err != nil {
		return Attempt{}, err
	}
	return s.sender.post(ctx, h, h.ID+"_test_"+rand.Text(), testBody(h, s.store.Now())), nil
}

// Resume makes a stopped or failing webhook try again at once. With a since, as in Request, it goes on from there.
func (s *Service) Resume(ctx context.Context, id, since string) (Status, error) {
	h, err := s.find(ctx, id)
	if err != nil {
		return Status{}, err
	}
	if since != "" {
		h.Cursor, err = s.start(ctx, since)
	}
	if err != nil {
		return Status{}, err
	}
	return s.edit(ctx, id, func(stored *webhookstate.Hook) {
		stored.Trouble = webhookstate.Trouble{}
		if since != "" {
			stored.Cursor = h.Cursor
		}
	})
}

// Skip gives up the message that a receiver keeps refusing, and resumes after it. number is that of
// the message which the caller was shown, so that no other is lost. With 0, it is whichever is failing now.
func (s *Service) Skip(ctx context.Context, id string, number int64) (Status, error) {
	h, err := s.find(ctx, id)
	if err != nil {
		return Status{}, err
	}
	failing := h.Attempts > 0 && h.Next.Number != 0
	if number == 0 && !failing {
		return Status{}, delivery.Refuse("id", errors.New("this webhook has no failing entry to skip"))
	}
	if number == 0 {
		number = h.Next.Number
	}
	skipped := false
	status, err := s.edit(ctx, id, func(stored *webhookstate.Hook) {
		skipped = stored.Next.Number == number
		if skipped {
			stored.Next = webhookstate.Message{}
			stored.Trouble = webhookstate.Trouble{}
		}
	})
	if err == nil && !skipped {
		err = errkind.New(errkind.ErrConflict, "that entry has been delivered or skipped meanwhile, so nothing was skipped")
	}
	return status, err
}

// Rotate issues a new secret. Earlier ones go on signing beside it for a day.
func (s *Service) Rotate(ctx context.Context, id string) (Issued, error) {
	if _, err := s.find(ctx, id); err != nil {
		return Issued{}, err
	}
	secret := newSecret()
	now := s.store.Now()
	status, err := s.edit(ctx, id, func(h *webhookstate.Hook) {
		h.Secrets[0].Until = now.Add(overlap)
		h.Secrets = append([]webhookstate.Secret{secret}, signing(h.Secrets, now)...)
		h.Secrets = h.Secrets[:min(len(h.Secrets), maxSecrets)]
	})
	if err != nil {
		return Issued{}, err
	}
	return Issued{status, SecretText(secret)}, nil
}

var idForm = regexp.MustCompile(`^wh_[a-z2-7]+$`)

func (s *Service) find(ctx context.Context, id string) (webhookstate.Hook, error) {
	if idForm.MatchString(id) {
		hooks, err := s.store.Webhooks(ctx, id)
		if err != nil {
			return webhookstate.Hook{}, err
		}
		if len(hooks) > 0 {
			return hooks[0], nil
		}
	}
	return webhookstate.Hook{}, fmt.Errorf("webhook %q: %w", id, errkind.ErrNotFound)
}

// edit reads the head first, so that nothing can fail once a new secret is stored.
func (s *Service) edit(ctx context.Context, id string, edit func(*webhookstate.Hook)) (Status, error) {
	head, err := s.store.Head(ctx)
	if err != nil {
		return Status{}, err
	}
	h, err := s.store.EditWebhook(ctx, id, edit)
	if err != nil {
		return Status{}, err
	}
	return s.status(h, head), nil
}

// start gives the cursor that a since stands for.
func (s *Service) start(ctx context.Context, since string) (string, error) {
	if since == "start" {
		since = ""
	}
	cursor, err := s.store.Since(ctx, since)
	switch {
	case errors.Is(err, queries.ErrBadCursor):
		err = delivery.Refuse("since", errors.New(`want a cursor, a time such as 2031-04-05T03:00:00Z, "start" or "now"`))
	case errors.Is(err, queries.ErrGone):
		err = delivery.Refuse("since", errors.New(`the cursor is not of this database's history: give a time, "start" or "now"`))
	}
	return cursor.Entry().String(), err
}

func newSecret() webhookstate.Secret {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	return webhookstate.Secret{Key: key}
}

// SecretText writes a secret as the libraries of Standard Webhooks read it.
func SecretText(secret webhookstate.Secret) string {
	return "whsec_" + base64.StdEncoding.EncodeToString(secret.Key)
}

// signing leaves out the secrets whose time is over.
func signing(secrets []webhookstate.Secret, now time.Time) []webhookstate.Secret {
	return slices.DeleteFunc(slices.Clone(secrets), func(s webhookstate.Secret) bool { return !s.Until.IsZero() && !s.Until.After(now) })
}
