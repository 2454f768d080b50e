package proof

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/beevik/etree"

	"github.com/xrcat/xrcat/internal/model/description"
)

func (d *wsdlDraft) rewrite(random *rand.Rand) string {
	parts := slices.DeleteFunc(d.document.FindElements("definitions/types/schema//*"), func(e *etree.Element) bool {
		return e.NamespaceURI() != description.NamespaceSchema || attr(schemaOf(e), "targetNamespace") == ""
	})
	return applyOne(random, []change[*etree.Element]{
		{"nested sequence", wrapping("sequence")},
		{"choice of one", wrapping("choice")},
		{"occurrences moved to a group", moveOccurrences},
		{"repetition unrolled", unroll},
		{"alternatives reordered", reorder},
		{"empty restriction", restricting(restricted("string"))},
		{"needless length", restricting(restricted("string", "minLength=0"))},
		{"bound respelt", respellBound},
		{"enumeration as a union", splitEnumeration},
		{"type named", d.nameType},
		{"type renamed", d.renameType},
		{"group extracted", d.extractGroup},
		{"attribute group extracted", d.extractAttribute},
		{"base type extracted", d.extractBase},
	}, parts)
}

func (d *wsdlDraft) newName() string {
	d.made++
	return fmt.Sprint("Rewritten", d.made)
}

// move puts an element into another, together with the prefixes that were declared between it and its schema.
func move(e, into *etree.Element) {
	for above := e.Parent(); above != schemaOf(e); above = above.Parent() {
		for _, a := range above.Attr {
			declared := slices.ContainsFunc(e.Attr, func(own etree.Attr) bool { return own.FullKey() == a.FullKey() })
			if !declared && (a.Space == "xmlns" || a.Key == "xmlns") {
				e.CreateAttr(a.FullKey(), a.Value)
			}
		}
	}
	into.AddChild(e)
}

func isMember(e *etree.Element) bool {
	return e.Tag == "element" && (e.Parent().Tag == "sequence" || e.Parent().Tag == "choice")
}

func wrapping(tag string) func(*etree.Element) bool {
	return func(e *etree.Element) bool {
		if !isMember(e) {
			return false
		}
		move(e, insert(e, group(tag)))
		return true
	}
}

func moveOccurrences(e *etree.Element) bool {
	if occursOnce(e) || !wrapping("sequence")(e) {
		return false
	}
	for _, name := range []string{"minOccurs", "maxOccurs"} {
		e.Parent().CreateAttr(name, e.SelectAttrValue(name, "1"))
		e.RemoveAttr(name)
	}
	return true
}

// unroll writes "one or more" as one, followed by any number.
func unroll(e *etree.Element) bool {
	if attr(e, "maxOccurs") != "unbounded" || e.SelectAttrValue("minOccurs", "1") != "1" || attr(e, "type") == "" || !wrapping("sequence")(e) {
		return false
	}
	more := e.Copy()
	more.CreateAttr("minOccurs", "0")
	e.Parent().AddChild(more)
	e.RemoveAttr("maxOccurs")
	return true
}

func reorder(e *etree.Element) bool {
	unordered := e.Tag == "enumeration" || e.Tag == "element" && (e.Parent().Tag == "choice" || e.Parent().Tag == "all")
	if !unordered || e.NextSibling() == nil || e.NextSibling().Tag != e.Tag {
		return false
	}
	e.Parent().InsertChildAt(e.Index(), e.NextSibling())
	return true
}

func respellBound(e *etree.Element) bool {
	bound, err := strconv.Atoi(attr(e, "value"))
	whole := isBuiltin(e.Parent(), "base", "int") || isBuiltin(e.Parent(), "base", "integer")
	if e.Tag != "minInclusive" || !whole || err != nil || bound < 0 {
		return false
	}
	e.Tag = "minExclusive"
	e.CreateAttr("value", strconv.Itoa(bound-1))
	return true
}

// splitEnumeration leaves alone a type that another restricts, since a union has fewer facets.
func splitEnumeration(e *etree.Element) bool {
	values := e.SelectElements("enumeration")
	if len(values) < 2 || len(values) < len(e.ChildElements()) || e.Parent().Tag != "simpleType" ||
		slices.ContainsFunc(schemaOf(e).Parent().FindElements(".//restriction"), func(other *etree.Element) bool {
			return resolve(other, "base").Local == attr(e.Parent(), "name")
		}) {
		return false
	}
	members := insert(e, "<xs:union><xs:simpleType/><xs:simpleType/></xs:union>").ChildElements()
	rest := e.Copy()
	rest.RemoveChild(rest.SelectElement("enumeration"))
	for _, value := range values[1:] {
		e.RemoveChild(value)
	}
	members[0].AddChild(e)
	members[1].AddChild(rest)
	return true
}

func (d *wsdlDraft) nameType(e *etree.Element) bool {
	if e.Tag != "complexType" && e.Tag != "simpleType" || e.Parent().Tag != "element" {
		return false
	}
	name := d.newName()
	fragment(e, "") // declares own:
	e.Parent().CreateAttr("type", "own:"+name)
	e.CreateAttr("name", name)
	move(e, schemaOf(e))
	return true
}

// renameType leaves alone a derived type, whose name can travel in xsi:type, and the items of a SOAP-encoded array.
func (d *wsdlDraft) renameType(e *etree.Element) bool {
	if e.Tag != "complexType" || e.Parent().Tag != "schema" || e.SelectElement("complexContent") != nil || e.SelectElement("simpleContent") != nil ||
		d.document.FindElement("//body[@use='encoded']") != nil || d.document.FindElement("//attribute[@arrayType]") != nil {
		return false
	}
	suffix := d.newName()
	old := description.QName{Space: attr(e.Parent(), "targetNamespace"), Local: attr(e, "name")}
	for _, attribute := range []string{"type", "base"} {
		for _, user := range d.document.FindElements("//*[@" + attribute + "]") {
			if user.Tag != "binding" && resolve(user, attribute) == old {
				user.CreateAttr(attribute, attr(user, attribute)+suffix)
			}
		}
	}
	e.CreateAttr("name", old.Local+suffix)
	return true
}

func (d *wsdlDraft) extractGroup(e *etree.Element) bool {
	if !isMember(e) {
		return false
	}
	name := d.newName()
	insert(e, `<xs:group ref="own:`+name+`"/>`)
	move(e, add(schemaOf(e), `<xs:group name="`+name+`"><xs:sequence/></xs:group>`).SelectElement("sequence"))
	return true
}

func (d *wsdlDraft) extractAttribute(e *etree.Element) bool {
	if e.Tag != "attribute" || e.Parent().Tag != "complexType" {
		return false
	}
	name := d.newName()
	insert(e, `<xs:attributeGroup ref="own:`+name+`"/>`)
	move(e, add(schemaOf(e), `<xs:attributeGroup name="`+name+`"/>`))
	return true
}

// extractBase moves the first element of a type into a new type, which the old one then extends.
func (d *wsdlDraft) extractBase(e *etree.Element) bool {
	owner := e.Parent()
	if e.Tag != "sequence" || !occursOnce(e) || owner.Tag != "complexType" || len(owner.ChildElements()) > 1 || attr(owner, "mixed") == "true" || len(e.ChildElements()) < 2 {
		return false
	}
	name := d.newName()
	move(e.ChildElements()[0], add(schemaOf(e), `<xs:complexType name="`+name+`"><xs:sequence/></xs:complexType>`).SelectElement("sequence"))
	move(e, add(owner, `<xs:complexContent><xs:extension base="own:`+name+`"/></xs:complexContent>`).SelectElement("extension"))
	return true
}
