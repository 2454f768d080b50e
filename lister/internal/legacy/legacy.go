// Package legacy answers X-Road Catalog 3.0.7's clients: SOAP under /ws, REST under /api, and
// under /Consumer the JSON that X-Road's REST adapter made of the SOAP replies. All are views
// over the catalogue. A reply is whole or fails: it is never a shorter list.
//
// The exported types are the messages, named as in that system's WSDL.
package legacy

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/lister/internal/legacy/wire"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Options are the settings of the old interfaces.
type Options struct {
	// SharedParams names a shared-params.xml to list servers and descriptors from, in place of
	// the catalogue. It is read for each request.
	SharedParams string
}

type face struct {
	*web.Site
	options Options
	front   func(ours http.Handler) http.Handler
}

// Mount adds the routes, each behind the guard and then front. A handler that fails in
// mid-reply panics with http.ErrAbortHandler.
func Mount(site *web.Site, options Options, front func(ours http.Handler) http.Handler) error {
	f := &face{site, options, front}
	if f.Timezone == nil {
		f.Timezone = time.UTC
	}
	if options.SharedParams != "" {
		if _, err := f.readSharedParams(); err != nil {
			return err
		}
	}
	f.mountSOAP()
	f.mountAdapter()
	f.mountREST()
	return nil
}

// handle mounts a route that the cut-over may pass on to the old system. Only our own answer has a cost.
func (f *face) handle(pattern string, scope access.Scope, cost web.Cost, refuse web.Refusal, handler http.HandlerFunc) {
	f.Handle(pattern, web.Needs(scope).Costing(web.Direct), f.front(f.Answer(cost, refuse, handler)))
}

// TidyPaths lets the old routes take doubled and final slashes, which ServeMux would redirect
// or refuse. CKAN sends //Consumer/… if its source's address ends in a slash.
func TidyPaths(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := r.URL.EscapedPath()
		clean := path.Clean(given)
		if clean != given {
			first, _, _ := strings.Cut(strings.TrimPrefix(clean, "/"), "/")
			switch first {
			case "ws", "api", "Consumer", "rest-adapter-service":
				r = r.Clone(r.Context())
				r.URL.RawPath = clean
				r.URL.Path, _ = url.PathUnescape(clean) // it was escaped just now
			}
		}
		next.ServeHTTP(w, r)
	})
}

// send answers with what write produces. If write fails before anything has been sent, send returns the error, so that
// the caller can answer otherwise. After that point it can only break the connection.
func (f *face) send(w http.ResponseWriter, r *http.Request, contentType string, write func(*wire.Writer) error) error {
	w.Header().Set("Content-Type", contentType)
	out := wire.NewWriter(w, f.Timezone)
	err := write(out)
	if err == nil {
		_ = out.Flush() // the caller has gone
	} else if out.Sent() {
		f.logFailure(r, err)
		panic(http.ErrAbortHandler)
	}
	return err
}

// refuse answers with a status and a short message in JSON.
func (f *face) refuse(w http.ResponseWriter, contentType string, status int, message any) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	out := wire.NewWriter(w, f.Timezone)
	if out.REST(message) == nil {
		_ = out.Flush() // the caller has gone
	}
}

func (f *face) logFailure(r *http.Request, err error) {
	if r.Context().Err() == nil {
		f.Log.ErrorContext(r.Context(), "a request failed", "route", r.Pattern, "error", err)
	}
}

// storable makes a caller's text safe to look up. PostgreSQL refuses NUL and invalid UTF-8.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

func convert[From, To any](values []From, f func(From) To) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}

// streamOf converts values as they are written.
func streamOf[From, To any](values []From, f func(From) To) wire.Stream[To] {
	return func(yield func(To) error) error {
		for _, v := range values {
			if err := yield(f(v)); err != nil {
				return err
			}
		}
		return nil
	}
}

// orNull returns nil for empty text, which is written as null.
func orNull[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}
