// Package webhook sends the change log to receivers, signed after Standard Webhooks. Each
// webhook is a reader with a stored cursor that moves only once an entry is accepted, so
// delivery is in order and at least once. Any process can administer; one at a time sends.
//
// Secrets are given out once, and neither they nor a receiver's URL are logged.
package webhook

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

const (
	maxName = 200
	// overlap is how long a replaced secret goes on signing, and maxSecrets how many sign at once.
	overlap    = 24 * time.Hour
	maxSecrets = 5
)

// A Refusal says which of an administrator's values is wrong, in words fit to show.
type Refusal struct {
	Field string
	Err   error
}

func (r *Refusal) Error() string { return r.Field + ": " + r.Err.Error() }

// Unwrap gives a refusal its kind.
func (*Refusal) Unwrap() error { return errkind.ErrInvalid }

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
	Now() time.Time
	Lock(ctx context.Context, name string) (held context.Context, release func(), err error)

	Head(ctx context.Context) (queries.Cursor, error)
	Since(ctx context.Context, since string) (queries.Cursor, error)
	Changes(ctx context.Context, after queries.Cursor, filter queries.Filter, limit int) (queries.Page, error)
	Await(ctx context.Context, after queries.Cursor)

	Webhooks(ctx context.Context, ids ...string) ([]webhookstate.Hook, error)
	AddWebhook(ctx context.Context, h webhookstate.Hook) error
	EditWebhook(ctx context.Context, id string, edit func(*webhookstate.Hook)) (webhookstate.Hook, error)
	DeleteWebhook(ctx context.Context, id string) error
}

// A Service administers webhooks and, while Run runs, sends to them.
type Service struct {
	options   Options
	store     Store
	log       *slog.Logger
	userAgent string
	transport *http.Transport
	orders    bell
}

// New makes a service. version is xrcat's own.
func New(store Store, log *slog.Logger, version string, options Options) *Service {
	options.Timeout, options.Poll = cmp.Or(options.Timeout, 20*time.Second), cmp.Or(options.Poll, 5*time.Second)
	return &Service{options: options, store: store, log: log, userAgent: "xrcat/" + version, transport: guardedTransport(options.AllowPrivate)}
}

// A Request asks for a new webhook.
type Request struct {
	URL      string       `json:"url" doc:"Where to POST. Credentials in it are sent as Basic authentication"`
	Name     string       `json:"name,omitempty" doc:"For the administrator's own use"`
	Kind     catalog.Kind `json:"kind,omitempty" enum:"member,subsystem,service,server,organization"`
	Under    string       `json:"under,omitempty" doc:"An identifier, and all below it"`
	Breaking bool         `json:"breaking,omitempty" doc:"Only what can break a service's clients"`
	Since    string       `json:"since,omitempty" doc:"A cursor, a time, start for the whole log, or now, which is the default"`
}

// Issued is a webhook with its new secret, which is never shown again.
type Issued struct {
	Status
	Secret string `json:"secret" doc:"Shown only this once"`
}

// Create adds a webhook. A wrong value gives a *Refusal.
func (s *Service) Create(ctx context.Context, r Request) (Issued, error) {
	h := webhookstate.Hook{
		ID: "wh_" + strings.ToLower(rand.Text()[:16]), Name: strings.TrimSpace(r.Name), URL: strings.TrimSpace(r.URL),
		Filter: queries.Filter{Kind: r.Kind, Breaking: r.Breaking}, Created: s.store.Now(), Secrets: []webhookstate.Secret{newSecret()},
	}
	err := checkURL(h.URL, s.options.AllowPrivate)
	if err != nil {
		return Issued{}, &Refusal{"url", err}
	}
	if !utf8.ValidString(h.Name) || utf8.RuneCountInString(h.Name) > maxName || strings.ContainsFunc(h.Name, unicode.IsControl) {
		return Issued{}, &Refusal{"name", fmt.Errorf("want one line of at most %d characters", maxName)}
	}
	if !slices.Contains([]catalog.Kind{"", catalog.KindMember, catalog.KindSubsystem, catalog.KindService, catalog.KindServer, catalog.KindOrganization}, r.Kind) {
		return Issued{}, &Refusal{"kind", errors.New("want member, subsystem, service, server or organization")}
	}
	if h.Filter.Under, err = queries.ParseIDs([]string{strings.TrimSpace(r.Under)}); err != nil {
		return Issued{}, &Refusal{"under", err}
	}
	if h.Cursor, err = s.start(ctx, cmp.Or(r.Since, "now")); err != nil {
		return Issued{}, err
	}
	head, err := s.store.Head(ctx)
	if err != nil {
		return Issued{}, err
	}
	if err := s.store.AddWebhook(ctx, h); err != nil {
		return Issued{}, err
	}
	s.orders.ring()
	return issue(s.status(h, head), h.Secrets[0]), nil
}

// Delete removes a webhook. Like every method that takes an id, it can give errkind.ErrNotFound.
func (s *Service) Delete(ctx context.Context, id string) error {
	if _, err := s.find(ctx, id); err != nil {
		return err
	}
	defer s.orders.ring()
	return s.store.DeleteWebhook(ctx, id)
}

// Resume makes a stopped or failing webhook try again at once. With a since, as in Request,
// it goes on from there.
func (s *Service) Resume(ctx context.Context, id, since string) (Status, error) {
	h, err := s.find(ctx, id)
	if err != nil {
		return Status{}, err
	}
	// The webhook's own cursor is checked too, so that one which has lost its place says so now.
	cursor, err := s.start(ctx, cmp.Or(since, h.Cursor))
	if err != nil {
		return Status{}, err
	}
	return s.edit(ctx, id, func(h *webhookstate.Hook) {
		if h.Trouble = (webhookstate.Trouble{}); since != "" {
			h.Cursor = cursor
		}
	})
}

// Skip gives up the entry that a receiver keeps refusing, and resumes after it.
func (s *Service) Skip(ctx context.Context, id string) (Status, error) {
	h, err := s.find(ctx, id)
	if err != nil {
		return Status{}, err
	}
	if h.Attempts == 0 {
		return Status{}, &Refusal{"id", errors.New("this webhook has no failing entry to skip")}
	}
	page, err := s.next(ctx, h)
	if err != nil {
		return Status{}, err
	}
	return s.edit(ctx, id, func(stored *webhookstate.Hook) {
		if stored.Cursor == h.Cursor {
			stored.Cursor, stored.Trouble = page.Cursor.String(), webhookstate.Trouble{}
		}
	})
}

// Rotate issues a new secret. Earlier ones go on signing beside it for a day.
func (s *Service) Rotate(ctx context.Context, id string) (Issued, error) {
	if _, err := s.find(ctx, id); err != nil {
		return Issued{}, err
	}
	secret, now := newSecret(), s.store.Now()
	status, err := s.edit(ctx, id, func(h *webhookstate.Hook) {
		h.Secrets[0].Until = now.Add(overlap)
		h.Secrets = append([]webhookstate.Secret{secret}, signing(h.Secrets, now)...)
		h.Secrets = h.Secrets[:min(len(h.Secrets), maxSecrets)]
	})
	if err != nil {
		return Issued{}, err
	}
	return issue(status, secret), nil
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
	s.orders.ring()
	return s.status(h, head), nil
}

func (s *Service) start(ctx context.Context, since string) (string, error) {
	if since == "start" {
		since = ""
	}
	cursor, err := s.store.Since(ctx, since)
	switch {
	case errors.Is(err, queries.ErrBadCursor):
		err = &Refusal{"since", errors.New(`want a cursor, a time such as 2031-04-05T03:00:00Z, "start" or "now"`)}
	case errors.Is(err, queries.ErrGone):
		err = &Refusal{"since", errLost}
	}
	return cursor.String(), err
}

func newSecret() webhookstate.Secret {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	return webhookstate.Secret{Key: key}
}

func issue(status Status, secret webhookstate.Secret) Issued {
	return Issued{status, "whsec_" + base64.StdEncoding.EncodeToString(secret.Key)}
}

// signing leaves out the secrets whose time is over.
func signing(secrets []webhookstate.Secret, now time.Time) []webhookstate.Secret {
	return slices.DeleteFunc(slices.Clone(secrets), func(s webhookstate.Secret) bool { return !s.Until.IsZero() && !s.Until.After(now) })
}
