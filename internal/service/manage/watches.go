package manage

import (
	"context"
	"strings"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/publish/webhook"
)

// The operations on watches are their owners', and not only the administrator's.

// AddWatch adds a watch for the caller.
func (d *Desk) AddWatch(ctx context.Context, spec watch.Spec) (issued watch.Issued, err error) {
	defer d.Webhooks.Wake()
	err = d.audited(ctx, "create-watch", "", func(ctx context.Context, act *access.Act) error {
		issued, err = d.Watches.Create(ctx, spec)
		act.Object = issued.ID
		noteChanges(act, nil, fieldsOfWatch(issued.Spec))
		return err
	})
	return issued, err
}

// ChangeWatch gives one of the caller's watches the spec that edit makes of its present one.
func (d *Desk) ChangeWatch(ctx context.Context, id string, edit func(watch.Spec) (watch.Spec, error)) (issued watch.Issued, err error) {
	err = d.editWatch(ctx, "change-watch", id, func(ctx context.Context, spec watch.Spec) ([]field, error) {
		spec, err := edit(spec)
		if err != nil {
			return nil, err
		}
		issued, err = d.Watches.Replace(ctx, id, spec)
		return fieldsOfWatch(issued.Spec), err
	})
	return issued, err
}

// DeleteWatch ends one of the caller's watches.
func (d *Desk) DeleteWatch(ctx context.Context, id string) error {
	return d.editWatch(ctx, "delete-watch", id, func(ctx context.Context, _ watch.Spec) ([]field, error) {
		return nil, d.Watches.Delete(ctx, id)
	})
}

// RotateWatchFeed gives a watch's feed a new address.
func (d *Desk) RotateWatchFeed(ctx context.Context, id string) (status watch.Status, err error) {
	err = d.editWatch(ctx, "rotate-watch-feed", id, func(ctx context.Context, spec watch.Spec) ([]field, error) {
		status, err = d.Watches.RotateFeed(ctx, id)
		return fieldsOfWatch(spec), err
	})
	return status, err
}

// AskToConfirm has a watch's address asked once more to confirm.
func (d *Desk) AskToConfirm(ctx context.Context, id string) (status watch.Status, err error) {
	err = d.editWatch(ctx, "ask-to-confirm", id, func(ctx context.Context, spec watch.Spec) ([]field, error) {
		status, err = d.Watches.AskAgain(ctx, id)
		return fieldsOfWatch(spec), err
	})
	return status, err
}

// TestWatchWebhook is TestWebhook for the owner of a watch.
func (d *Desk) TestWatchWebhook(ctx context.Context, id string) (webhook.Attempt, error) {
	ctx, hook, err := d.ownWebhook(ctx, id)
	if err != nil {
		return webhook.Attempt{}, err
	}
	return d.TestWebhook(ctx, hook)
}

// RotateWatchWebhook is RotateWebhook for the owner of a watch.
func (d *Desk) RotateWatchWebhook(ctx context.Context, id string) (watch.Issued, error) {
	elevated, hook, err := d.ownWebhook(ctx, id)
	if err != nil {
		return watch.Issued{}, err
	}
	status, err := d.Watches.Get(ctx, id) // first, so that nothing can fail once a new secret is stored
	if err != nil {
		return watch.Issued{}, err
	}
	rotated, err := d.RotateWebhook(elevated, hook)
	return watch.Issued{Status: status, Secret: rotated.Secret}, err
}

// ResumeWatchWebhook makes a watch's webhook try again at once. With the number of a message, it first gives that one up.
func (d *Desk) ResumeWatchWebhook(ctx context.Context, id string, skip int64) (watch.Status, error) {
	elevated, hook, err := d.ownWebhook(ctx, id)
	switch {
	case err != nil:
	case skip != 0:
		_, err = d.SkipWebhook(elevated, hook, skip)
	default:
		_, err = d.ResumeWebhook(elevated, hook, "")
	}
	if err != nil {
		return watch.Status{}, err
	}
	return d.Watches.Get(ctx, id)
}

// ownWebhook finds the webhook of the caller's watch. The context that it gives may administer webhooks, in the caller's name.
func (d *Desk) ownWebhook(ctx context.Context, id string) (elevated context.Context, hook string, err error) {
	hook, err = d.Watches.WebhookOf(ctx, id)
	if err != nil {
		return ctx, "", err
	}
	grant := access.From(ctx)
	grant.Admin = true
	return access.With(ctx, grant), hook, nil
}

// editWatch changes a watch, and then wakes the sender. edit gives the watch's fields as they are afterwards.
func (d *Desk) editWatch(ctx context.Context, action, id string, edit func(context.Context, watch.Spec) ([]field, error)) error {
	defer d.Webhooks.Wake()
	return d.audited(ctx, action, id, func(ctx context.Context, act *access.Act) error {
		before, err := d.Watches.Get(ctx, id)
		if err != nil {
			return err
		}
		after, err := edit(ctx, before.Spec)
		noteChanges(act, fieldsOfWatch(before.Spec), after)
		return err
	})
}

// fieldsOfWatch leaves out the watch's name and all of its address but the domain, since the audit log is kept for good.
func fieldsOfWatch(spec watch.Spec) []field {
	_, domain, _ := strings.Cut(spec.Email, "@")
	return []field{
		{"ids", access.Join(spec.IDs)}, {"under", access.Join(spec.Under)}, {"used_by", access.Join(spec.UsedBy)},
		{"level", string(spec.Level)}, {"alerts", access.Join(spec.Alerts)}, {"digest", string(spec.Digest)},
		{"receiver", hostOf(spec.Webhook)}, {"mail domain", domain},
	}
}
