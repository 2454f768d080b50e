// Package watch lets clients keep watches: what each covers, and where it tells. Package delivery does the telling.
//
// Every method acts for the caller of its context, to whom another's watch is errkind.ErrNotFound.
package watch

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"regexp"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/publish/delivery"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/internal/publish/webhook"
)

// The most watches that one client, and one administrator, may keep.
const (
	MaxPerClient        = 100
	MaxPerAdministrator = 10000
)

// A Store keeps the watches, and the catalogue that they are about.
type Store interface {
	delivery.Records
	Now() time.Time
	CheckUsedBy(ctx context.Context, consumers []catalog.ID) error
	UsedServices(ctx context.Context, consumers []catalog.ID) ([]usage.Used, error)

	Watches(ctx context.Context, ids ...string) ([]watchstate.Watch, error)
	WatchOwner(ctx context.Context, id string) (string, error)
	EditWatch(ctx context.Context, id string, edit func(*watchstate.Draft) error) (watchstate.Watch, error)
	DeleteWatch(ctx context.Context, id string) error
}

// A Service keeps watches. Call Webhooks.Wake after committing a change.
type Service struct {
	Store    Store
	Webhooks *webhook.Service
	Mail     mail.Options
	Messages *i18n.Bundle
	Previews watchstate.Previews
	// GrantOf gives an owner's rights as they are now, or errkind.ErrNotFound.
	GrantOf func(ctx context.Context, owner string) (access.Grant, error)
}

var (
	errNoOwner = errkind.New(errkind.ErrForbidden,
		"watches are kept by registered clients with the scope %s: ask the catalogue's administrator", access.Watch)
	idForm = regexp.MustCompile(`^w_[a-z2-7]+$`)
)

func notFound(id string) error { return fmt.Errorf("watch %.40q: %w", id, errkind.ErrNotFound) }

// MayKeep reports whether a caller may keep watches. An anonymous one has no name to keep them under.
func MayKeep(grant access.Grant) bool { return grant.Client != "" && grant.Has(access.Watch) }

// Create adds a watch, which tells of what happens from now on.
func (s *Service) Create(ctx context.Context, spec Spec) (Issued, error) {
	return s.save(ctx, "", spec)
}

// Replace gives a watch a new spec. A webhook or an address that is given as Status shows it stays as it is.
func (s *Service) Replace(ctx context.Context, id string, spec Spec) (Issued, error) {
	if _, err := s.find(ctx, id); err != nil {
		return Issued{}, err
	}
	return s.save(ctx, id, spec)
}

func (s *Service) save(ctx context.Context, id string, spec Spec) (issued Issued, err error) {
	grant := access.From(ctx)
	if !MayKeep(grant) {
		return issued, errNoOwner
	}
	saved, err := s.Store.EditWatch(ctx, id, func(draft *watchstate.Draft) error {
		if id == "" {
			if err := checkRoom(grant, draft.Others); err != nil {
				return err
			}
			draft.FeedKey = rand.Text()
		}
		hadWebhook := draft.Webhook != nil
		if err := s.apply(ctx, spec, draft); err != nil {
			return err
		}
		if draft.Webhook != nil && !hadWebhook {
			issued.Secret = webhook.SecretText(draft.Webhook.Secrets[0])
		}
		return nil
	})
	if err != nil {
		return Issued{}, err
	}
	issued.Status, err = s.describe(ctx, saved)
	return issued, err
}

func checkRoom(grant access.Grant, kept int) error {
	limit := MaxPerClient
	if grant.Admin {
		limit = MaxPerAdministrator
	}
	if kept >= limit {
		return errkind.New(errkind.ErrConflict,
			"you have %d watches, which is the limit: delete one, or let one cover up to %d ids", limit, queries.MaxNamed)
	}
	return nil
}

// Delete ends a watch. What still waits to be sent is dropped.
func (s *Service) Delete(ctx context.Context, id string) error {
	if _, err := s.find(ctx, id); err != nil {
		return err
	}
	return s.Store.DeleteWatch(ctx, id)
}

// WebhookOf gives the id of a watch's webhook, for the methods of Webhooks.
func (s *Service) WebhookOf(ctx context.Context, id string) (string, error) {
	w, err := s.find(ctx, id)
	if err != nil {
		return "", err
	}
	if w.Webhook == nil {
		return "", errkind.New(errkind.ErrConflict, "this watch has no webhook: give it one first")
	}
	return w.Webhook.ID, nil
}

// RotateFeed gives a watch's feed a new address, and ends the old one.
func (s *Service) RotateFeed(ctx context.Context, id string) (Status, error) {
	return s.edit(ctx, id, func(draft *watchstate.Draft) error {
		draft.FeedKey = rand.Text()
		return nil
	})
}

func (s *Service) edit(ctx context.Context, id string, edit func(*watchstate.Draft) error) (Status, error) {
	if _, err := s.find(ctx, id); err != nil {
		return Status{}, err
	}
	saved, err := s.Store.EditWatch(ctx, id, edit)
	if err != nil {
		return Status{}, err
	}
	return s.describe(ctx, saved)
}

func (s *Service) find(ctx context.Context, id string) (watchstate.Watch, error) {
	if !idForm.MatchString(id) || !MayKeep(access.From(ctx)) {
		return watchstate.Watch{}, notFound(id)
	}
	found, err := s.Store.Watches(ctx, id)
	if err != nil {
		return watchstate.Watch{}, err
	}
	if len(found) == 0 {
		return watchstate.Watch{}, notFound(id)
	}
	return found[0], nil
}

// Narrow limits a filter of the log to the entries that concern a watch.
func (s *Service) Narrow(ctx context.Context, id string, filter queries.Filter) (queries.Filter, error) {
	w, err := s.find(ctx, id)
	if err != nil {
		return filter, err
	}
	var used []usage.Used
	if len(w.UsedBy) > 0 {
		used, err = s.Store.UsedServices(ctx, w.UsedBy)
	}
	return w.Narrow(filter, usage.Services(used), s.Previews), err
}

// OpenFeed lets in a reader who shows a watch's feed key. It gives the watch's name, and a context with its owner's present rights.
func (s *Service) OpenFeed(ctx context.Context, id, key string) (owner context.Context, name string, err error) {
	w, err := s.findAny(ctx, id)
	if err != nil {
		return nil, "", err
	}
	if !sameKey(key, w.FeedKey) {
		return nil, "", notFound(id)
	}
	grant, err := s.GrantOf(ctx, w.Owner)
	if err != nil {
		return nil, "", err
	}
	if !MayKeep(grant) {
		return nil, "", errNoOwner
	}
	return access.With(ctx, grant), w.Name, nil
}

// findAny finds a watch whoever owns it, for a caller who has yet to show a key.
func (s *Service) findAny(ctx context.Context, id string) (watchstate.Watch, error) {
	if !idForm.MatchString(id) {
		return watchstate.Watch{}, notFound(id)
	}
	owner, err := s.Store.WatchOwner(access.AsAdministrator(ctx), id)
	if err != nil {
		return watchstate.Watch{}, err
	}
	return s.find(asOwner(ctx, owner), id)
}

// asOwner gives a context that reaches an owner's watches, and nothing of the catalogue.
func asOwner(ctx context.Context, owner string) context.Context {
	grant := access.Anonymous(access.Watch)
	grant.Client = owner
	return access.With(ctx, grant)
}

func sameKey(given, want string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(want)) == 1
}
