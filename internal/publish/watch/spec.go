package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/delivery"
	"github.com/xrcat/xrcat/internal/publish/webhook"
)

// A Spec is what a client asks of a watch.
type Spec struct {
	Name string `json:"name,omitempty" doc:"By default, the first thing that it covers"`
	watchstate.Terms
	Webhook string              `json:"webhook,omitempty" doc:"The URL to POST to. It is shown without its credentials and query"`
	Format  webhookstate.Format `json:"format,omitempty" enum:"json,text" doc:"Of the webhook. text is for Slack, Teams and Mattermost"`
	Email   string              `json:"email,omitempty" doc:"The address to mail, once it has confirmed"`
}

// apply checks a spec, and makes a draft follow it.
func (s *Service) apply(ctx context.Context, spec Spec, draft *watchstate.Draft) (err error) {
	draft.Terms, err = s.tidyTerms(spec.Terms)
	if err != nil {
		return err
	}
	if err := s.checkTerms(ctx, draft.Terms); err != nil {
		return err
	}
	draft.Name = strings.TrimSpace(spec.Name)
	if draft.Name == "" {
		first := cmp.Or(slices.Concat(draft.IDs, draft.Under, draft.UsedBy)...)
		draft.Name = fmt.Sprintf("%.200s", cmp.Or(first, "xrcat"))
	}
	if err := delivery.CheckName(draft.Name); err != nil {
		return err
	}
	if err := s.setWebhook(spec, draft); err != nil {
		return err
	}
	return s.setMailbox(access.From(ctx), spec.Email, draft)
}

// tidyTerms brings terms to the form in which they are kept, with their defaults filled in.
func (s *Service) tidyTerms(given watchstate.Terms) (t watchstate.Terms, err error) {
	t.IDs, err = queries.ParseRecordIDs(trimmed(given.IDs))
	if err != nil {
		return t, delivery.Refuse("ids", err)
	}
	t.Under, err = queries.ParseIDs(trimmed(given.Under))
	if err != nil {
		return t, delivery.Refuse("under", err)
	}
	t.UsedBy, err = queries.ParseConsumers(trimmed(given.UsedBy))
	if err != nil {
		return t, delivery.Refuse("used_by", err)
	}
	t.Level, err = catalog.ParseLevel(string(cmp.Or(given.Level, catalog.LevelInfo)))
	if err != nil {
		return t, delivery.Refuse("level", err)
	}
	t.Digest, err = oneOf(cmp.Or(given.Digest, watchstate.EachRun), watchstate.EachRun, watchstate.Daily, watchstate.Weekly)
	if err != nil {
		return t, delivery.Refuse("digest", err)
	}
	for _, text := range given.Alerts {
		alert, err := oneOf(text, watchstate.Failures, watchstate.Stale, watchstate.Holds)
		if err != nil {
			return t, delivery.Refuse("alerts", err)
		}
		if !slices.Contains(t.Alerts, alert) {
			t.Alerts = append(t.Alerts, alert)
		}
	}
	language := s.Messages.Find(cmp.Or(given.Language, "en"))
	if language == nil {
		return t, delivery.Refuse("language", errors.New("want one of the portal's languages, such as en, fi, sv, et or is"))
	}
	t.Language = language.Code()
	return t, nil
}

func trimmed(ids []catalog.ID) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strings.TrimSpace(string(id))
	}
	return texts
}

// oneOf reads a word in any letter case.
func oneOf[T ~string](text T, choices ...T) (T, error) {
	word := T(strings.ToLower(strings.TrimSpace(string(text))))
	if !slices.Contains(choices, word) {
		return "", fmt.Errorf("%.40q is not known: want any of %s", text, access.Join(choices))
	}
	return word, nil
}

// checkTerms refuses terms that could never tell of anything, or that ask for more than the caller may see.
func (s *Service) checkTerms(ctx context.Context, t watchstate.Terms) error {
	grant := access.From(ctx)
	coversNothing := len(t.IDs)+len(t.Under)+len(t.UsedBy) == 0
	aboutXrcat := slices.Contains(t.Alerts, watchstate.Stale) || slices.Contains(t.Alerts, watchstate.Holds)
	aboutFailures := slices.Contains(t.Alerts, watchstate.Failures)
	switch {
	case aboutXrcat && !grant.Admin:
		return errkind.New(errkind.ErrForbidden, "alerts: only an administrator may ask for stale and holds")
	case aboutFailures && !grant.Has(access.Operations):
		return errkind.New(errkind.ErrForbidden, "alerts: failures needs the scope %s: ask the catalogue's administrator", access.Operations)
	case coversNothing && (!aboutXrcat || aboutFailures):
		return errkind.New(errkind.ErrInvalid, "the watch covers nothing: give ids, under or used_by")
	}
	for _, id := range t.IDs {
		if err := delivery.CheckCanMatch(ctx, s.Store, "ids", id); err != nil {
			return err
		}
	}
	for _, root := range t.Under {
		if err := delivery.CheckCanMatch(ctx, s.Store, "under", root); err != nil {
			return err
		}
	}
	if err := checkLevel(t); err != nil {
		return err
	}
	return s.Store.CheckUsedBy(ctx, t.UsedBy)
}

// checkLevel refuses a watch for breaks alone that names nothing that can break.
func checkLevel(t watchstate.Terms) error {
	if !t.Level.AtLeast(catalog.LevelWarning) || len(t.Alerts) > 0 {
		return nil
	}
	for _, id := range t.IDs {
		if id.Kind() != catalog.KindService && !slices.ContainsFunc(t.Under, id.Under) {
			return delivery.Refuse("ids", fmt.Errorf(
				"%s can never match at the level %s, since ids names exactly one record and only services break: add it to under", id, t.Level))
		}
	}
	return nil
}

// setWebhook keeps a watch's webhook, with its secret and its queue, when only its URL or its format changes.
func (s *Service) setWebhook(spec Spec, draft *watchstate.Draft) error {
	url := strings.TrimSpace(spec.Webhook)
	format, err := webhook.ParseFormat(spec.Format)
	if err != nil {
		return delivery.Refuse("format", err)
	}
	if url == "" {
		draft.Webhook = nil
		return nil
	}
	if draft.Webhook == nil {
		draft.Webhook = new(webhook.New(s.Store.Now()))
	}
	h := draft.Webhook
	h.Name = draft.Name
	h.Watch = draft.ID
	h.Owner = draft.Owner
	h.Format = cmp.Or(format, webhookstate.JSON)
	if h.URL != "" && url == webhook.ShownURL(h.URL) {
		return nil
	}
	h.URL = url
	h.Trouble = webhookstate.Trouble{}
	return delivery.Refuse("webhook", s.Webhooks.CheckURL(url))
}
