package contract

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

const parcels = `openapi: 3.0.3
info: {title: Parcels, version: 1}
servers: [{url: "https://host.test/api"}, {url: [not, text]}]
paths:
  /parcels/{id}:
    summary: One parcel
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: readParcel
      deprecated: true
      parameters: [$ref: "#/components/parameters/lang"]
      responses:
        200:
          description: found
          content: {application/json: {schema: {$ref: "#/components/schemas/Parcel"}}}
  /orders:
    post:
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
      responses: {204: {description: taken}}
components:
  parameters:
    lang: {name: lang, in: query, required: false, schema: {type: string, enum: [et, fi]}}
  schemas:
    Parcel:
      type: object
      required: [area]
      properties:
        area: {type: integer, required: true, description: In square metres}
        parts: {type: array, items: {$ref: "#/components/schemas/Parcel"}}
        owner: {$ref: "https://other.test/person.yaml#/Person"}
    Order:
      allOf:
        - {type: object, required: [count], properties: {count: {type: integer, maximum: 10}}}
        - {type: object, properties: {days: {type: array, items: {type: string, format: date}}}}
`

const swagger = `swagger: "2.0"
host: a.test
paths:
  /orders:
    post:
      parameters:
        - {name: limit, in: query, type: integer, required: false}
        - {name: order, in: body, schema: {$ref: "#/definitions/Order«Text»"}}
      responses: {200: {description: ok, schema: {type: array, items: {type: string}}}}
definitions:
  Order«Text»: {type: object, properties: {count: {type: integer}}}
`

const alternatives = `openapi: 3.1.0
paths:
  /pets:
    post:
      requestBody: {content: {application/json: {schema: {oneOf: [$ref: "#/components/schemas/Cat", $ref: "#/components/schemas/Dog"]}}}}
components:
  schemas:
    Cat: {type: object, properties: {name: {$ref: "#/components/schemas/Name"}}}
    Dog: {type: object, properties: {breed: {type: string}}}
    Name: {type: string}
`

func TestOpenAPIEdits(t *testing.T) {
	for _, edit := range []struct{ document, from, to, want string }{
		{parcels, "required: false", "required: true", "breaking request-parameter-became-required lang"},
		{parcels, "[et, fi]", "[et]", "breaking request-parameter-enum-value-removed lang"},
		{parcels, "[et, fi]", "[et, fi, is]", "info request-parameter-enum-value-added lang"},
		{parcels, "required: [area]", "required: []", "breaking response-property-became-optional area"},
		{parcels, "area: {type: integer", "area: {type: string", "breaking response-property-type-changed area"},
		{parcels, "maximum: 10", "maximum: 5", "breaking request-property-max-decreased count"},
		{parcels, "maximum: 10", "maximum: 50", "info request-property-max-increased count"},
		{parcels, "maximum: 10", `maximum: "10"`, "info description-changed"},
		{parcels, "/parcels/", "/plots/", "breaking operation-removed; info operation-added"},
		{parcels, "{204: {description: taken}}", "{204: {description: taken}, 202: {description: queued}}", "warning response-success-status-added"},
		{parcels, "Order", "Purchase", "info description-changed"},
		{parcels, "https://host.test/api", "/api", ""},
		{parcels, "https://host.test/api", "/api/v2", "warning base-path-changed"},
		{parcels, "person.yaml", "people.yaml", "warning import-changed; warning import-changed; info description-changed"},
		{strings.ReplaceAll(parcels, "name: id", "name: {id}"), "{id}", "{key}", "info description-changed"},
		{strings.Replace(parcels, "3.0.3", "3.1.0", 1), "area: {type: integer", `area: {type: [integer, "null"]`, "breaking response-property-became-nullable area"},
		{swagger, "required: false", "required: true", "breaking request-parameter-became-required limit"},
		{swagger, "count: {type: integer", "count: {type: boolean", "breaking request-property-type-changed count"},
		{swagger, "host: a.test", "produces: [text/xml]", "breaking response-media-type-removed; info response-media-type-added"},
		{swagger, "host: a.test", "consumes: [application/json]", "info description-changed"},
		{strings.Replace(swagger, "type: integer, required", "type: array, items: {type: string}, collectionFormat: csv, required", 1), "csv", "multi", "breaking parameter-style-changed limit"},
		{swagger, "{type: object,", "{type: object, additionalProperties: false,", "breaking request-body-unevaluated-properties-added"},
		{alternatives, "Cat", "Feline", "info description-changed"},
		{strings.Replace(alternatives, "{oneOf", "{discriminator: {propertyName: kind}, oneOf", 1), "Cat", "Feline", "breaking request-body-one-of-removed; info request-body-one-of-added"},
		{alternatives, `Name"}`, `Name", maxLength: 9}`, "breaking request-property-max-length-set name"},
		{strings.Replace(parcels, "area: {type: integer", "area: {nullable: true, type: integer", 1), "3.0.3", "3.1.0", "info description-changed"},
		{swagger, "a.test", "b.test", ""},
	} {
		text := func(document string) string {
			return strings.NewReplacer("name: {id}", "name: id", "name: {key}", "name: key").Replace(document)
		}
		got := summary(compare(read(t, text(edit.document)), read(t, text(strings.ReplaceAll(edit.document, edit.from, edit.to)))).Without(notJudged.Name))
		if got != edit.want {
			t.Errorf("%s to %s: found %q, want %q", edit.from, edit.to, got, edit.want)
		}
	}
}

func TestASchemaThatMovesOutIsNotJudged(t *testing.T) {
	changed := strings.Replace(parcels, `"#/components/schemas/Parcel"`, `"parcel.yaml"`, 1)
	changed = strings.Replace(changed, `"#/components/schemas/Order"`, `"order.yaml"`, 1)
	if findings := compare(read(t, parcels), read(t, changed)); gravest(findings) != Warning {
		t.Errorf("found %q, want warnings", summary(findings))
	}
}

func TestReferencesAreNeverFollowed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "person.yaml")
	if err := os.WriteFile(file, []byte("Person: {type: object, required: [secret], properties: {secret: {type: string}}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	to := func(location string) string {
		return strings.Replace(parcels, "https://other.test/person.yaml", location, 1)
	}
	findings := compare(read(t, to(server.URL+"/p.yaml")), read(t, to(file)))
	want := "warning import-changed; warning import-changed; warning not-judged owner; warning not-judged owner; info description-changed"
	if summary(findings) != want {
		t.Errorf("found %q, want %q", summary(findings), want)
	}
}

func TestListingAgreesWithTheCatalogue(t *testing.T) {
	var services []catalog.Service
	for _, kind := range []catalog.ServiceType{catalog.SOAP, catalog.OpenAPI, catalog.REST, catalog.Unknown} {
		services = append(services, catalog.Service{Type: kind}, catalog.Service{Type: kind, Endpoints: []catalog.Endpoint{{Method: "GET", Path: "/a"}}})
	}
	record := func(s catalog.Service) []catalog.Record {
		return []catalog.Record{catalog.Record{ID: "ZZ/GOV/1/land/parcels", Service: s}.Tidy()}
	}
	for _, old := range services {
		for _, changed := range services {
			changes := catalog.Compare(record(old), catalog.Seen{Records: record(changed)}, time.Now())
			if got, want := Listing(old, changed).Breaking(), len(changes) > 0 && changes[0].Breaking; got != want {
				t.Errorf("%v to %v: breaking is %t, but %t in the log", old, changed, got, want)
			}
		}
	}
	if !Removed().Breaking() || !compare(read(t, parcels), read(t, service("", "", ""))).Breaking() {
		t.Error("a removed service, or one that became SOAP, does not break")
	}
}
