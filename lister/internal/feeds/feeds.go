// Package feeds brings the catalogue to other programs in formats that they already read:
// the change log as Atom, webhooks and watches, and the services as an RFC 9727 API catalogue, as
// DCAT-AP and as Backstage entities. Each works with no settings.
package feeds

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Options are its settings.
type Options struct {
	// EndpointBase is the Security Server that endpoint URLs name, without a final slash.
	EndpointBase string
	// Title and Publisher name the catalogue and who runs it.
	Title, Publisher string
	Webhooks         webhook.Options
	Mail             mail.Options
	// ListenURL stands in for the public URL in webhooks and mails, which answer no request.
	ListenURL string
}

type feeds struct {
	*web.Site
	options Options
}

// Mount adds the routes, and starts the delivery of webhooks and mail.
func Mount(site *web.Site, options Options) error {
	startPublishing(site, options)
	// Each consumer calls through a Security Server of its own, so there is no true default.
	options.EndpointBase = cmp.Or(options.EndpointBase, "https://security-server.invalid")
	options.Title = cmp.Or(options.Title, "X-Road catalogue")
	options.Publisher = cmp.Or(options.Publisher, "The operator of this catalogue")

	f := &feeds{site, options}
	f.mountWebhooks()
	f.mountWatches()
	page := web.Needs(access.Catalog)
	whole := page.Shared()
	publish(site, page, "get-changes-atom", atomPath, atomType, "Follow the changes in a feed reader", f.atom)
	publish(site, whole, "get-api-catalog", apiCatalogPath, linksetType, "List the services as an RFC 9727 API catalogue", f.apiCatalog)
	publish(site, whole, "get-dcat", dcatPath, "application/ld+json", "List the services as DCAT-AP 3", f.dcat)
	publish(site, whole, "get-backstage", "/v1/backstage.yaml", "application/yaml",
		"List the services and their providers as Backstage entities", f.backstage)
	return nil
}

type document struct {
	ContentType string `header:"Content-Type"`
	Link        string `header:"Link"`
	Body        []byte
}

// publish mounts a document that is written in a format of its own.
func publish[I any](
	site *web.Site, rule web.Rule, id, path, contentType, summary string, write func(context.Context, *I) ([]byte, error),
) {
	mediaType, _, _ := strings.Cut(contentType, ";")
	web.Register(site, rule, huma.Operation{
		OperationID: id, Method: http.MethodGet, Path: path, Tags: []string{"Feeds"}, Summary: summary,
		Responses: map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{mediaType: {}}}},
	}, func(ctx context.Context, in *I) (*document, error) {
		body, err := write(ctx, in)
		return &document{contentType, "<" + site.PublicURL + apiCatalogPath + `>; rel="api-catalog"`, body}, err
	})
}

// Asked learns the host that a request named.
type Asked struct{ host string }

// Resolve is called by huma.
func (a *Asked) Resolve(ctx huma.Context) []error {
	a.host = ctx.Host()
	return nil
}

// An origin makes absolute links to this lister.
type origin string

func (f *feeds) origin(asked Asked) origin { return origin(f.Origin(asked.host)) }

func (o origin) at(path string, query url.Values) string {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return string(o) + path
}

// page is where the portal shows a record.
func (o origin) page(id catalog.ID) string {
	switch id.Kind() {
	case catalog.KindMember, catalog.KindSubsystem, catalog.KindService:
		return o.at("/"+string(id.Kind())+"s/"+escaped(id), nil)
	default:
		return o.at("/changes", url.Values{"under": {string(id)}})
	}
}

func escaped(id catalog.ID) string { return (&url.URL{Path: string(id)}).EscapedPath() }
