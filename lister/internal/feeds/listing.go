package feeds

import (
	"cmp"
	"context"
	"net/url"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/lister/internal/web"
)

type listingInput struct {
	Asked
	Under string `query:"under" doc:"An identifier, and all below it"`
}

// A listing is the active services that a caller asked for, which three formats are written from.
type listing struct {
	origin
	query    url.Values
	services []offer
	// providers are members and subsystems.
	providers map[catalog.ID]catalog.Record
}

// An offer is a service with its links.
type offer struct {
	catalog.Record
	endpoint string
	// document is empty if there is no description, or none that the caller may see.
	document string
}

// list reads the services, and the providers of the kinds that are wanted: a query for each.
func (f *feeds) list(ctx context.Context, in *listingInput, providers ...catalog.Kind) (listing, error) {
	under, err := web.OptionalID("under", in.Under)
	if err != nil {
		return listing{}, err
	}
	l := listing{origin: f.origin(in.Asked), query: url.Values{}, providers: map[catalog.ID]catalog.Record{}}
	if under != "" {
		l.query.Set("under", string(under))
	}
	services, err := f.Store.Records(ctx, queries.Query{Kind: catalog.KindService, Under: under})
	if err != nil {
		return l, err
	}
	grant := access.From(ctx)
	for _, service := range services {
		o := offer{Record: service, endpoint: endpoint(f.options.EndpointBase, service)}
		if service.Description != "" && grant.Covers(access.Descriptions, service.ID) {
			o.document = l.at("/v1/descriptions/"+string(service.Description), nil)
		}
		l.services = append(l.services, o)
	}
	if under.Kind() != "" {
		under = under.Member().ID()
	}
	for _, kind := range providers {
		records, err := f.Store.Records(ctx, queries.Query{Kind: kind, Under: under})
		if err != nil {
			return l, err
		}
		for _, record := range records {
			l.providers[record.ID] = record
		}
	}
	return l, nil
}

// provider gives a member or a subsystem. If a commit between two queries has removed it, only its identifier is set.
func (l listing) provider(id catalog.ID) catalog.Record {
	record := l.providers[id]
	record.ID = id
	return record
}

// endpoint is where a service is called. All SOAP services share the server's root.
func endpoint(base string, service catalog.Record) string {
	if service.Type == catalog.SOAP {
		return base + "/"
	}
	id := service.ID.Service()
	member := id.Subsystem.Member
	base += "/r1"
	for _, part := range []string{member.Instance, member.Class, member.Code, id.Subsystem.Code, id.Code} {
		if part != "" {
			base += "/" + url.PathEscape(part)
		}
	}
	return base
}

// title is what people call a record.
func title(r catalog.Record) string {
	id := r.ID.Service()
	if id.Version != "" {
		id.Code += " " + id.Version
	}
	return cmp.Or(r.Annotations.Title, r.Name, id.Code, id.Subsystem.Code, string(r.ID))
}
