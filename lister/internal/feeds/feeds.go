// Package feeds brings the catalogue to other programs in formats that they already read:
// the change log as Atom and as webhooks, and the services as an RFC 9727 API catalogue, as
// DCAT-AP and as Backstage entities. Each works with no settings.
package feeds

import (
	"github.com/xrcat/xrcat/internal/webhook"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Options are its settings.
type Options struct {
	// EndpointBase is the Security Server that endpoint URLs name, without a final slash.
	EndpointBase string
	// Title and Publisher name the catalogue and who runs it.
	Title, Publisher string
	Webhooks         webhook.Options
}

type feeds struct {
	*web.Site
	options Options
}

// Mount adds the routes, and starts the sender of webhooks.
func Mount(site *web.Site, options Options) error {
	site.Webhooks = webhook.New(site.Store, site.Log, site.Version, options.Webhooks)
	site.Go(site.Webhooks.Run)
	f := &feeds{site, options}
	f.mountWebhooks()
	return nil
}
