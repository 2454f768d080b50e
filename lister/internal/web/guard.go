package web

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/xrcat/xrcat/internal/access"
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

// IsAdminToken compares in constant time.
func (s *Site) IsAdminToken(token string) bool {
	given, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.AdminToken))
	return s.AdminToken != "" && subtle.ConstantTimeCompare(given[:], want[:]) == 1
}

// Page makes the rule that of a page: a session counts for its forms, and other sites cannot post them.
func (r Rule) Page(refuse Refusal) Rule {
	r.Refuse = refuse
	return r
}

// guard identifies the caller, refuses one whom the rule does not admit, and puts the grant in the context.
func (s *Site) guard(rule Rule, next http.Handler) http.Handler {
	if !rule.Open && !rule.Admin && len(rule.Scopes) == 0 {
		panic("a route needs a rule")
	}
	refuse := rule.Refuse
	if refuse == nil {
		refuse = refuseWithProblem
	}
	var origins http.CrossOriginProtection
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		grant := s.identify(r, rule)
		r = r.WithContext(access.With(r.Context(), grant))
		switch {
		case rule.Refuse != nil && origins.Check(r) != nil:
			refuse(w, r, http.StatusForbidden, "this form was sent from another site: open the page here and send it again")
		case rule.Admin && s.AdminToken == "":
			refuse(w, r, http.StatusNotFound, "/admin is off: start xrcat with --admin-token")
		case rule.Admin && !grant.Admin:
			refuse(w, r, http.StatusUnauthorized, "send the administrator's token as Authorization: Bearer TOKEN")
		default:
			r.Body = http.MaxBytesReader(w, r.Body, cmp.Or(rule.MaxBody, s.MaxRequest)+1)
			next.ServeHTTP(w, r)
		}
	})
}

// identify says who calls. A browser sends its cookie unasked, so a session counts only for
// pages, whose forms other sites cannot post, and for the downloads that pages link to.
func (s *Site) identify(r *http.Request, rule Rule) access.Grant {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && s.IsAdminToken(token) {
		return access.Administrator()
	}
	if rule.Refuse != nil || !rule.Admin && r.Method == http.MethodGet {
		if grant, ok := s.session(r); ok {
			return grant
		}
	}
	return access.Anonymous(access.Catalog, access.Descriptions, access.Operations)
}

func refuseWithProblem(w http.ResponseWriter, _ *http.Request, status int, reason string) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	WriteProblem(w, status, reason)
}
