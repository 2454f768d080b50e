package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rs/cors"
)

// sharedRoots begin the paths that programs read. Pages and /admin are never shared with other sites.
var sharedRoots = []string{"v1", "api", "openapi.json", ".well-known", "catalogue-data"}

// WithCORS lets scripts on the sites of CORSOrigins read the API. A browser sends them no cookie
// of ours, so they read as anonymous callers or with a token of their own.
func (s *Site) WithCORS(next http.Handler) http.Handler {
	if len(s.CORSOrigins) == 0 {
		return next
	}
	allow := func(methods ...string) http.Handler {
		return cors.New(cors.Options{
			AllowedOrigins: s.CORSOrigins, AllowedMethods: methods, MaxAge: 600,
			AllowedHeaders: []string{"Accept", "Authorization", "Content-Type", "If-None-Match"},
			ExposedHeaders: []string{"Content-Disposition", "ETag", "Link", "Retry-After", "Server-Timing", "X-Request-Id"},
		}).Handler(next)
	}
	reads, lookups := allow(http.MethodGet, http.MethodHead), allow(http.MethodPost)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		root, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case r.URL.Path == "/v1/lookup": // the one read that is posted
			lookups.ServeHTTP(w, r)
		case slices.Contains(sharedRoots, root):
			reads.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
