// Package registry asks the public organisation registries who a member is: Finland's YTJ
// and PTV, and Estonia's e-Business Register. It keeps "not found" apart from "failed": an
// answer is whole or it is an error. It paces its own requests, and leaves retries to its caller.
package registry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
)

var realAddresses = map[string]string{
	"ytj":         "https://avoindata.prh.fi/opendata-ytj-api/v3",
	"ptv":         "https://api.palvelutietovaranto.suomi.fi/api/v11",
	"ptv12":       "https://api-gw.palvelutietovaranto.suomi.fi/api/v12",
	"ariregister": "https://avaandmed.ariregister.rik.ee/sites/default/files/avaandmed",
}

// Config says which registry to ask, and how.
type Config struct {
	// Name is ytj, ptv, ptv12 or ariregister.
	Name string
	// URL replaces the registry's base address. Empty is the real one.
	URL string
	// Key is the API key of ptv12. No other registry is sent it.
	Key string
	// Rate is the most requests a second, or 0 for no limit.
	Rate float64
	// Timeout is the deadline of one request, without the wait for its turn. 0 is 75 seconds.
	Timeout   time.Duration
	UserAgent string
	// SoleTraders keeps Estonia's sole traders, and CareOf care-of names. Both are personal data.
	SoleTraders, CareOf bool
}

// A Source is one registry. It is safe for concurrent use.
type Source interface {
	// Name is also the prefix of its IDs. Both versions of PTV are "ptv".
	Name() catalog.Call
	// Companies is true for the pool fetch-companies, and false for fetch-organizations.
	Companies() bool
	// Accepts reports whether a code passes the country's check digit.
	Accepts(code string) bool
	// Batch is how many codes one Lookup should take. 0 is all at once.
	Batch() int
	// Lookup answers for every code, or fails. Its error is a *faults.Fault, or ctx.Err() if ctx has ended. An error
	// never means that there are no organisations.
	Lookup(ctx context.Context, q Question) (Answer, error)
}

// A Question asks about some codes. Those that the source does not accept are not found.
type Question struct {
	Codes []string
	// Version is that of the last answer that was stored, or empty.
	Version string
}

// An Answer is all that a registry has on the codes asked.
type Answer struct {
	// Records are tidy, and their Source is the registry and their code. A code without one was not found.
	Records []catalog.Record
	Version string
	// Unchanged says that what was stored for the question's Version still holds. Records is then empty.
	Unchanged bool
}

// New makes a source, without contacting it.
func New(c Config) (Source, error) {
	c.Name, c.Key = strings.ToLower(strings.TrimSpace(c.Name)), strings.TrimSpace(c.Key)
	base, err := c.base()
	if err != nil {
		return nil, err
	}
	if c.Rate < 0 || math.IsNaN(c.Rate) {
		return nil, errors.New("--registry-rate: want requests a second, such as 1 or 0.5, or 0 for no limit")
	}
	switch c.Name {
	case "ytj":
		return finnish{concerns.YTJ, &ytj{newClient(c, "PRH YTJ"), under(base, "companies"), c.CareOf}}, nil
	case "ptv":
		return finnish{concerns.PTV, newPTV11(newClient(c, "PTV"), under(base, "Organization"), c.CareOf)}, nil
	case "ptv12":
		if c.Key == "" || strings.ContainsFunc(c.Key, unicode.IsControl) {
			return nil, errors.New("--ptv-key: the registry ptv12 needs an API key from DVV, on one line; " +
				"set XRCAT_PTV_KEY or XRCAT_PTV_KEY_FILE, or use --registry ptv, which needs none")
		}
		client := newClient(c, "PTV")
		client.key = c.Key
		return finnish{concerns.PTV, &ptv12{client, under(base, "organization"), c.CareOf}}, nil
	}
	return newAriregister(c, base), nil
}

func (c Config) base() (*url.URL, error) {
	address, known := realAddresses[c.Name]
	if !known {
		return nil, fmt.Errorf("--registry: no registry is named %q; use ytj, ptv, ptv12 or ariregister", c.Name)
	}
	if c.URL == "" {
		return url.Parse(address)
	}
	// The address is not repeated in the error, since it can hold a password.
	base, err := url.Parse(strings.TrimSpace(c.URL))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("--registry %s: want an http or https address after the =, such as %s", c.Name, address)
	}
	return base, nil
}

// under returns the address of a collection. base may already end in its name, as it does in X-Road Catalog's settings.
func under(base *url.URL, collection string) *url.URL {
	if strings.HasSuffix(strings.ToLower(strings.TrimRight(base.Path, "/")), "/"+strings.ToLower(collection)) {
		return base.JoinPath("..", collection)
	}
	return base.JoinPath(collection)
}

// Check makes one cheap call, to learn whether the registry answers as it should.
func Check(ctx context.Context, source Source) error {
	if s, ok := source.(interface{ check(context.Context) error }); ok {
		return plain(s.check(ctx))
	}
	_, err := source.Lookup(ctx, Question{Codes: []string{nobody}})
	return err
}

// nobody is a business ID of the right form that belongs to no one.
const nobody = "0000000-0"

// finnish is a registry that is asked about one business ID at a time.
type finnish struct {
	name   catalog.Call
	finder interface {
		find(ctx context.Context, code string) ([]catalog.Record, error)
	}
}

func (f finnish) Name() catalog.Call     { return f.name }
func (f finnish) Companies() bool        { return f.name == concerns.YTJ }
func (finnish) Accepts(code string) bool { return isBusinessID(code) }
func (finnish) Batch() int               { return 1 }

func (f finnish) Lookup(ctx context.Context, q Question) (Answer, error) {
	var answer Answer
	for _, code := range accepted(f, q.Codes) {
		records, err := f.finder.find(ctx, code)
		if err != nil {
			return Answer{}, plain(err)
		}
		answer.Records = append(answer.Records, records...)
	}
	answer.Records = byID(answer.Records)
	return answer, nil
}

// accepted gives the codes worth asking about, sorted and once each.
func accepted(source Source, codes []string) []string {
	codes = slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return !source.Accepts(code) })
	slices.Sort(codes)
	return slices.Compact(codes)
}

func byID(records []catalog.Record) []catalog.Record {
	slices.SortStableFunc(records, func(a, b catalog.Record) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return slices.CompactFunc(records, func(a, b catalog.Record) bool { return a.ID == b.ID })
}

// LicenceOf gives the terms of a registry's data, and the credit that they ask for.
func LicenceOf(registry catalog.Call) catalog.Licence {
	const ccBY, ccBYURL = "CC BY 4.0", "https://creativecommons.org/licenses/by/4.0/"
	switch registry {
	case concerns.YTJ:
		return catalog.Licence{Name: ccBY, URL: ccBYURL,
			Credit: "Source: Finnish Patent and Registration Office (PRH), CC BY 4.0, reformatted"}
	case concerns.PTV:
		return catalog.Licence{Name: "CC0 1.0", URL: "https://creativecommons.org/publicdomain/zero/1.0/",
			Credit: "Source: Suomi.fi Finnish Service Catalogue (DVV), reformatted"}
	case concerns.Ariregister:
		return catalog.Licence{Name: ccBY, URL: ccBYURL,
			Credit: "Source: e-Business Register, Centre of Registers and Information Systems (RIK), CC BY 4.0, reformatted"}
	}
	return catalog.Licence{}
}

// record completes what a source made of an entry.
func record(registry catalog.Call, key, name string, o catalog.Organization) catalog.Record {
	o.Registry, o.Licence = registry, LicenceOf(registry)
	return catalog.Record{
		ID:           catalog.OrganizationID{Registry: string(registry), Key: key}.ID(),
		Name:         name,
		Organization: o,
		Source:       catalog.Source{Call: registry, Subject: catalog.ID(o.Code)},
	}.Tidy()
}

// join puts a separator between those parts that are not blank.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, blank), separator)
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// isCareOf recognises a care-of name in a field meant for something else.
func isCareOf(text string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), "c/o")
}
