package api

import (
	"context"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/search"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Hits is a page of search results, best first.
type Hits struct {
	web.List[search.Hit]
	Total int `json:"total" doc:"The number of hits on all pages"`
}

func (a *api) search(ctx context.Context, in *struct {
	Text  string              `query:"q" doc:"Words, or parts of words, that must all match. Any text is valid"`
	Kind  catalog.Kind        `query:"kind" enum:"member,subsystem,service,server,organization"`
	Type  catalog.ServiceType `query:"type" enum:"SOAP,OPENAPI,REST,UNKNOWN"`
	Under string              `query:"under" doc:"An identifier, and all below it"`
	web.Paging
}) (page Hits, err error) {
	under, err := web.OptionalID("under", in.Under)
	if err != nil {
		return page, err
	}
	skip, err := in.AfterNumber()
	if err != nil {
		return page, err
	}
	result, err := a.Store.Search(ctx, search.Query{
		Text: in.Text, Kind: in.Kind, Type: in.Type, Under: under, Offset: int(skip), Limit: in.Limit + 1,
	})
	next := func(search.Hit) string { return strconv.FormatInt(skip+int64(in.Limit), 10) }
	return Hits{web.PageOf(result.Hits, in.Limit, next), result.Total}, err
}
