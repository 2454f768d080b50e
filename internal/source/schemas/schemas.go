// Package schemas reads the files that descriptions import, from the folders and addresses that --schemas names.
// A location comes from a provider, so it only ever chooses a file below one of those. Nothing else is read or contacted.
//
// The errors of reading are shown to the catalogue's readers, so they never name the folder or the address.
package schemas

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Reasons why a location is not read.
var (
	ErrUnmapped = errors.New("no --schemas prefix covers it")
	ErrOutside  = errors.New("it leads outside the folder that may be read")
)

// Config says where imported files are, and how they are read.
type Config struct {
	// Mappings are each PREFIX=DIR or PREFIX=URL.
	Mappings []string
	// MaxSize is the largest file in bytes, and Timeout the deadline of one request.
	MaxSize   int64
	Timeout   time.Duration
	UserAgent string
}

// A Map says where the locations with each prefix are read. The zero Map covers none. It is safe for concurrent use.
type Map struct {
	// mappings are sorted with the longest prefix first.
	mappings []mapping
}

type mapping struct {
	prefix string
	place  place
}

// A place is a folder or an address. rest is what follows the prefix in a location.
type place interface {
	read(ctx context.Context, rest string) ([]byte, error)
}

// A prefix can hold "=", as in "service?xsd=1". So the "=" that counts is the first one before a URL, or else the last.
var mappingForms = []*regexp.Regexp{regexp.MustCompile(`^(.*?)=\s*((?i:https?)://.*)$`), regexp.MustCompile(`^(.*)=(.+)$`)}

// New checks the mappings. It contacts nothing.
func New(config Config) (Map, error) {
	var m Map
	for _, text := range config.Mappings {
		parsed, err := parseMapping(text, config)
		if err != nil {
			return Map{}, err
		}
		if slices.ContainsFunc(m.mappings, func(other mapping) bool { return other.prefix == parsed.prefix }) {
			return Map{}, fmt.Errorf("the prefix %q is given twice: keep one", parsed.prefix)
		}
		m.mappings = append(m.mappings, parsed)
	}
	slices.SortFunc(m.mappings, func(a, b mapping) int { return len(b.prefix) - len(a.prefix) })
	return m, nil
}

func parseMapping(text string, config Config) (mapping, error) {
	form := slices.IndexFunc(mappingForms, func(form *regexp.Regexp) bool { return form.MatchString(text) })
	if form < 0 {
		return mapping{}, errors.New("want PREFIX=DIR or PREFIX=URL, such as https://schemas.example/=/srv/schemas")
	}
	parts := mappingForms[form].FindStringSubmatch(text)
	prefix := strings.TrimSpace(parts[1])
	target := strings.TrimSpace(parts[2])
	if prefix == "." {
		prefix = ""
	}
	prefix = strings.TrimPrefix(prefix, "./") // relative locations are kept without it
	if strings.Contains(target, "://") {
		site, err := newSite(target, config)
		return mapping{prefix, site}, err
	}
	if _, err := os.Stat(target); err != nil {
		return mapping{}, fmt.Errorf("%w: name a folder that exists, or an http or https URL", err)
	}
	return mapping{prefix, Folder{Path: target, MaxSize: config.MaxSize}}, nil
}

// Read gives the bytes at a location, from the place of the longest prefix that it begins with.
// The empty prefix covers the relative locations only.
func (m Map) Read(ctx context.Context, location string) ([]byte, error) {
	for _, mapping := range m.mappings {
		rest, covered := strings.CutPrefix(location, mapping.prefix)
		if covered && (mapping.prefix != "" || IsRelative(location)) {
			return mapping.place.read(ctx, rest)
		}
	}
	return nil, ErrUnmapped
}

var absolute = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*:|/)`)

// IsRelative reports whether a location is a path that starts from the description's own folder.
func IsRelative(location string) bool { return !absolute.MatchString(location) }

// pathBelow decodes the path in a location's rest, and refuses one that could climb out of its place.
// It gives "" for the place itself.
func pathBelow(rest string) (string, error) {
	decoded, err := url.PathUnescape(rest)
	if err != nil {
		decoded = rest // a file's name can hold a bare %
	}
	below := path.Clean(strings.TrimLeft(strings.ReplaceAll(decoded, `\`, "/"), "/"))
	switch {
	case below == ".":
		return "", nil
	case below == ".." || strings.HasPrefix(below, "../"):
		return "", ErrOutside
	}
	return below, nil
}

func readAtMost(source io.Reader, limit int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(source, limit+1))
	if err != nil {
		return nil, errors.New("it could not be read to its end")
	}
	if int64(len(body)) > limit {
		return nil, fmt.Errorf("it is larger than %d bytes", limit)
	}
	return body, nil
}
