package proof

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/beevik/etree"

	"github.com/xrcat/xrcat/internal/model/description"
)

func (d *wsdlDraft) narrow(random *rand.Rand, side string) (name, wide, narrow string) {
	var fields []*etree.Element
	for tries := 0; len(fields) == 0; tries++ {
		if tries == 5 {
			return "", "", ""
		}
		fields = d.fields(random, side)
	}
	if random.IntN(2) == 0 {
		wide = d.String()
		return applyOne(random, wsdlEdits, fields), wide, d.String()
	}
	p := pick(random, wsdlPairs...)
	field := pick(random, fields...)
	planted := insert(field, p.wide)
	wide = d.String()
	insert(field, p.narrow)
	field.Parent().RemoveChild(planted)
	return p.wide + " against " + p.narrow, wide, d.String()
}

func isBuiltin(e *etree.Element, attribute, name string) bool {
	return resolve(e, attribute) == description.QName{Space: description.NamespaceSchema, Local: name}
}

func isPlainText(field *etree.Element) bool {
	return isBuiltin(field, "type", "string") && field.SelectAttr("fixed") == nil && field.SelectAttr("default") == nil
}

func occursOnce(e *etree.Element) bool {
	return e.SelectAttrValue("minOccurs", "1") == "1" && e.SelectAttrValue("maxOccurs", "1") == "1"
}

// standsAlone reports whether the groups around a field leave the number of its occurrences to itself.
func standsAlone(field *etree.Element) bool {
	group := field.Parent()
	for group.Tag == "sequence" && occursOnce(group) {
		group = group.Parent()
	}
	return group.Tag == "complexType" || group.Tag == "extension"
}

// setting makes an edit that sets an attribute of a field that has the old value.
func setting(attribute, old, changed string) func(*etree.Element) bool {
	return func(field *etree.Element) bool {
		return attr(field, attribute) == old && standsAlone(field) && field.CreateAttr(attribute, changed) != nil
	}
}

// restricting makes an edit that gives a text field a simple type of its own.
func restricting(restriction string) func(*etree.Element) bool {
	return func(field *etree.Element) bool {
		if !isPlainText(field) {
			return false
		}
		field.RemoveAttr("type")
		add(field, "<xs:simpleType>"+restriction+"</xs:simpleType>")
		return true
	}
}

// wsdlEdits take messages away from a field that the contract already has.
var wsdlEdits = []change[*etree.Element]{
	{"required", setting("minOccurs", "0", "1")},
	{"repeats less", setting("maxOccurs", "unbounded", "3")},
	{"not nillable", setting("nillable", "true", "false")},
	{"a number", restricting(restricted("int"))},
	{"short", restricting(restricted("string", "maxLength=12"))},
	{"a code", restricting(restricted("string", "enumeration=A", "enumeration=B"))},
	{"a pattern", restricting(restricted("string", `pattern=\d{11}`))},
	{"renamed", func(field *etree.Element) bool { return field.CreateAttr("name", attr(field, "name")+"Other") != nil }},
	{"removed", func(field *etree.Element) bool { return field.Parent().RemoveChild(field) != nil }},
	{"a required neighbour", func(field *etree.Element) bool { return insert(field, leaf("planted", "")) != nil }},
	{"swapped", func(field *etree.Element) bool {
		next := field.NextSibling()
		if next == nil || next.Tag != "element" || !standsAlone(field) || !occursOnce(next) || !occursOnce(field) {
			return false
		}
		field.Parent().InsertChildAt(field.Index(), next)
		return true
	}},
}

func leaf(name, attributes string) string {
	return fmt.Sprintf(`<xs:element name="%s" type="xs:string" %s/>`, name, attributes)
}

func simpleField(content string) string {
	return `<xs:element name="planted"><xs:simpleType>` + content + "</xs:simpleType></xs:element>"
}

func complexField(content ...string) string {
	return `<xs:element name="planted"><xs:complexType>` + strings.Join(content, "") + "</xs:complexType></xs:element>"
}

// group writes a sequence, a choice or an all. The tag can be followed by attributes.
func group(tag string, members ...string) string {
	return "<xs:" + tag + ">" + strings.Join(members, "") + "</xs:" + strings.Fields(tag)[0] + ">"
}

// facetPair takes two restrictions, each a base and its facets with spaces between them.
func facetPair(wide, narrow string) pair {
	field := func(words []string) string { return simpleField(restricted(words[0], words[1:]...)) }
	return pair{field(strings.Fields(wide)), field(strings.Fields(narrow))}
}

func contentPair(wide, narrow string) pair { return pair{complexField(wide), complexField(narrow)} }

var one, two, three = leaf("one", ""), leaf("two", ""), leaf("three", "")

// wsdlPairs are fields to plant in a contract, for the kinds of edit that few contracts give a chance for.
var wsdlPairs = []pair{
	facetPair("long", "int"), facetPair("decimal", "integer"), facetPair("integer", "positiveInteger"), facetPair("string", "date"),
	facetPair("int maxInclusive=100", "int maxExclusive=100"), facetPair("decimal minInclusive=0", "decimal minExclusive=0"),
	facetPair("decimal fractionDigits=3", "decimal fractionDigits=2"), facetPair("integer totalDigits=9", "integer totalDigits=8"),
	facetPair("string minLength=1", "string minLength=2"), facetPair("string maxLength=300", "string maxLength=255"),
	facetPair("string pattern=[A-Z]{2,3}", "string pattern=[A-Z]{2}"), facetPair(`string pattern=EE\d+`, `string pattern=EE\d+ maxLength=20`),
	facetPair("string enumeration=A enumeration=B enumeration=Ö", "string enumeration=A enumeration=B"),
	facetPair("int minInclusive=1 maxInclusive=3", "int enumeration=1 enumeration=3"),
	facetPair("date", "date minInclusive=2000-01-01"), facetPair("base64Binary", "base64Binary maxLength=16"),
	{simpleField(`<xs:union memberTypes="xs:int xs:date"/>`), simpleField(`<xs:union memberTypes="xs:int"/>`)},
	{simpleField(`<xs:list itemType="xs:decimal"/>`), simpleField(`<xs:list itemType="xs:int"/>`)},
	{leaf("planted", ""), leaf("planted", `fixed="x"`)},
	{leaf("planted", `maxOccurs="5"`), leaf("planted", `minOccurs="2" maxOccurs="5"`)},
	{leaf("planted", `form="qualified"`), leaf("planted", `form="unqualified"`)},
	contentPair(group("choice", one, two, three), group("choice", one, two)),
	contentPair(group("all", one, two), group("sequence", one, two)),
	contentPair(group(`choice maxOccurs="2"`, one, two), group("choice", one, two)),
	contentPair(group("sequence", leaf("one", `minOccurs="0"`), leaf("two", `minOccurs="0"`)), group(`choice minOccurs="0"`, one, two)),
	contentPair(group("sequence", leaf("one", `minOccurs="0"`), leaf("two", `minOccurs="0"`)), group(`sequence minOccurs="0"`, one, two)),
	contentPair(group(`choice maxOccurs="unbounded"`, one, two), group(`sequence maxOccurs="unbounded"`, one, two)),
	contentPair(group("sequence", one, `<xs:any namespace="##other" processContents="lax" minOccurs="0"/>`), group("sequence", one)),
	contentPair(`<xs:attribute name="unit"/>`, `<xs:attribute name="unit" use="required"/>`),
	contentPair(`<xs:attribute name="unit" type="xs:string"/>`, `<xs:attribute name="unit" type="xs:boolean"/>`),
	contentPair(`<xs:attribute name="unit"/>`, ""),
	contentPair(`<xs:simpleContent><xs:extension base="xs:decimal"/></xs:simpleContent>`, `<xs:simpleContent><xs:extension base="xs:short"/></xs:simpleContent>`),
}
