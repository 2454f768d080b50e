package web

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/model/access"
)

// A Rule says who may call a route. What the caller then sees is limited by the store.
type Rule struct {
	// Open routes are for anyone.
	Open bool
	// Admin routes are for the administrator.
	Admin bool
	// Scopes are all needed, over at least a part of the catalogue.
	Scopes []access.Scope
	// Refuse marks a page for browsers, and answers in place of a problem document.
	Refuse Refusal
	// MaxBody, if set, bounds the request's body in place of MaxRequest.
	MaxBody int64
	// Cost says how its replies are made under a crowd.
	Cost Cost
}

// A Refusal tells a caller why the guard did not let them in.
type Refusal func(w http.ResponseWriter, r *http.Request, status int, reason string)

// The rules that name no scope.
var (
	Open  = Rule{Open: true}
	Admin = Rule{Admin: true}
)

// Needs is the rule of a route for those who have the scopes.
func Needs(scopes ...access.Scope) Rule { return Rule{Scopes: scopes} }

// Page makes the rule that of a page: a session counts for its forms, and other sites cannot post them.
func (r Rule) Page(refuse Refusal) Rule {
	r.Refuse = refuse
	return r
}

// A pass is the rule and the credentials by which the guard admitted a request. Readmit and Forward use them again.
type pass struct {
	rule        Rule
	credentials credentials
}

type passKey struct{}

// guard identifies the caller, refuses one whom the rule does not admit, and puts the grant in the context.
func (s *Site) guard(pattern string, rule Rule, next http.Handler) http.Handler {
	if !rule.Open && !rule.Admin && len(rule.Scopes) == 0 {
		panic("a route needs a rule")
	}
	next = s.Answer(costOf(pattern, rule), rule.Refuse, next)
	var origins http.CrossOriginProtection
	if s.PublicURL != "" { // a proxy may not pass the browser's Host on
		_ = origins.AddTrustedOrigin(s.publicURL().Scheme + "://" + s.publicURL().Host) // it has the form of an origin
	}
	quiet := isQuiet(pattern)
	route := strings.ReplaceAll(pattern, "...}", "}")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := pass{rule, s.credentials(r, rule)}
		who, problem := s.identify(r.Context(), p.credentials, rosterAge)
		e := w.(*exchange)
		ctx := access.With(r.Context(), who.Grant)
		ctx = access.Through(ctx, access.Origin{From: s.callerAddress(r).String(), What: route, Request: e.id})
		r = r.WithContext(context.WithValue(ctx, passKey{}, p))
		// A browser sends a cookie or a certificate whichever site made the form.
		if problem == nil && (rule.Refuse != nil || p.credentials.certificate != "") && origins.Check(r) != nil {
			problem = huma.Error403Forbidden("this form was sent from another site: open the page here and send it again")
		}
		if problem == nil && !quiet {
			problem = s.throttle(w, r, who)
		}
		if problem == nil {
			problem = s.admit(rule, who.Grant)
		}
		if !rule.Open { // the reply is this caller's own
			w.Header().Set("Cache-Control", "private, no-cache")
			w.Header().Add("Vary", "Authorization, Cookie, X-Road-Client")
		}
		e.request, e.client, e.quiet = r, who.Client, quiet
		access.Spent(r.Context(), "access", time.Since(e.began))
		switch {
		case problem == nil:
			// The server's own writer is told to close the connection after too long a body.
			r.Body = http.MaxBytesReader(e.ResponseWriter, r.Body, cmp.Or(rule.MaxBody, s.MaxRequest)+1)
			next.ServeHTTP(w, r)
		case rule.Refuse != nil && problem != errWrongToken: // signing in would not mend the header
			rule.Refuse(w, r, problem.GetStatus(), problem.Error())
		default:
			WriteProblem(w, problem.GetStatus(), problem.Error())
		}
	})
}

// HasAdministrator reports whether anyone can administer this lister, by token or as a person.
func (s *Site) HasAdministrator() bool { return s.AdminToken != "" || s.OIDC.Roles.HasAdmin() }

// admit applies a rule to a grant.
func (s *Site) admit(rule Rule, grant access.Grant) huma.StatusError {
	switch {
	case rule.Admin && !s.HasAdministrator():
		return huma.Error404NotFound("/admin is off: start xrcat with --admin-token")
	case rule.Admin && !grant.Admin:
		return huma.Error401Unauthorized("send the administrator's token as Authorization: Bearer TOKEN")
	}
	for _, scope := range rule.Scopes {
		switch {
		case grant.Has(scope):
		case grant.Client == "":
			return huma.Error401Unauthorized(fmt.Sprintf(
				"this needs the scope %s: register with the catalogue's administrator, "+
					"and send your token as Authorization: Bearer TOKEN", scope))
		default:
			return huma.Error403Forbidden(fmt.Sprintf(
				"this needs the scope %s, and %s has no agreement in force that gives it: ask the catalogue's administrator",
				scope, grant.Client))
		}
	}
	return nil
}

// Readmit puts a request that has waited through the guard again, by the clients as they are
// this moment, and gives its context with the grant that it now has.
func (s *Site) Readmit(ctx context.Context) (context.Context, error) {
	p, _ := ctx.Value(passKey{}).(pass)
	who, problem := s.identify(ctx, p.credentials, 0)
	if problem == nil {
		problem = s.admit(p.rule, who.Grant)
	}
	return access.With(ctx, who.Grant), problem
}

// throttle applies a client's own rate limit, or that of an anonymous caller's address.
func (s *Site) throttle(w http.ResponseWriter, r *http.Request, who caller) huma.StatusError {
	name, limit := who.Client, who.rateLimit
	if name == "" {
		name = "an anonymous caller at " + limitedAs(s.callerAddress(r)) // no client's name has spaces
		limit = s.Crowd.AnonymousRateLimit
	}
	wait := s.limits.Take(name, limit, s.Store.Now())
	if wait == 0 {
		return nil
	}
	seconds := strconv.Itoa(int(math.Ceil(wait.Seconds())))
	w.Header().Set("Retry-After", seconds)
	return huma.Error429TooManyRequests(fmt.Sprintf("%s may make %d requests a minute: try again in %s s", name, limit, seconds))
}
