package portal

import (
	"context"
	"net/url"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/catalog"
)

func (p *portal) mountInstances() {
	p.tab("Instances", "/manage/instances", func(ctx context.Context, _ *visit) (templ.Component, error) {
		status, err := p.Store.Freshness(ctx, p.StaleAfter)
		return instancesPage(status.Instances), err
	})
	p.order("/manage/instances/set-aside", "/manage/instances", func(ctx context.Context, form url.Values) (string, error) {
		instance := form.Get("instance")
		return instance + " is set aside. Its records stay.", p.Desk.SetAside(ctx, catalog.ID(instance), true)
	})
	p.order("/manage/instances/restore", "/manage/instances", func(ctx context.Context, form url.Values) (string, error) {
		instance := form.Get("instance")
		return instance + " counts again.", p.Desk.SetAside(ctx, catalog.ID(instance), false)
	})
}
