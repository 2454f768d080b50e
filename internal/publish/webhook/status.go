package webhook

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

// A State sums up a webhook.
type State string

// The states.
const (
	Active State = "active"
	// Failing is retried for as long as it takes.
	Failing State = "failing"
	// Stopped waits for Resume: the receiver answered 410, or the cursor is not of this log.
	Stopped State = "stopped"
)

// Status is what an administrator is shown of a webhook. It holds no secret.
type Status struct {
	ID       string       `json:"id"`
	Name     string       `json:"name,omitempty"`
	URL      string       `json:"url" doc:"Without its credentials and query"`
	Kind     catalog.Kind `json:"kind,omitempty"`
	Under    catalog.ID   `json:"under,omitempty"`
	Breaking bool         `json:"breaking,omitempty"`
	Created  time.Time    `json:"created"`
	State    State        `json:"state" enum:"active,failing,stopped"`
	Cursor   string       `json:"cursor" doc:"How far it has come; also a since for /v1/changes"`
	Behind   int64        `json:"behind" doc:"Entries after the cursor, whether or not the filters select them"`
	webhookstate.Progress
	OldSecretUntil time.Time `json:"old_secret_until,omitzero" doc:"When the replaced secret stops signing"`
}

// List gives every webhook, oldest first. ctx must be an administrator's.
func (s *Service) List(ctx context.Context) ([]Status, error) {
	hooks, err := s.store.Webhooks(ctx)
	if err != nil {
		return nil, err
	}
	head, err := s.store.Head(ctx)
	list := make([]Status, len(hooks))
	for i, h := range hooks {
		list[i] = s.status(h, head)
	}
	return list, err
}

// Get gives one webhook.
func (s *Service) Get(ctx context.Context, id string) (Status, error) {
	h, err := s.find(ctx, id)
	if err != nil {
		return Status{}, err
	}
	head, err := s.store.Head(ctx)
	return s.status(h, head), err
}

func (s *Service) status(h webhookstate.Hook, head queries.Cursor) Status {
	status := Status{
		ID: h.ID, Name: h.Name, Kind: h.Filter.Kind, Under: cmp.Or(h.Filter.Under...), Breaking: h.Filter.Breaking,
		Created: h.Created, State: Active, Cursor: h.Cursor, Progress: h.Progress,
	}
	if u, err := url.Parse(h.URL); err == nil {
		status.URL = u.Scheme + "://" + u.Host + u.EscapedPath()
	}
	if cursor, err := queries.ParseCursor(h.Cursor); err == nil {
		status.Behind = max(0, head.Seq-cursor.Seq)
	}
	if secrets := signing(h.Secrets, s.store.Now()); len(secrets) > 1 {
		status.OldSecretUntil = secrets[1].Until
	}
	switch {
	case h.Stopped:
		status.State = Stopped
	case h.Attempts > 0:
		status.State = Failing
	}
	return status
}
