package portal

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const webhooksTab = "/manage/webhooks"

func (p *portal) mountWebhooks() {
	p.tab("Webhooks", webhooksTab, func(ctx context.Context, _ *visit) (templ.Component, error) {
		hooks, err := p.Webhooks.List(ctx)
		return webhooksPage(hooks), err
	})
	p.form(webhooksTab, web.Admin, on(webhooksTab), func(ctx context.Context, _ *visit, form url.Values) (outcome, error) {
		issued, err := p.Desk.AddWebhook(ctx, webhook.Request{
			URL: form.Get("url"), Name: form.Get("name"), Kind: catalog.Kind(form.Get("kind")),
			Under: form.Get("under"), Breaking: form.Has("breaking"),
		})
		return secretOutcome(issued), err
	})
	p.form(webhooksTab+"/rotate", web.Admin, on(webhooksTab), func(ctx context.Context, _ *visit, form url.Values) (outcome, error) {
		issued, err := p.Desk.RotateWebhook(ctx, form.Get("id"))
		return secretOutcome(issued), err
	})
	p.order(webhooksTab+"/test", webhooksTab, func(ctx context.Context, form url.Values) (string, error) {
		attempt, err := p.Desk.TestWebhook(ctx, form.Get("id"))
		if err == nil && !attempt.Delivered {
			err = fmt.Errorf("%w: the test was not delivered: %s", manage.ErrRefused, attempt.Error)
		}
		return fmt.Sprintf("The receiver accepted the test with status %d.", attempt.Status), err
	})
	p.order(webhooksTab+"/resume", webhooksTab, func(ctx context.Context, form url.Values) (string, error) {
		_, err := p.Desk.ResumeWebhook(ctx, form.Get("id"), "")
		return "The webhook tries again now.", err
	})
	p.order(webhooksTab+"/skip", webhooksTab, func(ctx context.Context, form url.Values) (string, error) {
		_, err := p.Desk.SkipWebhook(ctx, form.Get("id"))
		return "The entry is skipped.", err
	})
	p.order(webhooksTab+"/delete", webhooksTab, func(ctx context.Context, form url.Values) (string, error) {
		return "The webhook is deleted.", p.Desk.DeleteWebhook(ctx, form.Get("id"))
	})
}

func secretOutcome(h webhook.Issued) outcome {
	text := "Copy the secret now. It is not shown again. The receiver of " + cmp.Or(h.Name, h.ID) + " verifies deliveries with it."
	return outcome{notice: notice{"good", text, h.Secret}}
}

func webhookFilter(h webhook.Status) string {
	words := []string{"Every change"}
	if h.Breaking {
		words[0] = "Breaking changes"
	}
	if h.Kind != "" {
		words = append(words, "of a "+string(h.Kind))
	}
	if h.Under != "" {
		words = append(words, "under "+string(h.Under))
	}
	return joined(" ", words...)
}
