package web

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
)

// maxTimings keeps Server-Timing within what proxies take. The log has every step.
const maxTimings = 40

// An exchange is one request and its reply, as the call log sees them.
type exchange struct {
	http.ResponseWriter
	site   *Site
	id     string
	began  time.Time
	call   access.Call
	status int
	// forwarded is true for a request made by Forward, whose reply passes through another exchange.
	forwarded bool

	// The guard sets these.
	request *http.Request
	client  string
	quiet   bool
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e := &exchange{ResponseWriter: w, site: s, id: fmt.Sprintf("%016x", rand.Uint64()), began: time.Now()}
	_, e.forwarded = forwardedBy(r)
	e.request = r.WithContext(access.During(r.Context(), &e.call))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("X-Request-Id", e.id)
	defer e.log() // also for a reply that is broken off
	s.mux.ServeHTTP(e, e.request)
	e.begin()
	s.checkDeclared(e.request, e.status)
	setWriteDeadline(w, time.Now().Add(s.traffic.stallTimeout)) // for what the server still has in its buffer
}

// isQuiet reports whether a route is a probe or an asset. Those are logged only for debugging, and count against no limit.
func isQuiet(pattern string) bool {
	return pattern == "GET /healthz" || pattern == "GET /readyz" || strings.HasPrefix(pattern, "GET /assets/")
}

func (e *exchange) WriteHeader(status int) {
	if e.status == 0 && status >= http.StatusOK {
		e.status = status
		if status == http.StatusUnauthorized {
			e.Header().Set("WWW-Authenticate", "Bearer")
		}
		if !e.forwarded {
			e.site.relocate(e.Header())
		}
		timings := e.call.Timings()
		timings = append(timings[:min(len(timings), maxTimings)], access.Timing{Name: "total", Took: time.Since(e.began)})
		e.Header().Set("Server-Timing", serverTiming(timings))
	}
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) begin() {
	if e.status == 0 {
		e.WriteHeader(http.StatusOK)
	}
}

func (e *exchange) Write(p []byte) (int, error) {
	e.begin()
	return writeInPieces(e.ResponseWriter, p, e.site.traffic.stallTimeout)
}

func (e *exchange) Flush() {
	e.begin()
	_ = http.NewResponseController(e.ResponseWriter).Flush() // the caller has gone
}

func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// log names the route by its pattern, since a path or a query holds what the caller looked for.
func (e *exchange) log() {
	ctx := e.request.Context()
	level := slog.LevelInfo
	if e.quiet {
		level = slog.LevelDebug
	}
	if !e.site.Log.Enabled(ctx, level) {
		return
	}
	var steps []slog.Attr
	for _, t := range e.call.Timings() {
		steps = append(steps, slog.Float64(t.Name, milliseconds(t.Took)))
	}
	e.site.Log.LogAttrs(ctx, level, "request",
		slog.String("id", e.id), slog.String("client", cmp.Or(e.client, access.Nobody)),
		slog.String("from", e.site.callerAddress(e.request).String()),
		slog.String("route", e.request.Pattern), slog.Int("status", e.status),
		slog.GroupAttrs("ms", append(steps, slog.Float64("total", milliseconds(time.Since(e.began))))...))
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// serverTiming writes the header. It allows only plain words as names, so a subsystem's identifier goes into desc.
func serverTiming(timings []access.Timing) string {
	var header []byte
	for i, t := range timings {
		if i > 0 {
			header = append(header, ", "...)
		}
		if t.Name != "" && strings.Trim(t.Name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == "" {
			header = append(header, t.Name...)
		} else {
			header = fmt.Appendf(header, `source;desc="%s"`, strings.ReplaceAll(url.PathEscape(t.Name), "%2F", "/"))
		}
		header = strconv.AppendFloat(append(header, ";dur="...), milliseconds(t.Took), 'f', -1, 64)
	}
	return string(header)
}
