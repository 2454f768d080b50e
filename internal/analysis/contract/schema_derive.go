package contract

import (
	"maps"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// encodedArray gives a SOAP-encoded array its items, unless the type has spelt them out.
func (x *schemas) encodedArray(s *shape, arrayType *description.Node) {
	if arrayType == nil || slices.ContainsFunc(s.members, func(m *particle) bool { return m.kind == element }) {
		return
	}
	name := arrayType.QName()
	name.Local, _, _ = strings.Cut(name.Local, "[")
	item := x.particle(particle{name: "item", max: many})
	s.add(s.content, item)
	x.later(func() { item.shape = x.named(name) })
}

// later reads another type without the includes that are under way, which are not its own.
func (x *schemas) later(read func()) {
	if x.nested >= maxIncludes {
		x.steps = maxSteps
	}
	active := x.active
	x.active, x.nested = map[*description.Node]bool{}, x.nested+1
	read()
	x.active, x.nested = active, x.nested-1
}

func (x *schemas) derive(s *shape, group *particle, n *description.Node, complexContent bool, home *schema) {
	name := n.Attribute("", "base").QName()
	g, found := x.wsdl.find("type", name)
	switch {
	case complexContent && n.Name == "restriction":
		// A restriction restates the elements, and inherits only attributes.
		x.fillFrom(s, nil, "type", name)
	case complexContent || found && g.node.Name == "complexType":
		x.fillFrom(s, group, "type", name)
	default:
		var base *shape
		x.later(func() { base = x.typeOf(n, "base", home) })
		s.value, s.truncated = base.value, s.truncated || base.truncated
		if base.unresolved != "" {
			s.value = &value{builtin: "anySimpleType"}
			s.lacks(base.unresolved)
		}
	}
	if !complexContent && n.Name == "restriction" && s.value != nil {
		s.value = x.restrict(s, *s.value, n)
	}
	x.fill(s, group, n, home)
}

func (x *schemas) restrict(s *shape, v value, restriction *description.Node) *value {
	var enumeration, patterns []string
	v.facets = maps.Clone(v.facets)
	for facet := range restriction.Children() {
		if !x.step(s) {
			break
		}
		switch text := facet.Attr("value"); facet.Name {
		case "enumeration":
			enumeration = append(enumeration, text)
		case "pattern":
			patterns = append(patterns, text)
		case "length":
			v.setFacet("minLength", text)
			v.setFacet("maxLength", text)
		case "minLength", "maxLength", "totalDigits", "fractionDigits", "whiteSpace",
			"minInclusive", "minExclusive", "maxInclusive", "maxExclusive":
			v.setFacet(facet.Name, text)
		}
	}
	if enumeration != nil {
		v.enumeration = enumeration
	}
	if patterns != nil {
		slices.Sort(patterns)
		v.patterns = append(slices.Clip(v.patterns), strings.Join(patterns, "|"))
		x.steps += len(v.patterns) + len(v.patterns[len(v.patterns)-1])/32
	}
	return &v
}

func (v *value) setFacet(name, text string) {
	if v.facets == nil {
		v.facets = map[string]string{}
	}
	// A range has one bound at each end, whether inclusive or not.
	if strings.HasSuffix(name, "clusive") {
		delete(v.facets, name[:3]+"Inclusive")
		delete(v.facets, name[:3]+"Exclusive")
	}
	v.facets[name] = strings.TrimSpace(text)
}

// compose reads a list or a union.
func (x *schemas) compose(s *shape, n *description.Node, home *schema) {
	v := &value{builtin: n.Name}
	add := func(item *shape) {
		if item.unresolved != "" {
			s.lacks(item.unresolved)
		}
		if item != s && item.value != nil && x.step(s) {
			v.items = append(v.items, item.value)
		}
	}
	x.later(func() {
		if name := n.Attribute("", "itemType"); name != nil {
			add(x.named(name.QName()))
		}
		for name := range n.Attribute("", "memberTypes").Children() {
			add(x.named(name.QName()))
		}
		for inner := range n.Elements(schemaSpace, "simpleType") {
			add(x.define(global{inner, home}))
		}
	})
	s.value = v
}
