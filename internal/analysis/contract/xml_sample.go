package contract

import (
	"cmp"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/contentmodel"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/analysis/xsdcheck"
	"github.com/xrcat/xrcat/internal/model/description"
)

// A demand asks that a made value has a member a number of times, or as seldom as it can if count is 0.
// The zero demand asks for the smallest value.
type demand struct {
	member *particle
	count  int
	// value, if it is set, is that of the member's first occurrence.
	value *xmlValue
}

func (d demand) concerns(p *particle) bool { return d.member != nil && d.member.key() == p.key() }

// sample gives the smallest value of a member.
func (x *xmlTypes) sample(member *particle) *xmlValue {
	s := x.shapeOf(member)
	switch {
	case s.unresolved != "" || !x.budget.Spend(10):
		return nil
	case s.abstract:
		for _, g := range x.subtypes(member) {
			if subtype := x.define(g); !subtype.abstract && x.smallest(subtype) != nil {
				return asSubtype(x.smallest(subtype), g)
			}
		}
		return nil
	case member.constraint("fixed") != nil:
		return x.withText(member, member.constraint("fixed").Text)
	}
	return x.smallest(s)
}

func asSubtype(v *xmlValue, subtype global) *xmlValue {
	return v.edited(func(v *xmlValue) { v.subtype = subtype.name().QName })
}

func (x *xmlTypes) withText(member *particle, text string) *xmlValue {
	return x.fromRow(x.shapeOf(member), nil, demand{}).edited(func(v *xmlValue) { v.text = text })
}

func (x *xmlTypes) smallest(s *shape) *xmlValue {
	if v, known := x.samples[s]; known {
		return v
	}
	// A type that must contain itself has no sample by that way, but may have one by another.
	x.samples[s] = nil
	v := x.make(s, demand{})
	x.samples[s] = v
	if v == nil {
		delete(x.samples, s)
	}
	return v
}

// make gives the smallest value of a shape that meets a demand.
func (x *xmlTypes) make(s *shape, d demand) *xmlValue {
	const demanded = "demanded"
	model := x.modelOf(s, func(p *particle, t *contentmodel.Term) {
		if d.concerns(p) {
			t.Name = demanded
		}
	})
	cost := func(t *contentmodel.Term) int {
		if t.Name == demanded {
			return 2 * maxXMLSize
		}
		if v := x.sample(model.members[t.Index]); v != nil {
			return 10 + v.size
		}
		return contentmodel.Impossible
	}
	row, found := contentmodel.Smallest(model.root, contentmodel.Wish{Name: demanded, Count: d.count, Cost: cost}, x.budget)
	if !found {
		return nil
	}
	v := x.fromRow(s, model.particles(row), d)
	if s.value == nil {
		return v
	}
	text, found := x.scalars.Sample(x.alternativesOf(s.value))
	if !found {
		return nil
	}
	return v.edited(func(v *xmlValue) { v.text = text })
}

// fromRow gives a value of a shape with the given children, and with the attributes that it needs.
func (x *xmlTypes) fromRow(s *shape, row []*particle, d demand) *xmlValue {
	member := func(p *particle) xmlMember {
		if standIn := x.standIn(p); standIn != nil {
			return xmlMember{standIn.qname(), x.sample(standIn)}
		}
		m := xmlMember{name: x.nameFor(p)}
		if d.concerns(p) && d.value != nil {
			m.xmlValue = d.value
			d.value = nil
		} else {
			m.xmlValue = x.sample(p)
		}
		return m
	}
	var v xmlValue
	x.budget.Spend(20 + len(s.members))
	for _, p := range s.members {
		if p.kind == attribute && p.min > 0 || (p.kind == attribute || p.kind == anyAttribute) && d.concerns(p) && d.count > 0 {
			v.attributes = append(v.attributes, member(p))
		}
	}
	for _, p := range row {
		v.children = append(v.children, member(p))
	}
	return v.checked()
}

func (x *xmlTypes) globalElement(name description.QName) *particle {
	p := x.particle(particle{kind: element, min: 1, max: 1})
	x.refer(p, "element", name)
	return p
}

// standIn gives a declared element for a strict wildcard, which takes no other. It is nil for any other member.
func (x *xmlTypes) standIn(wildcard *particle) *particle {
	const tries = 10
	if wildcard.kind != anyElement || cmp.Or(wildcard.declaration.Attr("processContents"), "strict") != "strict" {
		return nil
	}
	var names []description.QName
	for name := range x.wsdl.globals {
		if name.kind == "element" && x.admits(wildcard, name.Space) {
			names = append(names, name.QName)
		}
	}
	if !x.budget.Spend(10 * len(x.wsdl.globals)) {
		return nil
	}
	slices.SortFunc(names, func(a, b description.QName) int { return cmp.Compare(qualified(a), qualified(b)) })
	for _, name := range names[:min(len(names), tries)] {
		if p := x.globalElement(name); x.sample(p) != nil {
			return p
		}
	}
	return nil
}

// wildcardName is the name that a made value has where a wildcard stands.
const wildcardName = "other"

// nameFor gives a member's name, or one that a wildcard matches.
func (x *xmlTypes) nameFor(p *particle) description.QName {
	if !p.isWildcard() {
		return p.qname()
	}
	spaces := x.namespacesOf(p)
	admitted := slices.IndexFunc(spaces, func(space string) bool { return x.admits(p, space) })
	return description.QName{Space: spaces[max(0, admitted)], Local: wildcardName}
}

// check has a SOAP body's element validated against a message.
func (x *xmlTypes) check(text string, message *shape) work.Answer {
	if x.validator == nil {
		var schemas []xsdcheck.Schema
		for _, s := range x.wsdl.schemas {
			schemas = append(schemas, xsdcheck.Schema{Node: s.node, Namespace: s.namespace})
		}
		x.validator = xsdcheck.New(schemas, x.budget)
	}
	if len(message.content.children) != 1 {
		if message.unresolved != "" {
			return work.Unknown
		}
		return work.No
	}
	root := message.content.children[0]
	body := xsdcheck.Body{Name: root.qname(), Wrapper: root.declaration == nil}
	if body.Wrapper {
		for _, part := range root.shape.content.children {
			checked := xsdcheck.Part{Name: part.qname()}
			if part.declaration.Is(wsdlSpace, "part") {
				checked.Type = part.declaration.Attribute("", "type").QName()
			}
			body.Parts = append(body.Parts, checked)
		}
	}
	return x.validator.Check(text, body)
}

// valid gives the text of a message's value if that is one element, and the validator accepts it.
func (x *xmlTypes) valid(v *xmlValue, message *shape) (text string, valid bool) {
	if v == nil || len(v.children) != 1 {
		return "", false
	}
	text = v.children[0].String()
	return text, x.check(text, message) == work.Yes
}
