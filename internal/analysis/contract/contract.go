// Package contract reads a WSDL or an OpenAPI description, with the imports that it was given, into one
// model of operations and fields, and judges whether a change to it breaks clients. It reads no file itself,
// and every walk is bounded, however a document shares or nests its types.
//
// A comparison starts in compare.go. It matches the operations (compare_wsdl.go, compare_openapi.go), and
// pairs the types that stand in the same place. XML types are compared here (compare_shape.go), and JSON types in
// jsondiff. Then report.go turns the changes that each operation reaches into findings, and proves them.
package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A Contract is what a description promises. It is safe for concurrent use, and keeps its
// document in memory.
type Contract struct {
	Format description.Format `json:"format" enum:"wsdl,openapi"`
	// Specification is, for instance, "WSDL 1.1", "Swagger 2.0" or "OpenAPI 3.0.1".
	Specification string `json:"specification"`
	Title         string `json:"title,omitempty"`
	Documentation string `json:"documentation,omitempty"`
	// Operations has one item for each portType operation name, or each method and path.
	Operations []Operation `json:"operations"`
	// Warnings say where the document breaks its specification.
	Warnings []string `json:"warnings,omitempty"`
	// Unresolved lists the imports and external references that were not read, without their hosts.
	Unresolved []string `json:"unresolved,omitempty"`

	// unread has the location of each unresolved import, and omitted names the parts whose operations are not listed.
	unread, omitted []string

	wsdl    *wsdlIndex
	openAPI *openAPIIndex
}

// An Operation is one thing that a client can call.
type Operation struct {
	// Name is the portType operation's name, or "GET /path".
	Name   string `json:"name"`
	Method string `json:"method,omitempty"`
	Path   string `json:"path,omitempty"`
	// ID is OpenAPI's operationId.
	ID string `json:"operation_id,omitempty"`
	// Version is the X-Road version that the other fields describe. Versions lists all, if there are several.
	Version  string   `json:"version,omitempty"`
	Versions []string `json:"versions,omitempty"`
	// Style is a SOAP binding's style and use, such as "document/literal".
	Style string `json:"style,omitempty"`
	// Title is OpenAPI's summary, or of the X-Road titles the English one, or else the first.
	Title         string      `json:"title,omitempty"`
	Titles        []Localised `json:"titles,omitempty"`
	Notes         []Localised `json:"notes,omitempty"`
	Documentation string      `json:"documentation,omitempty"`
	Deprecated    bool        `json:"deprecated,omitempty"`

	offer          *offer
	node, pathItem *description.Node
}

// Localised is a text and its language, where the document states one.
type Localised struct {
	Language string `json:"language,omitempty"`
	Text     string `json:"text"`
}

// Analyse lists a document's operations. It gives what can be read, with warnings about the
// rest. Fields are not expanded until they are asked for.
func Analyse(document *description.Document) *Contract {
	c := &Contract{Format: document.Format, Operations: []Operation{}}
	if document.Format == description.WSDL {
		c.readWSDL(document)
	} else {
		c.readOpenAPI(document)
	}
	slices.Sort(c.Unresolved)
	c.Unresolved = slices.Compact(c.Unresolved)
	return c
}

// Operation gives a SOAP service's own operation, or an OpenAPI operation by its name. A WSDL
// that offers the code only in other versions does not have it; one that states no version does.
func (c *Contract) Operation(code, version string) (*Operation, bool) {
	if c.wsdl == nil {
		if i := slices.IndexFunc(c.Operations, func(o Operation) bool { return o.Name == code }); i >= 0 {
			return &c.Operations[i], true
		}
		return nil, false
	}
	offers := c.wsdl.offers[code]
	for _, o := range offers {
		if o.abstract != nil && (o.version == version || o.version == "" && len(offers) == 1) {
			operation := c.wsdl.operation(o)
			return &operation, true
		}
	}
	return nil, false
}

// Limits that keep a hostile document's model small.
const (
	maxOperations = 20_000
	maxWarnings   = 50
	maxUnresolved = 1000
	maxName       = 500
	maxProse      = 8000
)

func (c *Contract) warn(format string, names ...string) {
	if len(c.Warnings) > maxWarnings {
		return
	}
	warning := sentence(format, names...)
	if len(c.Warnings) == maxWarnings {
		warning = "There are more faults than are listed here."
	}
	if !slices.Contains(c.Warnings, warning) {
		c.Warnings = append(c.Warnings, warning)
	}
}

// unresolved records an import that was not read, by the name to show and by its location.
func (c *Contract) unresolved(name, location string) {
	c.Unresolved = appendName(c.Unresolved, name)
	c.unread = appendName(c.unread, location)
}

func appendName(names []string, name string) []string {
	name = clip(name, maxName)
	if len(names) >= maxUnresolved || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

const pastTheLimit = "the part past the limit on operations"

// full reports, with a warning, that no more operations are taken.
func (c *Contract) full() bool {
	if len(c.Operations) < maxOperations {
		return false
	}
	c.warn("Only the first %s operations are read.", fmt.Sprint(maxOperations))
	c.omitted = append(c.omitted, pastTheLimit)
	return true
}

// sentence fills a format with text from a document.
func sentence(format string, names ...string) string {
	args := make([]any, len(names))
	for i, name := range names {
		args[i] = clip(name, 200)
	}
	return fmt.Sprintf(format, args...)
}

// clip makes a document's text fit to store and show: one line, of about limit bytes at most.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return description.Fold(text)
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return description.Fold(text[:limit]) + "…"
}

// paragraphs is clip for OpenAPI's Markdown, whose line breaks matter.
func paragraphs(text string) string {
	if len(text) > maxProse {
		return clip(text, maxProse)
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
}

// notes is what a WSDL's documentation or a schema's annotation says.
type notes struct {
	titles, notes []Localised
	plain         []string
}

func (n *notes) read(parent *description.Node) {
	for child := range parent.Children() {
		switch {
		case child.Kind == description.Text:
			n.plain = append(n.plain, child.Text)
		case child.Kind != description.Element:
		case child.Name == "title":
			n.titles = appendLocalised(n.titles, child)
		case child.Name == "notes" || strings.EqualFold(child.Name, "techNotes"):
			n.notes = appendLocalised(n.notes, child)
		case child.Name == "documentation" || child.Name == "appinfo":
			n.read(child)
		case parent.Name == "documentation":
			n.plain = append(n.plain, child.Content())
		}
	}
}

func appendLocalised(list []Localised, element *description.Node) []Localised {
	text := clip(element.Content(), maxProse)
	if text == "" || len(list) >= 20 {
		return list
	}
	language := element.Attribute(description.NamespaceXML, "lang").QName().Local
	return append(list, Localised{clip(language, 35), text})
}

func (n *notes) title() string {
	var first string
	for _, title := range n.titles {
		if title.Language == "en" {
			return title.Text
		}
		first = cmp.Or(first, title.Text)
	}
	return first
}

func (n *notes) documentation() string { return clip(strings.Join(n.plain, " "), maxProse) }

// all gives the titles, notes and documentation as one text.
func (n *notes) all() string {
	var texts []string
	for _, l := range slices.Concat(n.titles, n.notes, []Localised{{Text: n.documentation()}}) {
		if l.Text != "" && !slices.Contains(texts, l.Text) {
			texts = append(texts, l.Text)
		}
	}
	return clip(strings.Join(texts, " · "), maxProse)
}
