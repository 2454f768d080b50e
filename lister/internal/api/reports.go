package api

import (
	"context"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/lister/internal/web"
)

func (a *api) mountReports() {
	web.Get(a.Site, web.Needs(access.Catalog).Shared(), "/v1/reports/organizations", "Catalogue",
		"List members that are bankrupt, have ceased, or are registered under another name", a.concerns)
}

func (a *api) concerns(ctx context.Context, in *web.Paging) (page web.List[concerns.Concern], err error) {
	skip, err := in.AfterNumber()
	if err != nil {
		return page, err
	}
	var found []concerns.Concern
	for q := (queries.Query{Kind: catalog.KindMember, Limit: 1000}); ; {
		members, err := a.Store.Records(ctx, q)
		if err != nil {
			return page, err
		}
		if len(members) == 0 {
			break
		}
		organizations, err := a.organizationsOf(ctx, members, queries.Query{Removed: true})
		if err != nil {
			return page, err
		}
		for _, member := range members {
			found = append(found, concerns.Of(member, organizations[member.ID.Member().Code])...)
			q.After = member.ID
		}
	}
	return web.PageOf(found[min(skip, int64(len(found))):], in.Limit, func(concerns.Concern) string {
		return strconv.FormatInt(skip+int64(in.Limit), 10)
	}), nil
}
