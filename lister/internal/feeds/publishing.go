package feeds

import (
	"cmp"
	"context"

	"github.com/xrcat/xrcat/internal/publish/delivery"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// startPublishing gives the site its webhooks and watches, and starts their delivery.
func startPublishing(site *web.Site, options Options) {
	sender := webhook.NewSender(options.Webhooks, site.Store.Now, site.Version)
	deliveries := delivery.New(delivery.Config{
		Store: site.Store, Judge: insight.New(site.Store, site.Reader), GrantOf: site.GrantOf, Log: site.Log,
		Webhooks: sender, Mail: mail.NewSender(options.Mail),
		Origin: cmp.Or(site.PublicURL, options.ListenURL), Messages: site.Messages, Timezone: site.Timezone,
		StaleAfter: site.StaleAfter, Previews: site.Previews, Poll: options.Webhooks.Poll,
	})
	site.Webhooks = webhook.NewService(site.Store, sender, deliveries.Wake)
	site.Watches = &watch.Service{
		Store: site.Store, Webhooks: site.Webhooks, Mail: options.Mail, Messages: site.Messages, Previews: site.Previews, GrantOf: site.GrantOf,
	}
	site.Desk.Webhooks = site.Webhooks
	site.Desk.Watches = site.Watches
	site.Go(func(ctx context.Context) {
		defer sender.Close()
		deliveries.Run(ctx)
	})
}
