package proof

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// An object is a JSON object. A nil one has nothing.
type object = map[string]any

func parseJSON(text string) (parsed object) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&parsed); err != nil {
		panic(err)
	}
	return parsed
}

func toJSON(value any) string { return string(must(json.Marshal(value))) }

// at follows keys down from an object, and gives nil if they lead to no object.
func at(o object, keys ...string) object {
	for _, key := range keys {
		o, _ = o[key].(object)
	}
	return o
}

func list(o object, key string) []any {
	items, _ := o[key].([]any)
	return items
}

// keys are sorted, so that a seed always gives the same edits.
func keys(o object) []string { return slices.Sorted(maps.Keys(o)) }

func replace(o, with object) {
	clear(o)
	maps.Copy(o, with)
}

type apiDraft struct {
	root object
	// made counts the names that rewrites have made up.
	made int
}

func openAPI(text string) draft {
	document := must(must(description.NewReader(200, nil)).Read([]byte(text)))
	return &apiDraft{root: parseJSON(string(must(document.JSON())))}
}

func (d *apiDraft) String() string { return toJSON(d.root) }

// version is "2.0", "3.0" or "3.1".
func (d *apiDraft) version() string {
	if d.root["swagger"] != nil {
		return "2.0"
	}
	return fmt.Sprint(d.root["openapi"])[:3]
}

// named gives the schemas that have names, and the beginning of a reference to one.
func (d *apiDraft) named() (schemas object, prefix string) {
	if d.version() == "2.0" {
		return at(d.root, "definitions"), "#/definitions/"
	}
	return at(d.root, "components", "schemas"), "#/components/schemas/"
}

func (d *apiDraft) resolve(o object) object {
	for o["$ref"] != nil {
		o = at(d.root, strings.Split(fmt.Sprint(o["$ref"]), "/")[1:]...)
	}
	return o
}

// bodies lists the schemas of all JSON requests, or of all JSON responses.
func (d *apiDraft) bodies(side string) (schemas []object) {
	for _, path := range keys(at(d.root, "paths")) {
		item := at(d.root, "paths", path)
		for _, method := range []string{"get", "post", "put", "patch", "delete"} {
			for _, holder := range d.holders(at(item, method), side) {
				schemas = append(schemas, at(holder, "schema"), at(holder, "content", "application/json", "schema"))
			}
		}
	}
	return schemas
}

func (d *apiDraft) holders(operation object, side string) (holders []object) {
	if side == "response" {
		for _, status := range keys(at(operation, "responses")) {
			holders = append(holders, d.resolve(at(operation, "responses", status)))
		}
		return holders
	}
	for _, parameter := range list(operation, "parameters") {
		if d.resolve(parameter.(object))["in"] == "body" {
			holders = append(holders, d.resolve(parameter.(object)))
		}
	}
	return append(holders, d.resolve(at(operation, "requestBody")))
}

// A property is one that an object's schema declares.
type property struct {
	owner object
	name  string
}

func (p property) schema() object { return at(p.owner, "properties", p.name) }

func isOneSided(schema object) bool { return schema["readOnly"] == true || schema["writeOnly"] == true }

// properties lists those that the bodies of one side can hold. It keeps out of alternatives, where another can make up for an edit.
func (d *apiDraft) properties(side string) (found []property) {
	seen := map[any]bool{}
	var visit func(object)
	visit = func(schema object) {
		if reference := schema["$ref"]; reference != nil {
			if seen[reference] {
				return
			}
			seen[reference] = true
			schema = d.resolve(schema)
		}
		if schema == nil || isOneSided(schema) {
			return
		}
		for _, name := range keys(at(schema, "properties")) {
			if p := (property{schema, name}); p.schema() != nil && !isOneSided(p.schema()) && !isOneSided(d.resolve(p.schema())) {
				found = append(found, p)
				visit(p.schema())
			}
		}
		for _, part := range list(schema, "allOf") {
			visit(part.(object))
		}
		visit(at(schema, "items"))
	}
	for _, body := range d.bodies(side) {
		visit(body)
	}
	return found
}

var scalarSchemas = []string{
	`{"type":"string"}`, `{"type":"string"}`, `{"type":"integer"}`, `{"type":"boolean"}`, `{"type":"string","format":"date"}`,
	`{"type":"string","pattern":"^[0-9]{6}-[0-9]{4}$"}`, `{"type":"string","minLength":4,"maxLength":8}`,
	`{"type":"string","enum":["open","closed","unknown"]}`, `{"type":"integer","minimum":1990,"maximum":2100}`,
	`{"type":"number","minimum":2,"multipleOf":0.5}`, `{"type":"object","additionalProperties":{"type":"integer"}}`,
}

// generateAPI makes an API, in any version of the specification, whose schemas share, extend and contain each other.
func generateAPI(random *rand.Rand) string {
	d := &apiDraft{root: parseJSON(pick(random,
		`{"swagger":"2.0","consumes":["application/json"],"produces":["application/json"],"definitions":{}}`,
		`{"openapi":"3.0.3","components":{"schemas":{}}}`, `{"openapi":"3.1.0","components":{"schemas":{}}}`,
	))}
	schemas, prefix := d.named()
	types := 2 + random.IntN(5)
	reference := func(i int) object { return object{"$ref": fmt.Sprint(prefix, "T", i)} }
	for i := range types {
		schemas[fmt.Sprint("T", i)] = d.generateObject(random, i, types, reference)
	}
	paths := object{}
	for i := range 1 + random.IntN(3) {
		request := object{"schema": reference(random.IntN(types))}
		response := object{"schema": reference(random.IntN(types))}
		operation := object{"parameters": []any{object{"in": "body", "name": "body", "required": true, "schema": request["schema"]}}}
		if d.version() != "2.0" {
			operation = object{"requestBody": object{"required": true, "content": object{"application/json": request}}}
			response = object{"content": object{"application/json": response}}
		}
		response["description"] = "Done"
		operation["responses"] = object{"200": response}
		paths[fmt.Sprint("/op", i)] = object{"post": operation}
	}
	d.root["paths"] = paths
	d.root["info"] = object{"title": "Generated", "version": "1"}
	return d.String()
}

// generateObject makes schema i. It requires and extends only later schemas, so that a finite message exists.
func (d *apiDraft) generateObject(random *rand.Rand, i, types int, reference func(int) object) object {
	owner := object{"type": "object", "properties": object{}}
	for j := range 1 + random.IntN(4) {
		schema := parseJSON(pick(random, scalarSchemas...))
		other := random.IntN(2 * types)
		if other < types {
			schema = reference(other)
		}
		switch form := random.IntN(8); {
		case form < 2:
			schema = object{"type": "array", "items": schema, "minItems": random.IntN(3)}
		case form == 2 && d.version() != "2.0":
			schema = object{"anyOf": []any{schema, object{"type": "array", "items": object{"type": "boolean"}}}}
		case form == 3 && d.version() == "3.0" && other >= types && schema["enum"] == nil:
			schema["nullable"] = true
		}
		p := property{owner, fmt.Sprintf("f%d_%d", i, j)}
		at(owner, "properties")[p.name] = schema
		if other > i && random.IntN(2) == 0 {
			require(p)
		}
	}
	if i+1 < types && random.IntN(4) == 0 {
		return object{"allOf": []any{reference(i + 1), owner}}
	}
	return owner
}
