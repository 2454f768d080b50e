package admin

import (
	"context"
	"net/http"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/lister/internal/web"
)

type holdPath struct {
	Token string `path:"token"`
}

func (a admin) mountHolds() {
	order(a, "list-holds", http.MethodGet, "/admin/holds", http.StatusOK, "List every removal that is held back", whole(a.Store.Holds))
	order(a, "confirm-hold", http.MethodPost, "/admin/holds/{token}/confirm", http.StatusAccepted,
		"Believe a held removal, and start the run that carries it out",
		func(ctx context.Context, in *holdPath) (runstate.Hold, error) { return a.Desk.Confirm(ctx, in.Token) })
	order(a, "reject-hold", http.MethodPost, "/admin/holds/{token}/reject", http.StatusOK,
		"Keep a held removal's records for as long as the same removal is seen, until it is confirmed",
		func(ctx context.Context, in *holdPath) (runstate.Hold, error) { return a.Desk.Reject(ctx, in.Token) })
}

type instancePath struct {
	Instance catalog.ID `path:"instance"`
}

func (a admin) mountInstances() {
	order(a, "set-aside-instance", http.MethodPost, "/admin/instances/{instance}/set-aside", http.StatusOK,
		"Say that an instance is no longer collected, so that it does not make the catalogue stale", a.setAside(true))
	order(a, "restore-instance", http.MethodPost, "/admin/instances/{instance}/restore", http.StatusOK,
		"Let an instance that was set aside count again", a.setAside(false))
}

func (a admin) setAside(aside bool) func(context.Context, *instancePath) (web.List[runstate.InstanceStatus], error) {
	return func(ctx context.Context, in *instancePath) (list web.List[runstate.InstanceStatus], err error) {
		if err := a.Desk.SetAside(ctx, in.Instance, aside); err != nil {
			return list, err
		}
		status, err := a.Store.Freshness(ctx, a.StaleAfter)
		list.Items = status.Instances
		return list, err
	}
}
