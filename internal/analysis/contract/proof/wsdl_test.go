package proof

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/xrcat/xrcat/internal/model/description"
)

type wsdlDraft struct {
	document *etree.Document
	// made counts the names that rewrites have made up.
	made int
}

func openWSDL(text string) draft {
	document := etree.NewDocument()
	document.ReadSettings.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := document.ReadFromString(text); err != nil {
		panic(err)
	}
	// The text is UTF-8 now, whatever its declaration said.
	return &wsdlDraft{document: etree.NewDocumentWithRoot(document.Root())}
}

func (d *wsdlDraft) String() string { return must(d.document.WriteToString()) }

func attr(e *etree.Element, name string) string { return e.SelectAttrValue(name, "") }

// resolve gives the qualified name in an attribute.
func resolve(e *etree.Element, attribute string) description.QName {
	prefix, local, prefixed := strings.Cut(attr(e, attribute), ":")
	declaration := "xmlns:" + prefix
	if !prefixed {
		declaration, local = "xmlns", prefix
	}
	for ; e != nil; e = e.Parent() {
		if i := slices.IndexFunc(e.Attr, func(a etree.Attr) bool { return a.FullKey() == declaration }); i >= 0 {
			return description.QName{Space: e.Attr[i].Value, Local: local}
		}
	}
	return description.QName{Local: local}
}

// definition finds the global definition that an attribute names, among those with one of the tags.
func (d *wsdlDraft) definition(e *etree.Element, attribute string, tags ...string) *etree.Element {
	name := resolve(e, attribute)
	root := d.document.Root()
	for _, holder := range append(root.FindElements("types/schema"), root) {
		for _, global := range holder.ChildElements() {
			if attr(holder, "targetNamespace") == name.Space && attr(global, "name") == name.Local && slices.Contains(tags, global.Tag) {
				return global
			}
		}
	}
	return nil
}

func schemaOf(e *etree.Element) *etree.Element {
	for e.Tag != "schema" {
		e = e.Parent()
	}
	return e
}

// fragment parses schema elements that are to go beside e. In them, xs: is XML Schema and own: the schema that holds e.
func fragment(e *etree.Element, text string) []*etree.Element {
	document := etree.NewDocument()
	if err := document.ReadFromString("<all>" + text + "</all>"); err != nil {
		panic(err)
	}
	schema := schemaOf(e)
	schema.CreateAttr("xmlns:xs", description.NamespaceSchema)
	schema.CreateAttr("xmlns:own", attr(schema, "targetNamespace"))
	return document.Root().ChildElements()
}

// insert puts a fragment after e, and gives its first element.
func insert(e *etree.Element, text string) *etree.Element {
	made := fragment(e, text)
	for _, element := range slices.Backward(made) {
		e.Parent().InsertChildAt(e.Index()+1, element)
	}
	return made[0]
}

// add puts a fragment at the end of e's content, and gives its first element.
func add(e *etree.Element, text string) *etree.Element {
	made := fragment(e, text)
	for _, element := range made {
		e.AddChild(element)
	}
	return made[0]
}

// fields lists the elements that the body of a random operation's request or response can hold in a plain sequence.
func (d *wsdlDraft) fields(random *rand.Rand, side string) []*etree.Element {
	direction := map[string]string{"request": "input", "response": "output"}[side]
	bound := pick(random, d.document.FindElements("definitions/binding/operation")...)
	body := bound.FindElement(direction + "//body[@use='literal']")
	portType := d.definition(bound.Parent(), "type", "portType")
	if body == nil || portType == nil {
		return nil
	}
	abstract := portType.FindElement(fmt.Sprintf("operation[@name='%s']/%s", attr(bound, "name"), direction))
	if abstract == nil || d.definition(abstract, "message", "message") == nil {
		return nil
	}
	w := wsdlWalk{draft: d, seen: map[*etree.Element]bool{}}
	for _, part := range d.definition(abstract, "message", "message").SelectElements("part") {
		elsewhere := bound.FindElement(fmt.Sprintf("%s//*[@part='%s']", direction, attr(part, "name"))) != nil
		if !elsewhere && slices.Contains(strings.Fields(body.SelectAttrValue("parts", attr(part, "name"))), attr(part, "name")) {
			w.visit(d.definition(part, "element", "element"))
			w.visit(d.definition(part, "type", "complexType"))
		}
	}
	return w.fields
}

// A wsdlWalk keeps away from wildcards, restrictions and abstract types, where an edit need not change any message.
type wsdlWalk struct {
	draft  *wsdlDraft
	seen   map[*etree.Element]bool
	fields []*etree.Element
}

func (w *wsdlWalk) visit(e *etree.Element) {
	if e == nil || w.seen[e] || attr(e, "maxOccurs") == "0" || attr(e, "abstract") == "true" || e.Tag == "restriction" || e.SelectElement("any") != nil {
		return
	}
	w.seen[e] = true
	if e.Tag == "element" && attr(e, "name") != "" && e.Parent().Tag == "sequence" && attr(schemaOf(e), "targetNamespace") != "" {
		w.fields = append(w.fields, e)
	}
	for _, reference := range [][2]string{{"type", "complexType"}, {"base", "complexType"}, {"ref", e.Tag}} {
		if attr(e, reference[0]) != "" {
			w.visit(w.draft.definition(e, reference[0], reference[1]))
		}
	}
	for _, child := range e.ChildElements() {
		w.visit(child)
	}
}

// generateWSDL makes a WSDL whose types share, extend and contain each other.
func generateWSDL(random *rand.Rand) string {
	types := 2 + random.IntN(5)
	var schema, messages, abstract, bound strings.Builder
	for i := range types {
		schema.WriteString(generateComplexType(random, i, types))
	}
	for i, facets := range simpleTypes {
		fmt.Fprintf(&schema, `<xs:simpleType name="S%d">%s</xs:simpleType>`, i, facets)
	}
	style := pick(random, "document", "document", "rpc")
	for i := range 1 + random.IntN(3) {
		for _, name := range []string{fmt.Sprint("op", i), fmt.Sprint("op", i, "Response")} {
			part := fmt.Sprintf(`type="t:T%d"`, random.IntN(types))
			if style == "document" {
				fmt.Fprintf(&schema, `<xs:element name="%s" %s/>`, name, part)
				part = fmt.Sprintf(`element="t:%s"`, name)
			}
			fmt.Fprintf(&messages, `<message name="%s"><part name="body" %s/></message>`, name, part)
		}
		fmt.Fprintf(&abstract, `<operation name="op%d"><input message="t:op%[1]d"/><output message="t:op%[1]dResponse"/></operation>`, i)
		fmt.Fprintf(&bound, `<operation name="op%d"><input>%s</input><output>%[2]s</output></operation>`, i, `<soap:body use="literal" namespace="urn:t"/>`)
	}
	return fmt.Sprintf(wsdlForm, pick(random, "qualified", "unqualified"), &schema, &messages, &abstract, style, &bound)
}

const wsdlForm = `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
 xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t" targetNamespace="urn:t">
<types><xs:schema targetNamespace="urn:t" elementFormDefault="%s">%s</xs:schema></types>
%s
<portType name="Port">%s</portType>
<binding name="Binding" type="t:Port"><soap:binding style="%s" transport="http://schemas.xmlsoap.org/soap/http"/>%s</binding>
</definitions>`

var simpleTypes = []string{
	restricted("string", "pattern=[1-6][0-9]{10}"), restricted("string", "minLength=4", "maxLength=8"),
	restricted("token", "enumeration=open", "enumeration=closed", "enumeration=unknown"),
	restricted("int", "minInclusive=1990", "maxInclusive=2100"), restricted("decimal", "minExclusive=0", "fractionDigits=2"),
	`<xs:list itemType="xs:int"/>`, `<xs:union memberTypes="xs:date xs:gYear"/>`,
}

// restricted writes a restriction of a built-in type. Each facet is "name=value".
func restricted(base string, facets ...string) string {
	text := `<xs:restriction base="xs:` + base + `">`
	for _, facet := range facets {
		name, value, _ := strings.Cut(facet, "=")
		text += fmt.Sprintf(`<xs:%s value="%s"/>`, name, value)
	}
	return text + "</xs:restriction>"
}

// generateComplexType makes type i. It requires and extends only later types, so that a finite message exists.
func generateComplexType(random *rand.Rand, i, types int) string {
	made := 0
	simple := func() string {
		return pick(random, fmt.Sprint("t:S", random.IntN(len(simpleTypes))), "xs:string", pick(random, "xs:long", "xs:boolean", "xs:dateTime", "xs:base64Binary"))
	}
	element := func() string {
		made++
		kind := simple()
		occurs := pick(random, "", "", `minOccurs="0"`, `maxOccurs="unbounded"`, `minOccurs="2" maxOccurs="3"`, `nillable="true"`)
		if other := random.IntN(2 * types); other < types {
			kind = fmt.Sprint("t:T", other)
			if other <= i {
				occurs = `minOccurs="0"`
			}
		}
		return fmt.Sprintf(`<xs:element name="f%d.%d" type="%s" %s/>`, i, made, kind, occurs)
	}
	content := element()
	for range random.IntN(4) {
		group := pick(random, "choice", "sequence")
		content += pick(random, element(), element(), fmt.Sprintf(`<xs:%s minOccurs="%d">%s%s</xs:%[1]s>`, group, random.IntN(2), element(), element()))
	}
	content = "<xs:sequence>" + content + "</xs:sequence>"
	if random.IntN(3) == 0 {
		content += fmt.Sprintf(`<xs:attribute name="a%d" type="%s" use="%s"/>`, i, simple(), pick(random, "required", "optional"))
	}
	if i+1 < types && random.IntN(4) == 0 {
		content = fmt.Sprintf(`<xs:complexContent><xs:extension base="t:T%d">%s</xs:extension></xs:complexContent>`, i+1, content)
	}
	return fmt.Sprintf("\n"+`<xs:complexType name="T%d">%s</xs:complexType>`, i, content)
}
