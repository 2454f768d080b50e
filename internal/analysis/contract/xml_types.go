package contract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/contentmodel"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/analysis/xsdcheck"
	"github.com/xrcat/xrcat/internal/model/description"
)

// xmlTypes is one version of a WSDL's types. It says what its shapes allow, and makes values of them. It serves one goroutine.
type xmlTypes struct {
	*schemas
	budget    *work.Budget
	scalars   *scalar.Checker
	validator *xsdcheck.Validator

	alternatives map[*value][]*scalar.Type
	slots        map[*shape][]*slot
	samples      map[*shape]*xmlValue
}

func newXMLTypes(w *wsdlIndex, scalars *scalar.Checker, budget *work.Budget) *xmlTypes {
	return &xmlTypes{
		schemas: newSchemas(w), budget: budget, scalars: scalars,
		alternatives: map[*value][]*scalar.Type{}, slots: map[*shape][]*slot{}, samples: map[*shape]*xmlValue{},
	}
}

// A slot is all the members of a shape that have one name. Its particle is the first of them.
type slot struct {
	*particle
	// least and most are how often the name can occur in the whole shape.
	least, most int
}

type slotKey struct {
	kind        kind
	name, space string
}

func (p *particle) key() slotKey { return slotKey{p.kind, p.name, p.space} }

func (p *particle) qname() description.QName { return description.QName{Space: p.space, Local: p.name} }

func (p *particle) isWildcard() bool { return p.kind == anyElement || p.kind == anyAttribute }

// constraint gives a member's fixed or default attribute, or nil.
func (p *particle) constraint(name string) *description.Node {
	return cmp.Or(p.use.Attribute("", name), p.declaration.Attribute("", name))
}

func (x *xmlTypes) slotsOf(s *shape) []*slot {
	if slots, known := x.slots[s]; known {
		return slots
	}
	var slots []*slot
	byKey, recounted := map[slotKey]*slot{}, map[slotKey]bool{}
	for _, member := range s.members {
		key := member.key()
		if !x.budget.Spend(20) {
			break
		}
		if byKey[key] == nil {
			least, most := member.occurs()
			byKey[key] = &slot{member, int(least), int(most)}
			slots = append(slots, byKey[key])
		} else if member.parent != nil && !recounted[key] {
			recounted[key] = true
			byKey[key].least, byKey[key].most = x.occurrences(s.content, key)
		}
	}
	x.slots[s] = slots
	return slots
}

// occurrences counts how often a name can occur in a group that has it in several places.
func (x *xmlTypes) occurrences(p *particle, key slotKey) (least, most int) {
	x.budget.Spend(1)
	if p.key() == key {
		least, most = 1, 1
	}
	for i, child := range p.children {
		fewest, greatest := x.occurrences(child, key)
		if p.kind == choice && i > 0 {
			least, most = min(least, fewest), max(most, greatest)
		} else {
			least, most = min(many, least+fewest), min(many, most+greatest)
		}
	}
	return min(many, least*int(p.min)), min(many, most*int(p.max))
}

// admits reports whether a wildcard matches a namespace.
func (x *xmlTypes) admits(wildcard *particle, space string) bool {
	own := x.homes[wildcard.declaration].namespace
	return slices.ContainsFunc(strings.Fields(cmp.Or(wildcard.declaration.Attr("namespace"), "##any")), func(allowed string) bool {
		switch allowed {
		case "##other":
			return space != own && space != ""
		case "##targetNamespace":
			return space == own
		case "##local":
			return space == ""
		}
		return allowed == "##any" || allowed == space
	})
}

// namespacesOf gives a namespace of each kind that a wildcard tells apart.
func (x *xmlTypes) namespacesOf(wildcard *particle) []string {
	listed := slices.DeleteFunc(strings.Fields(wildcard.declaration.Attr("namespace")), func(name string) bool { return strings.HasPrefix(name, "##") })
	return append([]string{"urn:other", "", x.homes[wildcard.declaration].namespace}, listed[:min(len(listed), 20)]...)
}

// subtypes gives the types that a message can name in xsi:type for a member.
func (x *xmlTypes) subtypes(member *particle) (found []global) {
	s := x.shapeOf(member)
	if len(x.wsdl.derived) == 0 || s.node == nil || s.name == "" {
		return nil
	}
	if blocks(member.declaration, x.homes[member.declaration], "extension") || blocks(s.node, x.homes[s.node], "extension") {
		return nil
	}
	seen := map[*description.Node]bool{s.node: true}
	for queue := []global{{s.node, x.homes[s.node]}}; len(queue) > 0 && x.budget.Spend(10); queue = queue[1:] {
		for _, g := range x.wsdl.derived[queue[0].name().QName] {
			if !seen[g.node] {
				seen[g.node] = true
				queue = append(queue, g)
				found = append(found, g)
			}
		}
	}
	return found
}

// A rowModel is a shape's content in the form that contentmodel takes. A term's Index is its place in members.
type rowModel struct {
	root    *contentmodel.Term
	members []*particle
	// unordered has the all groups, which are written as sequences.
	unordered []*contentmodel.Term
}

// modelOf converts a shape's content. Finish completes the term of each element.
func (x *xmlTypes) modelOf(s *shape, finish func(*particle, *contentmodel.Term)) *rowModel {
	m := &rowModel{}
	var convert func(p *particle) *contentmodel.Term
	convert = func(p *particle) *contentmodel.Term {
		x.budget.Spend(5)
		t := &contentmodel.Term{Kind: contentmodel.Sequence, Min: int(p.min), Max: int(p.max)}
		for _, child := range p.children {
			t.Terms = append(t.Terms, convert(child))
		}
		switch {
		case p.branches():
			t.Kind = contentmodel.Choice
		case p.kind == all:
			m.unordered = append(m.unordered, t)
		case !p.isGroup():
			t.Kind = contentmodel.Element
			t.Index = len(m.members)
			m.members = append(m.members, p)
			finish(p, t)
		}
		return t
	}
	m.root = convert(cmp.Or(s.content, &particle{kind: sequence, min: 1, max: 1}))
	return m
}

func (m *rowModel) particles(row []*contentmodel.Term) []*particle {
	members := make([]*particle, len(row))
	for i, t := range row {
		members[i] = m.members[t.Index]
	}
	return members
}

// valuesOf gives the alternatives for a member's text, with its fixed value if it has one.
func (x *xmlTypes) valuesOf(member *particle) []*scalar.Type {
	types := x.alternativesOf(x.shapeOf(member).value)
	fixed := member.constraint("fixed")
	if fixed == nil {
		return types
	}
	var limited []*scalar.Type
	for _, t := range types {
		limited = append(limited, t.With(&scalar.Facet{Aspect: scalar.Enumeration, Values: []string{fixed.Text}, Origin: fixed}))
	}
	return limited
}

// alternativesOf writes a value out as a union of built-in types with their facets.
func (x *xmlTypes) alternativesOf(v *value) []*scalar.Type {
	types, known := x.alternatives[v]
	if known || !x.budget.Spend(10) {
		return types
	}
	x.alternatives[v] = nil // a union can name itself
	switch {
	case v.base != nil:
		for _, base := range x.alternativesOf(v.base) {
			types = append(types, x.restricted(base, v.origin))
		}
	case v.origin == nil:
		types = []*scalar.Type{scalar.New(v.builtin)}
	default:
		for _, item := range v.items {
			if members := x.alternativesOf(item); x.budget.Spend(10 * len(members)) {
				types = append(types, members...)
			}
		}
		if v.builtin == "list" {
			types = []*scalar.Type{scalar.List(types)}
		}
	}
	x.alternatives[v] = types
	return types
}

var facetAspects = map[string][]scalar.Aspect{
	"length": {scalar.MinLength, scalar.MaxLength}, "minLength": {scalar.MinLength}, "maxLength": {scalar.MaxLength},
	"minInclusive": {scalar.Minimum}, "minExclusive": {scalar.Minimum}, "maxInclusive": {scalar.Maximum}, "maxExclusive": {scalar.Maximum},
	"totalDigits": {scalar.TotalDigits}, "fractionDigits": {scalar.FractionDigits},
}

func (x *xmlTypes) restricted(base *scalar.Type, restriction *description.Node) *scalar.Type {
	var facets []*scalar.Facet
	var values, patterns []string
	whiteSpace := base.WhiteSpace
	x.budget.Spend(30)
	for n := range restriction.Children() {
		x.budget.Spend(2)
		text := n.Attr("value")
		switch n.Name {
		case "enumeration":
			values = append(values, text)
		case "pattern":
			patterns = append(patterns, text)
		case "whiteSpace":
			whiteSpace = text
		}
		for _, aspect := range facetAspects[n.Name] {
			exclusive := strings.HasSuffix(n.Name, "Exclusive")
			facets = append(facets, &scalar.Facet{Aspect: aspect, Text: strings.TrimSpace(text), Exclusive: exclusive, Origin: n})
		}
	}
	if values != nil {
		facets = append(facets, &scalar.Facet{Aspect: scalar.Enumeration, Values: values, Origin: restriction})
	}
	if patterns != nil {
		slices.Sort(patterns)
		text := strings.Join(patterns, "|")
		origin := restriction.Element(schemaSpace, "pattern")
		facets = append(facets, &scalar.Facet{Aspect: scalar.Pattern, Text: text, Pattern: x.scalars.Patterns.XSD(text), Origin: origin})
	}
	t := base.With(facets...)
	t.WhiteSpace = whiteSpace
	return t
}
