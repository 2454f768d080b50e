// Package jsontype reads the schemas of Swagger 2.0 and OpenAPI 3 into one normal form, in which two ways of writing
// the same values look alike. A Type is null or one of a Union's Cases, and each Case holds values of one JSON kind.
// The package also makes sample values, and has a JSON Schema library check them.
package jsontype

import (
	"encoding/binary"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
)

// A Reference is a $ref.
type Reference struct {
	// Target is nil if the reference cannot be followed.
	Target *description.Node
	// Text is the reference as it may be shown.
	Text string
	// Siblings says that the keywords beside the reference count, as they do since OpenAPI 3.1.
	Siblings bool
}

// Documents are those that a reader's schemas come from.
type Documents interface {
	// Follow gives the reference that an object holds, if it holds one.
	Follow(n *description.Node) (Reference, bool)
	// Named lists the schemas that the documents define by name.
	Named() []*description.Node
}

// A Reader reads the types of requests, or those of responses. It reads each once, and serves one goroutine.
type Reader struct {
	documents Documents
	budget    *work.Budget
	scalars   *scalar.Checker
	// hiddenBy is the keyword that keeps a property out of these messages.
	hiddenBy string

	schemas map[*description.Node]*schema
	count   int
	types   map[string]*Type
	unions  map[string]*Union
	// heirs lists, for a schema, the named ones whose allOf refers to it.
	heirs map[*schema][]*description.Node
	alike map[[2]*description.Node]bool
}

// NewReader gives a reader that leaves out the properties marked with hiddenBy, which is "readOnly" or "writeOnly".
// What it reads after the budget is spent is incomplete.
func NewReader(documents Documents, hiddenBy string, scalars *scalar.Checker, budget *work.Budget) *Reader {
	return &Reader{
		documents: documents, budget: budget, scalars: scalars, hiddenBy: hiddenBy,
		schemas: map[*description.Node]*schema{}, types: map[string]*Type{}, unions: map[string]*Union{},
		alike: map[[2]*description.Node]bool{},
	}
}

// A Type is the values that some schemas all allow.
type Type struct {
	// Union holds every value but null. Types that differ only in null and in annotations share it.
	*Union
	Null bool

	roots []*schema
	// parts has the roots and whatever they take in through allOf and $ref.
	parts    []*schema
	sample   *Value
	sampling bool
}

// Type gives the type that meets all the schemas. With none, it allows any value.
func (r *Reader) Type(nodes ...*description.Node) *Type { return r.typeOf(nil, nodes) }

// And gives the type that meets more schemas too. A nil schema allows any value.
func (t *Type) And(nodes ...*description.Node) *Type { return t.reader.typeOf(t.roots, nodes) }

// Text gives the type of any string.
func (r *Reader) Text() *Type { return r.typeOf([]*schema{r.newSchema(1 << String)}, nil) }

// A Field is one field of a form.
type Field struct {
	Name     string
	Schema   *description.Node
	Required bool
}

// Form gives the type of an object with the fields, which Swagger 2.0 writes as parameters.
func (r *Reader) Form(fields []Field) *Type {
	s := r.newSchema(1 << Object)
	s.limits = true
	for _, field := range fields {
		s.declare(field.Name, field.Schema)
		if field.Required {
			s.required = append(s.required, field.Name)
		}
	}
	return r.typeOf([]*schema{s}, nil)
}

func (r *Reader) typeOf(roots []*schema, nodes []*description.Node) *Type {
	roots = slices.Clone(roots)
	for _, n := range nodes {
		if n != nil && !slices.Contains(roots, r.schema(n)) {
			roots = append(roots, r.schema(n))
		}
	}
	r.budget.Spend(5 + len(roots)*len(roots)/8)
	key := keyOf(roots, 0)
	if r.types[key] != nil {
		return r.types[key]
	}
	t := &Type{roots: roots, Null: true}
	r.types[key] = t
	for _, root := range roots {
		t.parts = r.join(t.parts, root)
		t.Null = t.Null && r.admitsNull(root)
	}
	// A wrapper that only adds a description or nullable must not make its content be compared again.
	// But a discriminator tells even such wrappers apart, by their names.
	limiting := slices.Clone(t.parts)
	if t.Keyword("discriminator") == nil {
		limiting = slices.DeleteFunc(limiting, func(s *schema) bool { return !s.limits })
	}
	unionKey := keyOf(limiting, kindsOf(t.parts)&^(1<<Null))
	if r.unions[unionKey] == nil {
		r.unions[unionKey] = &Union{reader: r, Owner: t, anything: len(limiting) == 0 && kindsOf(t.parts) == allKinds}
	}
	t.Union = r.unions[unionKey]
	return t
}

func keyOf(schemas []*schema, kinds kindSet) string {
	key := []byte{byte(kinds)}
	for _, s := range schemas {
		key = binary.AppendUvarint(key, uint64(s.id))
	}
	return string(key)
}

// join adds a schema to parts, with all that it takes in through allOf and $ref.
func (r *Reader) join(parts []*schema, s *schema) []*schema {
	parts = slices.Clip(parts)
	for queue := []*schema{s}; len(queue) > 0 && r.budget.Spend(2+len(parts)/16); queue = queue[1:] {
		if slices.Contains(parts, queue[0]) {
			continue
		}
		parts = append(parts, queue[0])
		for _, n := range queue[0].joined {
			queue = append(queue, r.schema(n))
		}
	}
	return parts
}

// Keyword gives the nearest use of a keyword in the type's schemas, or nil.
func (t *Type) Keyword(name string) *description.Node { return keywordOf(t.parts, name) }

func keywordOf(parts []*schema, name string) *description.Node {
	for _, part := range parts {
		if n := part.get(name); n != nil {
			return n
		}
	}
	return nil
}

// Hidden reports whether a property of this type is left out of the reader's messages.
func (t *Type) Hidden() bool {
	return slices.ContainsFunc(t.parts, func(s *schema) bool { return isTrue(s.get(t.reader.hiddenBy)) })
}

// IsAny reports whether the type puts no limit on values.
func (t *Type) IsAny() bool { return t.anything }

// Untyped reports whether the type allows every kind of value, as a schema does that states no type.
func (t *Type) Untyped() bool {
	return kindsOf(t.parts) == allKinds && (t.Expand().Choice == nil && t.Keyword("enum") == nil && t.Keyword("const") == nil ||
		slices.ContainsFunc(t.Expand().Cases, func(c *Case) bool { return !c.Intended }))
}

// IsNever reports whether the type is written to allow no value, as the schema false is.
func (t *Type) IsNever() bool {
	return slices.ContainsFunc(t.parts, func(s *schema) bool { return s.kinds == 0 })
}
