package feeds

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// WebhookPath is the parameter that names a webhook.
type WebhookPath struct {
	ID string `path:"webhook"`
}

type resumeInput struct {
	WebhookPath
	Body *struct {
		Since string `json:"since,omitempty" doc:"A cursor, a time, start or now. Without it the webhook goes on where it was"`
	}
}

type skipInput struct {
	WebhookPath
	Number int64 `query:"number" minimum:"1" doc:"That of the webhook's next message. If another is next by now, nothing is skipped"`
}

type webhookReply[T any] struct {
	CacheControl string `header:"Cache-Control"`
	Body         T
}

func (f *feeds) mountWebhooks() {
	const all, one = "/admin/webhooks", "/admin/webhooks/{webhook}"
	hooks := f.Webhooks
	operation := func(id, method, path, summary string) huma.Operation {
		return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, Tags: []string{"Webhooks"}}
	}
	create := operation("create-webhook", http.MethodPost, all, "Add a webhook, and get its secret")
	create.DefaultStatus = http.StatusCreated
	confidential(f.Site, web.Admin, create, func(ctx context.Context, in *struct{ Body webhook.Request }) (webhook.Issued, error) {
		return f.Desk.AddWebhook(ctx, in.Body)
	})
	confidential(f.Site, web.Admin, operation("list-webhooks", http.MethodGet, all, "List every webhook with its state"),
		func(ctx context.Context, _ *struct{}) (web.List[webhook.Status], error) {
			list, err := hooks.List(ctx)
			return web.List[webhook.Status]{Items: list}, err
		})
	confidential(f.Site, web.Admin, operation("get-webhook", http.MethodGet, one, "Show a webhook's state"), byID(hooks.Get))
	confidential(f.Site, web.Admin, operation("test-webhook", http.MethodPost, one+"/test", "Send a test delivery now"),
		byID(f.Desk.TestWebhook))
	confidential(f.Site, web.Admin,
		operation("rotate-webhook", http.MethodPost, one+"/rotate", "Get a new secret; the old one also signs for a day"),
		byID(f.Desk.RotateWebhook))
	confidential(f.Site, web.Admin, operation("skip-webhook", http.MethodPost, one+"/skip", "Give up the entry that keeps failing"),
		func(ctx context.Context, in *skipInput) (webhook.Status, error) {
			return f.Desk.SkipWebhook(ctx, in.ID, in.Number)
		})
	confidential(f.Site, web.Admin,
		operation("resume-webhook", http.MethodPost, one+"/resume", "Try again now, or go on from another place in the log"),
		func(ctx context.Context, in *resumeInput) (webhook.Status, error) {
			if in.Body == nil {
				return f.Desk.ResumeWebhook(ctx, in.ID, "")
			}
			return f.Desk.ResumeWebhook(ctx, in.ID, in.Body.Since)
		})
	web.Register(f.Site, web.Admin, operation("delete-webhook", http.MethodDelete, one, "Delete a webhook"),
		func(ctx context.Context, in *WebhookPath) (*struct{}, error) {
			return nil, f.Desk.DeleteWebhook(ctx, in.ID)
		})
}

// confidential mounts an operation whose reply may hold a secret.
func confidential[I, O any](site *web.Site, rule web.Rule, op huma.Operation, handler func(context.Context, *I) (O, error)) {
	web.Register(site, rule, op, func(ctx context.Context, in *I) (*webhookReply[O], error) {
		body, err := handler(ctx, in)
		return &webhookReply[O]{"no-store", body}, err
	})
}

func byID[O any](do func(context.Context, string) (O, error)) func(context.Context, *WebhookPath) (O, error) {
	return func(ctx context.Context, in *WebhookPath) (O, error) { return do(ctx, in.ID) }
}
