// Package xrcatapi is another xrcat, reached over HTTP, as one end of a replicator. It reads
// under its token's agreement, and only ever dials out.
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
	// patience is how often a request is repeated that the end asked to have later.
	patience = 5
)

// An End is one xrcat.
type End struct {
	base, token string
	client      *http.Client
	// terms are what the end last said that it is and takes. They are zero until it has.
	terms mirror.Found
}

// New contacts nobody. The token may be empty.
func New(address, token string) *End {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 2 * carriers
	return &End{base: strings.TrimRight(address, "/"), token: token, client: &http.Client{
		Transport: transport, Timeout: 5 * time.Minute,
		// Only the address that was set is contacted.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// A problem is a reply that is no success.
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

// tooLarge believes a proxy too.
func tooLarge(err error) bool {
	p, ok := errors.AsType[*problem](err)
	return ok && p.status == http.StatusRequestEntityTooLarge
}

const notXrcat = "this is not xrcat's answer: check the address"

// call sends in as JSON, or makes a GET if it is nil, and decodes the reply.
func call[Out any](ctx context.Context, e *End, path string, in any) (out Out, err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return out, err
		}
	}
	reply, err := e.send(ctx, path, "application/json", body)
	if err == nil && json.Unmarshal(reply, &out) != nil {
		err = fmt.Errorf("%s%s: %s", e.base, path, notXrcat)
	}
	return out, err
}

// send posts a body, or makes a GET without one. It waits where a quota asks it to.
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
		if response.StatusCode != http.StatusTooManyRequests || err != nil || seconds > 60 || try == patience {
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
