package admin

import (
	"context"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/lister/internal/web"
)

func (a admin) mountCluster() {
	web.Get(a.Site, web.Admin, "/admin/cluster", "Administration", "List the members of the cluster, of which a lone xrcat has none",
		func(ctx context.Context, _ *struct{}) (web.List[runstate.Member], error) {
			members, err := a.Store.Members(ctx)
			return web.List[runstate.Member]{Items: members}, err
		})
}
