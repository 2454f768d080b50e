package cutover

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Routes is the table, and whether this lister has an old system to route to.
type Routes struct {
	Upstream bool              `json:"upstream" doc:"Without --legacy-upstream every client gets the new answer"`
	Adapter  bool              `json:"adapter" doc:"Without --legacy-adapter every call of /Consumer does"`
	Items    []cutoverplan.Row `json:"items"`
}

// ClientPath is the parameter that names a row.
type ClientPath struct {
	Client string `path:"id" doc:"A member, a subsystem, an IP address, a network, or default"`
}

type setInput struct {
	ClientPath
	Body struct {
		Route string `json:"route" enum:"old,shadow,new"`
	}
}

type resetInput struct {
	Client string `query:"client" doc:"As the report names it. Without it, all are forgotten"`
}

func (f *front) mountAdmin() {
	const tag, routes, report = "Cut-over", "/admin/cutover/routes", "/admin/cutover/report"
	operation := func(id, method, path, summary string) huma.Operation {
		return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary, Tags: []string{tag}}
	}
	web.Get(f.Site, web.Admin, routes, tag, "Show which system answers each client",
		func(ctx context.Context, _ *struct{}) (Routes, error) {
			table, err := f.Store.Routing(ctx)
			return f.routes(table), err
		})
	web.Register(f.Site, web.Admin, operation("set-cutover-route", http.MethodPut, routes+"/{id}", "Route a client"),
		func(ctx context.Context, in *setInput) (*web.Reply[Routes], error) {
			return f.replyWithRoutes(f.Desk.SetRoute(ctx, in.Client, in.Body.Route))
		})
	web.Register(f.Site, web.Admin, operation("delete-cutover-route", http.MethodDelete, routes+"/{id}",
		"Let the next wider row route a client"),
		func(ctx context.Context, in *ClientPath) (*web.Reply[Routes], error) {
			return f.replyWithRoutes(f.Desk.UnsetRoute(ctx, in.Client))
		})
	web.Get(f.Site, web.Admin, report, tag, "Show what each client uses, and how the answers compared",
		func(ctx context.Context, _ *struct{}) (list web.List[cutoverplan.Standing], err error) {
			err = f.tallies.save(ctx)
			if err == nil {
				list.Items, err = f.Store.CutoverReport(ctx)
			}
			return list, err
		})
	web.Register(f.Site, web.Admin, operation("reset-cutover-report", http.MethodDelete, report, "Start the report afresh"),
		func(ctx context.Context, in *resetInput) (*struct{}, error) {
			if err := f.tallies.save(ctx); err != nil {
				return nil, err
			}
			return nil, f.Desk.ResetCutoverReport(ctx, in.Client)
		})
}

func (f *front) routes(table cutoverplan.Table) Routes {
	return Routes{Upstream: f.lister != nil, Adapter: f.adapter != nil, Items: table.Rows()}
}

func (f *front) replyWithRoutes(table cutoverplan.Table, err error) (*web.Reply[Routes], error) {
	return &web.Reply[Routes]{Body: f.routes(table)}, err
}
