package web

import (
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
}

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

// guard identifies the caller, refuses one whom the rule does not admit, and puts the grant in the context.
func (s *Site) guard(rule Rule, next http.Handler) http.Handler {
	if !rule.Open && !rule.Admin && len(rule.Scopes) == 0 {
		panic("a route needs a rule")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		grant := access.Anonymous(access.Catalog, access.Descriptions, access.Operations)
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && s.IsAdminToken(token) {
			grant = access.Administrator()
		}
		switch {
		case rule.Admin && s.AdminToken == "":
			WriteProblem(w, http.StatusNotFound, "/admin is off: start xrcat with --admin-token")
		case rule.Admin && !grant.Admin:
			w.Header().Set("WWW-Authenticate", "Bearer")
			WriteProblem(w, http.StatusUnauthorized, "send the administrator's token as Authorization: Bearer TOKEN")
		default:
			r.Body = http.MaxBytesReader(w, r.Body, s.MaxRequest+1)
			next.ServeHTTP(w, r.WithContext(access.With(r.Context(), grant)))
		}
	})
}
