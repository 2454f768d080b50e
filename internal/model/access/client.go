package access

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
)

// A Client is a program or a person that the administrator has registered.
type Client struct {
	Name string `json:"name"`
	Profile
	// Person is zero unless the client was registered by signing in through OpenID Connect.
	Person     Person      `json:"person,omitzero" required:"false"`
	Created    time.Time   `json:"created"`
	Tokens     []Token     `json:"tokens"`
	Agreements []Agreement `json:"agreements"`
}

// A Profile is how a client is known without a token, and how often it may call.
type Profile struct {
	Note         string     `json:"note,omitempty" doc:"For the administrator, such as whom to contact"`
	XRoad        catalog.ID `json:"xroad_id,omitempty" doc:"Its member or subsystem, believed only from a trusted Security Server"`
	Certificates []string   `json:"certificates,omitempty" doc:"Its TLS client certificates, each as a SHA-256 or in PEM"`
	RateLimit    int        `json:"rate_limit,omitempty" doc:"Requests a minute, in each lister; none if absent"`
}

// Terms are what an agreement gives.
type Terms struct {
	Scopes  []Scope      `json:"scopes" enum:"catalog,descriptions,operations,usage,overview,annotate,replicate,watch"`
	Under   []catalog.ID `json:"under,omitempty" doc:"Members and subsystems; the whole catalogue if absent"`
	Expires time.Time    `json:"expires,omitzero" required:"false" doc:"The first moment at which it no longer holds; never if absent"`
}

// An Agreement gives a client scopes.
type Agreement struct {
	ID string `json:"id"`
	Terms
	Created time.Time `json:"created"`
}

// Expired reports whether the terms have ended.
func (t Terms) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// Gives says which scopes the terms give, and over what.
func (t Terms) Gives() string {
	return Join(t.Scopes) + " over " + cmp.Or(Join(t.Under), "the whole catalogue")
}

// A Token is what the database keeps of a bearer token. It is not enough to sign in with.
type Token struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Hash is the SHA-256 of the token's Key.
	Hash string `json:"-"`
}

// An IssuedToken is a token as it is shown, once.
type IssuedToken struct {
	Token
	Text string `json:"token" doc:"Send it as Authorization: Bearer TOKEN. It cannot be shown again"`
}

// Key stands for a token or a cookie, so that neither is stored. They are random, so a fast hash is enough.
func Key(token string) string { return Fingerprint([]byte(token)) }

// Fingerprint is a SHA-256 in hexadecimal.
func Fingerprint(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// newID names a token or an agreement. It is random, so that repeating an old order to delete one cannot delete a newer one.
func newID() string { return Key(rand.Text())[:8] }

// IssueToken adds a token. Its text is given this once, and cannot be had again.
func (c *Client) IssueToken(now time.Time) (text string, kept Token) {
	text = "xrcat_" + rand.Text()
	kept = Token{ID: newID(), Created: now, Hash: Fingerprint([]byte(Key(text)))}
	c.Tokens = append(c.Tokens, kept)
	return text, kept
}

// HasToken reports whether one of the client's tokens has that hash.
func (c *Client) HasToken(hash string) bool {
	return slices.ContainsFunc(c.Tokens, func(t Token) bool { return t.Hash == hash })
}

// RevokeToken ends a token and its sessions, or gives errkind.ErrNotFound.
func (c *Client) RevokeToken(id string) error {
	i := slices.IndexFunc(c.Tokens, func(t Token) bool { return t.ID == id })
	if i < 0 { // the error does not quote the id, which may be the token itself by mistake
		return fmt.Errorf("a token of %s with that id: %w", c.Name, errkind.ErrNotFound)
	}
	c.Tokens = slices.Delete(c.Tokens, i, i+1)
	return nil
}

// Agree adds an agreement, or gives ErrInvalid.
func (c *Client) Agree(terms Terms, now time.Time) (Agreement, error) {
	terms, err := terms.tidy(now)
	if err != nil {
		return Agreement{}, err
	}
	agreement := Agreement{ID: newID(), Terms: terms, Created: now}
	c.Agreements = append(c.Agreements, agreement)
	return agreement, nil
}

// EndAgreement removes an agreement, or gives errkind.ErrNotFound.
func (c *Client) EndAgreement(id string) error {
	i := slices.IndexFunc(c.Agreements, func(a Agreement) bool { return a.ID == id })
	if i < 0 {
		return fmt.Errorf("agreement %q: %w", id, errkind.ErrNotFound)
	}
	c.Agreements = slices.Delete(c.Agreements, i, i+1)
	return nil
}

// Grant is what the client may do at a time: all that anyone may, and what its agreements add.
func (c *Client) Grant(public []Scope, now time.Time) Grant {
	grant := Anonymous(public...)
	grant.Client = c.Name
	for _, agreement := range c.Agreements {
		if agreement.Expired(now) {
			continue
		}
		roots := agreement.Under
		if len(roots) == 0 {
			roots = []catalog.ID{Everything}
		}
		for _, scope := range agreement.Scopes {
			for _, root := range roots {
				if !grant.Covers(scope, root) {
					grant.Roots[scope] = append(grant.Roots[scope], root)
				}
			}
		}
	}
	return grant
}
