package cutover

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/lister/internal/web"
)

const unreachable = "X-Road Catalog, which answers this call, cannot be reached: try again"

const unreachableFault = `<SOAP-ENV:Envelope xmlns:SOAP-ENV="http://schemas.xmlsoap.org/soap/envelope/"><SOAP-ENV:Header/>` +
	`<SOAP-ENV:Body><SOAP-ENV:Fault><faultcode>SOAP-ENV:Server</faultcode><faultstring xml:lang="en">` + unreachable +
	`</faultstring></SOAP-ENV:Fault></SOAP-ENV:Body></SOAP-ENV:Envelope>`

// newProxy passes calls on to a part of the old system. Without an address it is nil.
func newProxy(site *web.Site, flag, address string) (http.Handler, error) {
	if address == "" {
		return nil, nil
	}
	base, err := url.Parse(address)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || base.User != nil || base.RawQuery != "" {
		return nil, fmt.Errorf("%s: want http://HOST:PORT[/PATH] or the same with https, without a password or a query", flag)
	}
	base.Path = strings.TrimRight(base.Path, "/")
	for _, face := range []face{soapFace, restFace, adapterFace} { // the address may have been copied from a client's settings
		base.Path = strings.TrimSuffix(base.Path, string(face))
	}
	// Use no proxy from the environment, so that only the address that the administrator set is contacted.
	transport := &http.Transport{
		DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext, TLSHandshakeTimeout: 10 * time.Second,
		ResponseHeaderTimeout: 9 * time.Minute, IdleConnTimeout: 15 * time.Second, MaxIdleConnsPerHost: 16, DisableCompression: true,
	}
	context.AfterFunc(site.Life, transport.CloseIdleConnections)
	via := "1.1 xrcat-" + rand.Text()
	proxy := &httputil.ReverseProxy{
		Transport: transport, FlushInterval: 100 * time.Millisecond, ErrorLog: slog.NewLogLogger(site.Log.Handler(), slog.LevelWarn),
		Rewrite: func(r *httputil.ProxyRequest) {
			to := r.Out.URL
			trim := func(path string) string {
				return "/" + strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(path, "/"), "rest-adapter-service"), "/")
			}
			to.Path, to.RawPath = trim(to.Path), trim(to.EscapedPath())
			r.SetURL(base)
			// xrcat reads the replies, so they must not be compressed. The lister compresses them for the caller.
			for _, name := range []string{"Authorization", "Cookie", "Accept-Encoding", "Connection", "Upgrade", "Expect"} {
				r.Out.Header.Del(name)
			}
			r.Out.Header.Add("Via", via)
			// This header is not sent. It makes net/http repeat a POST if its idle connection was closed.
			r.Out.Header["Idempotency-Key"] = nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				site.Log.WarnContext(r.Context(), "the old system cannot be reached", "setting", flag, "error", err)
			}
			if r.Method != http.MethodPost {
				web.WriteProblem(w, http.StatusBadGateway, unreachable)
				return
			}
			w.Header().Set("Content-Type", "text/xml;charset=utf-8")
			w.WriteHeader(http.StatusBadGateway)
			_, _ = io.WriteString(w, unreachableFault) // the caller has gone
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if slices.Contains(r.Header.Values("Via"), via) {
			web.WriteProblem(w, http.StatusLoopDetected, flag+" leads back to xrcat: give it the old system's own address")
			return
		}
		proxy.ServeHTTP(w, r)
	}), nil
}
