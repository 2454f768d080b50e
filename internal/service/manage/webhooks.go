package manage

import (
	"context"
	"net/url"
	"strconv"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/publish/webhook"
)

// AddWebhook adds a webhook, and gives its secret this once.
func (d *Desk) AddWebhook(ctx context.Context, request webhook.Request) (issued webhook.Issued, err error) {
	defer d.Webhooks.Wake()
	err = d.administer(ctx, "create-webhook", "", func(ctx context.Context, act *access.Act) error {
		issued, err = d.Webhooks.Create(ctx, request)
		act.Object = nameOfWebhook(issued.Status)
		noteChanges(act, nil, fieldsOfWebhook(issued.Status))
		return err
	})
	return issued, err
}

// DeleteWebhook removes a webhook.
func (d *Desk) DeleteWebhook(ctx context.Context, id string) error {
	return d.editWebhook(ctx, "delete-webhook", id, func(ctx context.Context) ([]field, error) { return nil, d.Webhooks.Delete(ctx, id) })
}

// RotateWebhook issues a new secret. The old one signs beside it for a day.
func (d *Desk) RotateWebhook(ctx context.Context, id string) (issued webhook.Issued, err error) {
	err = d.editWebhook(ctx, "rotate-webhook", id, func(ctx context.Context) ([]field, error) {
		issued, err = d.Webhooks.Rotate(ctx, id)
		return fieldsOfWebhook(issued.Status), err
	})
	return issued, err
}

// ResumeWebhook makes a webhook try again at once, from where it was or from since.
func (d *Desk) ResumeWebhook(ctx context.Context, id, since string) (status webhook.Status, err error) {
	err = d.editWebhook(ctx, "resume-webhook", id, func(ctx context.Context) ([]field, error) {
		status, err = d.Webhooks.Resume(ctx, id, since)
		return fieldsOfWebhook(status), err
	})
	return status, err
}

// SkipWebhook gives up the entry that a receiver keeps refusing. number is that of the message which the caller was shown, or 0.
func (d *Desk) SkipWebhook(ctx context.Context, id string, number int64) (status webhook.Status, err error) {
	err = d.editWebhook(ctx, "skip-webhook", id, func(ctx context.Context) ([]field, error) {
		status, err = d.Webhooks.Skip(ctx, id, number)
		return fieldsOfWebhook(status), err
	})
	return status, err
}

// TestWebhook sends a test delivery. It changes nothing, and is recorded first so that no transaction waits for a receiver.
func (d *Desk) TestWebhook(ctx context.Context, id string) (webhook.Attempt, error) {
	err := d.administer(ctx, "test-webhook", "", func(ctx context.Context, act *access.Act) error {
		status, err := d.Webhooks.Get(ctx, id)
		act.Object = nameOfWebhook(status)
		return err
	})
	if err != nil {
		return webhook.Attempt{}, err
	}
	return d.Webhooks.Test(ctx, id)
}

// editWebhook changes a webhook, and then wakes the sender. edit gives the webhook's fields as they are afterwards.
func (d *Desk) editWebhook(ctx context.Context, action, id string, edit func(context.Context) ([]field, error)) error {
	defer d.Webhooks.Wake()
	return d.administer(ctx, action, "", func(ctx context.Context, act *access.Act) error {
		before, err := d.Webhooks.Get(ctx, id)
		if err != nil {
			return err
		}
		after, err := edit(ctx)
		act.Object = nameOfWebhook(before)
		noteChanges(act, fieldsOfWebhook(before), after)
		return err
	})
}

func nameOfWebhook(h webhook.Status) string {
	if h.Name == "" {
		return h.ID
	}
	return h.ID + " " + h.Name
}

func fieldsOfWebhook(h webhook.Status) []field {
	return []field{
		{"receiver", hostOf(h.URL)}, {"kind", string(h.Kind)}, {"under", string(h.Under)}, {"used_by", string(h.UsedBy)},
		{"breaking", strconv.FormatBool(h.Breaking)}, {"level", string(h.Level)}, {"state", string(h.State)}, {"cursor", h.Cursor},
	}
}

// hostOf gives all that the audit log keeps of a receiver's URL, since many services put a secret in the path.
func hostOf(text string) string {
	receiver, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return receiver.Host
}
