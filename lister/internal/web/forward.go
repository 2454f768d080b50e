package web

import (
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Forward answers a request with the reply to another, which is made inside this process by the
// same caller. It passes the guard like any other, and has its own line in the call log.
func (s *Site) Forward(w http.ResponseWriter, r *http.Request, method, target, body string) {
	address, err := url.ParseRequestURI(target)
	if err != nil {
		WriteProblem(w, http.StatusBadRequest, "the address cannot be read")
		return
	}
	inner := &http.Request{
		Method: method, URL: address, RequestURI: target, Host: r.Host, RemoteAddr: r.RemoteAddr, TLS: r.TLS, Header: r.Header.Clone(),
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}
	for _, name := range []string{"Accept", "Accept-Encoding", "If-None-Match", "Content-Length"} {
		inner.Header.Del(name)
	}
	inner.Header.Set("Content-Type", "application/json")
	s.ServeHTTP(w, inner.WithContext(r.Context()))
}

// forwardedBy gives the pass of the request that forwarded this one, if any did. Ask before the guard has added the request's own.
func forwardedBy(r *http.Request) (outer pass, forwarded bool) {
	outer, forwarded = r.Context().Value(passKey{}).(pass)
	return outer, forwarded
}
