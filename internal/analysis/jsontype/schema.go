package jsontype

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A Kind is a kind of JSON value.
type Kind uint8

// The kinds. A sample takes the first that it can.
const (
	String Kind = iota
	Number
	Boolean
	Object
	Array
	Null
)

func (k Kind) String() string {
	return [...]string{"string", "number", "boolean", "object", "array", "null"}[k]
}

// A kindSet has a bit for each kind, and one more that tells numbers from integers.
type kindSet uint8

const (
	fractions kindSet = 1 << (Null + 1)
	allKinds          = fractions<<1 - 1
)

func (s kindSet) has(k Kind) bool { return s&(1<<k) != 0 }

var namedKinds = map[string]kindSet{
	"string": 1 << String, "file": 1 << String, "integer": 1 << Number, "number": 1<<Number | fractions,
	"boolean": 1 << Boolean, "object": 1 << Object, "array": 1 << Array, "null": 1 << Null,
}

func kindsOf(parts []*schema) kindSet {
	kinds := allKinds
	for _, part := range parts {
		kinds &= part.kinds
	}
	return kinds
}

// limitingKeywords gives the kind that each keyword limits. Null stands for every kind.
var limitingKeywords = map[string]Kind{
	"pattern": String, "minLength": String, "maxLength": String, "contentEncoding": String,
	"minimum": Number, "maximum": Number, "exclusiveMinimum": Number, "exclusiveMaximum": Number, "multipleOf": Number,
	"properties": Object, "required": Object, "additionalProperties": Object, "unevaluatedProperties": Object,
	"patternProperties": Object, "propertyNames": Object, "minProperties": Object, "maxProperties": Object,
	"dependentRequired": Object, "dependentSchemas": Object, "discriminator": Object,
	"items": Array, "prefixItems": Array, "additionalItems": Array, "unevaluatedItems": Array, "uniqueItems": Array,
	"minItems": Array, "maxItems": Array, "contains": Array, "minContains": Array, "maxContains": Array,
	"format": Null, "enum": Null, "const": Null, "oneOf": Null, "anyOf": Null, "not": Null, "if": Null, "then": Null, "else": Null,
}

var otherKeywords = []string{
	"type", "allOf", "nullable", "x-nullable", "readOnly", "writeOnly", "default", "deprecated", "contentMediaType", "x-extensible-enum",
}

// unsupportedKeywords limit values in ways that are not read.
var unsupportedKeywords = []string{"$dynamicRef", "$recursiveRef", "dependencies", "contentSchema"}

// A schema is the keywords of one object of a document.
type schema struct {
	id       int
	keywords []*description.Node
	kinds    kindSet
	// limits is set if a keyword other than type and allOf limits values.
	limits bool
	// joined has the members of allOf, and the target of a $ref that has keywords beside it.
	joined []*description.Node
	// unread names what could not be read.
	unread string
	// malformed is a keyword whose value makes no sense, and that is passed over.
	malformed string

	names      []string
	properties map[string]*description.Node
	required   []string
	// null remembers what admitsNull found, once nullKnown is set.
	null, nullKnown bool
}

func (r *Reader) newSchema(kinds kindSet) *schema {
	r.count++
	return &schema{id: r.count, kinds: kinds}
}

// schema reads an object. A reference with nothing beside it gives the schema of its target.
func (r *Reader) schema(n *description.Node) *schema {
	if known := r.schemas[n]; known != nil {
		return known
	}
	s := r.newSchema(allKinds)
	r.schemas[n] = s
	reference, refers := r.documents.Follow(n)
	if !refers || reference.Siblings {
		r.readKeywords(s, n)
	}
	switch {
	case !refers:
	case reference.Target != nil && len(s.keywords) > 0:
		s.joined = append(s.joined, reference.Target)
	default:
		// Until the target is read, s stands for a reference that leads nowhere. So does one that leads back to itself.
		s.unread = reference.Text
		s.limits = true
		if reference.Target != nil {
			r.schemas[n] = r.schema(reference.Target)
		}
	}
	return r.schemas[n]
}

func (r *Reader) readKeywords(s *schema, n *description.Node) {
	if n.Kind == description.Bool && n.Text == "false" {
		s.kinds = 0
	}
	for keyword := range n.Children() {
		r.budget.Spend(3)
		_, limits := limitingKeywords[keyword.Name]
		// A parameter of Swagger 2.0 is its own schema, and its required is a flag.
		if keyword.Name == "required" && keyword.Kind != description.Array {
			continue
		}
		if limits && isMalformed(keyword) {
			s.malformed = keyword.Name
		} else if limits || slices.Contains(otherKeywords, keyword.Name) {
			s.keywords = append(s.keywords, keyword)
		} else if slices.Contains(unsupportedKeywords, keyword.Name) {
			s.unread = "the keyword " + keyword.Name
		}
		s.limits = s.limits || limits
	}
	s.readType()
	s.limits = s.limits || s.unread != ""
	s.joined = slices.Collect(s.get("allOf").Children())
	for property := range s.get("properties").Children() {
		s.declare(property.Name, property)
	}
	for name := range s.get("required").Children() {
		s.required = append(s.required, name.Text)
	}
	r.budget.Spend(len(s.joined) + len(s.names) + len(s.required))
}

func isMalformed(keyword *description.Node) bool {
	switch keyword.Name {
	case "exclusiveMinimum", "exclusiveMaximum":
		return keyword.Kind != description.Bool && !isNumber(keyword)
	case "minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return !isNumber(keyword)
	case "enum", "oneOf", "anyOf", "prefixItems":
		return keyword.Kind != description.Array
	case "properties", "patternProperties":
		return keyword.Kind != description.Object && keyword.Kind != description.Null
	}
	return false
}

func (s *schema) readType() {
	stated := s.get("type")
	if stated == nil {
		if s.get("contentMediaType") != nil { // how OpenAPI 3.1 writes a file
			s.kinds = 1 << String
		}
		return
	}
	names := slices.Collect(stated.Children())
	if stated.Kind != description.Array {
		names = []*description.Node{stated}
	}
	s.kinds = 0
	for _, name := range names {
		kinds, known := namedKinds[strings.ToLower(name.Text)]
		if !known {
			kinds = allKinds
			s.unread = "the type " + name.Text
		}
		s.kinds |= kinds
	}
}

func (s *schema) declare(name string, n *description.Node) {
	if s.properties == nil {
		s.properties = map[string]*description.Node{}
	}
	s.names = append(s.names, name)
	s.properties[name] = n
}

func (s *schema) get(name string) *description.Node {
	for _, keyword := range s.keywords {
		if keyword.Name == name {
			return keyword
		}
	}
	return nil
}

func isTrue(n *description.Node) bool { return n != nil && n.Text == "true" }

// listed gives the values of const or enum, and that keyword.
func (s *schema) listed() (values []*description.Node, keyword *description.Node) {
	if constant := s.get("const"); constant != nil {
		return []*description.Node{constant}, constant
	}
	return slices.Collect(s.get("enum").Children()), s.get("enum")
}

func isNull(n *description.Node) bool { return n.Kind == description.Null }

// nullable reports whether the schema adds null to whatever else it allows.
// As OpenAPI 3.0.3 says, an enumeration must still list null.
func (s *schema) nullable() bool {
	if !isTrue(s.get("nullable")) && !isTrue(s.get("x-nullable")) {
		return false
	}
	values, keyword := s.listed()
	return keyword == nil || slices.ContainsFunc(values, isNull)
}

func (r *Reader) admitsNull(s *schema) bool {
	if s.nullKnown {
		return s.null
	}
	// A schema that contains itself adds nothing to itself.
	s.nullKnown = true
	s.null = true
	if s.nullable() {
		return true
	}
	admits := func(n *description.Node) bool { return r.admitsNull(r.schema(n)) }
	values, keyword := s.listed()
	admitted := s.kinds.has(Null) && (keyword == nil || slices.ContainsFunc(values, isNull))
	for _, n := range s.joined {
		admitted = admitted && admits(n)
	}
	for _, choice := range []*description.Node{s.get("anyOf"), s.get("oneOf")} {
		admitted = admitted && (choice == nil || slices.ContainsFunc(slices.Collect(choice.Children()), admits))
	}
	s.null = admitted && (s.get("not") == nil || !admits(s.get("not")))
	return s.null
}

// meaningfulChildren gives an array's items, or an object's members by name without annotations and $ref.
func meaningfulChildren(n *description.Node) []*description.Node {
	children := slices.Collect(n.Children())
	if n.Kind != description.Object {
		return children
	}
	if n.Name != "properties" {
		annotations := []string{"description", "summary", "title", "example", "examples", "$comment", "$ref"}
		children = slices.DeleteFunc(children, func(child *description.Node) bool { return slices.Contains(annotations, child.Name) })
	}
	slices.SortFunc(children, func(a, b *description.Node) int { return cmp.Compare(a.Name, b.Name) })
	return children
}
