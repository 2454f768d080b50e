package portal

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/internal/service/manage"
)

var routeChoices = []link{{"Old", string(cutoverplan.Old)}, {"Shadow", string(cutoverplan.Shadow)}, {"New", string(cutoverplan.New)}}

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
		return fmt.Sprintf("The route of %s is now %s.", client, route), p.reroute(ctx, func(t *cutoverplan.Table) error { return t.Set(client, route, p.Store.Now()) })
	})
	p.order(tab+"/unset", tab, func(ctx context.Context, form url.Values) (string, error) {
		client := form.Get("client")
		return "The next wider row now routes " + client + ".", p.reroute(ctx, func(t *cutoverplan.Table) error { return t.Unset(client, p.Store.Now()) })
	})
	p.order(tab+"/reset", tab, func(ctx context.Context, form url.Values) (string, error) {
		return "Counting starts anew.", p.Store.ResetCutoverReport(ctx, cutoverplan.Client(form.Get("client")))
	})
}

func (p *portal) reroute(ctx context.Context, edit func(*cutoverplan.Table) error) error {
	_, err := p.Store.EditRouting(ctx, edit)
	if errors.Is(err, cutoverplan.ErrInvalid) {
		return fmt.Errorf("%w: %w", manage.ErrRefused, err)
	}
	return err
}
