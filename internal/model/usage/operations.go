package usage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Operations finds the REST operation that a call's path belongs to. A nil one finds none.
type Operations struct {
	// templates are sorted so that the most literal one that fits comes first, as OpenAPI asks.
	templates map[shape][]template
}

// A shape is what a path must share with a template.
type shape struct {
	method  string
	slashes int
}

type template struct {
	name string
	// segments holds, for each segment of the path, the literal pieces around its parameters.
	segments [][]string
}

var parameter = regexp.MustCompile(`\{[^{}/]*\}`)

// NewOperations takes names such as "GET /parcels/{id}". Of two that differ only in their parameters' names, the first counts.
func NewOperations(names []string) *Operations {
	o := &Operations{templates: map[shape][]template{}}
	for _, name := range names {
		method, path, _ := strings.Cut(name, " ")
		t := template{name: name}
		for segment := range strings.SplitSeq(strings.Trim(path, "/"), "/") {
			t.segments = append(t.segments, parameter.Split(segment, -1))
		}
		key := shape{strings.ToUpper(method), len(t.segments) - 1}
		o.templates[key] = append(o.templates[key], t)
	}
	for _, templates := range o.templates {
		slices.SortStableFunc(templates, func(a, b template) int { return slices.CompareFunc(a.segments, b.segments, moreLiteral) })
	}
	return o
}

// moreLiteral puts a segment without parameters first, and then one with more text around them.
func moreLiteral(a, b []string) int {
	return cmp.Or(cmp.Compare(min(len(a), 2), min(len(b), 2)), cmp.Compare(len(strings.Join(b, "")), len(strings.Join(a, ""))))
}

// Match gives the name of the operation that a call went to, or "". It keeps nothing of the path.
func (o *Operations) Match(method, path string) string {
	if o == nil || path == "" {
		return ""
	}
	path, _, _ = strings.Cut(path, "?")
	path = strings.Trim(path, "/")
	for _, t := range o.templates[shape{strings.ToUpper(method), strings.Count(path, "/")}] {
		if t.fits(path) {
			return t.name
		}
	}
	return ""
}

func (t template) fits(path string) bool {
	for _, pieces := range t.segments {
		var segment string
		segment, path, _ = strings.Cut(path, "/")
		if !segmentFits(pieces, segment) {
			return false
		}
	}
	return true
}

// segmentFits reports whether a segment is the pieces with at least one character for each parameter between them.
func segmentFits(pieces []string, segment string) bool {
	last := len(pieces) - 1
	if last <= 0 {
		return segment == strings.Join(pieces, "")
	}
	rest, fits := strings.CutPrefix(segment, pieces[0])
	for _, piece := range pieces[1:last] {
		if !fits || rest == "" {
			return false
		}
		_, rest, fits = strings.Cut(rest[1:], piece)
	}
	return fits && len(rest) > len(pieces[last]) && strings.HasSuffix(rest, pieces[last])
}

// Concerning gives a test of whether findings about some operations concern the calls that were counted for an operation.
// A finding may name an operation of a description, or an endpoint of a listing, where "*" and "**" stand for anything.
func Concerning(found []string) func(counted string) bool {
	wildcards := strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*")
	patterns := make([]string, len(found))
	for i, operation := range found {
		patterns[i] = wildcards.Replace(regexp.QuoteMeta(plainOperation(operation)))
	}
	pattern, err := regexp.Compile("^(?:" + strings.Join(patterns, "|") + ")$")
	// What cannot be told apart is concerned, so that no consumer is spared by mistake.
	return func(counted string) bool { return err != nil || pattern.MatchString(plainOperation(counted)) }
}

// plainOperation leaves out what is no part of a call: the names of parameters, and the slashes at the ends of the path.
func plainOperation(operation string) string {
	method, path, _ := strings.Cut(operation, " ")
	return strings.ToUpper(method) + " " + parameter.ReplaceAllString(strings.Trim(path, "/"), "{}")
}
