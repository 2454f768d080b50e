package portal

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/xrcat/xrcat/lister/internal/web"
)

func (p *portal) mountSignIn() {
	p.page("GET /sign-in", web.Open, func(_ context.Context, v *visit) (screen, error) {
		return screen{title: "Sign in", body: signInPage(v.query.Get("next"), "")}, nil
	})
	p.page("POST /sign-in", web.Open, func(_ context.Context, v *visit) (screen, error) {
		next := v.r.PostFormValue("next")
		if !p.SignIn(v.w, v.r, strings.TrimSpace(v.r.PostFormValue("token"))) {
			return screen{title: "Sign in", status: http.StatusUnauthorized, body: signInPage(next, "That is not the token.")}, nil
		}
		if !isLocal(next) {
			next = "/manage"
		}
		return v.redirect(next)
	})
	p.page("POST /sign-out", web.Open, func(_ context.Context, v *visit) (screen, error) {
		p.SignOut(v.w, v.r)
		return v.redirect("/")
	})
}

// isLocal reports whether a browser would stay on this site. It reads a backslash as a slash.
func isLocal(target string) bool {
	_, err := url.Parse(target)
	return err == nil && strings.HasPrefix(target, "/") && !strings.HasPrefix(target, "//") && !strings.Contains(target, `\`)
}
