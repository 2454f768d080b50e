package portal

import (
	"context"
	"fmt"
	"net/url"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/internal/model/cutoverplan"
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
		if !p.OldSystem.Lister {
			for i := range report {
				report[i].Route = cutoverplan.New
			}
		}
		report, next, err := cutAt(v, report)
		return cutoverPage(table.Rows(), report, next), err
	})
	p.order(tab+"/set", tab, func(ctx context.Context, form url.Values) (string, error) {
		client, route := form.Get("client"), form.Get("route")
		_, err := p.Desk.SetRoute(ctx, client, route)
		text := fmt.Sprintf("The route of %s is now %s.", client, route)
		if !p.OldSystem.Lister {
			text += " It takes effect when xrcat is started with --legacy-upstream."
		}
		return text, err
	})
	p.order(tab+"/unset", tab, func(ctx context.Context, form url.Values) (string, error) {
		_, err := p.Desk.UnsetRoute(ctx, form.Get("client"))
		return "The next wider row now routes " + form.Get("client") + ".", err
	})
	p.order(tab+"/reset", tab, func(ctx context.Context, form url.Values) (string, error) {
		return "Counting starts anew.", p.Desk.ResetCutoverReport(ctx, form.Get("client"))
	})
}
