package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/xrcat/xrcat/internal/model/faults"
)

const (
	maxReply      = 32 << 20
	maxErrorReply = 16 << 10
	maxRedirects  = 5
	maxRetryAfter = 5 * time.Minute
)

// A client makes one registry's requests. It keeps to the registry's rate, and contacts no other host.
type client struct {
	name      string // as in --registry
	title     string // as in a fault's cause
	key       string
	userAgent string
	timeout   time.Duration
	interval  time.Duration
	http      http.Client

	mu   sync.Mutex
	next time.Time // no request starts before it
}

func newClient(c Config, title string) *client {
	var interval time.Duration
	if c.Rate > 0 {
		interval = time.Duration(min(1/c.Rate, 24*60*60) * float64(time.Second))
	}
	return &client{
		name: c.Name, title: title, interval: interval,
		userAgent: cmp.Or(c.UserAgent, "xrcat"),
		timeout:   cmp.Or(max(c.Timeout, 0), 75*time.Second),
		// Redirects are followed by get, so that each waits for its turn.
		http: http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
}

// turn waits until a request may start. It checks again after waiting, since a Retry-After may have come meanwhile.
func (c *client) turn(ctx context.Context) error {
	for ctx.Err() == nil {
		c.mu.Lock()
		wait := time.Until(c.next)
		if wait <= 0 {
			c.next = time.Now().Add(c.interval)
			c.mu.Unlock()
			return nil
		}
		c.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	return ctx.Err()
}

// holdBack keeps all requests waiting for as long as a Retry-After header asks, and says how long that is.
func (c *client) holdBack(retryAfter string) time.Duration {
	wait := min(faults.ParseRetryAfter(retryAfter, time.Now()), maxRetryAfter)
	c.mu.Lock()
	defer c.mu.Unlock()
	if until := time.Now().Add(wait); until.After(c.next) {
		c.next = until
	}
	return wait
}

// get hands a reply of status 2xx or 304 to read. Any other is a *refusal.
func (c *client) get(ctx context.Context, address *url.URL, header http.Header, read func(*http.Response) error) error {
	for range 1 + maxRedirects {
		if err := c.turn(ctx); err != nil {
			return err
		}
		moved, err := c.once(ctx, address, header, read)
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case moved == nil:
			return err
		case moved.Host != address.Host || moved.Scheme != address.Scheme && moved.Scheme != "https":
			return c.misaddressed("redirected to another address, which is not followed", moved.Scheme+"://"+moved.Host+moved.Path)
		}
		address = moved
	}
	return c.misaddressed("kept redirecting", "")
}

func (c *client) once(ctx context.Context, address *url.URL, header http.Header, read func(*http.Response) error) (moved *url.URL, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, c.misaddressed("cannot be asked at its address", "")
	}
	maps.Copy(request.Header, header)
	request.Header.Set("User-Agent", c.userAgent)
	if c.key != "" {
		request.Header.Set("X-Api-Key", c.key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	defer response.Body.Close()
	status := response.StatusCode
	if status/100 == 2 || status == http.StatusNotModified {
		return nil, c.unreadable(ctx, read(response))
	}
	if moved, err := response.Location(); err == nil && status/100 == 3 {
		return moved, nil
	}
	wait := c.holdBack(response.Header.Get("Retry-After"))
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorReply)) // the status says enough if the body is cut off
	return nil, &refusal{c.refused(status, body, wait), status, body}
}

// getJSON decodes a whole reply.
func (c *client) getJSON(ctx context.Context, address *url.URL, query url.Values, into any) error {
	with := *address
	with.RawQuery = join("&", with.RawQuery, query.Encode())
	return c.get(ctx, &with, http.Header{"Accept": {"application/json"}}, func(response *http.Response) error {
		body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
		if err != nil {
			return err
		}
		if err := json.Unmarshal(bytes.TrimPrefix(body, []byte(bom)), into); err != nil {
			return c.invalid("answered with something other than its JSON", err.Error())
		}
		return nil
	})
}

const bom = "\uFEFF"

// A scalar is a code that a registry may write as a string or as a number.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	return json.Unmarshal(data, (*json.Number)(s))
}

// number returns the code as a number, or 0 if it is not one.
func (s scalar) number() int64 {
	n, _ := strconv.ParseInt(string(s), 10, 32)
	return n
}
