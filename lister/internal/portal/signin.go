package portal

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/lister/internal/oidc"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const (
	callbackPath = "/sign-in/callback"
	// attemptCookie holds a sign-in while the browser is at the provider.
	attemptCookie = "xrcat_sign_in"
	attemptLife   = 15 * time.Minute
)

func (p *portal) mountSignIn() {
	p.page("GET /sign-in", web.Open, func(_ context.Context, v *visit) (screen, error) {
		return v.signInScreen(v.query.Get("next"), http.StatusOK, ""), nil
	})
	p.page("POST /sign-in", web.Open, p.signInByToken)
	// Only the next request has the new grant, and so knows where its holder can begin.
	p.page("GET /signed-in", web.Open, func(_ context.Context, v *visit) (screen, error) {
		if v.grant.Admin {
			return v.redirect("/manage")
		}
		return v.redirect(v.to(v.front()))
	})
	p.page("POST /sign-out", web.Open, func(_ context.Context, v *visit) (screen, error) {
		if err := p.SignOut(v.w, v.r); err != nil {
			return screen{}, err
		}
		return v.redirect(v.to("/"))
	})
	if p.OIDC.Issuer != "" {
		people := peopleSignIn{oidc.New(p.OIDC)}
		p.page("GET /sign-in/provider", web.Open, people.begin)
		p.page("GET "+callbackPath, web.Open, people.finish)
	}
}

func (v *visit) signInScreen(next string, status int, problem string) screen {
	return screen{title: v.T("nav.sign_in"), status: status, body: signInPage(next, problem)}
}

func (p *portal) signInByToken(_ context.Context, v *visit) (screen, error) {
	next := v.r.PostFormValue("next")
	err := p.SignIn(v.w, v.r, strings.TrimSpace(v.r.PostFormValue("token")))
	if errors.Is(err, web.ErrUnknownToken) {
		return v.signInScreen(next, http.StatusUnauthorized, v.T("sign_in.unknown_token")), nil
	}
	if err != nil {
		return screen{}, err
	}
	return v.goOn(next)
}

// goOn leads whoever has signed in to the page that they wanted.
func (v *visit) goOn(next string) (screen, error) {
	if !isLocal(next) {
		next = v.to("/signed-in")
	}
	return v.redirect(next)
}

// peopleSignIn is the two halves of a sign-in through OpenID Connect.
type peopleSignIn struct{ provider *oidc.Provider }

// begin is reached by a link, since the pages' policy lets no form lead to another site.
func (s peopleSignIn) begin(ctx context.Context, v *visit) (screen, error) {
	next := v.query.Get("next")
	target, attempt, err := s.provider.Begin(ctx, v.Origin(v.r.Host)+callbackPath)
	if err != nil {
		return v.providerFailed(ctx, next, err), nil
	}
	if !isLocal(next) || len(next) > 1000 { // a cookie must stay small
		next = v.to("/signed-in")
	}
	kept := url.Values{"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "next": {next}}
	web.SetReturnCookie(v.w, v.r, attemptCookie, kept.Encode(), attemptLife)
	return v.redirect(target)
}

func (s peopleSignIn) finish(ctx context.Context, v *visit) (screen, error) {
	var kept url.Values
	cookie, err := v.r.Cookie(attemptCookie)
	if err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // one that we did not write has no state
	}
	attempt := oidc.Attempt{
		State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier"), Callback: v.Origin(v.r.Host) + callbackPath,
	}
	next, answer := kept.Get("next"), v.query
	v.query = url.Values{} // the page's own links must not repeat the provider's answer
	v.r.URL = &url.URL{Path: "/sign-in"}
	if attempt.State == "" || attempt.State != answer.Get("state") {
		return v.signInScreen(next, http.StatusBadRequest, v.T("sign_in.expired")), nil
	}
	web.SetReturnCookie(v.w, v.r, attemptCookie, "", -time.Second)
	if answer.Get("error") == "access_denied" {
		v.RefuseSignIn(ctx, v.OIDC.Issuer)
		return v.signInScreen(next, http.StatusForbidden, v.T("sign_in.denied")), nil
	}
	if answer.Has("error") {
		err := fmt.Errorf("the provider answered %.40q: %.200q", answer.Get("error"), answer.Get("error_description"))
		return v.providerFailed(ctx, next, err), nil
	}
	person, called, err := s.provider.Finish(ctx, attempt, answer.Get("code"))
	if err != nil {
		v.RefuseSignIn(ctx, v.OIDC.Issuer)
		return v.providerFailed(ctx, next, err), nil
	}
	if err := v.SignInPerson(v.w, v.r, person, called); err != nil {
		return screen{}, err
	}
	return v.goOn(next)
}

// providerFailed keeps the cause for the operator, since the visitor can do nothing about it.
func (v *visit) providerFailed(ctx context.Context, next string, err error) screen {
	v.Log.WarnContext(ctx, "a sign-in through OpenID Connect failed", "error", err)
	return v.signInScreen(next, http.StatusBadGateway, v.T("sign_in.provider_failed"))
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
