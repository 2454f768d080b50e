// Package xrcatapi makes another xrcat, reached over HTTP, one end of a replicator. It sees what its token's agreement
// allows, and only makes outgoing connections.
package xrcatapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/mirror"
)

const (
	maxReply = 256 << 20
	// maxRetries is how often a request is repeated after a 429 with a Retry-After.
	maxRetries = 5
)

// An End is one xrcat.
type End struct {
	base, token string
	client      *http.Client
	// terms say whether the end is a mirror and what it accepts from us. They are zero until the first lookup.
	terms mirror.Found
}

// New makes an End without contacting it. The token may be empty.
func New(address, token string) *End {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 2 * carriers
	return &End{base: strings.TrimRight(address, "/"), token: token, client: &http.Client{
		Transport: transport, Timeout: 5 * time.Minute,
		// Follow no redirect, so that only the configured address is contacted.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// A problem is a reply with a status other than 2xx.
type problem struct {
	request string
	status  int
	detail  string
}

func (p *problem) Error() string {
	return fmt.Sprintf("%s: %d %s: %s", p.request, p.status, http.StatusText(p.status), p.detail)
}

// answered reports whether err is xrcat's own reply, with one of the statuses.
func answered(err error, statuses ...int) bool {
	p, ok := errors.AsType[*problem](err)
	return ok && p.detail != notXrcat && slices.Contains(statuses, p.status)
}

// tooLarge reports whether err is a 413, from xrcat or from a proxy in front of it.
func tooLarge(err error) bool {
	p, ok := errors.AsType[*problem](err)
	return ok && p.status == http.StatusRequestEntityTooLarge
}

const notXrcat = "this is not xrcat's answer: check the address"

// call sends in as JSON, or makes a GET if it is nil, and decodes the reply.
func call[Out any](ctx context.Context, e *End, path string, in any) (out Out, err error) {
	var body []byte
	if in != nil {
		body, err = json.Marshal(in)
		if err != nil {
			return out, err
		}
	}
	reply, err := e.send(ctx, path, "application/json", body)
	if err == nil && json.Unmarshal(reply, &out) != nil {
		err = fmt.Errorf("%s%s: %s", e.base, path, notXrcat)
	}
	return out, err
}

// send posts a body, or makes a GET if it is nil. After a 429 it waits as Retry-After asks, and tries again.
func (e *End) send(ctx context.Context, path, mediaType string, body []byte) ([]byte, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	for try := 0; ; try++ {
		request, err := http.NewRequestWithContext(ctx, method, e.base+path, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		if body != nil {
			request.Header.Set("Content-Type", mediaType)
		}
		if e.token != "" {
			request.Header.Set("Authorization", "Bearer "+e.token)
		}
		response, err := e.client.Do(request)
		if err != nil {
			return nil, err
		}
		reply, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return nil, fmt.Errorf("%s %s: %w", method, request.URL.Path, err)
		}
		if response.StatusCode/100 == 2 {
			return reply, nil
		}
		seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
		if response.StatusCode != http.StatusTooManyRequests || err != nil || seconds > 60 || try == maxRetries {
			var document struct{ Detail string }
			_ = json.Unmarshal(reply, &document) // a proxy's page has no detail
			return nil, &problem{method + " " + request.URL.Path, response.StatusCode, cmp.Or(document.Detail, notXrcat)}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Duration(seconds) * time.Second):
		}
	}
}
