package jsontype

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/xrcat/xrcat/internal/analysis/pattern"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
)

// A Rigour says how much a validator checks.
type Rigour uint8

// The rigours. A value that Strict accepts or that Lenient refuses gets the same answer from any validator.
const (
	Strict    Rigour = iota // formats are checked
	Lenient                 // formats are not
	Inclusive               // as Lenient, and oneOf is read as anyOf
)

// The library cannot be interrupted, so it is given only small schemas.
const (
	maxTranslated = 2000
	compileSteps  = 3000
	schemaSteps   = 300
)

// Select keeps the values for which the library's answer to "does the type allow it?" is the wanted one.
func (t *Type) Select(values []*Value, rigour Rigour, wanted work.Answer) (kept []*Value) {
	if len(values) == 0 {
		return nil
	}
	tr := translation{Reader: t.reader, rigour: rigour}
	var parts []any
	for _, root := range t.roots {
		parts = append(parts, tr.translate(root, values, t.parts, nil))
	}
	if tr.failed || !t.reader.budget.Spend(compileSteps+schemaSteps*tr.count) {
		return nil
	}
	validator, err := compile(object{"allOf": append(parts, true)}, rigour)
	if err != nil {
		return nil
	}
	for _, value := range values {
		if !t.reader.budget.Spend(100 + value.size*(1+tr.count/8) + tr.listed) {
			break
		}
		parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(value.JSON()))
		if err == nil && work.AnswerOf(validator.Validate(parsed) == nil) == wanted {
			kept = append(kept, value)
		}
	}
	return kept
}

// An object is a JSON object as the library takes it.
type object = map[string]any

func compile(document object, rigour Rigour) (*jsonschema.Schema, error) {
	const name = "urn:xrcat:schema"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	if rigour == Strict {
		compiler.AssertFormat()
	}
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

// A translation rewrites OpenAPI's schemas as JSON Schema 2020-12. It writes references out, so the library has nothing
// to fetch, and goes no deeper than the values that are to be checked, so recursive schemas end.
type translation struct {
	*Reader
	rigour Rigour
	// count is the number of schemas written, and listed that of the values in their enumerations.
	count, listed int
	failed        bool
}

// translate writes a schema for the values that can reach it. Its peers are the schemas that apply to the
// same values, and above has those whose translation is under way for them.
func (t *translation) translate(s *schema, values []*Value, peers, above []*schema) any {
	t.count++
	t.failed = t.failed || s.unread != "" || t.count > maxTranslated || !t.budget.Spend(len(values)+len(peers))
	if t.failed || slices.Contains(above, s) {
		return true
	}
	if s.kinds == 0 {
		return false
	}
	out := object{}
	t.scalarKeywords(out, s, values)
	t.objectKeywords(out, s, values, peers)
	t.arrayKeywords(out, s, values)

	above = append(slices.Clip(above), s)
	beside := func(n *description.Node) any {
		return t.translate(t.schema(n), values, t.join(peers, t.schema(n)), above)
	}
	all := append(each(s.joined, beside), true)
	for _, keyword := range s.keywords {
		switch keyword.Name {
		case "not", "if", "then", "else":
			out[keyword.Name] = beside(keyword)
		case "anyOf", "oneOf":
			name := keyword.Name
			if t.rigour == Inclusive {
				name = "anyOf"
			}
			all = append(all, object{name: each(slices.Collect(keyword.Children()), beside)})
		case "dependentSchemas":
			dependent := object{}
			for n := range keyword.Children() {
				dependent[n.Name] = beside(n)
			}
			out[keyword.Name] = dependent
		}
	}
	if len(all) > 1 {
		out["allOf"] = all
	}
	if s.nullable() {
		return object{"anyOf": []any{object{"type": "null"}, out}}
	}
	return out
}

func each[T any](items []T, convert func(T) any) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// below writes the schema of members or items.
func (t *translation) below(n *description.Node, values []*Value) any {
	if n == nil || len(values) == 0 {
		return true
	}
	return t.translate(t.schema(n), values, t.Type(n).parts, nil)
}

func (t *translation) scalarKeywords(out object, s *schema, values []*Value) {
	if s.kinds != allKinds {
		var names []any
		for kind := String; kind <= Null; kind++ {
			if kind == Number && s.kinds.has(kind) && s.kinds&fractions == 0 {
				names = append(names, "integer")
			} else if s.kinds.has(kind) {
				names = append(names, kind.String())
			}
		}
		out["type"] = names
	}
	if listed, keyword := s.listed(); keyword != nil {
		t.listed += len(listed)
		t.budget.Spend(2 * len(listed))
		out["enum"] = each(listed, plain)
	}
	for _, keyword := range s.keywords {
		switch keyword.Name {
		case "format":
			out["format"] = keyword.Text
		case "pattern":
			if slices.ContainsFunc(values, func(v *Value) bool { return v.Kind == String }) {
				out["pattern"] = t.expression(keyword.Text)
			}
		case "uniqueItems":
			out[keyword.Name] = isTrue(keyword)
		case "dependentRequired":
			out[keyword.Name] = plain(keyword)
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
			"minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
			name := keyword.Name
			if s.isExclusive(keyword) && !strings.HasPrefix(name, "exclusive") {
				name = "exclusiveM" + name[1:]
			}
			if isNumber(keyword) {
				out[name] = t.number(keyword.Text)
			}
		}
	}
}

// expression and number keep from the library what would take it long to read.
func (t *translation) expression(text string) string {
	t.failed = t.failed || !t.scalars.Patterns.ECMA(text).Readable()
	return pattern.FromECMA(text)
}

func (t *translation) number(text string) json.Number {
	spelt := scalar.SpellNumber(text)
	t.failed = t.failed || strings.ContainsAny(spelt, "eE")
	return json.Number(spelt)
}

// plain gives a node as the library takes data.
func plain(n *description.Node) any {
	switch n.Kind {
	case description.String:
		return n.Text
	case description.Number:
		if spelt := scalar.SpellNumber(n.Text); !strings.ContainsAny(spelt, "eE") {
			return json.Number(spelt)
		}
	case description.Bool:
		return isTrue(n)
	case description.Array:
		return each(slices.Collect(n.Children()), plain)
	case description.Object:
		members := object{}
		for member := range n.Children() {
			members[member.Name] = plain(member)
		}
		return members
	}
	return nil
}

func (t *translation) objectKeywords(out object, s *schema, values []*Value, peers []*schema) {
	var names, undeclared, members []*Value
	byName := map[string][]*Value{}
	for _, v := range values {
		for i, name := range v.Names {
			names = append(names, NewScalar(String, name))
			members = append(members, v.Items[i])
			if s.properties[name] == nil {
				undeclared = append(undeclared, v.Items[i])
			} else {
				byName[name] = append(byName[name], v.Items[i])
			}
		}
	}
	t.budget.Spend(len(members) + len(s.required)*len(peers))
	properties, patterned := object{}, object{}
	for name, reaching := range byName {
		properties[name] = t.below(s.properties[name], reaching)
	}
	for n := range s.get("patternProperties").Children() {
		patterned[t.expression(n.Name)] = t.below(n, members)
	}
	out["properties"] = properties
	out["patternProperties"] = patterned
	for keyword, reaching := range map[string][]*Value{"additionalProperties": undeclared, "unevaluatedProperties": undeclared, "propertyNames": names} {
		if s.get(keyword) != nil {
			out[keyword] = t.below(s.get(keyword), reaching)
		}
	}
	required := slices.DeleteFunc(slices.Sorted(slices.Values(s.required)), func(name string) bool {
		return slices.ContainsFunc(peers, func(peer *schema) bool { return t.Type(peer.properties[name]).Hidden() })
	})
	out["required"] = each(slices.Compact(required), func(name string) any { return name })
}

func (t *translation) arrayKeywords(out object, s *schema, values []*Value) {
	var items []*Value
	for _, v := range values {
		if v.Kind == Array {
			items = append(items, v.Items...)
		}
	}
	t.budget.Spend(len(items))
	first, rest := s.tuple()
	if len(first) > 0 {
		out["prefixItems"] = each(first, func(n *description.Node) any { return t.below(n, items) })
	}
	for keyword, n := range map[string]*description.Node{"items": rest, "contains": s.get("contains"), "unevaluatedItems": s.get("unevaluatedItems")} {
		if n != nil {
			out[keyword] = t.below(n, items)
		}
	}
}
