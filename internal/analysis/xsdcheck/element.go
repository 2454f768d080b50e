package xsdcheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A schemaType is a type that a schema defines, or else a built-in one.
type schemaType struct {
	definition
	builtin string
}

func (v *Validator) namedType(name qname) schemaType {
	if name.Space == schemaSpace {
		return schemaType{builtin: name.Local}
	}
	return schemaType{definition: v.global("type", name)}
}

// typeOf gives the type that a definition names in an attribute, or has written inside it.
func (v *Validator) typeOf(d definition, attribute string) schemaType {
	if d.Attribute("", attribute) != nil {
		return v.namedType(d.name(attribute))
	}
	if inner := cmp.Or(d.child("complexType").Node, d.child("simpleType").Node); inner != nil {
		return schemaType{definition: d.with(inner)}
	}
	if d.Attribute("", "substitutionGroup") != nil && v.descend() {
		defer v.ascend()
		return v.typeOf(v.global("element", d.name("substitutionGroup")), "type")
	}
	return schemaType{builtin: "anyType"}
}

func (t schemaType) isComplex() bool { return t.Node != nil && t.Name == "complexType" }

// derivation gives the extension or the restriction by which a type comes from another.
func (t schemaType) derivation() definition {
	holder := t.with(cmp.Or(t.child("complexContent").Node, t.child("simpleContent").Node, t.Node))
	return t.with(cmp.Or(holder.child("extension").Node, holder.child("restriction").Node))
}

func (v *Validator) derives(t, from schemaType) bool {
	for v.budget.Spend(5) && (t.Node != from.Node || t.builtin != from.builtin) && from.builtin != "anyType" {
		if t.derivation().Node == nil {
			return false
		}
		t = v.typeOf(t.derivation(), "base")
	}
	return true
}

func (v *Validator) element(e *element, declaration definition) bool {
	for _, constraint := range []string{"unique", "key", "keyref"} {
		// A constraint has nothing to select in an element without children.
		v.unsure = v.unsure || declaration.child(constraint).Node != nil && len(e.Children) > 0
	}
	return !declaration.flag("abstract") && v.typed(e, declaration, v.typeOf(declaration, "type"))
}

// typed checks an element against a type. The declaration is empty for a part of an rpc message.
func (v *Validator) typed(e *element, declaration definition, t schemaType) bool {
	if !v.descend() {
		return false
	}
	defer v.ascend()
	if prefix, local, named := strings.Cut(e.instanceAttribute("type"), ":"); named {
		subtype := schemaType{definition: v.globals[globalName{"type", qname{Space: e.prefixes[prefix], Local: local}}]}
		if subtype.Node == nil || !v.derives(subtype, t) {
			return false
		}
		v.unsure = v.unsure || declaration.Attr("block") != "" || t.Attr("block") != "" || subtype.home.Node.Attr("blockDefault") != ""
		t = subtype
	}
	isNil := e.instanceAttribute("nil") != ""
	switch {
	case isNil && (!declaration.flag("nillable") || declaration.Attribute("", "fixed") != nil), t.flag("abstract"):
		return false
	case t.builtin == "anyType":
		return !slices.ContainsFunc(e.Children, func(child *element) bool { return !v.wild(child, "lax") })
	case !v.attributes(e, t):
		return false
	case isNil:
		return e.Text == "" && len(e.Children) == 0
	case t.isComplex() && t.child("simpleContent").Node == nil:
		return v.children(e, t)
	case len(e.Children) > 0:
		return false
	case e.Text == "" && (declaration.Attribute("", "fixed") != nil || declaration.Attribute("", "default") != nil):
		return true
	}
	return v.value(e.Text, declaration, t)
}

// value checks the text of an element or an attribute.
func (v *Validator) value(text string, declaration definition, t schemaType) bool {
	read, valid := v.simple(text, t)
	if fixed := declaration.Attribute("", "fixed"); valid && fixed != nil {
		wanted, _ := v.simple(fixed.Text, t)
		return read.equals(wanted)
	}
	if valid && read.builtin == "ID" {
		valid = !v.ids[read.text]
		v.ids[read.text] = true
	}
	return valid
}

// wild checks an element that a wildcard has matched.
func (v *Validator) wild(e *element, processContents string) bool {
	if processContents == "skip" {
		return true
	}
	if declaration := v.globals[globalName{"element", e.name()}]; declaration.Node != nil {
		return v.element(e, declaration)
	}
	return processContents == "lax"
}

// admits reports whether an any or an anyAttribute matches a namespace.
func (d definition) admits(space string) bool {
	for allowed := range strings.FieldsSeq(cmp.Or(d.Attr("namespace"), "##any")) {
		own := space == d.home.Namespace
		if allowed == "##any" || allowed == space || allowed == "##targetNamespace" && own ||
			allowed == "##local" && space == "" || allowed == "##other" && !own && space != "" {
			return true
		}
	}
	return false
}

// declaredName gives the name of a local element or attribute. FormDefault is the schema's attribute for its kind.
func (d definition) declaredName(formDefault string) qname {
	if d.Attribute("", "ref") != nil {
		return d.name("ref")
	}
	if cmp.Or(d.Attr("form"), d.home.Node.Attr(formDefault)) == "qualified" {
		return qname{Space: d.home.Namespace, Local: d.Attr("name")}
	}
	return qname{Local: d.Attr("name")}
}

// allowedAttributes is what a type says of attributes, with its base types and groups.
type allowedAttributes struct {
	named     map[qname]definition
	wildcards []definition
}

func (v *Validator) gatherAttributes(into *allowedAttributes, holder definition) {
	if holder.Node == nil || !v.descend() {
		return
	}
	defer v.ascend()
	if holder.Name == "extension" || holder.Name == "restriction" {
		v.gatherAttributes(into, v.typeOf(holder, "base").definition)
	}
	if holder.Name == "restriction" {
		into.wildcards = nil
	}
	for n := range holder.Children() {
		d := holder.with(n)
		v.budget.Spend(1)
		switch {
		case n.Kind != description.Element:
		case n.Name == "attribute":
			into.named[d.declaredName("attributeFormDefault")] = d
		case n.Name == "anyAttribute":
			into.wildcards = append(into.wildcards, d)
		case n.Name == "attributeGroup":
			v.gatherAttributes(into, v.global("attributeGroup", d.name("ref")))
		case slices.Contains([]string{"complexContent", "simpleContent", "extension", "restriction"}, n.Name):
			v.gatherAttributes(into, d)
		case n.Name == "assert":
			v.unsure = true
		}
	}
}

func (v *Validator) attributes(e *element, t schemaType) bool {
	allowed := allowedAttributes{named: map[qname]definition{}}
	if t.isComplex() {
		v.gatherAttributes(&allowed, t.definition)
	}
	present := map[qname]bool{}
	for _, a := range e.Attributes {
		name := qname{Space: a.Name.Space, Local: a.Name.Local}
		present[name] = true
		if name.Space != "xmlns" && name.Space != instanceSpace && !v.attribute(name, a.Value, allowed) {
			return false
		}
	}
	for name, d := range allowed.named {
		if d.Attr("use") == "required" && !present[name] {
			return false
		}
	}
	return true
}

func (v *Validator) attribute(name qname, text string, allowed allowedAttributes) bool {
	use := allowed.named[name]
	if use.Node == nil || use.Attr("use") == "prohibited" {
		v.unsure = v.unsure || len(allowed.wildcards) > 1 // they would have to be intersected or joined
		return slices.ContainsFunc(allowed.wildcards, func(wildcard definition) bool {
			processContents := cmp.Or(wildcard.Attr("processContents"), "strict")
			v.unsure = v.unsure || processContents != "skip" && v.globals[globalName{"attribute", name}].Node != nil
			return wildcard.admits(name.Space) && processContents != "strict"
		})
	}
	declaration := use
	if use.Attribute("", "ref") != nil {
		declaration = v.global("attribute", name)
	}
	t := v.typeOf(declaration, "type")
	if use.Attribute("", "fixed") != nil {
		declaration = use
	}
	return v.value(text, declaration, t)
}
