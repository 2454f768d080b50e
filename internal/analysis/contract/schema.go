package contract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/model/description"
)

const encodingSpace = "http://schemas.xmlsoap.org/soap/encoding/"

// schemas is the model of a WSDL: it reads XML Schema into shapes.
type schemas struct {
	builder
	wsdl     *wsdlIndex
	builtins map[string]*shape
	missing  map[description.QName]*shape
	// homes remembers the schema of each wildcard, and of each declaration whose type is written inside it.
	homes map[*description.Node]*schema
	docs  map[*description.Node]string
	// nested counts the types that wait for another to be read.
	nested int
}

func newSchemas(w *wsdlIndex) *schemas {
	return &schemas{
		builder: newBuilder(), wsdl: w, builtins: map[string]*shape{}, missing: map[description.QName]*shape{},
		homes: map[*description.Node]*schema{}, docs: map[*description.Node]string{},
	}
}

func isBuiltin(name description.QName) bool {
	switch name.Space {
	case schemaSpace:
		return name.Local == "anyType" || scalar.IsBuiltin(name.Local)
	case encodingSpace, "http://www.w3.org/1999/XMLSchema", "http://www.w3.org/2000/10/XMLSchema":
		return true
	case "http://www.w3.org/2005/05/xmlmime":
		return name.Local == "base64Binary" || name.Local == "hexBinary"
	}
	return name == description.QName{Space: "http://ws-i.org/profiles/basic/1.1/xsd", Local: "swaRef"}
}

func (x *schemas) builtin(name string) *shape {
	s := x.builtins[name]
	if s == nil {
		s = &shape{name: name, value: &value{builtin: name}}
		if name == "base64" { // SOAP encoding's name for it
			s.value.builtin = "base64Binary"
		}
		x.builtins[name] = s
	}
	return s
}

func qualified(name description.QName) string {
	if name.Space == "" {
		return clip(name.Local, maxName)
	}
	return "{" + clip(name.Space, maxName) + "}" + clip(name.Local, maxName)
}

func (x *schemas) unknown(name description.QName) *shape {
	if x.missing[name] == nil {
		x.missing[name] = &shape{name: name.Local}
		x.missing[name].lacks(name)
	}
	return x.missing[name]
}

func (x *schemas) named(name description.QName) *shape {
	if name.Space != schemaSpace {
		if g, found := x.wsdl.find("type", name); found {
			return x.define(g)
		}
	}
	if isBuiltin(name) {
		return x.builtin(name.Local)
	}
	return x.unknown(name)
}

func (x *schemas) shapeOf(p *particle) *shape {
	if p.shape == nil {
		p.shape = x.typeOf(p.declaration, "type", x.homes[p.declaration])
	}
	return p.shape
}

// typeOf gives the type that a node names in an attribute, or has written inside it.
func (x *schemas) typeOf(n *description.Node, attribute string, home *schema) *shape {
	if name := n.Attribute("", attribute); name != nil {
		return x.named(name.QName())
	}
	if x.shapes[n] == nil {
		s := x.builtin("anyType")
		if inner := cmp.Or(n.Element(schemaSpace, "complexType"), n.Element(schemaSpace, "simpleType")); inner != nil {
			s = x.define(global{inner, cmp.Or(home, &schema{})})
		} else if head, found := x.wsdl.find("element", n.Attribute("", "substitutionGroup").QName()); found && n.Attr("substitutionGroup") != "" {
			x.shapes[n] = s // elements can name each other
			x.later(func() { s = x.typeOf(head.node, "type", head.schema) })
		}
		x.shapes[n] = s
	}
	return x.shapes[n]
}

func (x *schemas) documentation(p *particle) string {
	if own := x.annotation(p.declaration); own != "" {
		return own
	}
	return x.annotation(x.shapeOf(p).node)
}

func (x *schemas) annotation(n *description.Node) string {
	for child := range n.Children() {
		if child.Kind != description.Element {
			continue
		}
		// An annotation can only come first.
		if child.Name != "annotation" && child.Name != "documentation" {
			break
		}
		text, known := x.docs[child]
		if !known {
			var about notes
			about.read(child)
			text = about.all()
			x.docs[child] = text
		}
		return text
	}
	return ""
}

func isTrue(text string) bool { return text == "true" || text == "1" }

// define writes out a simple or a complex type.
func (x *schemas) define(g global) *shape {
	if s := x.shapes[g.node]; s != nil {
		return s
	}
	s := newShape(g.node.Attr("name"), g.node)
	s.abstract = isTrue(g.node.Attr("abstract"))
	x.shapes[g.node], x.homes[g.node] = s, g.schema
	if g.node.Name == "simpleType" {
		s.value = &value{builtin: "anySimpleType"}
	}
	x.include(s, g.node, func() { x.fill(s, s.content, g.node, g.schema) })
	return s
}

// fill adds what is declared inside a node to a shape. With no group, it takes only attributes.
func (x *schemas) fill(s *shape, group *particle, n *description.Node, home *schema) {
	for child := range n.Children() {
		if !x.step(s) {
			return
		}
		if child.Kind == description.Attribute && child.Name == "mixed" && group != nil {
			s.mixed = s.mixed || isTrue(child.Text)
		}
		if child.Kind != description.Element || child.Space() != schemaSpace {
			continue
		}
		switch child.Name {
		case "complexContent", "simpleContent":
			x.fill(s, group, child, home)
		case "extension", "restriction":
			x.derive(s, group, child, n.Name == "complexContent", home)
		case "list", "union":
			x.compose(s, child, home)
		case "attribute":
			x.attribute(s, child, home)
		case "anyAttribute":
			x.homes[child] = home
			x.setAttribute(s, x.particle(particle{kind: anyAttribute, name: "*", max: many, declaration: child, shape: x.builtin("anyType")}))
		case "attributeGroup":
			x.fillFrom(s, nil, "attributeGroup", child.Attribute("", "ref").QName())
		case "element", "any", "group", "sequence", "choice", "all":
			if group != nil {
				x.content(s, group, child, home)
			}
		}
	}
}

func (x *schemas) fillFrom(s *shape, group *particle, kind string, name description.QName) {
	if g, found := x.wsdl.find(kind, name); found {
		x.include(s, g.node, func() { x.fill(s, group, g.node, g.schema) })
	} else if !isBuiltin(name) {
		s.lacks(name)
	}
}

// lacks notes a type, a group or a message that is not in the document.
func (s *shape) lacks(name description.QName) {
	s.lacksText(qualified(name))
	// A name that XML Schema's own namespace lacks is a slip, apart from the element that .NET's data sets refer to.
	standard := isStandard(name.Space) && (name.Space != schemaSpace || name.Local == "schema")
	if !standard && len(s.missing) < maxWarnings && !slices.Contains(s.missing, name) {
		s.missing = append(s.missing, name)
	}
}

// lacksAll notes all that another shape lacks.
func (s *shape) lacksAll(other *shape) {
	s.lacksText(other.unresolved)
	s.truncated = s.truncated || other.truncated
	for _, name := range other.missing {
		s.lacks(name)
	}
}

func (s *shape) lacksText(name string) {
	if !strings.Contains(s.unresolved, name) && len(s.unresolved) < maxProse {
		s.unresolved = strings.TrimPrefix(s.unresolved+", "+name, ", ")
	}
}

func count(text string) int32 {
	if text == "" {
		return 1
	}
	if text == "unbounded" {
		return many
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, 64)
	if err != nil && n == 0 {
		return 1
	}
	return int32(min(n, many))
}

func (x *schemas) content(s *shape, group *particle, n *description.Node, home *schema) {
	p := x.particle(particle{min: count(n.Attr("minOccurs")), max: count(n.Attr("maxOccurs")), declaration: n})
	if p.max == 0 {
		return
	}
	reference := n.Attribute("", "ref")
	switch n.Name {
	case "any":
		p.kind, p.name, p.shape = anyElement, "*", x.builtin("anyType")
		x.homes[n] = home
		s.add(group, p)
	case "element":
		if reference == nil {
			x.declare(p, home, home.qualifiedElements)
			s.add(group, p)
		} else {
			p.kind = choice
			x.substitutable(s, s.add(group, p), reference.QName())
		}
	case "group":
		p.kind = sequence
		x.fillFrom(s, s.add(group, p), "group", reference.QName())
	default:
		p.kind = groupKinds[n.Name]
		x.fill(s, s.add(group, p), n, home)
	}
}

var groupKinds = map[string]kind{"sequence": sequence, "choice": choice, "all": all}

// substitutable adds a global element to a choice, along with those that can stand for it.
func (x *schemas) substitutable(s *shape, group *particle, name description.QName) {
	p := x.particle(particle{min: 1, max: 1})
	x.refer(p, "element", name)
	p.use = group.declaration
	substitutes := x.wsdl.substitutes[description.QName{Space: p.space, Local: p.name}]
	if blocks(p.declaration, x.homes[p.declaration], "substitution") {
		substitutes = nil
	}
	if len(substitutes) == 0 || !isTrue(p.declaration.Attr("abstract")) {
		s.add(group, p)
	}
	for _, g := range substitutes {
		if x.step(s) {
			x.include(s, g.node, func() {
				x.substitutable(s, group, description.QName{Space: g.schema.namespace, Local: g.node.Attr("name")})
			})
		}
	}
}

// declare completes an element or an attribute from its declaration.
func (x *schemas) declare(p *particle, home *schema, qualifiedByDefault bool) {
	n := p.declaration
	p.name, p.nillable = n.Attr("name"), isTrue(n.Attr("nillable"))
	if form := n.Attr("form"); form == "qualified" || form == "" && qualifiedByDefault {
		p.space = home.namespace
	}
	if n.Attribute("", "type") == nil || home.node.Attr("blockDefault") != "" {
		x.homes[n] = home
	}
}

// blocks reports whether a declaration, or else its schema, forbids a way of replacing it. Home can be nil.
func blocks(declaration *description.Node, home *schema, way string) bool {
	blocked := declaration.Attr("block")
	if home != nil && declaration.Attribute("", "block") == nil {
		blocked = home.node.Attr("blockDefault")
	}
	return blocked == "#all" || strings.Contains(blocked, way)
}

// refer completes an element or an attribute from the global one that it names.
func (x *schemas) refer(p *particle, kind string, name description.QName) {
	if g, found := x.wsdl.find(kind, name); found {
		p.use = p.declaration
		p.declaration = g.node
		x.declare(p, g.schema, true)
		name.Space = g.schema.namespace
	} else if p.shape = x.unknown(name); name.Space == description.NamespaceXML {
		p.shape = x.builtin("string")
	}
	p.name, p.space = name.Local, name.Space
}

func (x *schemas) attribute(s *shape, n *description.Node, home *schema) {
	p := x.particle(particle{kind: attribute, max: 1, declaration: n})
	if reference := n.Attribute("", "ref"); reference == nil {
		x.declare(p, home, home.qualifiedAttributes)
	} else if reference.QName().Space == encodingSpace {
		x.encodedArray(s, n.Attribute(wsdlSpace, "arrayType"))
		return
	} else {
		x.refer(p, "attribute", reference.QName())
	}
	switch n.Attr("use") {
	case "required":
		p.min = 1
	case "prohibited":
		p.max = 0
	}
	x.setAttribute(s, p)
}

// setAttribute adds an attribute, in place of any that a base type gave.
func (x *schemas) setAttribute(s *shape, p *particle) {
	x.steps += len(s.members) / 32
	s.members = slices.DeleteFunc(s.members, func(m *particle) bool { return m.kind == p.kind && m.name == p.name && m.space == p.space })
	if p.max > 0 {
		s.add(nil, p)
	}
}
