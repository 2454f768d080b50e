package jsontype

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A Union is the values of a type other than null.
type Union struct {
	// Owner is the first type that had this union.
	Owner *Type

	reader   *Reader
	anything bool
	expanded *Expansion
}

// An Expansion is a union with its allOf merged and its anyOf and oneOf multiplied out.
type Expansion struct {
	Cases []*Case
	// Conditions limit the values further, in ways that the cases do not show.
	Conditions []Condition
	// Exclusive is the oneOf, if there is one without a discriminator. It refuses a value that two of its alternatives allow.
	Exclusive *description.Node
	// Choice is the first anyOf or oneOf.
	Choice *description.Node
	// Unread names, in order, the references and keywords that could not be read.
	Unread []string
	// Malformed names the keywords that were passed over because their values make no sense.
	Malformed []string
}

// A Condition is a keyword such as not, if or contains.
type Condition struct {
	Keyword *description.Node
	schema  *schema
}

// A branch is one way through the choices of a type.
type branch struct {
	parts []*schema
	// decided counts the choices that are made. Each part has a place for two: its oneOf and its anyOf.
	decided int
	name    string
	tag     *Tag
}

// A Tag is what a discriminator asks of an alternative: that a property has one of some values.
type Tag struct {
	Property string
	Values   []string
	Origin   *description.Node
}

// Choices that are joined by allOf multiply. A union may have this many branches, and a few for each alternative.
const (
	spareBranches          = 500
	branchesPerAlternative = 4
)

type expander struct {
	*Reader
	*Expansion
	// room is the number of branches that may still be made.
	room int
	// seen holds the choices and conditions that have been met.
	seen map[*description.Node]bool
}

// Expand works out the union's cases. If they are too many, its choices become conditions.
func (u *Union) Expand() *Expansion {
	if u.expanded != nil {
		return u.expanded
	}
	start := branch{parts: u.Owner.parts}
	e := expander{u.reader, &Expansion{}, spareBranches, map[*description.Node]bool{}}
	e.expand(start)
	if e.room < 0 {
		e = expander{u.reader, &Expansion{}, 0, map[*description.Node]bool{}}
		for _, part := range start.parts {
			e.condition(part, "oneOf")
			e.condition(part, "anyOf")
		}
		e.finish(start)
	}
	slices.Sort(e.Unread)
	e.Unread = slices.Compact(e.Unread)
	u.expanded = e.Expansion
	return u.expanded
}

func (e *expander) expand(b branch) {
	e.room--
	if e.room < 0 || !e.budget.Spend(10+len(b.parts)) || kindsOf(b.parts)&^(1<<Null) == 0 {
		return
	}
	for b.decided < 2*len(b.parts) {
		choice := b.parts[b.decided/2].get([]string{"oneOf", "anyOf"}[b.decided%2])
		b.decided++
		if choice != nil {
			e.choose(b, choice)
			return
		}
	}
	if b.tag != nil || !e.inherit(b) {
		e.finish(b)
	}
}

func (e *expander) choose(b branch, choice *description.Node) {
	alternatives := slices.Collect(choice.Children())
	discriminator := keywordOf(b.parts, "discriminator")
	e.admit(choice, len(alternatives))
	if choice.Name == "oneOf" && discriminator == nil && len(alternatives) > 1 {
		e.Exclusive = choice
	}
	// A subtype often takes in its base, whose oneOf lists the subtype. That choice is already made.
	made := slices.IndexFunc(alternatives, func(n *description.Node) bool { return slices.Contains(b.parts, e.schema(n)) })
	if made >= 0 {
		alternatives = alternatives[made : made+1]
	}
	tags := readTags(discriminator)
	for _, alternative := range alternatives {
		next := b
		next.parts = e.join(b.parts, e.schema(alternative))
		if reference, refers := e.documents.Follow(alternative); refers {
			next.name = lastStep(reference.Text)
			next.tag = cmp.Or(tags.of(next.name), b.tag)
		}
		e.expand(next)
	}
}

// admit makes room for a choice's alternatives when it is first met.
func (e *expander) admit(choice *description.Node, alternatives int) {
	e.budget.Spend(alternatives)
	e.Choice = cmp.Or(e.Choice, choice)
	if !e.seen[choice] && e.room >= 0 {
		e.seen[choice] = true
		e.room += branchesPerAlternative * alternatives
	}
}

// inherit expands a base type that has a discriminator but lists no alternatives.
// Its alternatives are the named schemas that take it in.
func (e *expander) inherit(b branch) (expanded bool) {
	base := slices.IndexFunc(b.parts, func(s *schema) bool { return s.get("discriminator") != nil })
	if base < 0 || e.Choice != nil {
		return false
	}
	heirs := e.heirsOf(b.parts[base])
	if len(heirs) == 0 || slices.ContainsFunc(heirs, func(n *description.Node) bool { return slices.Contains(b.parts, e.schema(n)) }) {
		return false
	}
	discriminator := b.parts[base].get("discriminator")
	tags := readTags(discriminator)
	e.admit(discriminator, len(heirs))
	e.finish(b)
	for _, heir := range heirs {
		e.expand(branch{parts: e.join(b.parts, e.schema(heir)), decided: b.decided, name: heir.Name, tag: tags.of(heir.Name)})
	}
	return true
}

func (r *Reader) heirsOf(base *schema) []*description.Node {
	if r.heirs == nil {
		r.heirs = map[*schema][]*description.Node{}
		for _, named := range r.documents.Named() {
			for _, parent := range r.schema(named).joined {
				r.heirs[r.schema(parent)] = append(r.heirs[r.schema(parent)], named)
			}
		}
	}
	var found []*description.Node
	seen := map[*schema]bool{base: true}
	for queue := slices.Clone(r.heirs[base]); len(queue) > 0 && r.budget.Spend(2); queue = queue[1:] {
		if heir := r.schema(queue[0]); !seen[heir] {
			seen[heir] = true
			found = append(found, queue[0])
			queue = append(queue, r.heirs[heir]...)
		}
	}
	return found
}

// tags is a discriminator, with the values that it maps to each schema's name.
type tags struct {
	origin *description.Node
	mapped map[string][]string
}

func readTags(discriminator *description.Node) tags {
	t := tags{discriminator, map[string][]string{}}
	for entry := range discriminator.Get("mapping").Children() {
		t.mapped[lastStep(entry.Text)] = append(t.mapped[lastStep(entry.Text)], entry.Name)
	}
	return t
}

// of gives the tag of the named schema. A schema that is not mapped is selected by its name.
func (t tags) of(name string) *Tag {
	if t.origin == nil {
		return nil
	}
	values := t.mapped[name]
	if values == nil {
		values = []string{name}
	}
	// Swagger 2.0 writes only the property's name.
	return &Tag{Property: cmp.Or(t.origin.Value("propertyName"), t.origin.Text), Values: values, Origin: t.origin}
}

func lastStep(reference string) string { return reference[strings.LastIndexByte(reference, '/')+1:] }

func (e *expander) condition(s *schema, keyword string) {
	if n := s.get(keyword); n != nil && !e.seen[n] {
		e.seen[n] = true
		e.Conditions = append(e.Conditions, Condition{n, s})
	}
}

// finish adds a case for each kind of value that a branch allows.
func (e *expander) finish(b branch) {
	kinds := kindsOf(b.parts)
	// excluded has the schemas under not that only list values.
	var excluded []*schema
	for _, part := range b.parts {
		if part.unread != "" {
			e.Unread = append(e.Unread, part.unread)
		}
		if part.malformed != "" && !slices.Contains(e.Malformed, part.malformed) {
			e.Malformed = append(e.Malformed, part.malformed)
		}
		for _, keyword := range []string{"if", "contains", "propertyNames", "dependentSchemas"} {
			e.condition(part, keyword)
		}
		for patterned := range part.get("patternProperties").Children() {
			if !e.scalars.Patterns.ECMA(patterned.Name).Readable() {
				e.condition(part, "patternProperties")
			}
		}
		if part.get("not") == nil {
			continue
		}
		negated := e.schema(part.get("not"))
		switch {
		case !negated.limits && negated.joined == nil && negated.kinds&(1<<Number|fractions) != 1<<Number:
			kinds &^= negated.kinds
		case negated.onlyListsScalars():
			excluded = append(excluded, negated)
		default:
			e.condition(part, "not")
		}
	}
	for kind := String; kind < Null; kind++ {
		if !kinds.has(kind) {
			continue
		}
		if c := e.newCase(b, kind, kinds, excluded); c != nil {
			e.Cases = append(e.Cases, c)
		}
	}
}

func (s *schema) onlyListsScalars() bool {
	values, keyword := s.listed()
	return keyword != nil && len(s.keywords) == 1 && s.joined == nil && s.unread == "" && !slices.ContainsFunc(values, isCollection)
}

func isCollection(n *description.Node) bool {
	return n.Kind == description.Object || n.Kind == description.Array
}
