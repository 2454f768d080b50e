package api

import (
	"context"
	"strconv"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/source/registry"
	"github.com/xrcat/xrcat/lister/internal/web"
)

func (a *api) mountReports() {
	web.Get(a.Site, web.Needs(access.Catalog), "/v1/reports/organizations", "Catalogue",
		"List members that are bankrupt, have ceased, or are registered under another name", a.concerns)
}

func (a *api) concerns(ctx context.Context, in *web.Paging) (page web.List[registry.Concern], err error) {
	skip, err := in.AfterNumber()
	if err != nil {
		return page, err
	}
	var concerns []registry.Concern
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
			concerns = append(concerns, registry.Concerns(member, organizations[member.ID.Member().Code])...)
			q.After = member.ID
		}
	}
	return web.PageOf(concerns[min(skip, int64(len(concerns))):], in.Limit, func(registry.Concern) string {
		return strconv.FormatInt(skip+int64(in.Limit), 10)
	}), nil
}
