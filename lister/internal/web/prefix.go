package web

import (
	"context"
	"html"
	"net/http"
	"net/url"
	"strings"
)

// With a path in --public-url, every route is served under that path, the prefix, as well as without it.
// Handlers and pages know nothing of it. It is taken off each request here, and put on each link,
// redirect and cookie on the way out.

// An arrival is what the way by which a request came means for its cookies.
type arrival struct {
	// prefix is empty for a request that was made directly, and without the prefix.
	prefix string
	// secure says that the browser uses the public URL, and that this is HTTPS.
	secure bool
}

type arrivalKey struct{}

// publicURL gives PublicURL in parts, all of which are empty if there is none.
func (s *Site) publicURL() *url.URL {
	public, err := url.Parse(s.PublicURL)
	if err != nil {
		return &url.URL{}
	}
	return public
}

// UnderPrefix serves next under the prefix too.
func (s *Site) UnderPrefix(next http.Handler) http.Handler {
	public := s.publicURL()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		inner, prefixed := s.withoutPrefix(r)
		proxied := r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Forwarded-Host")+r.Header.Get("Forwarded") != ""
		came := arrival{secure: public.Scheme == "https" && (proxied || strings.EqualFold(r.Host, public.Host))}
		if prefixed || proxied { // a proxy may have taken the prefix off
			came.prefix = s.prefix
		}
		r = r.WithContext(context.WithValue(r.Context(), arrivalKey{}, came))
		r.URL = inner
		next.ServeHTTP(w, r)
	})
}

// withoutPrefix takes the prefix off a request's address. A prefix such as /api also begins routes
// of our own, so it stays on an address that has a route only with it.
func (s *Site) withoutPrefix(r *http.Request) (inner *url.URL, prefixed bool) {
	rest, found := strings.CutPrefix(r.URL.EscapedPath()+"/", s.prefix+"/")
	if s.prefix == "" || !found {
		return r.URL, false
	}
	inner = new(*r.URL)
	inner.RawPath = "/" + strings.TrimSuffix(rest, "/")
	inner.Path, _ = url.PathUnescape(inner.RawPath) // it was escaped just now
	if s.hasRoute(r.Method, r.URL) && !s.hasRoute(r.Method, inner) {
		return r.URL, false
	}
	return inner, true
}

func (s *Site) hasRoute(method string, address *url.URL) bool {
	_, pattern := s.mux.Handler(&http.Request{Method: method, URL: address})
	return pattern != "/" && pattern != ""
}

// Relink puts the prefix before each of a page's addresses that begins at the root. The page is
// searched as plain text, which is safe because a template escapes every quotation mark in text.
func (s *Site) Relink(page string) string {
	if s.prefix == "" {
		return page
	}
	return s.links.Replace(page)
}

func newLinkReplacer(prefix string) *strings.Replacer {
	var pairs []string
	for _, attribute := range []string{` href="`, ` src="`, ` action="`, ` formaction="`} {
		pairs = append(pairs, attribute+"//", attribute+"//", attribute+"/", attribute+html.EscapeString(prefix)+"/")
	}
	return strings.NewReplacer(pairs...)
}

// relocate puts the prefix before the target of a redirect.
func (s *Site) relocate(header http.Header) {
	target := header.Get("Location")
	if strings.HasPrefix(target, "/") && !strings.HasPrefix(target, "//") {
		header.Set("Location", s.prefix+target)
	}
}
