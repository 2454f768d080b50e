package contract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// property reads a schema as an optional member. An array is its item, repeated.
func (x *jsonSchemas) property(name string, schema *description.Node) *particle {
	p := x.particle(particle{name: name, max: 1, declaration: schema})
	n := x.resolve(schema)
	_, nullable := x.typeName(n)
	p.nillable = nullable || x.text(schema, "nullable") == "true"
	if x.get(n, "items") != nil {
		p.max = many
		if most := x.text(n, "maxItems"); most != "" {
			p.max = max(2, count(most)) // 1 would hide that it is an array
		}
	}
	return p
}

func (x *jsonSchemas) typeName(n *description.Node) (name string, nullable bool) {
	nullable = x.text(n, "nullable") == "true" || x.text(n, "x-nullable") == "true"
	var names []string
	for item := range x.get(n, "type").Children() {
		if item.Text == "null" {
			nullable = true
		} else if names = append(names, item.Text); len(names) > 6 {
			break
		}
	}
	return cmp.Or(strings.Join(names, " or "), x.text(n, "type")), nullable
}

func (x *jsonSchemas) shapeOf(p *particle) *shape {
	if p.shape == nil {
		schema := p.declaration
		if p.max > 1 {
			schema = x.get(x.resolve(schema), "items")
		}
		p.shape = x.define(schema)
	}
	return p.shape
}

func (x *jsonSchemas) define(schema *description.Node) *shape {
	// A lone allOf is how a reference is given a description of its own.
	for range 8 {
		parts := x.get(schema, "allOf")
		var only []*description.Node
		for part := range parts.Children() {
			if only = append(only, part); len(only) > 1 {
				break
			}
		}
		if len(only) != 1 || x.get(schema, "properties") != nil || x.get(schema, "required") != nil {
			break
		}
		schema = only[0]
	}
	n := x.resolve(schema)
	if schema != nil && n == nil {
		reference := clip(description.WithoutHost(x.text(schema, "$ref")), maxName)
		return &shape{name: reference[strings.LastIndexByte(reference, '/')+1:], unresolved: cmp.Or(reference, "?")}
	}
	if name, plain := x.plainScalar(n); plain {
		if x.scalars[name] == nil {
			x.scalars[name] = &shape{name: name, value: &value{builtin: name}}
		}
		return x.scalars[name]
	}
	if x.shapes[n] == nil {
		s := newShape("", n)
		x.shapes[n] = s
		var required []string
		x.include(s, n, func() { x.fill(s, n, &required) })
		s.settle(setOf(required))
	}
	if n != schema {
		x.shapes[n].name = n.Name
	}
	return x.shapes[n]
}

// plainScalar recognises the commonest schema, which needs no shape of its own.
func (x *jsonSchemas) plainScalar(n *description.Node) (name string, plain bool) {
	for member := range n.Children() {
		if member.Name == "type" && member.Kind == description.String {
			name = member.Text
		} else if member.Name != "nullable" && member.Name != "example" {
			return "", false
		}
	}
	return name, name != "object" && name != "array"
}

// settle marks the required properties, and keeps one of each that allOf has repeated.
func (s *shape) settle(required map[string]bool) {
	seen := make(map[string]bool, len(s.members))
	s.members = slices.DeleteFunc(s.members, func(p *particle) bool {
		repeated := p.kind == element && seen[p.name]
		if seen[p.name] = true; p.kind == element && required[p.name] {
			p.min = 1
		}
		return repeated
	})
	if len(s.members) > 0 {
		s.value = nil
	}
}

func (x *jsonSchemas) fill(s *shape, n *description.Node, required *[]string) {
	if name, _ := x.typeName(n); name != "" && name != "object" && name != "array" {
		if format := x.text(n, "format"); format != "" {
			name += " (" + clip(format, maxName) + ")"
		}
		s.value = &value{builtin: name}
	} else if name != "" {
		s.name = name
	}
	var enumeration []string
	for keyword := range n.Children() {
		if !x.step(s) {
			return
		}
		switch keyword.Name {
		case "items":
			s.add(s.content, x.particle(particle{kind: variant, name: "item", max: many, declaration: n}))
		case "additionalProperties":
			if keyword.IsObject() {
				s.add(s.content, x.property("*", keyword)).kind = anyElement
			}
		case "const":
			enumeration = []string{keyword.Text}
		case "properties", "required", "enum", "allOf", "oneOf", "anyOf":
			group := s.content
			if keyword.Name == "oneOf" || keyword.Name == "anyOf" {
				group = s.add(s.content, x.particle(particle{kind: choice, min: 1, max: 1}))
			}
			for item := range keyword.Children() {
				if !x.step(s) {
					return
				}
				switch keyword.Name {
				case "properties":
					s.add(group, x.property(item.Name, item))
				case "required":
					*required = append(*required, item.Text)
				case "enum":
					enumeration = append(enumeration, item.Text)
				case "allOf":
					x.merge(s, item, required)
				default:
					s.add(group, x.property("option "+strconv.Itoa(len(group.children)+1), item)).kind = variant
				}
			}
		}
	}
	if enumeration != nil {
		s.value = &value{builtin: cmp.Or(s.value, &value{}).builtin, enumeration: enumeration}
	}
}

func (x *jsonSchemas) merge(s *shape, part *description.Node, required *[]string) {
	if n := x.resolve(part); n == nil {
		s.lacksText(clip(description.WithoutHost(x.text(part, "$ref")), maxName))
	} else {
		x.include(s, n, func() { x.fill(s, n, required) })
	}
}
