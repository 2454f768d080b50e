package contract

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// encodedArray gives a SOAP-encoded array its items, unless the type has spelt them out.
func (x *schemas) encodedArray(s *shape, arrayType *description.Node) {
	if arrayType == nil || slices.ContainsFunc(s.members, func(m *particle) bool { return m.kind == element }) {
		return
	}
	name := arrayType.QName()
	local, ranks, _ := strings.Cut(name.Local, "[")
	name.Local = local
	// The last pair of brackets is the array's own, and each before it makes the items arrays too.
	levels := strings.Split(ranks, "[")
	var item *particle
	for _, level := range slices.Backward(levels[:min(len(levels), maxFieldDepth)]) {
		if item != nil {
			s = newShape("", nil)
			item.shape = s
		}
		item = s.add(s.content, x.particle(particle{name: "item", max: many, declaration: arrayType}))
		if dimensions := strings.Count(level, ","); dimensions > 0 {
			item.name += "(" + strconv.Itoa(dimensions+1) + " dimensions)"
		}
	}
	item.shape = x.builtin("anyType")
	x.later(func() { item.shape = x.named(name) })
}

// later reads another type without the includes that are under way, which are not its own.
func (x *schemas) later(read func()) {
	if x.nested >= maxIncludes {
		x.steps = maxSteps + 1
		return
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
		base := x.builtin("anySimpleType")
		x.later(func() { base = x.typeOf(n, "base", home) })
		s.lacksAll(base)
		s.value = cmp.Or(base.value, &value{builtin: "anySimpleType"})
	}
	if !complexContent && n.Name == "restriction" && s.value != nil {
		s.value = x.restrict(s, s.value, n)
	}
	x.fill(s, group, n, home)
}

func (x *schemas) restrict(s *shape, base *value, restriction *description.Node) *value {
	v := *base
	v.base = base
	v.origin = restriction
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
	v := &value{builtin: n.Name, origin: n}
	add := func(item *shape) {
		s.lacksAll(item)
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
