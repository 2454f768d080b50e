package description

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const wsdl = `<?xml version="1.0" encoding="UTF-8"?>
<w:definitions xmlns:w="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
    xmlns:s12="http://schemas.xmlsoap.org/wsdl/soap12/" xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:xrd="http://x-road.eu/xsd/xroad.xsd" xmlns:tns="urn:land" targetNamespace="urn:land">
  <w:documentation>Maa &amp; mõõt | Genereerimise aeg: 22.03.2019 08:00:30 | Current time: 2019-03-22 08:00:30 | open 2019-03-22 09:00</w:documentation>
  <w:types><xs:schema targetNamespace="urn:land">
    <xs:import namespace="urn:other" schemaLocation="http://node1.test:8080/other.xsd"/>
    <xs:element name="Elukoht " type="tns:Place"/><xs:element name="Aeg" type="xs:date"/>
    <xs:complexType name="Place"><xs:sequence><xs:element name="a"/><xs:element name="b"/></xs:sequence></xs:complexType>
    <xs:simpleType name="Either"><xs:union memberTypes="xs:int tns:Code"/></xs:simpleType>
    <xs:simpleType name="Code"><xs:restriction base="xs:string"><xs:enumeration value="x y"/><xs:enumeration value="z"/></xs:restriction></xs:simpleType>
  </xs:schema></w:types>
  <w:binding name="b" type="tns:p">
    <w:operation name="getParcel"><xrd:version> 1.10 </xrd:version></w:operation><w:operation name="ping"/>
  </w:binding>
  <w:binding name="b12" type="tns:p"><w:operation name="ping"><xrd:version/></w:operation></w:binding>
  <w:service name="s">
    <w:port name="p" binding="tns:b"><soap:address location="http://node1.test/land"/></w:port>
    <w:port name="p12" binding="tns:b12"><s12:address location="http://node1.test/land12"/></w:port>
  </w:service>
</w:definitions>`

const openAPIJSON = `{"openapi":"3.0.1","info":{"title":"Land","description":"Parcels and plots"},
"servers":[{"url":"https://node1.test/api"}],
"paths":{"/parcels":{"get":{"responses":{"200":{"description":"found"},"404":{"description":"found"}}}}},
"components":{"schemas":{"Parcel":{"required":["a","b"],"properties":{
	"a":{"enum":["x y","z"],"example":"2019-03-22"},"b":{"maximum":1000,"default":[1,2]},"servers":{"example":{"url":"http://one.test"}}}}}}}`

const openAPIYAML = `---
# written again by a Security Server
components:
  schemas:
    Parcel:
      properties:
        servers: {example: {url: "http://one.test"}}
        b: {maximum: 1.0e+3, default: [1, 0x2]}
        a: {example: 2019-03-22, enum: [z, x y]}
      required: [b, a]
` + "\t\n" + `info:
  title: Old
  title: Land
  description: |
    Parcels
    and plots
openapi: 3.0.1
paths:
  /parcels:
    get:
      responses:
        200: &found {description: found}
        404: {<<: *found}
servers: [url: /api]
`

func read(t testing.TB, r *Reader, text string) *Document {
	t.Helper()
	document, err := r.Read([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func edited(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	changed := strings.NewReplacer(pairs...).Replace(text)
	if changed == text {
		t.Fatalf("%q changes nothing", pairs)
	}
	return changed
}

func swapped(t *testing.T, text, a, b string) string { return edited(t, text, a+b, b+a) }

func TestNoiseIsNoChange(t *testing.T) {
	latin, _ := charmap.ISO8859_15.NewEncoder().String(edited(t, wsdl, "UTF-8", "ISO-8859-15"))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edited(t, wsdl, "UTF-8", "UTF-16"))
	for original, copies := range map[string]map[string]string{
		wsdl: {
			"BOM and CRLF":     "\uFEFF" + edited(t, wsdl, "\n", "\r\n"),
			"ISO-8859-15":      latin,
			"UTF-16":           wide,
			"comments":         edited(t, wsdl, "><", "><!-- 12:00 -->\n\t<", "Maa", "M<!-- -->aa"),
			"CDATA":            edited(t, wsdl, "Maa &amp; m", "<![CDATA[Maa &]]> &#x6D;"),
			"prefixes":         edited(t, wsdl, "tns:", "t:", ":tns", ":t", "xs:", "", "xmlns:xs", "xmlns"),
			"attribute order":  edited(t, wsdl, `name="b" type="tns:p"`, `type = 'tns:p' name='b'`),
			"spelt default":    edited(t, wsdl, `name="a"`, `name="a" minOccurs="1"`),
			"Estonian time":    edited(t, wsdl, "22.03.2019 08:00:30", "05.04.2031 16:07:08"),
			"wrapped time":     edited(t, wsdl, "22.03.2019 08:00:30", "05.04.2031\n      16:07:08"),
			"current time":     edited(t, wsdl, "2019-03-22 08:00:30", "2031-04-05 06:07:08"),
			"masked address":   edited(t, wsdl, "http://node1.test/land\"", "http://example.org/xroad-endpoint\""),
			"other node":       edited(t, wsdl, "http://node1.test", "https://node2.test"),
			"definition order": swapped(t, wsdl, `<xs:element name="Elukoht " type="tns:Place"/>`, `<xs:element name="Aeg" type="xs:date"/>`),
			"value order":      swapped(t, wsdl, `<xs:enumeration value="x y"/>`, `<xs:enumeration value="z"/>`),
			"operation order":  swapped(t, wsdl, `<w:operation name="getParcel"><xrd:version> 1.10 </xrd:version></w:operation>`, `<w:operation name="ping"/>`),
		},
		openAPIJSON: {
			"YAML":           openAPIYAML,
			"BOM and CRLF":   "\uFEFF" + edited(t, openAPIYAML, "\n", "\r\n"),
			"escapes":        edited(t, openAPIJSON, "/parcels", `\/p\u0061rcels`, "Parcels and", "Parcels\tand"),
			"repeated key":   edited(t, openAPIJSON, `"title"`, `"title":"Old","title"`),
			"trailing comma": edited(t, openAPIJSON, `"b"]`, `"b",]`),
			"host variable":  edited(t, openAPIJSON, `node1.test/api"`, `{node}.test/api","variables":{"node":{"default":"n2"}}`),
		},
	} {
		want := read(t, reader(t), original).Fingerprint
		for name, text := range copies {
			if read(t, reader(t), text).Fingerprint != want {
				t.Errorf("%s counts as a change of %.10q", name, original)
			}
		}
	}
}

func TestRealChangesShow(t *testing.T) {
	for original, edits := range map[string][][]string{
		wsdl: {
			{`name="a"/><xs:element name="b"`, `name="b"/><xs:element name="a"`},
			{"Maa", "Vesi"}, {"09:00", "10:00"}, {"x y", "x  y"}, {"other.xsd", "other2.xsd"}, {"1.10", "1.1"},
			{`xmlns:tns="urn:land"`, `xmlns:tns="urn:land/"`}, {"xs:int tns:Code", "xs:int xs:Code"}, {`name="a"`, `name="a" minOccurs="0"`},
			{`<w:operation name="ping"/>`, `<w:operation name="ping"/><w:operation name="ping"/>`},
		},
		openAPIJSON: {
			{"[1,2]", "[2,1]"}, {"1000", `"1000"`}, {"1000", "1000.5"}, {"x y", "x  y"}, {"/api", "/api/v2"},
			{"one.test", "two.test"}, {"plots", "lots"}, {`["a","b"]`, `["a"]`}, {"404", "400"},
		},
	} {
		for _, edit := range edits {
			if read(t, reader(t), edited(t, original, edit...)).Fingerprint == read(t, reader(t), original).Fingerprint {
				t.Errorf("%q is not noticed", edit)
			}
		}
	}
}

func TestConfiguredNoise(t *testing.T) {
	r := reader(t, `build \d+`, "node")
	if read(t, r, edited(t, wsdl, "Maa", "build 7 Maa")).Fingerprint != read(t, r, edited(t, wsdl, "Maa", "build\n81 Maa")).Fingerprint {
		t.Error("a match counts as a change")
	}
	if r.Rules() == reader(t).Rules() || r.Rules() != reader(t, "node", `build \d+`).Rules() {
		t.Error("the rules' tag does not follow the set of patterns")
	}
	if _, err := NewReader(200, []string{"("}); err == nil || !strings.Contains(err.Error(), `"("`) {
		t.Errorf("a bad pattern gives %v", err)
	}
}

// Stored fingerprints are compared with new ones. If this fails, raise algorithm.
func TestFingerprintsAreStable(t *testing.T) {
	r := reader(t)
	if got, want := r.Rules()+" "+read(t, r, wsdl).Fingerprint[:12]+" "+read(t, r, openAPIJSON).Fingerprint[:12], "2 080a51c6b7b3 4adbfe99c799"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatADocumentSays(t *testing.T) {
	document := read(t, reader(t), wsdl)
	if want := []Operation{{"getParcel", "1.10"}, {"ping", ""}}; !slices.Equal(document.Covers, want) || document.MediaType != "text/xml" {
		t.Errorf("%s covering %v, want %v", document.MediaType, document.Covers, want)
	}
	document = read(t, reader(t), "swagger: '2.0'\npaths: {/b: {200: 007}, /a: [~, True, .5, \"\\t\"]}")
	text, err := document.JSON()
	if want := `{"swagger":"2.0","paths":{"/b":{"200":"007"},"/a":[null,true,0.5,"\u0009"]}}`; err != nil || string(text) != want || document.MediaType != "application/yaml" {
		t.Errorf("%s as JSON: %s, %v", document.MediaType, text, err)
	}
}

const definitions = `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/">`

func TestWhatIsNoDescription(t *testing.T) {
	bomb := "openapi: 3.0.0\npaths: {}\na: &a [secret, secret]\n"
	for c := 'b'; c <= 'z'; c++ {
		bomb += strings.NewReplacer("N", string(c), "P", string(c-1)).Replace("N: &N [*P, *P, *P, *P]\n")
	}
	for _, test := range [][2]string{
		{"", "empty"},
		{"\uFEFF \n", "empty"},
		{"<!doctype html><title>secret</title>", "HTML"},
		{"<html lang=secret>", "HTML"},
		{"<secret/>", "root is not"},
		{`<description xmlns="http://www.w3.org/ns/wsdl"/>`, "WSDL 2.0"},
		{`<!DOCTYPE d [<!ENTITY secret "x">]>` + definitions + "</definitions>", "DOCTYPE"},
		{definitions + "\n&secret;</definitions>", "entity"},
		{definitions + "\n<secret></definitions>", "line 2"},
		{wsdl + wsdl, "second root"},
		{definitions + strings.Repeat("<a>", 200), "deeper than the limit of 200"},
		{strings.Repeat("[", 201), "deeper than the limit of 200"},
		{"a: " + strings.Repeat("[", 201) + strings.Repeat("]", 201), "deeper than the limit of 200"},
		{"a: " + strings.Repeat("[", 20_000), "deeper than the limit of 200"},
		{"a: &a [*a]", "deeper"},
		{"a: [" + strings.Repeat("1,", maxYAMLNodes), "more than about"},
		{bomb, "aliases"},
		{"a: *secret", "not well-formed"},
		{`{"message":"secret"}`, "no openapi or swagger key"},
		{"secret went wrong", "no openapi or swagger key"},
		{"\x00\x01\xffsecret", "not well-formed"},
		{"openapi: 3.0.0\ninfo:\n  title: secret\npaths:\n", "may be cut off"},
	} {
		if _, err := reader(t).Read([]byte(test[0])); err == nil || !strings.Contains(err.Error(), test[1]) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: got %v, want %q", test[0], err, test[1])
		}
	}
	r := reader(t)
	for _, whole := range []string{wsdl, openAPIJSON} {
		for length := 1; length < len(whole); length++ {
			if _, err := r.Read([]byte(whole[:length])); err == nil || !strings.Contains(err.Error(), "cut off") {
				t.Fatalf("cut to %q: %v", whole[:length], err)
			}
		}
	}
}

func TestALongTextIsTheSameInAnyLayout(t *testing.T) {
	reader, _ := NewReader(10, nil)
	fingerprint := func(line, last string) string {
		text := `<definitions xmlns="` + NamespaceWSDL + `"><documentation>` + strings.Repeat(line, longText/8) + last + `</documentation></definitions>`
		document, err := reader.Read([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return document.Fingerprint
	}
	short := fingerprint("a b c ", "end")
	if long := fingerprint("  a   b\r\n\t\t c\n   \n  ", "end"); long != short || fingerprint("  a   b\r\n\t\t c\n   \n  ", "End") == short {
		t.Error("the fingerprint follows the layout, or misses the last word")
	}
}
