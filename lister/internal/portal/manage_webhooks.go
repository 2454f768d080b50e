package portal

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const webhooksTab = "/manage/webhooks"

func (p *portal) mountWebhooks() {
	p.tab("Webhooks", webhooksTab, func(ctx context.Context, _ *visit) (templ.Component, error) {
		hooks, err := p.Webhooks.List(ctx)
		// There can be thousands of watches, and their owners look after them.
		hooks = slices.DeleteFunc(hooks, func(h webhook.Status) bool { return h.Watch != "" && h.State == webhook.Active })
		return webhooksPage(hooks), err
	})
	p.form(webhooksTab, web.Admin, on(webhooksTab), func(ctx context.Context, _ *visit, form url.Values) (outcome, error) {
		issued, err := p.Desk.AddWebhook(ctx, webhook.Request{
			URL: form.Get("url"), Name: form.Get("name"), Kind: catalog.Kind(form.Get("kind")),
			Under: strings.Trim(form.Get("under"), "/"), UsedBy: form.Get("used_by"), Breaking: form.Has("breaking"),
			Level: catalog.Level(form.Get("level")), Format: webhookstate.Format(form.Get("format")),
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
		shown, err := strconv.ParseInt(form.Get("number"), 10, 64)
		if err != nil || shown < 1 {
			return "", fmt.Errorf("%w: the form names no entry: reload the page", manage.ErrRefused)
		}
		_, err = p.Desk.SkipWebhook(ctx, form.Get("id"), shown)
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
	if h.Watch != "" {
		return "What a watch of " + h.Owner + " covers"
	}
	words := []string{"Every change"}
	if h.Level != "" {
		words[0] = "Changes of the level " + string(h.Level) + " or graver"
	}
	if h.Breaking {
		words[0] = "Breaking changes"
	}
	if h.Kind != "" {
		words = append(words, "of a "+string(h.Kind))
	}
	if h.Under != "" {
		words = append(words, "under "+string(h.Under))
	}
	if h.UsedBy != "" {
		words = append(words, "in what "+string(h.UsedBy)+" calls")
	}
	return joined(" ", words...)
}

// waitingText names a message in a webhook's queue.
func waitingText(next *webhook.Waiting) string {
	if next.Seq == 0 {
		return joined(" about ", "An alert", string(next.Subject))
	}
	return fmt.Sprintf("Entry %d, about %s", next.Seq, next.Subject)
}
