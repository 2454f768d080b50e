package simulator

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// An Operation is one call in a description.
type Operation struct {
	// Name and Version are a SOAP service's code and version. In OpenAPI, Name is the operationId.
	Name, Version string
	Title, Notes  string
	// Titles holds the title in other languages, by language code. Only a WSDL shows them.
	Titles map[string]string
	// Method and Path are for OpenAPI, and default to GET and "/" + Name.
	Method, Path string
	// Input is the request. In OpenAPI it is the query of a GET or DELETE, and otherwise the body.
	Input, Output []Field
}

// A Field is an element of a message.
type Field struct {
	Name string
	// Type is from XML Schema: "string" (also ""), "int", "long", "decimal", "boolean", "date", "dateTime".
	Type               string
	Required, Repeated bool
	Documentation      string
	// Fields makes it a structure, in place of Type.
	Fields []Field
}

// FromFile reads a description, and panics if it cannot.
func FromFile(path string) []byte { return must(os.ReadFile(path)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("simulator: %v", err))
	}
	return value
}

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace

// text builds a document from pieces.
type text struct{ bytes.Buffer }

func (t *text) add(pieces ...string) {
	for _, piece := range pieces {
		t.WriteString(piece)
	}
}

// element writes an element that holds text, unless the text is empty.
func (t *text) element(name, content string) {
	if content != "" {
		t.add("<", name, ">", escape(content), "</", name, ">")
	}
}

// WSDL writes a document/literal WSDL 1.1 file that covers the operations.
func WSDL(namespace string, ops ...Operation) []byte {
	var schema, messages, port, binding text
	taken := map[string]bool{}
	for i, op := range ops {
		name := escape(op.Name)
		element := name
		if taken[name] { // another version of the same service
			element = fmt.Sprint(name, "_", i)
		}
		taken[name] = true
		for j, fields := range [][]Field{op.Input, op.Output} {
			message := element + []string{"", "Response"}[j]
			schema.add(`      <xs:element name="`, message, "\">\n")
			schema.structure(fields, "        ")
			schema.add("      </xs:element>\n")
			messages.add(`  <wsdl:message name="`, message, `"><wsdl:part name="body" element="tns:`, message, "\"/></wsdl:message>\n")
		}
		port.add(`    <wsdl:operation name="`, name, "\">\n")
		port.documentation(op)
		port.add(`      <wsdl:input name="`, element, `" message="tns:`, element, "\"/>\n",
			`      <wsdl:output name="`, element, `Response" message="tns:`, element, "Response\"/>\n    </wsdl:operation>\n")
		binding.add(`    <wsdl:operation name="`, name, "\">\n", `      <soap:operation soapAction="" style="document"/>`)
		binding.element("xrd:version", op.Version)
		binding.add("\n", `      <wsdl:input name="`, element, `"><soap:body use="literal"/></wsdl:input>`, "\n",
			`      <wsdl:output name="`, element, `Response"><soap:body use="literal"/></wsdl:output>`, "\n    </wsdl:operation>\n")
	}
	return fmt.Appendf(nil, wsdlFrame, escape(namespace), schema.Bytes(), messages.Bytes(), port.Bytes(), binding.Bytes())
}

const wsdlFrame = `<?xml version="1.0" encoding="UTF-8"?>
<wsdl:definitions targetNamespace="%[1]s" xmlns:tns="%[1]s"
    xmlns:wsdl="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
    xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:xrd="http://x-road.eu/xsd/xroad.xsd">
  <wsdl:types>
    <xs:schema targetNamespace="%[1]s" elementFormDefault="qualified">
%[2]s    </xs:schema>
  </wsdl:types>
%[3]s  <wsdl:portType name="Port">
%[4]s  </wsdl:portType>
  <wsdl:binding name="Binding" type="tns:Port">
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
%[5]s  </wsdl:binding>
  <wsdl:service name="Service">
    <wsdl:port name="Port" binding="tns:Binding"><soap:address location="http://example.org/xroad-endpoint"/></wsdl:port>
  </wsdl:service>
</wsdl:definitions>
`

func (t *text) documentation(op Operation) {
	if op.Title == "" && op.Notes == "" && len(op.Titles) == 0 {
		return
	}
	t.add("      <wsdl:documentation>")
	t.element("xrd:title", op.Title)
	for _, language := range slices.Sorted(maps.Keys(op.Titles)) {
		t.add(`<xrd:title xml:lang="`, escape(language), `">`, escape(op.Titles[language]), "</xrd:title>")
	}
	t.element("xrd:notes", op.Notes)
	t.add("</wsdl:documentation>\n")
}

func (t *text) structure(fields []Field, indent string) {
	t.add(indent, "<xs:complexType><xs:sequence>\n")
	for _, f := range fields {
		t.add(indent, `  <xs:element name="`, escape(f.Name), `"`)
		if f.Fields == nil {
			t.add(` type="xs:`, escape(cmp.Or(f.Type, "string")), `"`)
		}
		if !f.Required {
			t.add(` minOccurs="0"`)
		}
		if f.Repeated {
			t.add(` maxOccurs="unbounded"`)
		}
		if f.Fields == nil && f.Documentation == "" {
			t.add("/>\n")
			continue
		}
		t.add(">\n")
		if f.Documentation != "" {
			t.add(indent, "    <xs:annotation><xs:documentation>", escape(f.Documentation), "</xs:documentation></xs:annotation>\n")
		}
		if f.Fields != nil {
			t.structure(f.Fields, indent+"    ")
		}
		t.add(indent, "  </xs:element>\n")
	}
	t.add(indent, "</xs:sequence></xs:complexType>\n")
}

type (
	apiDocument struct {
		OpenAPI string                             `json:"openapi"`
		Info    map[string]string                  `json:"info"`
		Paths   map[string]map[string]apiOperation `json:"paths"`
	}
	apiOperation struct {
		ID          string             `json:"operationId,omitempty"`
		Summary     string             `json:"summary,omitempty"`
		Description string             `json:"description,omitempty"`
		Parameters  []apiParameter     `json:"parameters,omitempty"`
		Body        apiBody            `json:"requestBody,omitzero"`
		Responses   map[string]apiBody `json:"responses"`
	}
	apiParameter struct {
		Name        string    `json:"name"`
		In          string    `json:"in"`
		Description string    `json:"description,omitempty"`
		Required    bool      `json:"required,omitempty"`
		Schema      apiSchema `json:"schema"`
	}
	apiBody struct {
		Description string                          `json:"description,omitempty"`
		Required    bool                            `json:"required,omitempty"`
		Content     map[string]map[string]apiSchema `json:"content"`
	}
	apiSchema struct {
		Type        string               `json:"type"`
		Format      string               `json:"format,omitempty"`
		Description string               `json:"description,omitempty"`
		Required    []string             `json:"required,omitempty"`
		Properties  map[string]apiSchema `json:"properties,omitempty"`
		Items       *apiSchema           `json:"items,omitempty"`
	}
)

var apiTypes = map[string]apiSchema{
	"int": {Type: "integer", Format: "int32"}, "long": {Type: "integer", Format: "int64"},
	"integer": {Type: "integer"}, "decimal": {Type: "number"}, "boolean": {Type: "boolean"},
	"date": {Type: "string", Format: "date"}, "dateTime": {Type: "string", Format: "date-time"},
}

// OpenAPI writes an OpenAPI 3.0 document in JSON.
func OpenAPI(title string, ops ...Operation) []byte {
	doc := apiDocument{"3.0.3", map[string]string{"title": title, "version": "1.0"}, map[string]map[string]apiOperation{}}
	for _, op := range ops {
		method, path := op.route()
		out := apiOperation{ID: op.Name, Summary: op.Title, Description: op.Notes,
			Responses: map[string]apiBody{"200": {Description: "OK", Content: jsonContent(op.Output)}}}
		for segment := range strings.SplitSeq(path, "/") {
			if name := strings.Trim(segment, "{}"); name != segment {
				out.Parameters = append(out.Parameters, apiParameter{name, "path", "", true, apiSchema{Type: "string"}})
			}
		}
		if method == "GET" || method == "DELETE" {
			for _, f := range op.Input {
				description := f.Documentation
				f.Documentation = ""
				out.Parameters = append(out.Parameters, apiParameter{f.Name, "query", description, f.Required, f.schema()})
			}
		} else {
			out.Body = apiBody{Required: true, Content: jsonContent(op.Input)}
		}
		if doc.Paths[path] == nil {
			doc.Paths[path] = map[string]apiOperation{}
		}
		doc.Paths[path][strings.ToLower(method)] = out
	}
	return must(json.Marshal(doc))
}

// Endpoints gives the entries that a provider derives from an OpenAPI document of the operations.
func Endpoints(ops ...Operation) []catalog.Endpoint {
	var endpoints []catalog.Endpoint
	for _, op := range ops {
		method, path := op.route()
		segments := strings.Split(path, "/")
		for i, segment := range segments {
			if strings.HasPrefix(segment, "{") {
				segments[i] = "*"
			}
		}
		endpoints = append(endpoints, catalog.Endpoint{Method: method, Path: strings.Join(segments, "/")})
	}
	return endpoints
}

func (op Operation) route() (method, path string) {
	return strings.ToUpper(cmp.Or(op.Method, "GET")), cmp.Or(op.Path, "/"+op.Name)
}

func jsonContent(fields []Field) map[string]map[string]apiSchema {
	return map[string]map[string]apiSchema{"application/json": {"schema": object(fields)}}
}

func object(fields []Field) apiSchema {
	schema := apiSchema{Type: "object", Properties: make(map[string]apiSchema, len(fields))}
	for _, f := range fields {
		schema.Properties[f.Name] = f.schema()
		if f.Required {
			schema.Required = append(schema.Required, f.Name)
		}
	}
	return schema
}

func (f Field) schema() apiSchema {
	schema := apiTypes[f.Type]
	schema.Type = cmp.Or(schema.Type, "string")
	if f.Fields != nil {
		schema = object(f.Fields)
	}
	if f.Repeated {
		item := schema
		schema = apiSchema{Type: "array", Items: &item}
	}
	schema.Description = f.Documentation
	return schema
}
