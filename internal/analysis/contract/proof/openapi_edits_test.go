package proof

import (
	"maps"
	"math/rand/v2"
	"slices"
)

func (d *apiDraft) narrow(random *rand.Rand, side string) (name, wide, narrow string) {
	properties := d.properties(side)
	if len(properties) == 0 {
		return "", "", ""
	}
	if random.IntN(2) == 0 {
		wide = d.String()
		return applyOne(random, apiEdits, properties), wide, d.String()
	}
	p := pick(random, slices.Concat(apiPairs["any"], apiPairs[d.version()[:1]], apiPairs[d.version()])...)
	declared := at(pick(random, properties...).owner, "properties")
	declared["planted"] = parseJSON(p.wide)
	wide = d.String()
	declared["planted"] = parseJSON(p.narrow)
	return p.wide + " against " + p.narrow, wide, d.String()
}

func require(p property) bool {
	required := list(p.owner, "required")
	if slices.Contains(required, any(p.name)) {
		return false
	}
	p.owner["required"] = append(required, p.name)
	return true
}

// limiting makes an edit that adds keywords to a property of one type that has no limits yet.
func limiting(kind, keywords string) func(property) bool {
	harmless := []string{"type", "description", "title", "example", "nullable", "items"}
	return func(p property) bool {
		schema := p.schema()
		if schema["type"] != kind || slices.ContainsFunc(keys(schema), func(key string) bool { return !slices.Contains(harmless, key) }) {
			return false
		}
		maps.Copy(schema, parseJSON(keywords))
		return true
	}
}

// apiEdits take messages away from a property that the contract already has.
var apiEdits = []change[property]{
	{"required", require},
	{"a number", limiting("string", `{"type":"integer"}`)},
	{"a text", limiting("boolean", `{"type":"string"}`)},
	{"short", limiting("string", `{"maxLength":12}`)},
	{"a code", limiting("string", `{"enum":["A","B"]}`)},
	{"a pattern", limiting("string", `{"pattern":"^[0-9]{10}$"}`)},
	{"positive", limiting("integer", `{"minimum":1}`)},
	{"few", limiting("array", `{"maxItems":2}`)},
	{"a required neighbour", func(p property) bool {
		at(p.owner, "properties")["planted"] = object{"type": "string"}
		return require(property{p.owner, "planted"})
	}},
	{"not nullable", func(p property) bool {
		schema := p.schema()
		if schema["nullable"] != true || schema["type"] == nil || schema["enum"] != nil {
			return false
		}
		delete(schema, "nullable")
		return true
	}},
	{"a value fewer", func(p property) bool {
		values := list(p.schema(), "enum")
		if len(values) < 2 {
			return false
		}
		p.schema()["enum"] = values[1:]
		return true
	}},
}

// apiPairs are schemas to plant in a contract, by the versions of the specification that allow them.
var apiPairs = map[string][]pair{
	"any": {
		{`{"type":"number"}`, `{"type":"integer"}`},
		{`{}`, `{"type":"string"}`},
		{`{"type":"integer","maximum":100}`, `{"type":"integer","maximum":99}`},
		{`{"type":"integer","multipleOf":2}`, `{"type":"integer","multipleOf":6}`},
		{`{"type":"integer","minimum":1,"maximum":3}`, `{"type":"integer","enum":[1,3]}`},
		{`{"type":"string","minLength":1}`, `{"type":"string","minLength":2}`},
		{`{"type":"string","pattern":"^[A-Z]{2,3}$"}`, `{"type":"string","pattern":"^[A-Z]{2}$"}`},
		{`{"type":"string","enum":["A","B","Þ"]}`, `{"type":"string","enum":["A","B"]}`},
		{`{"type":"array","items":{"type":"string"}}`, `{"type":"array","items":{"type":"string"},"uniqueItems":true}`},
		{`{"type":"array","items":{"type":"string"}}`, `{"type":"array","items":{"type":"string"},"minItems":1}`},
		{`{"type":"array","items":{"type":"number"}}`, `{"type":"array","items":{"type":"integer"}}`},
		{`{"type":"object","additionalProperties":{"type":"number"}}`, `{"type":"object","additionalProperties":{"type":"integer"}}`},
		{`{"type":"object","properties":{"a":{}}}`, `{"type":"object","properties":{"a":{}},"additionalProperties":false}`},
		{`{"type":"object"}`, `{"type":"object","minProperties":1}`},
		{`{"allOf":[{"type":"string"}]}`, `{"allOf":[{"type":"string"},{"maxLength":3}]}`},
	},
	"3": {
		{`{"oneOf":[{"type":"string"},{"type":"integer"},{"type":"boolean"}]}`, `{"oneOf":[{"type":"string"},{"type":"integer"}]}`},
		{`{"anyOf":[{"type":"number"},{"type":"integer"}]}`, `{"oneOf":[{"type":"number"},{"type":"integer"}]}`},
		{`{"type":"object","anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{"type":"object","oneOf":[{"required":["a"]},{"required":["b"]}]}`},
		{`{"type":"string"}`, `{"type":"string","not":{"enum":["none"]}}`},
	},
	"3.0": {
		{`{"type":"number","minimum":0}`, `{"type":"number","minimum":0,"exclusiveMinimum":true}`},
	},
	"3.1": {
		{`{"type":"number","minimum":0}`, `{"type":"number","exclusiveMinimum":0}`},
		{`{"type":["string","null"]}`, `{"type":"string"}`},
		{`{"enum":["A","B"]}`, `{"const":"A"}`},
		{`{"type":"array","prefixItems":[{"type":"string"},{"type":"number"}]}`, `{"type":"array","prefixItems":[{"type":"string"},{"type":"integer"}]}`},
		{`{"type":"object"}`, `{"type":"object","dependentRequired":{"a":["b"]}}`},
		{`{"type":"array"}`, `{"type":"array","contains":{"const":1}}`},
	},
}
