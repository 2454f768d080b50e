package feeds

import (
	"context"
	"encoding/json"

	"github.com/xrcat/xrcat/catalog"
)

const (
	apiCatalogPath = "/.well-known/api-catalog"
	linksetType    = `application/linkset+json; profile="https://www.rfc-editor.org/info/rfc9727"`
)

// links are those of one anchor, after RFC 9264.
type links struct {
	Anchor      string `json:"anchor"`
	Items       []link `json:"item,omitempty"`
	Description []link `json:"service-desc,omitempty"`
	Page        []link `json:"service-doc,omitempty"`
	Metadata    []link `json:"service-meta,omitempty"`
	Status      []link `json:"status,omitempty"`
}

type link struct {
	Href  string `json:"href"`
	Type  string `json:"type,omitempty"`
	Title string `json:"title,omitempty"`
}

// apiCatalog lists xrcat's own API, and then every service.
func (f *feeds) apiCatalog(ctx context.Context, in *listingInput) ([]byte, error) {
	l, err := f.list(ctx, in)
	if err != nil {
		return nil, err
	}
	own := l.at("/v1", nil)
	set := []links{
		{Anchor: l.at(apiCatalogPath, l.query), Items: []link{{Href: own, Title: f.options.Title}}},
		{
			Anchor: own, Description: []link{{Href: own + "/openapi.json", Type: "application/json"}},
			Status: []link{{Href: own + "/status", Type: "application/json"}},
		},
	}
	for _, service := range l.services {
		api := links{
			Anchor:   service.endpoint,
			Page:     []link{{Href: l.page(service.ID), Type: "text/html"}},
			Metadata: []link{{Href: own + "/services/" + escaped(service.ID), Type: "application/json"}},
		}
		// A fragment, which is never sent, keeps apart services that are called at one URL.
		if service.Type == catalog.SOAP || service.ID.Service().Version != "" {
			api.Anchor += "#" + escaped(service.ID)
		}
		if service.document != "" {
			api.Description = []link{{Href: service.document}}
		}
		set[0].Items = append(set[0].Items, link{Href: api.Anchor, Title: title(service.Record)})
		set = append(set, api)
	}
	return json.Marshal(struct {
		Linkset []links `json:"linkset"`
	}{set})
}
