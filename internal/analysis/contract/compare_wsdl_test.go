package contract

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/analysis/typegraph"
)

// service is a WSDL with one operation, "op", and the given content in its request and its response.
func service(request, response, globals string) string {
	return `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:s="http://schemas.xmlsoap.org/wsdl/soap/"
	  xmlns:w="http://schemas.xmlsoap.org/wsdl/" xmlns:m="http://schemas.xmlsoap.org/wsdl/mime/" xmlns:e="http://schemas.xmlsoap.org/soap/encoding/"
	  xmlns:x="http://x-road.eu/xsd/xroad.xsd" xmlns:t="urn:t" xmlns:o="urn:other" targetNamespace="urn:t">
	<types><schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:t">` + globals + `
	  <element name="op"><complexType>` + request + `</complexType></element>
	  <element name="opResponse"><complexType>` + response + `</complexType></element></schema></types>
	<message name="in"><part name="body" element="t:op"/></message>
	<message name="out"><part name="body" element="t:opResponse"/></message>
	<message name="extra"><part name="userId" element="x:userId"/><part name="token" element="o:token"/></message>
	<portType name="p"><operation name="op">
	  <documentation><x:title xml:lang="et">Otsi</x:title><x:title xml:lang="en">Find</x:title><x:notes>Slow</x:notes></documentation>
	  <input message="t:in"/><output message="t:out"/></operation></portType>
	<binding name="b" type="t:p"><s:binding style="document"/><operation name="op"><s:operation soapAction=""/><x:version>v1</x:version>
	  <input><s:body use="literal"/></input><output><s:body use="literal"/></output></operation></binding></definitions>`
}

func el(name string, attributes ...string) string {
	if text := strings.Join(attributes, " "); strings.Contains(text, "type=") {
		return `<element name="` + name + `" ` + text + `/>`
	}
	return el(name, append(attributes, `type="string"`)...)
}

func in(tag string, content ...string) string {
	return "<" + tag + ">" + strings.Join(content, "") + "</" + strings.Fields(tag)[0] + ">"
}

func seq(content ...string) string { return in("sequence", content...) }

// restricted is an element "a" with facets, each given as "name=value".
func restricted(base string, facets ...string) string {
	for i, facet := range facets {
		name, text, _ := strings.Cut(facet, "=")
		facets[i] = fmt.Sprintf(`<%s value="%s"/>`, name, text)
	}
	return seq(in(`element name="a"`, in("simpleType", in(`restriction base="`+base+`"`, facets...))))
}

const optional = `minOccurs="0"`

// A schemaEdit changes a type's content. After a "|" come the global definitions that it needs.
type schemaEdit struct {
	name, old, changed string
	// rule must be among the findings, and request and response are the gravest level on each side.
	rule              string
	request, response Level
}

func schemaEdits() []schemaEdit {
	a, b, c := el("a"), el("b"), el("c")
	typed := func(name string) string { return seq(el("a", `type="`+name+`"`)) }
	named := func(name string, content ...string) string { return in(`complexType name="`+name+`"`, content...) }
	extendsB := func(content ...string) string {
		return in("complexContent", in(`extension base="t:B"`, content...))
	}
	array := func(item string) string {
		return in("complexContent", in(`restriction base="e:Array"`, `<attribute ref="e:arrayType" w:arrayType="`+item+`[]"/>`))
	}
	union := func(members string) string {
		return seq(in(`element name="a"`, in("simpleType", `<union memberTypes="`+members+`"/>`)))
	}
	anyNumber := `<any minOccurs="0" maxOccurs="unbounded"/>`
	abstract := typed("t:B") + "|" + `<complexType name="B" abstract="true"/>`
	head := seq(`<element ref="t:h"/>`) + "|" + el("h")
	return []schemaEdit{
		{"required element added", seq(a), seq(a, b), "required-field-added", Breaking, Breaking},
		{"optional element added", seq(a), seq(a, el("b", optional)), "optional-field-added", Info, Breaking},
		{"optional element put first", seq(a, c), seq(el("b", optional), a, c), "optional-field-added", Info, Breaking},
		{"required element removed", seq(a, b), seq(a), "required-field-removed", Breaking, Breaking},
		{"optional element removed", seq(a, el("b", optional)), seq(a), "optional-field-removed", Breaking, Warning},
		{"made required", seq(el("a", optional)), seq(a), "min-occurs-raised", Breaking, Info},
		{"made optional", seq(a), seq(el("a", optional)), "min-occurs-lowered", Info, Breaking},
		{"sequence made optional", seq(a, b), in("sequence "+optional, a, b), "min-occurs-lowered", Info, Breaking},
		{"repeats", seq(a), seq(el("a", `maxOccurs="unbounded"`)), "max-occurs-raised", Info, Breaking},
		{"repeats less", seq(el("a", `maxOccurs="9"`)), seq(el("a", `maxOccurs="5"`)), "max-occurs-lowered", Breaking, Info},
		{"nillable", seq(a), seq(el("a", `nillable="true"`)), "nillable-added", Info, Breaking},
		{"not nillable", seq(el("a", `nillable="1"`)), seq(a), "nillable-removed", Breaking, Info},
		{"qualified", seq(a), seq(el("a", `form="qualified"`)), "namespace-changed", Breaking, Breaking},
		{"reordered", seq(a, b, c), seq(a, c, b), "order-changed", Breaking, Breaking},
		{"sequence to all", seq(a, b), in("all", a, b), "group-loosened", Info, Breaking},
		{"all to sequence", in("all", a, b), seq(a, b), "group-tightened", Breaking, Info},
		{"alternative added", in("choice", a, b), in("choice", a, b, c), "group-loosened", Info, Breaking},
		{"alternative removed", in("choice", a, b, c), in("choice", a, b), "optional-field-removed", Breaking, Warning},
		{"element becomes a choice", seq(a), seq(in("choice", a, b)), "min-occurs-lowered", Info, Breaking},
		{"optionals become a choice", seq(el("a", optional), el("b", optional)), in("choice", a, b), "group-tightened", Breaking, Info},
		{"choice made required", in("choice "+optional, a, b), in("choice", a, b), "group-tightened", Breaking, Info},
		{"required choice added", seq(a), seq(a, in("choice", b, c)), "group-tightened", Breaking, Breaking},
		{"alternative needs more", in("choice", a, seq(b)), in("choice", a, seq(b, c)), "group-tightened", Breaking, Breaking},
		{"required within an alternative", in("choice", a, seq(b, el("c", optional))), in("choice", a, seq(b, c)), "group-tightened", Breaking, Info},
		{"int to long", typed("int"), typed("long"), "field-type-widened", Info, Breaking},
		{"decimal to int", typed("decimal"), typed("int"), "field-type-narrowed", Breaking, Info},
		{"string to int", typed("string"), typed("int"), "field-type-narrowed", Breaking, Warning},
		{"date to dateTime", typed("date"), typed("dateTime"), "field-type-changed", Breaking, Breaking},
		{"value to structure", seq(a), typed("t:T") + "|" + named("T", seq(b)), "field-type-changed", Breaking, Breaking},
		{"union grows", union("int date"), union("date int boolean"), "field-type-widened", Info, Breaking},
		{"value added", restricted("string", "enumeration=x"), restricted("string", "enumeration=y", "enumeration=x"), "enumeration-widened", Info, Breaking},
		{"value removed", restricted("string", "enumeration=x", "enumeration=y"), restricted("string", "enumeration=x"), "enumeration-narrowed", Breaking, Info},
		{"shorter", restricted("string", "maxLength=20"), restricted("string", "maxLength=9"), "facet-tightened", Breaking, Info},
		{"limit gone", restricted("string", "maxLength=20"), seq(a), "facet-loosened", Info, Breaking},
		{"bound excluded", restricted("decimal", "minInclusive=0"), restricted("decimal", "minExclusive=0"), "facet-tightened", Breaking, Info},
		{"later date", restricted("date", "maxInclusive=2030-01-01"), restricted("date", "maxInclusive=2031-01-01"), "facet-loosened", Info, Breaking},
		{"pattern added", seq(a), restricted("string", `pattern=\d+`), "facet-tightened", Breaking, Info},
		{"pattern changed", restricted("string", `pattern=\d+`), restricted("string", `pattern=\w+`), "facet-loosened", Info, Breaking},
		{"default changed", seq(el("a", `default="1"`)), seq(el("a", `default="2"`)), "facet-changed", Warning, Warning},
		{"fixed value changed", seq(el("a", `fixed="1"`)), seq(el("a", `fixed="2"`)), "field-type-changed", Breaking, Breaking},
		{"attribute required", `<attribute name="k"/>`, `<attribute name="k" use="required"/>`, "min-occurs-raised", Breaking, Info},
		{"element that any took", seq(a, anyNumber), seq(a, el("b", optional), anyNumber), "optional-field-added", Info, Info},
		{"element beside the one that any took", seq(a, `<any `+optional+`/>`), seq(a, el("b", optional), `<any `+optional+`/>`), "group-loosened", Info, Breaking},
		{"element that any did not take", seq(a, `<any namespace="##other"/>`), seq(a, el("b", optional), `<any namespace="##other"/>`), "optional-field-added", Info, Breaking},
		{"pattern gains an alternative", restricted("string", "pattern=a"), restricted("string", "pattern=a", "pattern=b"), "facet-loosened", Info, Breaking},
		{"any removed", seq(a, `<any `+optional+`/>`), seq(a), "wildcard-narrowed", Breaking, Info},
		{"any added", seq(a), seq(a, `<any `+optional+`/>`), "wildcard-widened", Info, Breaking},
		{"base type changed", extendsB(seq(c)) + "|" + named("B", seq(a, b)), extendsB(seq(c)) + "|" + named("B", seq(a)), "required-field-removed", Breaking, Breaking},
		{"array item changed", array("int"), array("date"), "field-type-changed", Breaking, Breaking},
		{"subtype changed", abstract + named("S", extendsB(seq(a, b))), abstract + named("S", extendsB(seq(b, a))), "order-changed", Breaking, Breaking},
		{"subtype removed", abstract + named("S", extendsB()), abstract, "subtype-removed", Breaking, Info},
		{"substitute added", head, head + el("s", `substitutionGroup="t:h"`), "optional-field-added", Info, Breaking},
		{"imported type swapped", typed("o:A"), typed("o:B"), "unresolved-changed", Warning, Warning},
		{"type moved to an import", typed("t:T") + "|" + named("T", seq(b)), typed("o:T"), "unresolved-changed", Warning, Warning},

		{name: "type renamed", old: typed("t:T") + "|" + named("T", seq(b)), changed: typed("t:U") + "|" + named("U", seq(b))},
		{name: "type written in place", old: typed("t:T") + "|" + named("T", seq(b)), changed: seq(in(`element name="a"`, in("complexType", seq(b))))},
		{name: "base type drawn out", old: seq(a, b), changed: extendsB(seq(b)) + "|" + named("B", seq(a))},
		{name: "group drawn out", old: seq(a, b, c), changed: seq(a, `<group ref="t:G"/>`) + "|" + in(`group name="G"`, seq(b, c))},
		{name: "reference for a qualified element", old: seq(el("h", `form="qualified"`)), changed: head},
		{name: "attribute group drawn out", old: `<attribute name="k"/>`, changed: `<attributeGroup ref="t:G"/>|` + in(`attributeGroup name="G"`, `<attribute name="k"/>`)},
		{name: "same range", old: typed("nonNegativeInteger"), changed: restricted("integer", "minInclusive=0")},
		{name: "same values", old: restricted("token", "enumeration=x"), changed: restricted("string", "enumeration=x")},
		{name: "same bound", old: restricted("int", "minInclusive=1"), changed: restricted("int", "minExclusive=0")},
		{name: "recursive type renamed", old: typed("t:T") + "|" + named("T", typed("t:T")), changed: typed("t:U") + "|" + named("U", typed("t:U"))},
	}
}

// gravest gives the level of the first finding that is about a message.
func gravest(findings Findings) Level {
	if findings = findings.Without(otherChange.Name); len(findings) > 0 {
		return findings[0].Level
	}
	return ""
}

func TestSchemaEditsAreJudgedByDirection(t *testing.T) {
	for _, edit := range schemaEdits() {
		for s, want := range []Level{edit.request, edit.response} {
			build := func(text string) string {
				var contents [2]string
				var globals string
				contents[s], globals, _ = strings.Cut(text, "|")
				return service(contents[0], contents[1], globals)
			}
			findings := compare(read(t, build(edit.old)), read(t, build(edit.changed))).For("op", "v1")
			if gravest(findings) != want || want != "" && !strings.Contains(summary(findings), typegraph.Side(s).String()+"-"+edit.rule) {
				t.Errorf("%s in the %s: found %q, want %s %s", edit.name, typegraph.Side(s), summary(findings), want, edit.rule)
			}
			for _, finding := range findings {
				if !slices.ContainsFunc(Rules(), func(r Rule) bool { return r.Name == finding.Rule }) {
					t.Errorf("the rule %s is not listed", finding.Rule)
				}
			}
		}
	}
}

func TestEditsOutsideTheSchema(t *testing.T) {
	old := service(seq(el("a")), seq(el("b")), `<import namespace="urn:other" schemaLocation="http://a.test/v1.xsd"/>`)
	const input = `<input><s:body use="literal"/>`
	for _, edit := range [][3]string{
		{`>v1<`, `>v2<`, "breaking operation-version-removed; info operation-version-added"},
		{`operation name="op"`, `operation name="other"`, "breaking operation-removed; info operation-added"},
		{`use="literal"`, `use="encoded"`, "breaking binding-changed"},
		{`wsdl/soap/`, `wsdl/soap12/`, "breaking binding-changed"},
		{`soapAction=""`, `soapAction="urn:op"`, "warning soap-action-changed"},
		{`v1.xsd`, `v2.xsd`, "warning import-changed; warning import-changed; info description-changed"},
		{`a.test`, `b.test`, ""},
		{`>Find<`, `>Search<`, "info documentation-changed"},
		{`name="body"`, `name="parameters"`, "info description-changed"},
		{input, input + `<s:header message="t:extra" part="token"/>`, "breaking request-required-field-added header:token"},
		{input, input + `<s:header message="t:extra" part="userId"/>`, "info request-optional-field-added header:userId"},
		{`<output message="t:out"/>`, ``, "breaking response-required-field-removed opResponse"},
		{input, input + `<m:content part="body" type="text/csv"/>`,
			"breaking request-required-field-added attachment:body; breaking request-required-field-removed op"},
	} {
		if got := summary(compare(read(t, old), read(t, strings.ReplaceAll(old, edit[0], edit[1]))).Without(notJudged.Name)); got != edit[2] {
			t.Errorf("%s to %s: found %q, want %q", edit[0], edit[1], got, edit[2])
		}
	}
}

func TestRPCPartsAreFields(t *testing.T) {
	old := strings.NewReplacer(`style="document"`, `style="rpc"`, `<part name="body" element="t:op"/>`, `<part name="keha" type="e:string"/>`).Replace(service("", "", ""))
	got := summary(compare(read(t, old), read(t, strings.Replace(old, "keha", "body", 1))))
	if want := "breaking request-required-field-added op/body; breaking request-required-field-removed op/keha"; got != want {
		t.Errorf("found %q, want %q", got, want)
	}
}

func TestADroppedVersionBreaksOnlyThatVersion(t *testing.T) {
	changed := service("", "", "")
	old := strings.Replace(changed, "</binding>", `<operation name="op"><x:version>v0</x:version></operation></binding>`, 1)
	findings := compare(read(t, old), read(t, changed))
	if !findings.For("op", "v0").Breaking() || len(findings.For("op", "v1")) > 0 || len(findings.For("other", "v0")) > 0 {
		t.Errorf("found %v", findings)
	}
}
