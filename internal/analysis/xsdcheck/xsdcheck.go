// Package xsdcheck validates a message against XML Schema 1.0, so that a witness is checked before it is shown.
//
// Go has no maintained validator without cgo. This one reads the message's text and the schemas' own elements, and
// shares no model or reasoning with the comparison, so a fault there does not repeat itself here. Whatever it cannot
// be sure of, such as an undefined type or an identity constraint, makes its answer unknown.
package xsdcheck

import (
	"encoding/xml"
	"regexp"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
)

const (
	schemaSpace   = description.NamespaceSchema
	instanceSpace = "http://www.w3.org/2001/XMLSchema-instance"
	// maxDepth limits how many definitions can lead through each other, which ends those that contain themselves.
	maxDepth = 5000
)

type qname = description.QName

// A Schema is a schema element and its target namespace, which an included schema can take from the one that includes it.
type Schema struct {
	Node      *description.Node
	Namespace string
}

// A definition is an element of a schema, such as a declaration, a type or a group.
type definition struct {
	*description.Node
	home *Schema
}

func (d definition) with(n *description.Node) definition { return definition{n, d.home} }

func (d definition) child(name string) definition { return d.with(d.Element(schemaSpace, name)) }

// name gives the name that an attribute of the definition holds.
func (d definition) name(attribute string) qname { return d.resolve(d.Attribute("", attribute)) }

func (d definition) resolve(n *description.Node) qname {
	name := n.QName()
	if name.Space == "" && n != nil && d.home.Node.Attr("targetNamespace") == "" {
		name.Space = d.home.Namespace
	}
	return name
}

func (d definition) flag(attribute string) bool {
	return d.Attr(attribute) == "true" || d.Attr(attribute) == "1"
}

type globalName struct {
	kind string
	qname
}

// A Validator checks messages against some schemas. It serves one goroutine.
type Validator struct {
	budget   *work.Budget
	globals  map[globalName]definition
	patterns map[string]*regexp.Regexp

	// These describe the check that is under way.
	unsure bool
	depth  int
	ids    map[string]bool
}

// New gives a validator that charges its work to the budget.
func New(schemas []Schema, budget *work.Budget) *Validator {
	v := &Validator{budget: budget, globals: map[globalName]definition{}, patterns: map[string]*regexp.Regexp{}}
	var redefined []globalName
	for i, schema := range schemas {
		for n := range schema.Node.Children() {
			if key := globalOf(n, schema); n.Kind == description.Element && v.globals[key].Node == nil {
				v.globals[key] = definition{n, &schemas[i]}
			}
		}
		for redefine := range schema.Node.Elements(schemaSpace, "redefine") {
			for n := range redefine.Children() {
				redefined = append(redefined, globalOf(n, schema))
			}
		}
	}
	for _, key := range redefined {
		delete(v.globals, key)
	}
	return v
}

func globalOf(n *description.Node, schema Schema) globalName {
	kind := n.Name
	if strings.HasSuffix(kind, "Type") {
		kind = "type"
	}
	return globalName{kind, qname{Space: schema.Namespace, Local: n.Attr("name")}}
}

// global finds a top-level definition. If there is none, the answer will be unknown.
func (v *Validator) global(kind string, name qname) definition {
	found := v.globals[globalName{kind, name}]
	if found.Node == nil {
		v.unsure = true
		found.home = &Schema{}
	}
	return found
}

// descend reports whether the check may go one definition deeper. If so, the caller must call ascend.
func (v *Validator) descend() bool {
	if v.depth >= maxDepth || !v.budget.Spend(5) {
		v.unsure = true
		return false
	}
	v.depth++
	return true
}

func (v *Validator) ascend() { v.depth-- }

// A Part is an element of a message. It is the global element of that name unless it has a type.
type Part struct{ Name, Type qname }

// A Body says what a SOAP body holds: one global element, or in rpc style a wrapper around some parts.
type Body struct {
	Name    qname
	Wrapper bool
	Parts   []Part
}

// An element is one of the message that is checked.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []*element `xml:",any"`

	// prefixes holds the namespaces that the root declares.
	prefixes map[string]string
}

func (e *element) name() qname { return qname{Space: e.XMLName.Space, Local: e.XMLName.Local} }

func (e *element) instanceAttribute(name string) string {
	for _, a := range e.Attributes {
		if a.Name == (xml.Name{Space: instanceSpace, Local: name}) {
			return a.Value
		}
	}
	return ""
}

func (e *element) share(prefixes map[string]string) {
	e.prefixes = prefixes
	for _, child := range e.Children {
		child.share(prefixes)
	}
}

// Check says whether a message is valid as the body's element. Only prefixes that its root declares can be used in xsi:type.
func (v *Validator) Check(message string, body Body) work.Answer {
	var root element
	if !v.budget.Spend(100+len(message)) || xml.Unmarshal([]byte(message), &root) != nil {
		return work.Unknown
	}
	prefixes := map[string]string{}
	for _, a := range root.Attributes {
		if a.Name.Space == "xmlns" {
			prefixes[a.Name.Local] = a.Value
		}
	}
	root.share(prefixes)
	v.unsure = false
	v.ids = map[string]bool{}
	valid := v.body(&root, body)
	if v.unsure || v.budget.Spent() {
		return work.Unknown
	}
	return work.AnswerOf(valid)
}

func (v *Validator) body(root *element, body Body) bool {
	if !body.Wrapper {
		return v.part(root, Part{Name: body.Name})
	}
	if root.name() != body.Name || len(root.Children) != len(body.Parts) {
		return false
	}
	for i, part := range body.Parts {
		if !v.part(root.Children[i], part) {
			return false
		}
	}
	return true
}

func (v *Validator) part(e *element, part Part) bool {
	switch {
	case e.name() != part.Name:
		return false
	case part.Type == qname{}:
		return v.element(e, v.global("element", part.Name))
	}
	return v.typed(e, definition{}, v.namedType(part.Type))
}
