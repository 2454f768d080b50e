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
	// Stopped waits for Resume: the receiver answered 410.
	Stopped State = "stopped"
)

// Status is what an administrator is shown of a webhook. It holds no secret.
type Status struct {
	ID       string              `json:"id"`
	Name     string              `json:"name,omitempty"`
	URL      string              `json:"url" doc:"Without its credentials and query"`
	Format   webhookstate.Format `json:"format,omitempty" enum:"json,text"`
	Watch    string              `json:"watch,omitempty" doc:"The watch that it belongs to, whose terms then stand in for the filters"`
	Owner    string              `json:"owner,omitempty" doc:"The client that keeps that watch"`
	Kind     catalog.Kind        `json:"kind,omitempty"`
	Under    catalog.ID          `json:"under,omitempty"`
	UsedBy   catalog.ID          `json:"used_by,omitempty"`
	Level    catalog.Level       `json:"level,omitempty" enum:"breaking,warning,info,none"`
	Breaking bool                `json:"breaking,omitempty"`
	Created  time.Time           `json:"created"`
	State    State               `json:"state" enum:"active,failing,stopped"`
	Cursor   string              `json:"cursor" doc:"How far it has come; also a since for /v1/changes"`
	Behind   int64               `json:"behind" doc:"Entries after the cursor, whether or not the filters select them"`
	webhookstate.Progress
	Next           *Waiting  `json:"next,omitempty" doc:"The first message that waits"`
	OldSecretUntil time.Time `json:"old_secret_until,omitzero" doc:"When the replaced secret stops signing"`
}

// Waiting names a message in a webhook's queue.
type Waiting struct {
	Number  int64      `json:"number" doc:"Give it to skip, so that no other message is lost"`
	Seq     int64      `json:"seq,omitempty" doc:"The entry of the log that it tells of"`
	Subject catalog.ID `json:"id,omitempty"`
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
		ID: h.ID, Name: h.Name, URL: ShownURL(h.URL), Format: h.Format, Watch: h.Watch, Owner: h.Owner,
		Kind: h.Filter.Kind, Under: cmp.Or(h.Filter.Under...), UsedBy: cmp.Or(h.Filter.UsedBy...),
		Level: h.Filter.Level, Breaking: h.Filter.Breaking,
		Created: h.Created, State: StateOf(h.Trouble), Cursor: h.Cursor, Progress: h.Progress,
	}
	cursor, _ := queries.ParseCursor(h.Cursor) // the store wrote it
	status.Behind = max(0, head.Seq-cursor.Seq)
	if h.Next.Number != 0 {
		status.Next = &Waiting{Number: h.Next.Number, Seq: h.Next.Seq, Subject: h.Next.Subject}
	}
	secrets := signing(h.Secrets, s.store.Now())
	if len(secrets) > 1 {
		status.OldSecretUntil = secrets[1].Until
	}
	return status
}

// StateOf sums up a receiver's trouble.
func StateOf(trouble webhookstate.Trouble) State {
	switch {
	case trouble.Stopped:
		return Stopped
	case trouble.Attempts > 0:
		return Failing
	}
	return Active
}

// ShownURL gives a receiver's URL without its credentials and its query.
func ShownURL(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host + u.EscapedPath()
}
