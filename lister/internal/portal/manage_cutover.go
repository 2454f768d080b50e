package portal

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/internal/control"
	"github.com/xrcat/xrcat/internal/routing"
)

var routeChoices = []link{{"Old", string(routing.Old)}, {"Shadow", string(routing.Shadow)}, {"New", string(routing.New)}}

func (p *portal) mountCutover() {
	const tab = "/manage/cutover"
	p.tab("Cut-over", tab, func(ctx context.Context, v *visit) (templ.Component, error) {
		table, err := p.Store.Routing(ctx)
		if err != nil {
			return nil, err
		}
		report, err := p.Store.CutoverReport(ctx)
		if err != nil {
			return nil, err
		}
		report, next, err := cutAt(v, report)
		return cutoverPage(table.Rows(), report, next), err
	})
	p.order(tab+"/set", tab, func(ctx context.Context, form url.Values) (string, error) {
		client, route := form.Get("client"), form.Get("route")
		return fmt.Sprintf("The route of %s is now %s.", client, route), p.reroute(ctx, func(t *routing.Table) error { return t.Set(client, route, p.Store.Now()) })
	})
	p.order(tab+"/unset", tab, func(ctx context.Context, form url.Values) (string, error) {
		client := form.Get("client")
		return "The next wider row now routes " + client + ".", p.reroute(ctx, func(t *routing.Table) error { return t.Unset(client, p.Store.Now()) })
	})
	p.order(tab+"/reset", tab, func(ctx context.Context, form url.Values) (string, error) {
		return "Counting starts anew.", p.Store.ResetCutoverReport(ctx, routing.Client(form.Get("client")))
	})
}

func (p *portal) reroute(ctx context.Context, edit func(*routing.Table) error) error {
	_, err := p.Store.EditRouting(ctx, edit)
	if errors.Is(err, routing.ErrInvalid) {
		return fmt.Errorf("%w: %w", control.ErrRefused, err)
	}
	return err
}
