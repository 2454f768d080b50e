// Package xroad asks one Security Server X-Road's metaservices.
//
// A call returns a whole answer or a *faults.Fault, and never part of a list. A cancelled context returns its own
// error. Every call has a deadline and a size limit, is sent once, and goes only to the configured server.
package xroad

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

// Config says which server to ask, as whom, and within which limits.
// A zero timeout or limit means its default.
type Config struct {
	// Server is an http or https URL, which may have a path prefix.
	Server string
	// Client is who we are. With an empty Code it is a member.
	Client catalog.SubsystemID
	// Timeout is the deadline of one call, its body included.
	Timeout time.Duration
	// The files are PEM. Without a KeyFile, the key is looked for in CertFile.
	// Pin is the SHA-256 of the server's certificate in hexadecimal, colons optional.
	CertFile, KeyFile, CAFile, ServerName, Pin string
	// MaxDescription limits descriptions and listMethods replies, in bytes.
	// MaxList limits listClients and the unpacked global configuration.
	MaxDescription, MaxList int64
	MaxDepth                int
	UserAgent               string
}

const defaultDepth = 200

// A Client is safe for concurrent use.
type Client struct {
	cfg       Config
	base      string // the server's URL without a final slash
	transport *http.Transport
	restID    string // our identifier as a header value
	soapStart string // every envelope, up to and including our identifier
}

// New checks the configuration and reads its files. It contacts nobody.
func New(cfg Config) (*Client, error) {
	server, err := parseServer(cfg.Server)
	if err != nil {
		return nil, err
	}
	if _, err := catalog.ParseID(string(cfg.Client.ID())); err != nil {
		return nil, fmt.Errorf("--client: %w; give INSTANCE/CLASS/CODE[/SUBSYSTEM] as registered on the Security Server", err)
	}
	if cfg.Timeout < 0 || cfg.MaxDescription < 0 || cfg.MaxList < 0 || cfg.MaxDepth < 0 {
		return nil, errors.New("--timeout, --max-description, --max-list and --max-depth cannot be negative; give a value above zero")
	}
	const ceiling = 1 << 60 // leaves room to add to a limit
	cfg.Timeout = cmp.Or(cfg.Timeout, 75*time.Second)
	cfg.MaxDescription = min(cmp.Or(cfg.MaxDescription, 32<<20), ceiling)
	cfg.MaxList = min(cmp.Or(cfg.MaxList, 256<<20), ceiling)
	cfg.MaxDepth = cmp.Or(cfg.MaxDepth, defaultDepth)
	cfg.UserAgent = cmp.Or(cfg.UserAgent, "xrcat")
	transport, err := newTransport(cfg, server)
	if err != nil {
		return nil, err
	}
	return &Client{
		cfg: cfg, base: strings.TrimRight(server.String(), "/"), transport: transport,
		restID: restPath(cfg.Client.Member, cfg.Client.Code), soapStart: soapStart(cfg.Client),
	}, nil
}

// parseServer checks the URL in --server. Its error never quotes the URL, which may hold a password.
func parseServer(text string) (*url.URL, error) {
	server, err := url.Parse(strings.TrimSpace(text))
	var problem string
	switch {
	case err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Hostname() == "":
		problem = "not an http or https URL"
	case server.User != nil:
		problem = "the URL holds a user name or password, which X-Road does not use"
	case server.RawQuery != "" || server.ForceQuery || server.Fragment != "":
		problem = "the URL has a query or a fragment"
	default:
		port, err := strconv.ParseUint(cmp.Or(server.Port(), "80"), 10, 16)
		if err == nil && port > 0 {
			return server, nil
		}
		problem = "the port is not between 1 and 65535"
	}
	return nil, fmt.Errorf("--server: %s; give the Security Server's address for information systems, such as https://ss.example.org:8443",
		problem)
}

// Close drops the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

type messageIDKey struct{}

// WithMessageID sets the X-Road message id of a call made with the returned context.
// Without it, each call gets a fresh one.
func WithMessageID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, messageIDKey{}, id)
}

func messageID(ctx context.Context) string {
	if id, _ := ctx.Value(messageIDKey{}).(string); id != "" {
		return id
	}
	return uuid.NewString()
}

// A request is one call, ready to send.
type request struct {
	call      catalog.Call
	messageID string // empty for the calls that our server answers by itself
	path      string
	header    http.Header
	envelope  string // makes it a POST
}

// isLocal reports whether our own server answers the call.
func isLocal(call catalog.Call) bool {
	return call == catalog.ListClients || call == catalog.GlobalConf
}

// do makes a call, and passes the reply to parse once it has arrived whole and within its size limit.
func do[T any](parent context.Context, c *Client, req request, parse func(*reply) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(parent, c.cfg.Timeout)
	defer cancel()
	var result, none T
	r, err := c.send(ctx, req)
	if err == nil {
		defer r.close()
		result, err = parse(r)
		if err == nil {
			return result, nil
		}
	}
	if errors.Is(parent.Err(), context.Canceled) {
		return none, parent.Err()
	}
	var fault *faults.Fault
	if ctx.Err() != nil && !errors.As(err, new(*refusal)) {
		fault = timedOut(req.call)
	} else {
		fault = c.explain(req.call, err)
	}
	fault.MessageID = req.messageID
	return none, fault
}

func (c *Client) send(ctx context.Context, req request) (*reply, error) {
	// A GET gets an empty body that cannot be rewound. Otherwise net/http would repeat it on every idle connection when
	// one breaks, and each repeat is a message that two servers sign and log.
	method, body := http.MethodGet, io.MultiReader()
	if req.envelope != "" {
		method, body = http.MethodPost, strings.NewReader(req.envelope)
	}
	out, err := http.NewRequestWithContext(ctx, method, c.base+req.path, body)
	if err != nil {
		return nil, err
	}
	out.Header = req.header
	out.Header.Set("User-Agent", c.cfg.UserAgent)
	resp, err := c.transport.RoundTrip(out) // unlike an http.Client, follows no redirect
	if err != nil {
		return nil, &brokenError{err}
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || resp.Header.Get("X-Road-Error") != "" {
		return nil, readError(ctx, resp, c.cfg.MaxDepth)
	}
	if req.call == catalog.ListClients {
		if err := checkClock(resp.Header); err != nil {
			return nil, err
		}
	}
	limit := c.cfg.MaxDescription
	switch {
	case isLocal(req.call):
		limit = c.cfg.MaxList
	case req.call == catalog.GetWSDL:
		limit += maxWrapping
	}
	if resp.ContentLength > limit {
		return nil, errTooLarge
	}
	return spool(ctx, resp, limit, c.cfg.MaxDepth)
}
