// Package scalar models the values that a simple type of XML Schema, or a string, number or boolean of JSON, allows.
// It compares two such types by their values and not by their wording, and finds a value that tells them apart.
package scalar

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/pattern"
	"github.com/xrcat/xrcat/internal/model/description"
)

// An Aspect is what a facet limits.
type Aspect uint8

// The aspects.
const (
	Builtin Aspect = iota
	Format
	Enumeration
	Exclusion
	Pattern
	MinLength
	MaxLength
	Minimum
	Maximum
	MultipleOf
	FractionDigits
	TotalDigits
	// Alternatives is the aspect of a change in a union, which no one facet explains.
	Alternatives
)

// A Facet is one limit on the values of a type. It must not be changed once a type has it.
type Facet struct {
	Aspect Aspect
	// Text is the name of a built-in type or a format, a number, a date, or the source of a pattern.
	Text string
	// Exclusive says that a minimum or a maximum is not itself allowed.
	Exclusive bool
	// Values are those of an enumeration or an exclusion.
	Values  []string
	Pattern *pattern.Pattern
	// Origin is where the document states the facet.
	Origin *description.Node

	builtin *builtin
	// The keys of Values, and the number that Text stands for, are worked out when they are first needed.
	keys   map[string]bool
	number *big.Rat
}

// A Type is a built-in type and the facets that limit it. It serves one goroutine.
type Type struct {
	// facets begins with the built-in type.
	facets []*Facet
	// items has the alternatives for an item, if the type is a list.
	items []*Type
	// WhiteSpace is "preserve", "replace" or "collapse", as in XML Schema.
	WhiteSpace string

	// values holds every value, once valuesKnown is set, if an enumeration lists them.
	values      []string
	valuesKnown bool
}

// New gives a built-in type with more facets. A name that is not known stands for any text.
func New(name string, facets ...*Facet) *Type {
	if item := listTypes[name]; item != "" {
		return List([]*Type{New(item)}).With(&Facet{Aspect: MinLength, Text: "1"}).With(facets...)
	}
	base := &Facet{Aspect: Builtin, Text: strings.TrimPrefix(name, "JSON "), builtin: cmp.Or(builtins[name], builtins["string"])}
	t := &Type{facets: append([]*Facet{base}, facets...), WhiteSpace: "collapse"}
	if name == "normalizedString" {
		t.WhiteSpace = "replace"
	} else if name != "token" && base.builtin.takesAnyText() {
		t.WhiteSpace = "preserve"
	}
	return t
}

// List gives the type of a list of items with spaces between them.
func List(items []*Type) *Type {
	t := New("list")
	t.items = items
	t.facets[0].Text = "list of " + Names(items)
	return t
}

// FormatFacet gives the facet for a format of OpenAPI, or nil if the format does not limit values of the type.
func FormatFacet(typeName, format string, origin *description.Node) *Facet {
	known := formats[format]
	if known == nil || known.family != builtins[typeName].family {
		return nil
	}
	return &Facet{Aspect: Format, Text: format, Origin: origin, builtin: known}
}

// With gives a copy of the type that has more facets.
func (t *Type) With(facets ...*Facet) *Type {
	return &Type{facets: slices.Concat(t.facets, facets), items: t.items, WhiteSpace: t.WhiteSpace}
}

// Name gives the name of the built-in type, with its format if it has one.
func (t *Type) Name() string {
	if format := t.facet(Format); format != nil {
		return t.facets[0].Text + " (" + format.Text + ")"
	}
	return t.facets[0].Text
}

// Names names the alternatives of a union.
func Names(types []*Type) string {
	var names []string
	for _, t := range types {
		if len(names) < 10 && !slices.Contains(names, t.Name()) {
			names = append(names, t.Name())
		}
	}
	return strings.Join(names, " or ")
}

// IsText reports whether the values are texts, and not numbers, dates or the like.
func (t *Type) IsText() bool { return t.base().family == texts }

// IsContextual reports whether a value must be declared elsewhere in its message, as that of an IDREF must.
func (t *Type) IsContextual() bool {
	return t.base().contextual || slices.ContainsFunc(t.items, (*Type).IsContextual)
}

func (t *Type) base() *builtin { return t.facets[0].builtin }

// facet gives the last facet of an aspect, which is the most derived, or nil.
func (t *Type) facet(aspect Aspect) *Facet { return lastOf(t.facets, aspect) }

func lastOf(facets []*Facet, aspect Aspect) *Facet {
	for _, f := range slices.Backward(facets) {
		if f.Aspect == aspect {
			return f
		}
	}
	return nil
}

// Demand says what the facet asks of a value, in words that can follow "must".
func (f *Facet) Demand(of *Type) string {
	text := shorten(f.Text)
	unit := "characters"
	switch of.base().family {
	case hexBytes, base64Bytes:
		unit = "bytes"
	case lists:
		unit = "items"
	}
	if text == "1" {
		unit = strings.TrimSuffix(unit, "s")
	}
	switch {
	case f.Aspect == Minimum && f.Exclusive:
		return "be above " + text
	case f.Aspect == Maximum && f.Exclusive:
		return "be below " + text
	}
	return [...]string{
		Builtin: "be of the type " + text, Format: "have the format " + text, Pattern: "match the pattern " + text,
		Enumeration: "be one of " + Quote(f.Values), Exclusion: "differ from " + Quote(f.Values),
		MinLength: "have at least " + text + " " + unit, MaxLength: "have at most " + text + " " + unit,
		Minimum: "be at least " + text, Maximum: "be at most " + text, MultipleOf: "be a multiple of " + text,
		FractionDigits: "have at most " + text + " decimals", TotalDigits: "have at most " + text + " digits",
	}[f.Aspect]
}

// Quote lists the first few of some values for a message.
func Quote(values []string) string {
	const shown = 8
	var quoted []string
	for _, value := range values[:min(len(values), shown)] {
		quoted = append(quoted, strconv.Quote(shorten(value)))
	}
	if len(values) > shown {
		return strings.Join(quoted, ", ") + " and " + strconv.Itoa(len(values)-shown) + " more"
	}
	return strings.Join(quoted, ", ")
}

func shorten(text string) string {
	const limit = 80
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// Place gives the facet's origin. It accepts a nil facet.
func (f *Facet) Place() *description.Node {
	if f == nil {
		return nil
	}
	return f.Origin
}
