package proof

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

func (d *apiDraft) rewrite(random *rand.Rand) string {
	if strings.Contains(d.String(), `"discriminator"`) { // it makes the names and the nesting of schemas matter
		return ""
	}
	return applyOne(random, []change[object]{
		{"allOf of one", wrapIn("allOf")},
		{"anyOf of one", d.since3(wrapIn("anyOf"))},
		{"enumeration as alternatives", d.since3(splitEnum)},
		{"object in two parts", splitObject},
		{"defaults spelt out", spellDefaults},
		{"bound respelt", d.respellBound},
		{"reference inlined", d.inline},
		{"schema extracted", d.extract},
		{"schema renamed", d.rename},
		{"moved to 3.1", d.upgrade},
	}, d.schemas())
}

// schemas lists the named schemas and those of the bodies, with all that are inside them.
func (d *apiDraft) schemas() (found []object) {
	named, _ := d.named()
	queue := slices.Concat(d.bodies("request"), d.bodies("response"))
	for _, name := range keys(named) {
		queue = append(queue, at(named, name))
	}
	for ; len(queue) > 0; queue = queue[1:] {
		schema := queue[0]
		if schema == nil {
			continue
		}
		found = append(found, schema)
		queue = append(queue, at(schema, "items"), at(schema, "additionalProperties"))
		for _, name := range keys(at(schema, "properties")) {
			queue = append(queue, at(schema, "properties", name))
		}
		for _, part := range slices.Concat(list(schema, "allOf"), list(schema, "anyOf"), list(schema, "oneOf")) {
			queue = append(queue, part.(object))
		}
	}
	return found
}

func (d *apiDraft) since3(apply func(object) bool) func(object) bool {
	return func(schema object) bool { return d.version() != "2.0" && apply(schema) }
}

// isMovable reports whether a schema means the same inside another. OpenAPI's own keywords need not.
func isMovable(schema object) bool {
	return !isOneSided(schema) && schema["nullable"] != true && schema["type"] != "file" && (schema["$ref"] == nil || len(schema) == 1)
}

func wrapIn(keyword string) func(object) bool {
	return func(schema object) bool {
		if !isMovable(schema) {
			return false
		}
		replace(schema, object{keyword: []any{maps.Clone(schema)}})
		return true
	}
}

func splitEnum(schema object) bool {
	values := list(schema, "enum")
	if len(values) < 2 || !isMovable(schema) || schema["oneOf"] != nil {
		return false
	}
	delete(schema, "enum")
	schema["oneOf"] = []any{object{"enum": values[:1]}, object{"enum": values[1:]}}
	return true
}

func splitObject(schema object) bool {
	properties := at(schema, "properties")
	if len(properties) < 2 || schema["additionalProperties"] != nil || schema["allOf"] != nil || !isMovable(schema) {
		return false
	}
	first := keys(properties)[0]
	schema["allOf"] = []any{object{"properties": object{first: properties[first]}}}
	delete(properties, first)
	return true
}

func spellDefaults(schema object) bool {
	for kind, keyword := range map[string]object{"string": {"minLength": 0}, "array": {"uniqueItems": false}, "object": {"additionalProperties": true}} {
		if schema["type"] == kind && schema[keys(keyword)[0]] == nil {
			maps.Copy(schema, keyword)
			return true
		}
	}
	return false
}

func (d *apiDraft) respellBound(schema object) bool {
	written, _ := schema["minimum"].(json.Number)
	bound, err := written.Int64()
	if err != nil || schema["type"] != "integer" || schema["exclusiveMinimum"] != nil {
		return false
	}
	if d.version() == "3.1" {
		delete(schema, "minimum")
		schema["exclusiveMinimum"] = bound - 1
	} else {
		maps.Copy(schema, object{"minimum": bound - 1, "exclusiveMinimum": true})
	}
	return true
}

func (d *apiDraft) inline(schema object) bool {
	if schema["$ref"] == nil || len(schema) > 1 || d.resolve(schema) == nil {
		return false
	}
	replace(schema, parseJSON(toJSON(d.resolve(schema))))
	return true
}

func (d *apiDraft) newName() string {
	d.made++
	return fmt.Sprint("Rewritten", d.made)
}

func (d *apiDraft) extract(schema object) bool {
	named, prefix := d.named()
	if named == nil || !isMovable(schema) {
		return false
	}
	name := d.newName()
	named[name] = maps.Clone(schema)
	replace(schema, object{"$ref": prefix + name})
	return true
}

func (d *apiDraft) rename(schema object) bool {
	named, prefix := d.named()
	old, refers := strings.CutPrefix(fmt.Sprint(schema["$ref"]), prefix)
	if !refers || named[old] == nil {
		return false
	}
	name := d.newName()
	named[name] = named[old]
	delete(named, old)
	d.root = parseJSON(strings.ReplaceAll(d.String(), toJSON(prefix+old), toJSON(prefix+name)))
	return true
}

// upgrade moves a whole document from 3.0 to 3.1, unless it has something whose meaning in 3.0 is disputed or that is out of reach.
func (d *apiDraft) upgrade(object) bool {
	var nullable []object
	for _, schema := range d.schemas() {
		if schema["$ref"] != nil && len(schema) > 1 {
			return false
		}
		if schema["nullable"] == true && schema["type"] != nil && schema["enum"] == nil && schema["allOf"] == nil {
			nullable = append(nullable, schema)
		}
	}
	text := d.String()
	if d.version() != "3.0" || strings.Count(text, `"nullable":true`) != len(nullable) || strings.Contains(text, `"exclusiveM`) {
		return false
	}
	for _, schema := range nullable {
		schema["type"] = []any{schema["type"], "null"}
		delete(schema, "nullable")
	}
	d.root["openapi"] = "3.1.0"
	return true
}
