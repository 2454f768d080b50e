package portal

import (
	"context"
	"fmt"
	"net/http"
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
		return webhooksPage(hooks, nil, ""), err
	})
	p.issue(webhooksTab, func(ctx context.Context, form url.Values) (webhook.Issued, error) {
		return p.Desk.AddWebhook(ctx, webhook.Request{
			URL: form.Get("url"), Name: form.Get("name"), Kind: catalog.Kind(form.Get("kind")), Under: form.Get("under"), Breaking: form.Has("breaking"),
		})
	})
	p.issue(webhooksTab+"/rotate", func(ctx context.Context, form url.Values) (webhook.Issued, error) {
		return p.Desk.RotateWebhook(ctx, form.Get("id"))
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

// issue mounts a form whose answer holds a secret, and so cannot pass through a redirect.
func (p *portal) issue(path string, carryOut func(context.Context, url.Values) (webhook.Issued, error)) {
	p.page("POST "+path, web.Admin, func(ctx context.Context, v *visit) (screen, error) {
		form, err := v.form()
		if err != nil {
			return screen{}, err
		}
		issued, refused := carryOut(ctx, form)
		if refused == nil {
			return manageScreen("Webhooks", webhooksTab, secretPage(issued)), nil
		}
		hooks, err := p.Webhooks.List(ctx)
		s := manageScreen("Webhooks", webhooksTab, webhooksPage(hooks, form, p.refusal(ctx, refused)))
		s.status = http.StatusUnprocessableEntity
		return s, err
	})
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
