package registry

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A transport answers without a network, which a simulated clock and a fuzzer both need.
type transport func(*http.Request) (status int, header http.Header, body string)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	status, header, body := f(r)
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}

var nowhere = &url.URL{Scheme: "http", Host: "127.0.0.1:1"}

func TestWaitingForATurnIsNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := newClient(Config{Rate: 0.5, Timeout: time.Second, UserAgent: "xrcat/1"}, "YTJ"), time.Now()
		var seconds []float64
		c.http.Transport = transport(func(r *http.Request) (int, http.Header, string) {
			equal(t, "user agent", r.UserAgent(), "xrcat/1")
			if seconds = append(seconds, time.Since(start).Seconds()); len(seconds) == 2 {
				return 429, http.Header{"Retry-After": {start.Add(time.Minute).UTC().Format(http.TimeFormat)}}, ""
			}
			return 200, nil, "{}"
		})
		for i := range 4 {
			equal(t, "failed", c.getJSON(t.Context(), nowhere, nil, &struct{}{}) != nil, i == 1)
		}
		equal(t, "seconds at which requests began", seconds, []float64{0, 2, 60, 62})
	})
}
