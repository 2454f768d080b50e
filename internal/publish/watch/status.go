package watch

import (
	"context"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/delivery"
	"github.com/xrcat/xrcat/internal/publish/webhook"
)

// Unconfirmed is the state of an address that is sent nothing but the request to confirm.
const Unconfirmed webhook.State = "unconfirmed"

// Status is what its owner is shown of a watch.
type Status struct {
	ID string `json:"id"`
	Spec
	Created time.Time `json:"created"`
	// Feed is a path, to which a face adds its origin.
	Feed          string       `json:"feed" doc:"Its Atom feed, at an address that needs no header. Whoever has it can read the feed"`
	WebhookStatus *Receiver    `json:"webhook_status,omitempty"`
	EmailStatus   *Receiver    `json:"email_status,omitempty"`
	Unknown       []catalog.ID `json:"unknown,omitempty" doc:"Those of ids and under that name nothing which you can see yet. Not in lists"`
}

// A Receiver is how the deliveries to a watch's webhook or address have gone.
type Receiver struct {
	State webhook.State `json:"state" enum:"active,failing,stopped,unconfirmed"`
	webhookstate.Progress
	// Next leaves out what the message is about, which the owner may no longer be allowed to see.
	Next int64 `json:"next,omitempty" doc:"The number of the first message that waits"`
}

// Issued is a watch, with the secret of its webhook if that is new.
type Issued struct {
	Status
	Secret string `json:"secret,omitempty" doc:"Signs the deliveries of a new webhook. Shown only this once"`
}

// FeedPath is where a watch's feed is served, without its key.
func FeedPath(id string) string { return "/v1/watches/" + id + "/feed.atom" }

// List gives the caller's watches, oldest first.
func (s *Service) List(ctx context.Context) ([]Status, error) {
	if !MayKeep(access.From(ctx)) {
		return nil, errNoOwner
	}
	watches, err := s.Store.Watches(ctx)
	list := make([]Status, len(watches))
	for i, w := range watches {
		list[i] = statusOf(w)
	}
	return list, err
}

// Get gives one watch.
func (s *Service) Get(ctx context.Context, id string) (Status, error) {
	w, err := s.find(ctx, id)
	if err != nil {
		return Status{}, err
	}
	return s.describe(ctx, w)
}

// describe gives a watch's status with what it names in vain, so that a misspelt identifier does not pass for a quiet service.
func (s *Service) describe(ctx context.Context, w watchstate.Watch) (Status, error) {
	status := statusOf(w)
	records, err := s.Store.Records(ctx, queries.Query{IDs: append([]catalog.ID{}, w.IDs...), Removed: true})
	if err != nil {
		return status, err
	}
	for _, id := range w.IDs {
		if !slices.ContainsFunc(records, func(r catalog.Record) bool { return r.ID == id }) {
			status.Unknown = append(status.Unknown, id)
		}
	}
	for _, root := range w.Under {
		known, err := delivery.Known(ctx, s.Store, root)
		if err != nil {
			return status, err
		}
		if !known && !slices.Contains(status.Unknown, root) {
			status.Unknown = append(status.Unknown, root)
		}
	}
	return status, nil
}

func statusOf(w watchstate.Watch) Status {
	status := Status{ID: w.ID, Spec: Spec{Name: w.Name, Terms: w.Terms}, Created: w.Created, Feed: FeedPath(w.ID) + "?key=" + w.FeedKey}
	if w.Webhook != nil {
		status.Webhook = webhook.ShownURL(w.Webhook.URL)
		status.Format = w.Webhook.Format
		status.WebhookStatus = receiverOf(*w.Webhook)
	}
	if w.Mail != nil {
		status.Email = w.Mail.Mailbox.Address
		status.EmailStatus = receiverOf(*w.Mail)
		if !w.Mail.Mailbox.Confirmed {
			status.EmailStatus.State = Unconfirmed
		}
	}
	return status
}

func receiverOf(h webhookstate.Hook) *Receiver {
	return &Receiver{State: webhook.StateOf(h.Trouble), Progress: h.Progress, Next: h.Next.Number}
}
