package portal

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/lister/internal/web"
)

func (p *portal) mountSignIn() {
	p.page("GET /sign-in", web.Open, func(_ context.Context, v *visit) (screen, error) {
		return screen{title: "Sign in", body: signInPage(v.query.Get("next"), "")}, nil
	})
	p.page("POST /sign-in", web.Open, func(_ context.Context, v *visit) (screen, error) {
		next, token := v.r.PostFormValue("next"), strings.TrimSpace(v.r.PostFormValue("token"))
		if !p.SignIn(v.w, v.r, token) {
			return screen{title: "Sign in", status: http.StatusUnauthorized, body: signInPage(next, "That token is not known. It may have been revoked.")}, nil
		}
		if !isLocal(next) {
			next = "/signed-in"
		}
		return v.redirect(next)
	})
	// Only the next request has the new grant, and so knows where its holder can begin.
	p.page("GET /signed-in", web.Open, func(_ context.Context, v *visit) (screen, error) {
		if v.grant.Admin {
			return v.redirect("/manage")
		}
		return v.redirect(v.front())
	})
	p.page("POST /sign-out", web.Open, func(_ context.Context, v *visit) (screen, error) {
		p.SignOut(v.w, v.r)
		return v.redirect("/")
	})
}

// front is the first page that the visitor's scopes open.
func (v *visit) front() string {
	if !v.grant.Has(access.Catalog) && v.grant.Has(access.Operations) {
		return "/status"
	}
	return "/"
}

// isLocal reports whether a browser would stay on this site. It reads a backslash as a slash.
func isLocal(target string) bool {
	_, err := url.Parse(target)
	return err == nil && strings.HasPrefix(target, "/") && !strings.HasPrefix(target, "//") && !strings.Contains(target, `\`)
}
