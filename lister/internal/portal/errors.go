package portal

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/lister/internal/web"
)

func (v *visit) failure(ctx context.Context, err error) screen {
	problem := v.Problem(ctx, err)
	return v.errorScreen(problem.GetStatus(), problem.Error())
}

// errorTexts are the messages that explain a status.
var errorTexts = map[int]struct{ title, lead string }{
	http.StatusNotFound:            {"error.not_found", "error.not_found_help"},
	http.StatusForbidden:           {"error.forbidden", "error.forbidden_help"},
	http.StatusUnprocessableEntity: {"error.unreadable", "error.unreadable_help"},
	http.StatusTooManyRequests:     {"error.unavailable", "error.unavailable_help"},
	http.StatusServiceUnavailable:  {"error.unavailable", "error.unavailable_help"},
}

func (v *visit) errorScreen(status int, reason string) screen {
	texts, known := errorTexts[status]
	if !known {
		texts.title, texts.lead = "error.other", "error.other_help"
	}
	title := v.T(texts.title)
	return screen{title: title, status: status, body: errorPage(status, title, v.T(texts.lead), sentence(reason))}
}

// refuse sends whoever could be let in to sign in, and tells others why not.
func (p *portal) refuse(w http.ResponseWriter, r *http.Request, status int, reason string) {
	if status != http.StatusUnauthorized {
		v := p.visit(w, r)
		p.render(v, v.errorScreen(status, reason))
		return
	}
	next := ""
	if r.Method == http.MethodGet {
		next = r.URL.RequestURI()
	}
	query := r.URL.Query()
	http.Redirect(w, r, address("/sign-in", nil, "next", next, "at", query.Get("at"), "lang", query.Get("lang")), http.StatusSeeOther)
}

// unknown answers what no route takes: with a page, or with a problem where programs call.
func (p *portal) unknown(w http.ResponseWriter, r *http.Request) {
	problem := huma.Error404NotFound("nothing is at this address: check it for a typing mistake")
	allowed := p.Allowed(r)
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		problem = huma.Error405MethodNotAllowed("this address takes " + strings.Join(allowed, " or "))
	}
	root, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	if slices.Contains([]string{"v1", "admin", "api", "ws", "Consumer", "metrics", ".well-known"}, root) {
		web.WriteProblem(w, problem.GetStatus(), problem.Error())
		return
	}
	v := p.visit(w, r)
	p.render(v, v.failure(r.Context(), problem))
}
