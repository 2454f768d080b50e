package contract

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// kin-openapi refuses a whole document for one bad value or reference. So it is given a copy
// that has only the well-formed keywords that bear on messages, and no reference but to its
// own schemas: there is nothing in it that could lead to a file or to the network.

// A form is what a keyword's value must look like. "[]x" is a list and "{}x" an object of the form x.
type form string

var schemaKeywords = map[string]form{
	"type": "type", "format": "text", "pattern": "text", "enum": "[]data", "const": "data", "default": "data", "x-extensible-enum": "[]data",
	"minimum": "number", "maximum": "number", "multipleOf": "number", "exclusiveMinimum": "limit", "exclusiveMaximum": "limit",
	"minLength": "count", "maxLength": "count", "minItems": "count", "maxItems": "count", "minProperties": "count", "maxProperties": "count",
	"minContains": "count", "maxContains": "count", "contentMediaType": "text", "contentEncoding": "text",
	"uniqueItems": "flag", "nullable": "flag", "x-nullable": "flag", "readOnly": "flag", "writeOnly": "flag", "deprecated": "flag",
	"required": "[]text", "dependentRequired": "{}[]text", "discriminator": "discriminator",
	"properties": "{}schema", "patternProperties": "{}schema", "dependentSchemas": "{}schema",
	"items": "schema", "prefixItems": "[]schema", "contains": "schema", "propertyNames": "schema",
	"additionalProperties": "open", "unevaluatedProperties": "open", "unevaluatedItems": "open",
	"allOf": "[]schema", "oneOf": "[]schema", "anyOf": "[]schema", "not": "schema", "if": "schema", "then": "schema", "else": "schema",
}

var grammar = map[form]map[string]form{
	"document": {
		"paths": "{}path", "webhooks": "{}path", "security": "[]{}[]text",
		"consumes": "[]text", "produces": "[]text", "securityDefinitions": "{}scheme",
	},
	"path": {
		"parameters": "[]parameter", "get": "operation", "put": "operation", "post": "operation", "delete": "operation",
		"options": "operation", "head": "operation", "patch": "operation", "trace": "operation", "query": "operation",
	},
	"operation": {
		"operationId": "text", "deprecated": "flag", "parameters": "[]parameter", "requestBody": "body", "responses": "{}response",
		"security": "[]{}[]text", "consumes": "[]text", "produces": "[]text",
	},
	"parameter": {
		"name": "text", "in": "text", "required": "flag", "deprecated": "flag", "style": "text", "explode": "flag",
		"allowEmptyValue": "flag", "schema": "schema", "content": "{}media", "collectionFormat": "text",
	},
	"body":          {"required": "flag", "content": "{}media"},
	"response":      {"content": "{}media", "headers": "{}parameter", "schema": "schema"},
	"media":         {"schema": "schema", "itemSchema": "schema"},
	"schema":        schemaKeywords,
	"discriminator": {"propertyName": "text", "mapping": "{}text"},
	"scheme": {
		"type": "text", "name": "text", "in": "text", "scheme": "text", "flows": "{}flow", "flow": "text", "scopes": "{}text",
	},
	"flow": {"scopes": "{}text"},
}

// The limits of the copy, since the libraries' work cannot be interrupted.
const (
	maxTidyBytes   = 4 << 20
	maxTidySchemas = 10_000
)

type tidier struct {
	*openAPIIndex
	out     []byte
	swagger bool
	modern  bool // 3.1, where the keywords beside a reference count
	visits  int
	// The schemas that are referred to, in the order met, and their names in the copy.
	schemas []*description.Node
	names   map[*description.Node]string
	taken   map[string]bool
}

func tidy(index *openAPIIndex) (text []byte, swagger bool, err error) {
	root := index.root
	t := tidier{openAPIIndex: index, swagger: root.Value("openapi") == "", names: map[*description.Node]string{}, taken: map[string]bool{}}
	t.write(`{"info":{"title":"-","version":"-"},`)
	switch {
	case t.swagger:
		t.write(`"swagger":"2.0"`)
	case strings.HasPrefix(root.Value("openapi"), "3.0"):
		t.write(`"openapi":"3.0.3"`)
	default:
		t.modern = true
		t.write(`"openapi":"3.1.0"`)
	}
	t.members(root, "document")
	if t.swagger {
		t.write(`,"definitions":{`)
	} else {
		t.write(`,"components":{`)
		t.member("securitySchemes", root.Get("components").Get("securitySchemes"), "{}scheme")
		t.separate()
		t.write(`"schemas":{`)
	}
	for i := 0; i < len(t.schemas); i++ {
		t.member(t.names[t.schemas[i]], t.schemas[i], "schema")
	}
	if t.write("}}"); !t.swagger {
		t.write("}")
	}
	if t.full() {
		return nil, false, errTooLarge
	}
	return t.out, t.swagger, nil
}

func (t *tidier) full() bool {
	t.visits++
	return len(t.out) > maxTidyBytes || len(t.schemas) > maxTidySchemas || t.visits > maxSteps
}

func (t *tidier) write(text string) { t.out = append(t.out, text...) }

func (t *tidier) separate() {
	if last := t.out[len(t.out)-1]; last != '{' && last != '[' {
		t.write(",")
	}
}

// member writes a key and its value, or nothing if the value is not of its form.
func (t *tidier) member(key string, n *description.Node, f form) {
	start := len(t.out)
	t.separate()
	t.write(jsonString(key) + ":")
	if n == nil || !t.value(n, f) {
		t.out = t.out[:start]
	}
}

func (t *tidier) members(n *description.Node, f form) {
	for child := range n.Children() {
		key := child.Name
		if f == "path" {
			key = strings.ToLower(key)
		}
		childForm := grammar[f][key]
		// Swagger 2.0 writes a parameter's schema in the parameter itself.
		if childForm == "" && f == "parameter" && t.swagger {
			childForm = schemaKeywords[key]
		}
		if t.full() {
			return
		}
		if childForm != "" {
			t.member(key, child, childForm)
		}
	}
}

var wholeNumber = regexp.MustCompile(`^\d{1,18}$`)

func (t *tidier) value(n *description.Node, f form) bool {
	switch f {
	case "data":
		t.out = n.AppendJSON(t.out)
		return true
	case "text":
		if n.Kind == description.Null || n.Kind == description.Object || n.Kind == description.Array {
			return false
		}
		t.write(jsonString(n.Text))
		return true
	case "type":
		return n.Kind == description.String && t.value(n, "text") || t.value(n, "[]text")
	case "flag":
		if n.Text != "true" && n.Text != "false" {
			return false
		}
		t.write(n.Text)
		return true
	case "number", "count":
		// A number in quotes is against the rules, but its meaning is plain.
		if _, err := strconv.ParseFloat(n.Text, 64); err != nil || !json.Valid([]byte(n.Text)) || f == "count" && !wholeNumber.MatchString(n.Text) {
			return false
		}
		t.write(n.Text)
		return true
	case "limit":
		return t.value(n, "flag") || !t.swagger && t.value(n, "number")
	case "open":
		return t.value(n, "flag") || t.value(n, "schema")
	case "schema":
		return t.schema(n)
	case "discriminator":
		if t.swagger {
			return t.value(n, "text")
		}
		fallthrough
	default:
		return t.collection(n, f)
	}
}

func (t *tidier) collection(n *description.Node, f form) bool {
	if item, isList := strings.CutPrefix(string(f), "[]"); isList {
		if n.Kind != description.Array {
			return false
		}
		t.write("[")
		for child := range n.Children() {
			start := len(t.out)
			if t.separate(); t.full() || !t.value(child, form(item)) {
				t.out = t.out[:start]
			}
		}
		t.write("]")
		return true
	}
	item, isMap := strings.CutPrefix(string(f), "{}")
	if !isMap {
		n = t.resolve(n)
	}
	// An operation, a response or a media type counts even if nothing can be read of it.
	if !n.IsObject() && f != "operation" && f != "response" && f != "media" {
		return false
	}
	t.write("{")
	if isMap {
		for child := range n.Children() {
			if extension := strings.HasPrefix(child.Name, "x-") && (item == "path" || item == "response"); !extension && !t.full() {
				t.member(child.Name, child, form(item))
			}
		}
	} else if n.IsObject() {
		t.members(n, f)
	}
	t.write("}")
	return true
}

var notInName = regexp.MustCompile(`[^\w.-]`)

func (t *tidier) schema(n *description.Node) bool {
	target := t.resolve(n)
	switch wrapped := t.wrapped(n); {
	case !target.IsObject():
		t.write("{}")
	case wrapped != nil:
		t.reference(wrapped)
	case target == n:
		t.write("{")
		t.members(n, "schema")
		t.write("}")
	case t.modern && keywords(n) > 0 && n.Get("allOf") == nil:
		t.write(`{"allOf":[`)
		t.reference(target)
		t.write("]")
		t.members(n, "schema")
		t.write("}")
	default:
		t.reference(target)
	}
	return true
}

// keywords counts those of a schema that bear on messages.
func keywords(n *description.Node) (count int) {
	for child := range n.Children() {
		if schemaKeywords[child.Name] != "" {
			count++
		}
	}
	return count
}

// wrapped gives the target of a reference that stands alone in an allOf, as generators write it
// to give it a description. Definitions stay as they are, so that no two are only each other.
func (t *tidier) wrapped(n *description.Node) *description.Node {
	parts := slices.Collect(n.Get("allOf").Children())
	if len(parts) != 1 || keywords(n) != 1 || keywords(parts[0]) > 0 || n.Get("$ref") != nil || t.names[n] != "" {
		return nil
	}
	if target := t.resolve(parts[0]); target != parts[0] && target.IsObject() {
		return target
	}
	return nil
}

func (t *tidier) reference(target *description.Node) {
	if t.names[target] == "" {
		name := notInName.ReplaceAllString(clip(target.Name, 200), "_")
		for name == "" || t.taken[name] {
			name += "_" + strconv.Itoa(len(t.schemas))
		}
		t.names[target], t.taken[name], t.schemas = name, true, append(t.schemas, target)
	}
	if t.swagger {
		t.write(`{"$ref":"#/definitions/` + t.names[target] + `"}`)
	} else {
		t.write(`{"$ref":"` + schemaPrefix + t.names[target] + `"}`)
	}
}
