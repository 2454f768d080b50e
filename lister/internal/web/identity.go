package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
)

const (
	// rosterAge is how long a change to a client by another process can go unnoticed.
	rosterAge = time.Second
	// rosterWithin is how long a request waits for the clients to be read.
	rosterWithin = 5 * time.Second
)

var errWrongToken = huma.Error401Unauthorized("this token is wrong or has been revoked: ask the catalogue's administrator for a new one")

// credentials are what a request shows of its caller. The first that is there decides.
type credentials struct {
	bearer  bool
	token   string
	session string
	// xroad is whom a trusted Security Server speaks for.
	xroad catalog.ID
	// certificate is the SHA-256 of the connection's.
	certificate string
}

type caller struct {
	access.Grant
	rateLimit int
}

func (s *Site) credentials(r *http.Request, rule Rule) (c credentials) {
	if outer, forwarded := forwardedBy(r); forwarded {
		return outer.credentials
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return credentials{bearer: true, token: strings.TrimSpace(token)}
	}
	// A browser sends its cookie unasked, so a session counts only for pages, whose forms other
	// sites cannot post, and for the downloads that pages link to.
	if rule.Refuse != nil || !rule.Admin && !rule.Open && r.Method == http.MethodGet {
		cookie, err := r.Cookie(sessionCookie)
		if err == nil {
			c.session = cookie.Value
		}
	}
	if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 { // the handshake has proved that the caller has its key
		c.certificate = access.Fingerprint(r.TLS.PeerCertificates[0].Raw)
	}
	if s.Trusted.Includes(addressOf(r), c.certificate) {
		// Such a server carries others' calls, so its certificate stands for none of them.
		c.xroad, c.certificate = s.vouchedFor(r), ""
	}
	return c
}

// addressOf is that of the connection itself: no header can change it.
func addressOf(r *http.Request) netip.Addr {
	source, _ := netip.ParseAddrPort(r.RemoteAddr)
	return source.Addr().Unmap().WithZone("")
}

// vouchedFor reads the identifier that a Security Server has checked. The header comes first,
// since the body of a REST call is the caller's to invent.
func (s *Site) vouchedFor(r *http.Request) catalog.ID {
	headers := r.Header.Values("X-Road-Client")
	switch {
	case len(headers) == 1:
		return access.HeaderClient(headers[0])
	case len(headers) > 1 || !strings.HasPrefix(r.Pattern, "POST /ws"):
		return ""
	}
	var read bytes.Buffer
	id := access.EnvelopeClient(io.TeeReader(io.LimitReader(r.Body, s.MaxRequest), &read))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&read, r.Body), r.Body}
	return id
}

// identify says who calls. A wrong token is refused. An ended session, or a certificate or
// identifier that nobody has registered, is as good as none.
func (s *Site) identify(ctx context.Context, c credentials, maxAge time.Duration) (caller, huma.StatusError) {
	switch {
	case c == credentials{}:
		return caller{Grant: s.anonymous}, nil
	case s.isAdminToken(c.token):
		return caller{Grant: access.Administrator()}, nil
	}
	roster, err := s.roster(ctx, maxAge)
	if err != nil {
		return caller{}, s.Problem(ctx, err)
	}
	if c.session != "" {
		who, ok, err := s.resume(ctx, roster, c.session)
		if err != nil {
			return caller{}, s.Problem(ctx, err)
		}
		if ok {
			return who, nil
		}
	}
	var client *access.Client
	switch {
	case c.bearer:
		client, _ = roster.ByKey(access.Key(c.token))
		if client == nil {
			return caller{}, errWrongToken
		}
	case c.xroad != "":
		client = roster.ByXRoad(c.xroad)
	default:
		client = roster.ByCertificate(c.certificate)
	}
	if client == nil {
		return caller{Grant: s.anonymous}, nil
	}
	return s.callerOf(client), nil
}

func (s *Site) callerOf(client *access.Client) caller {
	return caller{client.Grant(s.AnonymousScopes, s.Store.Now()), client.RateLimit}
}

// roster gives the clients. While the database is down it gives those that were read last, so that
// calls which are passed on to the old system keep working. With maxAge 0 it gives the error instead.
func (s *Site) roster(ctx context.Context, maxAge time.Duration) (*access.Roster, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rosterWithin)
	defer cancel()
	roster, err := s.Store.Roster(ctx, maxAge)
	if roster != nil && maxAge > 0 {
		return roster, nil
	}
	return roster, err
}

// isAdminToken compares in constant time.
func (s *Site) isAdminToken(token string) bool {
	given, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.AdminToken))
	return s.AdminToken != "" && subtle.ConstantTimeCompare(given[:], want[:]) == 1
}
