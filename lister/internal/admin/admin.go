// Package admin serves those who run xrcat: the orders under /admin, /metrics and /readyz.
// Orders go through the database, so a lister alone takes them for a collector elsewhere.
package admin

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/service/metrics"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Options are its settings.
type Options struct {
	// Activity counts the work of a collector in this process. It is nil without one.
	Activity *metrics.Activity
}

type admin struct{ *web.Site }

// Mount adds the routes.
func Mount(site *web.Site, options Options) error {
	a := admin{site}
	a.mountPools()
	a.mountRuns()
	a.mountHolds()
	a.mountInstances()
	a.mountCluster()
	a.mountClients()
	site.Handle("GET /readyz", web.Open, http.HandlerFunc(a.ready))
	exposed := metrics.Handler(metrics.Sources{
		Store: site.Store, Desk: site.Desk, StaleAfter: site.StaleAfter, Version: site.Version, Activity: options.Activity,
	}, slog.NewLogLogger(site.Log.Handler(), slog.LevelWarn))
	site.Handle("GET /metrics", web.Needs(access.Operations), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !access.From(r.Context()).Whole(access.Operations) { // counters cannot be limited to a part
			web.WriteProblem(w, http.StatusForbidden, "metrics need the operations scope over the whole catalogue")
			return
		}
		exposed.ServeHTTP(w, r)
	}))
	return nil
}

// readyWithin is how long the database may take to answer a probe.
const readyWithin = 5 * time.Second

func (a admin) ready(w http.ResponseWriter, r *http.Request) {
	// With the administrator's grant, the probe uses connections that no crowd can take.
	ctx, cancel := context.WithTimeout(access.AsAdministrator(r.Context()), readyWithin)
	defer cancel()
	w.Header().Set("Cache-Control", "no-store")
	if _, err := a.Store.Head(ctx); err != nil {
		web.WriteProblem(w, http.StatusServiceUnavailable, a.Problem(r.Context(), err).Error())
		return
	}
	_, _ = w.Write([]byte("ready\n"))
}

// order mounts an operation for the administrator. A body is read as JSON
// whatever it is labelled, since curl -d calls it a form.
func order[I, O any](a admin, id, method, path string, status int, summary string, handler func(context.Context, *I) (O, error)) {
	op := huma.Operation{
		OperationID: id, Method: method, Path: path, DefaultStatus: status, Summary: summary, Tags: []string{"Administration"},
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) { next(jsonBody{ctx}) }},
	}
	web.Register(a.Site, web.Admin, op, func(ctx context.Context, in *I) (*web.Reply[O], error) {
		body, err := handler(ctx, in)
		return &web.Reply[O]{Body: body}, err
	})
}

// request is huma.Context by a name that can be embedded beside its method Context.
type request = huma.Context

type jsonBody struct{ request }

func (b jsonBody) Header(name string) string {
	if name == "Content-Type" {
		return "application/json"
	}
	return b.request.Header(name)
}
