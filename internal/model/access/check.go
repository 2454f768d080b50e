package access

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
)

// The refusals of a change to a client.
var (
	ErrInvalid = errkind.ErrInvalid
	ErrTaken   = errkind.New(errkind.ErrConflict, "already registered")
)

const (
	// maxRoots bounds the members and subsystems in one client's agreements, since each of them lengthens its queries and cursors.
	maxRoots = 200
	maxNote  = 1000
)

// Scopes lists every scope.
var Scopes = []Scope{Catalog, Descriptions, Operations, Usage, Overview, Annotate, Replicate, Watch}

// Public are the scopes for reading, which anonymous callers have by default.
var Public = []Scope{Catalog, Descriptions, Operations}

var (
	nameForm        = regexp.MustCompile(`^[a-z0-9][a-z0-9._@-]{0,63}$`)
	fingerprintForm = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func invalid(format string, values ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, values...))
}

// ParseScopes reads names of scopes, and gives each once.
func ParseScopes[T ~string](names []T) ([]Scope, error) {
	scopes := []Scope{}
	for _, name := range names {
		scope := Scope(strings.ToLower(strings.TrimSpace(string(name))))
		if !slices.Contains(Scopes, scope) {
			return nil, fmt.Errorf("%q is no scope: want any of %s", name, Join(Scopes))
		}
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return scopes, nil
}

// Join lists scopes or identifiers for people.
func Join[T ~string](values []T) string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = string(v)
	}
	return strings.Join(words, ", ")
}

// ParseCertificate gives the SHA-256 of a certificate in PEM, or tidies one as openssl prints it.
func ParseCertificate(text string) (string, error) {
	start := strings.Index(text, "-----BEGIN CERTIFICATE-----")
	block, _ := pem.Decode([]byte(text[max(start, 0):]))
	if block != nil {
		_, err := x509.ParseCertificate(block.Bytes)
		if err == nil {
			return Fingerprint(block.Bytes), nil
		}
	}
	sum := strings.ToLower(strings.TrimSpace(text))
	sum = strings.TrimPrefix(sum, "sha256 fingerprint=")
	sum = strings.TrimPrefix(sum, "sha256:")
	sum = strings.ReplaceAll(sum, ":", "")
	if fingerprintForm.MatchString(sum) {
		return sum, nil
	}
	return "", errors.New("want a certificate in PEM, or its SHA-256 as openssl x509 -noout -fingerprint -sha256 prints it")
}

// TidyName gives the form in which a client's name is kept.
func TidyName(name string) string {
	return strings.ToLower(strings.ToValidUTF8(strings.ReplaceAll(strings.TrimSpace(name), "\x00", "?"), "?"))
}

func isReserved(name string) bool { return name == Administrator().Client || name == Nobody }

// Tidy brings a client to the form in which it is kept, or gives ErrInvalid.
func (c *Client) Tidy() (err error) {
	c.Name = TidyName(c.Name)
	switch {
	case !nameForm.MatchString(c.Name):
		return invalid("want a name of up to 64 letters a to z, digits and . _ @ -, which begins with a letter or a digit")
	case isReserved(c.Name):
		return invalid("the name %s is xrcat's own: choose another", c.Name)
	case c.RateLimit < 0:
		return invalid("want a rate limit in requests a minute, or 0 for none")
	case utf8.RuneCountInString(c.Note) > maxNote:
		return invalid("want a note of at most %d characters", maxNote)
	}
	if c.XRoad != "" {
		c.XRoad, err = parseRoot(c.XRoad)
		if err != nil {
			return err
		}
	}
	for i, certificate := range c.Certificates {
		c.Certificates[i], err = ParseCertificate(certificate)
		if err != nil {
			return invalid("certificate %d: %v", i+1, err)
		}
	}
	c.Certificates = slices.Compact(slices.Sorted(slices.Values(c.Certificates)))
	roots := map[catalog.ID]bool{}
	for _, agreement := range c.Agreements {
		for _, root := range agreement.Under {
			roots[root] = true
		}
	}
	if len(roots) > maxRoots {
		return invalid("a client's agreements can name %d members and subsystems: "+
			"name members in place of their subsystems, or end old agreements", maxRoots)
	}
	return nil
}

// Clash gives ErrTaken if a caller could be taken for both clients.
func (c *Client) Clash(other Client) error {
	switch {
	case c.XRoad != "" && c.XRoad == other.XRoad:
		return fmt.Errorf("%s is %w as the client %s: take it from that one first", c.XRoad, ErrTaken, other.Name)
	case slices.ContainsFunc(c.Certificates, func(sum string) bool { return slices.Contains(other.Certificates, sum) }):
		return fmt.Errorf("the certificate is %w as the client %s: take it from that one first", ErrTaken, other.Name)
	}
	return nil
}

func (t Terms) tidy(now time.Time) (tidy Terms, err error) {
	tidy.Scopes, err = ParseScopes(t.Scopes)
	switch {
	case err != nil:
		return tidy, invalid("%v", err)
	case len(tidy.Scopes) == 0:
		return tidy, invalid("an agreement needs a scope: want any of %s", Join(Scopes))
	case t.Expired(now):
		return tidy, invalid("the agreement would have expired already: give a time to come, or none")
	}
	for _, given := range t.Under {
		root, err := parseRoot(given)
		if err != nil {
			return tidy, err
		}
		tidy.Under = append(tidy.Under, root)
	}
	slices.Sort(tidy.Under)
	tidy.Under = slices.Compact(tidy.Under)
	tidy.Expires = t.Expires.UTC()
	return tidy, nil
}

func parseRoot(given catalog.ID) (catalog.ID, error) {
	id, err := catalog.ParseID(strings.TrimSpace(string(given)))
	if err != nil || id.Kind() != catalog.KindMember && id.Kind() != catalog.KindSubsystem {
		return "", invalid("%q is no member or subsystem: want INSTANCE/CLASS/MEMBER[/SUBSYSTEM]", given)
	}
	return id, nil
}
