package contract

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// outline writes a tree of fields on one line.
func outline(fields []Field) string {
	var parts []string
	for _, f := range fields {
		text := strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %d..%d", f.In, f.Name, f.Type, f.MinOccurs, f.MaxOccurs)), " ")
		for _, mark := range []struct {
			set  bool
			word string
		}{{f.Recursive, "recursive"}, {f.Unresolved, "unresolved"}, {f.Choice, "choice"}, {len(f.Enumeration) > 0, fmt.Sprint(f.Enumeration)}} {
			if mark.set {
				text += " " + mark.word
			}
		}
		if len(f.Children) > 0 {
			text += " (" + outline(f.Children) + ")"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", ")
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestASOAPOperationAndItsFields(t *testing.T) {
	c := Analyse(read(t, service(
		seq(el("Elukoht "), in("choice", el("day", `type="date"`), el("year", `type="int"`)))+`<attribute name="k" type="boolean" use="required"/>`,
		seq(el("tree", `type="t:Node"`), el("far", `type="o:Far"`)),
		`<import namespace="urn:other" schemaLocation="http://inner.test/o.xsd"/>`+
			in(`complexType name="Node"`, seq(el("child", `type="t:Node"`, optional, `maxOccurs="unbounded"`))))))
	operation, found := c.Operation("op", "v1")
	if !found {
		t.Fatal("the operation is not found")
	}
	same(t, "title", operation.Title, "Find")
	same(t, "titles", operation.Titles, []Localised{{"et", "Otsi"}, {"en", "Find"}})
	same(t, "style", operation.Style, "document/literal")
	same(t, "unresolved", c.Unresolved, []string{"urn:other (/o.xsd)"})
	messages := c.Messages(operation)
	same(t, "input", outline(messages.Input), "op 1..1 (Elukoht string 1..1, day date 0..1 choice, year int 0..1 choice, attribute k boolean 1..1)")
	same(t, "output", outline(messages.Output), "opResponse 1..1 (tree Node 1..1 (child Node 0..-1 recursive), far Far 1..1 unresolved)")
	same(t, "example", c.Example(operation), "<ns1:op xmlns:ns1=\"urn:t\" k=\"false\">\n  <Elukoht>?</Elukoht>\n  <day>2030-01-31</day>\n</ns1:op>")

	for _, other := range [][2]string{{"op", "v2"}, {"op", ""}, {"other", "v1"}} {
		if _, found := c.Operation(other[0], other[1]); found {
			t.Errorf("%v is given another's operation", other)
		}
	}
}

func TestAPathItemGivesItsParametersToItsOperation(t *testing.T) {
	c := Analyse(read(t, parcels))
	if len(c.Operations) != 2 || c.Operations[0].Name != "GET /parcels/{id}" {
		t.Fatalf("operations: %v", c.Operations)
	}
	messages := c.Messages(&c.Operations[0])
	same(t, "input", outline(messages.Input), "query lang string 0..1 [et fi], path id string 1..1")
	same(t, "output", outline(messages.Output), "response 200 Parcel 0..1 (area integer 1..1, parts Parcel 0..-1 recursive, owner Person 0..1 unresolved)")
	same(t, "example", strings.Join(strings.Fields(c.Example(&c.Operations[1])), ""), `{"count":1,"days":["2030-01-31"]}`)

	c = Analyse(read(t, swagger))
	same(t, "Swagger input", outline(c.Messages(&c.Operations[0]).Input), "query limit integer 0..1, body order Order«Text» 0..1 (count integer 0..1)")
}

func TestTermsNameOnlyTheOperationsThatReachThem(t *testing.T) {
	terms := Analyse(read(t, parcels)).Terms()
	get, post := []string{"GET /parcels/{id}"}, []string{"POST /orders"}
	for _, want := range []Term{
		{"readParcel", InOperation, get}, {"/orders", InPath, post}, {"area", InField, get}, {"days", InField, post}, {"In square metres", InDocumentation, get},
	} {
		if !slices.ContainsFunc(terms, func(term Term) bool { return cmp.Equal(term, want) }) {
			t.Errorf("%v is not in %v", want, terms)
		}
	}
}

func TestAPartlyInvalidDocumentGivesWarnings(t *testing.T) {
	c := Analyse(read(t, strings.Replace(service(seq(el("a", `type="t:Lost"`)), "", ""), `message="t:out"`, `message="t:gone"`, 1)))
	same(t, "warnings", c.Warnings, []string{
		`The type "Lost" is used but not defined.`,
		`A message uses the element "token", which is not in this document.`,
		`The operation "op" uses the message "gone", which is not in this document.`,
	})
	same(t, "input", outline(c.Messages(&c.Operations[0]).Input), "op 1..1 (a Lost 1..1 unresolved)")
}

// chain gives count definitions, each written by format from its own number and the next.
func chain(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func api(schemas string) string {
	return `{"openapi":"3.0.0","paths":{"/a":{"post":{"requestBody":{"content":{"application/json":{"schema":{"$ref":"#/components/schemas/T0"}}}},
	"responses":{"200":{"content":{"application/json":{"schema":{"$ref":"#/components/schemas/T0"}}}}}}}},"components":{"schemas":{` + schemas + `}}}`
}

// tangled gives documents whose types, written out, are endless or exponentially large. Each
// has one "boolean" at its far end.
func tangled() map[string]string {
	const next = `{"$ref":"#/components/schemas/T%[2]d"}`
	start, end := seq(el("a", `type="t:T0"`)), `"T60":{"type":"object","properties":{"z":{"type":"boolean"}}}`
	leaf := seq(el("z", `type="boolean"`))
	var web strings.Builder
	for i := range 25 {
		fmt.Fprintf(&web, `"T%d":{"type":"object","properties":{%s"z":{"$ref":"#/components/schemas/T60"}}},`, i, chain(24, `"p%[1]d":`+next+`,`))
	}
	return map[string]string{
		"shared types":  service(start, start, chain(60, in(`complexType name="T%[1]d"`, seq(el("l", `type="t:T%[2]d"`), el("r", `type="t:T%[2]d"`))))+in(`complexType name="T60"`, leaf)),
		"shared groups": service(`<group ref="t:G0"/>`, "", chain(60, in(`group name="G%[1]d"`, seq(`<group ref="t:G%[2]d"/><group ref="t:G%[2]d"/>`)))+in(`group name="G60"`, leaf)),
		"own base":      service(start, "", in(`complexType name="T0"`, in("complexContent", in(`extension base="t:T0"`, leaf)))),
		"long descent":  service(start, "", chain(2000, `<simpleType name="T%d"><restriction base="t:T%d"/></simpleType>`)+`<simpleType name="T2000"><restriction base="boolean"/></simpleType>`),
		"own union":     service(start, "", `<simpleType name="T0"><union memberTypes="t:T0 boolean"/></simpleType>`),
		"shared JSON":   api(chain(60, `"T%[1]d":{"type":"object","properties":{"l":`+next+`,"r":`+next+`}},`) + end),
		"shared allOf":  api(chain(60, `"T%[1]d":{"allOf":[`+next+`,`+next+`]},`) + end),
		"shared oneOf":  api(chain(60, `"T%[1]d":{"oneOf":[`+next+`,{"type":"array","items":`+next+`}]},`) + end),
		"joined oneOf":  api(`"T0":{"allOf":[` + chain(40, `{"oneOf":[{"required":["a%d"]},{"required":["b%d"]}]},`) + `{"$ref":"#/components/schemas/T60"}]},` + end),
		"JSON web":      api(web.String() + end),
		"own allOf":     api(`"T0":{"allOf":[{"$ref":"#/components/schemas/T0"},{"$ref":"#/components/schemas/T60"}]},` + end),
	}
}

func exercise(c *Contract) {
	c.Terms()
	for i := range min(3, len(c.Operations)) {
		c.Messages(&c.Operations[i])
		c.Example(&c.Operations[i])
		c.Call(&c.Operations[i])
	}
}

func TestTangledTypesEndAndAreNeverCalledSafe(t *testing.T) {
	defer func(steps int) { stageSteps = steps }(stageSteps)
	stageSteps /= 40
	for name, text := range tangled() {
		t.Run(name, func(t *testing.T) {
			old := read(t, text)
			exercise(Analyse(old))
			findings := compare(old, read(t, strings.Replace(text, "boolean", "integer", 1)))
			if level := gravest(findings); level != Breaking && level != Warning {
				t.Errorf("found %q", summary(findings))
			}
		})
	}
}

func FuzzCompare(f *testing.F) {
	f.Add(parcels, strings.Replace(parcels, "integer", "string", 1))
	f.Add(swagger, parcels)
	for _, edit := range schemaEdits() {
		old, oldGlobals, _ := strings.Cut(edit.old, "|")
		changed, globals, _ := strings.Cut(edit.changed, "|")
		f.Add(service(old, old, oldGlobals), service(changed, changed, globals))
	}
	f.Fuzz(func(t *testing.T, oldText, newText string) {
		old, oldErr := parse(oldText)
		changed, err := parse(newText)
		if oldErr != nil || err != nil {
			return
		}
		exercise(Analyse(changed))
		if first, second := compare(old, changed), compare(old, changed); !reflect.DeepEqual(first, second) {
			t.Errorf("two comparisons disagree:\n%v\n%v", first, second)
		}
	})
}
