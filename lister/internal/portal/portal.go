// Package portal shows the catalogue to people. Pages are rendered on the server by templ,
// which keeps members' text as text, and work without JavaScript. Nothing is loaded from elsewhere.
//
// A page is a function from a visit to a screen, in a Go file beside its template.
package portal

//go:generate go tool templ generate -include-version=false

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/a-h/templ"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/look"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Options are its settings.
type Options struct {
	Look look.Look
}

type portal struct {
	*web.Site
	insight *insight.Insight
	figures *figures
	look    look.Look
	assets  assets
	// routes are the API's. They are read at first use, when every face has been mounted.
	routes func() [][]route
	// tabs are the administration's pages.
	tabs []link
}

// A screen is what a page puts in the layout.
type screen struct {
	title string
	// section is the path of the navigation's entry that it belongs to.
	section string
	body    templ.Component
	// dated pages can be seen as of a date.
	dated bool
	// began is when the catalogue began, if that is after the date.
	began time.Time
	// feed is the address of the Atom feed that follows it.
	feed   string
	status int
}

type page func(context.Context, *visit) (screen, error)

// Mount adds the routes.
func Mount(site *web.Site, options Options) error {
	p := &portal{Site: site, insight: insight.New(site.Store, site.Reader), figures: newFigures(), look: options.Look}
	p.assets = newAssets(options.Look)
	p.routes = sync.OnceValue(func() [][]route { return readRoutes(site.API.OpenAPI()) })
	browse, operate := web.Needs(access.Catalog), web.Needs(access.Operations)
	p.page("GET /{$}", browse, p.home)
	p.page("GET /search", browse, p.search)
	p.page("GET /members", browse, p.members)
	p.page("GET /members/{id...}", browse, p.record(catalog.KindMember, p.member))
	p.page("GET /subsystems", browse, p.subsystems)
	p.page("GET /subsystems/{id...}", browse, p.record(catalog.KindSubsystem, p.subsystem))
	p.page("GET /services", browse, p.services)
	p.page("GET /services/{id...}", browse, p.record(catalog.KindService, p.service))
	p.page("GET /organizations/{id...}", browse, p.record(catalog.KindOrganization, p.organization))
	p.page("GET /servers", operate, p.servers)
	p.page("GET /servers/{id...}", operate, p.record(catalog.KindServer, p.server))
	p.page("GET /changes", browse, p.changes)
	p.page("GET /changes/{seq}", browse, p.change)
	p.page("GET /follow", browse, p.follow)
	p.page("GET /status", operate, p.status)
	p.page("GET /reference", web.Open, p.reference)
	p.page("GET /reference/{operation}", web.Open, p.referenceRoute)
	p.page("POST /annotate/{id...}", web.Needs(access.Annotate), p.annotate)
	p.page("POST /check/{id...}", web.Needs(access.Overview), p.check)
	p.page("GET /accessibility", web.Open, p.accessibility)
	p.mountReport()
	p.mountUsage()
	p.mountSignIn()
	p.mountRun()
	p.mountHolds()
	p.mountInstances()
	p.mountCutover()
	p.mountWebhooks()
	p.mountWatches()
	p.mountMailing()
	p.mountClients()
	p.mountRedactions()
	p.mountActs()
	site.Handle("GET /assets/{name}", web.Open, p.assets)
	site.Handle("/", web.Open.Page(p.refuse), http.HandlerFunc(p.unknown))
	return nil
}

// page mounts a page behind the guard.
func (p *portal) page(pattern string, rule web.Rule, show page) {
	p.Handle(pattern, rule.Page(p.refuse), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := p.visit(w, r)
		if rule.Admin {
			v.Language = p.Messages.Match("en")
			v.englishOnly = true
		}
		var s screen
		err := v.readQuery()
		if err == nil {
			s, err = show(r.Context(), v)
		}
		if err == nil {
			s.began, err = v.laterStart(r.Context(), s)
		}
		if err != nil {
			s = v.failure(r.Context(), err)
		}
		if s.body != nil { // else it has answered by itself, as with a redirect
			p.render(v, s)
		}
	}))
}

func (p *portal) render(v *visit, s screen) {
	page, status, err := v.compose(s)
	if err != nil {
		problem := p.Problem(v.r.Context(), err)
		http.Error(v.w, problem.Error(), problem.GetStatus())
		return
	}
	v.rememberLanguage()
	h := v.w.Header()
	h.Set("Content-Language", v.Code())
	h.Add("Vary", "Accept-Language")
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", policy)
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "private, no-cache")
	if v.grant.Client != "" {
		h.Set("Cache-Control", "no-store")
	}
	v.w.WriteHeader(status)
	_, _ = io.WriteString(v.w, p.Relink(page)) // the caller has gone
}

// compose puts a screen in the layout, with the notice of the form that led to it, or with the form that was refused.
func (v *visit) compose(s screen) (page string, status int, err error) {
	n := v.takeNotice()
	refused, wasRefused := v.r.Context().Value(refusedKey{}).(refusedForm)
	if wasRefused {
		n = notice{tone: "bad", text: refused.reason}
	}
	if n.secret != "" {
		s.body = templ.Join(snippet(v.T("sign_in.secret"), n.secret), s.body)
	}
	var html strings.Builder
	err = layout(s, n).Render(context.WithValue(v.r.Context(), visitKey{}, v), &html)
	page = html.String()
	if err == nil && wasRefused {
		page, err = refused.refill(page)
	}
	return page, cmp.Or(s.status, refused.status, http.StatusOK), err
}
