package jsontype

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/internal/analysis/pattern"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
)

// Unlimited is the Max of a case that sets none.
const Unlimited = 1 << 30

// A Case is the values of one kind that one branch of a union allows.
type Case struct {
	Kind Kind
	// Name is that of the schema that an alternative refers to.
	Name string
	// Intended is false if the kind is allowed only because the schema states no type.
	Intended bool
	// Scalar is set for strings, numbers and booleans.
	Scalar *scalar.Type
	// Literals lists the arrays or objects that an enumeration allows.
	Literals []*Value
	// Min and Max count the items of an array, or the properties of an object.
	Min, Max int
	// Names has each property that is declared or required, in the document's order.
	Names []string

	reader   *Reader
	parts    []*schema
	tag      *Tag
	declared map[string]*description.Node
	required map[string]bool
	// pinned holds the properties that Split has narrowed to one value.
	pinned map[string]*Type
}

// newCase gives nil if an enumeration leaves no value of the kind.
func (r *Reader) newCase(b branch, kind Kind, kinds kindSet, excluded []*schema) *Case {
	c := &Case{Kind: kind, Name: b.name, Intended: kinds|1<<Null != allKinds, Max: Unlimited, reader: r, parts: b.parts, tag: b.tag}
	var facets []*scalar.Facet
	for _, part := range b.parts {
		r.budget.Spend(10 + len(part.keywords))
		c.Intended = c.Intended || slices.ContainsFunc(part.keywords, func(n *description.Node) bool {
			limited, limits := limitingKeywords[n.Name]
			return limits && limited == kind
		})
		values, keyword := r.listedOf(part, kind)
		if keyword == nil {
			continue
		}
		if len(values) == 0 {
			return nil
		}
		c.Intended = true
		if kind == Object || kind == Array {
			c.Literals = values
		} else {
			facets = append(facets, &scalar.Facet{Aspect: scalar.Enumeration, Values: textsOf(values), Origin: keyword})
		}
	}
	for _, negated := range excluded {
		if values, keyword := r.listedOf(negated, kind); len(values) > 0 {
			facets = append(facets, &scalar.Facet{Aspect: scalar.Exclusion, Values: textsOf(values), Origin: keyword})
		}
	}
	switch kind {
	case Object:
		c.readCounts("minProperties", "maxProperties")
		c.readProperties()
	case Array:
		c.readCounts("minItems", "maxItems")
	default:
		c.readScalar(kinds, facets)
	}
	return c
}

func (r *Reader) listedOf(s *schema, kind Kind) (values []*Value, keyword *description.Node) {
	nodes, keyword := s.listed()
	r.budget.Spend(len(nodes))
	for _, n := range nodes {
		if nodeKinds[n.Kind] == kind {
			values = append(values, valueOf(n))
		}
	}
	return values, keyword
}

func textsOf(values []*Value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.Text
	}
	return texts
}

var scalarAspects = map[string]scalar.Aspect{
	"minLength": scalar.MinLength, "maxLength": scalar.MaxLength, "multipleOf": scalar.MultipleOf,
	"minimum": scalar.Minimum, "exclusiveMinimum": scalar.Minimum, "maximum": scalar.Maximum, "exclusiveMaximum": scalar.Maximum,
}

func (c *Case) readScalar(kinds kindSet, facets []*scalar.Facet) {
	name := [...]string{String: scalar.JSONString, Number: scalar.JSONNumber, Boolean: scalar.JSONBoolean}[c.Kind]
	if c.Kind == Number && kinds&fractions == 0 {
		name = scalar.JSONInteger
	}
	for _, part := range c.parts {
		for _, keyword := range part.keywords {
			if facet := c.facetOf(part, keyword, name); facet != nil {
				facets = append(facets, facet)
			}
		}
	}
	c.Scalar = scalar.New(name, facets...)
}

func (c *Case) facetOf(part *schema, keyword *description.Node, typeName string) *scalar.Facet {
	aspect, isLimit := scalarAspects[keyword.Name]
	switch {
	case keyword.Name == "format":
		return scalar.FormatFacet(typeName, keyword.Text, keyword)
	case keyword.Name == "contentEncoding" && keyword.Text == "base64":
		return scalar.FormatFacet(typeName, "byte", keyword)
	case limitingKeywords[keyword.Name] != c.Kind:
		return nil
	case keyword.Name == "pattern":
		return &scalar.Facet{Aspect: scalar.Pattern, Text: keyword.Text, Pattern: c.reader.scalars.Patterns.ECMA(keyword.Text), Origin: keyword}
	case !isLimit || !isNumber(keyword):
		return nil
	}
	return &scalar.Facet{Aspect: aspect, Text: scalar.SpellNumber(keyword.Text), Exclusive: part.isExclusive(keyword), Origin: keyword}
}

// isNumber also takes a number in quotes, which is against the rules but plain in its meaning.
func isNumber(n *description.Node) bool {
	_, err := strconv.ParseFloat(n.Text, 64)
	return n.Kind == description.Number || err == nil
}

// isExclusive reports whether a keyword is a bound that is not itself allowed. Before OpenAPI 3.1, a flag beside it says so.
func (s *schema) isExclusive(keyword *description.Node) bool {
	switch keyword.Name {
	case "minimum":
		return isTrue(s.get("exclusiveMinimum"))
	case "maximum":
		return isTrue(s.get("exclusiveMaximum"))
	}
	return keyword.Name == "exclusiveMinimum" || keyword.Name == "exclusiveMaximum"
}

func countOf(n *description.Node) (count int, stated bool) {
	if n == nil {
		return 0, false
	}
	count, err := strconv.Atoi(scalar.SpellNumber(n.Text))
	return min(count, Unlimited), err == nil && count >= 0
}

func (c *Case) readCounts(least, most string) {
	for _, part := range c.parts {
		if n, stated := countOf(part.get(least)); stated {
			c.Min = max(c.Min, n)
		}
		if n, stated := countOf(part.get(most)); stated {
			c.Max = min(c.Max, n)
		}
	}
}

func (c *Case) readProperties() {
	c.declared = map[string]*description.Node{}
	c.required = map[string]bool{}
	declare := func(name string, origin *description.Node) {
		if c.reader.budget.Spend(3) && c.declared[name] == nil {
			c.declared[name] = origin
			c.Names = append(c.Names, name)
		}
	}
	for _, part := range c.parts {
		for _, name := range part.names {
			declare(name, part.properties[name])
		}
	}
	for _, part := range c.parts {
		for _, name := range part.required {
			declare(name, part.get("required"))
			c.required[name] = true
		}
	}
}

// Keyword gives the first use of a keyword in the case's schemas, or nil.
func (c *Case) Keyword(name string) *description.Node { return keywordOf(c.parts, name) }

// Declaration gives the place where a property is declared or required, or nil.
func (c *Case) Declaration(name string) *description.Node { return c.declared[name] }

// Listed reports whether required lists the property.
func (c *Case) Listed(name string) bool { return c.required[name] }

// Requires reports whether the reader's messages must have the property.
func (c *Case) Requires(name string) bool { return c.required[name] && !c.Member(name).Hidden() }

// Member gives the type of the property with that name, whether it is declared or not.
func (c *Case) Member(name string) *Type {
	if pinned := c.pinned[name]; pinned != nil {
		return pinned
	}
	return c.gather("unevaluatedProperties", func(part *schema) (nodes []*description.Node) {
		if declared := part.properties[name]; declared != nil {
			nodes = append(nodes, declared)
		}
		for patterned := range part.get("patternProperties").Children() {
			if c.reader.scalars.Patterns.ECMA(patterned.Name).Matches(name) == work.Yes {
				nodes = append(nodes, patterned)
			}
		}
		if rest := part.get("additionalProperties"); nodes == nil && rest != nil {
			nodes = append(nodes, rest)
		}
		return nodes
	})
}

// gather joins what each part says of a member. If none says anything, the keyword unevaluated applies.
func (c *Case) gather(unevaluated string, said func(*schema) []*description.Node) *Type {
	c.reader.budget.Spend(len(c.parts))
	var nodes []*description.Node
	for _, part := range c.parts {
		nodes = append(nodes, said(part)...)
	}
	if nodes == nil {
		nodes = append(nodes, c.Keyword(unevaluated))
	}
	return c.reader.Type(nodes...)
}

// tuple gives the schemas of the first items, and that of the rest.
func (s *schema) tuple() (first []*description.Node, rest *description.Node) {
	items := s.get("items")
	if items != nil && items.Kind == description.Array { // as JSON Schema wrote it before 2020
		return slices.Collect(items.Children()), s.get("additionalItems")
	}
	return slices.Collect(s.get("prefixItems").Children()), items
}

// Prefix counts the first items that have types of their own.
func (c *Case) Prefix() (count int) {
	for _, part := range c.parts {
		first, _ := part.tuple()
		count = max(count, len(first))
	}
	return count
}

// Item gives the type of the item at an index.
func (c *Case) Item(index int) *Type {
	return c.gather("unevaluatedItems", func(part *schema) []*description.Node {
		first, rest := part.tuple()
		c.reader.budget.Spend(len(first))
		if index < len(first) {
			return first[index : index+1]
		}
		if rest != nil {
			return []*description.Node{rest}
		}
		return nil
	})
}

// Unique gives the keyword that forbids equal items, or nil.
func (c *Case) Unique() *description.Node {
	for _, part := range c.parts {
		if isTrue(part.get("uniqueItems")) {
			return part.get("uniqueItems")
		}
	}
	return nil
}

// Needs lists the pairs of properties in which the first requires the second.
func (c *Case) Needs() (pairs [][2]string) {
	for _, part := range c.parts {
		for first := range part.get("dependentRequired").Children() {
			for second := range first.Children() {
				pairs = append(pairs, [2]string{first.Name, second.Text})
			}
		}
	}
	c.reader.budget.Spend(len(pairs))
	return pairs
}

// NamePatterns lists the patterns of patternProperties.
func (c *Case) NamePatterns() (patterns []*pattern.Pattern) {
	for _, part := range c.parts {
		for patterned := range part.get("patternProperties").Children() {
			patterns = append(patterns, c.reader.scalars.Patterns.ECMA(patterned.Name))
		}
	}
	return patterns
}

// Constants lists the values of a property that is one enumeration of scalars, and gives their kind.
func (c *Case) Constants(name string) (values []string, kind Kind) {
	cases := c.Member(name).Expand().Cases
	if len(cases) != 1 || cases[0].Scalar == nil {
		return nil, Null
	}
	values, _ = c.reader.scalars.Values(cases[0].Scalar)
	return values, cases[0].Kind
}

// Tag gives what a discriminator asks of the case, or nil. Where the property's own enumeration
// contradicts the discriminator, the enumeration is believed.
func (c *Case) Tag() *Tag {
	if c.tag == nil {
		return nil
	}
	listed, _ := c.Constants(c.tag.Property)
	if listed == nil || slices.ContainsFunc(c.tag.Values, func(value string) bool { return slices.Contains(listed, value) }) {
		return c.tag
	}
	return &Tag{Property: c.tag.Property, Values: listed, Origin: c.tag.Origin}
}

// Split gives a case for each of the constants of a property.
func (c *Case) Split(name string) (cases []*Case) {
	member := c.Member(name)
	values, _ := c.Constants(name)
	for _, value := range values {
		only := *member.Expand().Cases[0]
		only.Scalar = only.Scalar.With(&scalar.Facet{Aspect: scalar.Enumeration, Values: []string{value}, Origin: c.declared[name]})
		pinned := &Type{Null: member.Null, roots: member.roots, parts: member.parts}
		pinned.Union = &Union{Owner: pinned, reader: c.reader, expanded: &Expansion{Cases: []*Case{&only}}}
		part := *c
		part.pinned = map[string]*Type{name: pinned}
		maps.Insert(part.pinned, maps.All(c.pinned))
		part.Name = cmp.Or(c.Name, value)
		cases = append(cases, &part)
	}
	return cases
}

// Type gives the type that the case's schemas make together.
func (c *Case) Type() *Type { return c.reader.typeOf(c.parts, nil) }

// Least is Min, or more if more properties than that are required.
func (c *Case) Least() int { return max(c.Min, len(c.required)) }

// Most is Max, or less if the case has no room for so many items or properties.
func (c *Case) Most() int {
	switch {
	case c.Kind == Array && c.Item(c.Prefix()).IsNever():
		return min(c.Max, c.Prefix())
	case c.Kind == Object && c.NamePatterns() == nil && c.Member("\x00").IsNever():
		return min(c.Max, len(c.Names))
	}
	return c.Max
}
