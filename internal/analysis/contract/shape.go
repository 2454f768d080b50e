package contract

import "github.com/xrcat/xrcat/internal/model/description"

// Unbounded is the MaxOccurs of a field that can repeat without limit.
const Unbounded = -1

// many is the same inside the package, where it has to compare as the largest count.
const many = 1 << 30

// A shape is a type, or a whole message, with its groups and base types written out. The
// types of its members are read only when asked for, so shapes can share and contain each other.
type shape struct {
	name string
	// content arranges the members that are elements; members lists those and all others.
	content *particle
	members []*particle
	// value is set if it holds text or a scalar.
	value *value
	// unresolved names what the document refers to but does not hold.
	unresolved string
	// missing lists those names for a WSDL, apart from the standard ones.
	missing []description.QName
	node    *description.Node

	mixed, abstract, truncated bool
}

type kind uint8

const (
	element kind = iota // also a JSON property
	attribute
	anyElement
	anyAttribute
	header
	attachment
	fault
	parameter
	body     // an OpenAPI request body, named by its media type
	response // an OpenAPI response, named by its status
	variant  // one of a JSON value's alternatives
	sequence
	choice
	all
)

// A particle is a member of a shape, or a group of members.
type particle struct {
	name, space string // a parameter's space is where it goes
	min, max    int32
	kind        kind
	nillable    bool
	// declaration holds its documentation and, unless shape is set, its type.
	declaration *description.Node
	// use is the element or attribute that refers to a global declaration.
	use      *description.Node
	shape    *shape
	parent   *particle
	children []*particle
}

func (p *particle) isGroup() bool { return p.kind >= sequence }

// branches reports whether p is a choice that really offers one.
func (p *particle) branches() bool { return p.kind == choice && len(p.children) > 1 }

// occurs gives how often a member can appear in its shape, given the groups around it.
func (p *particle) occurs() (least, most int64) {
	least, most = int64(p.min), int64(p.max)
	for group := p.parent; group != nil; group = group.parent {
		least, most = min(many, least*int64(group.min)), min(many, most*int64(group.max))
		if group.branches() {
			least = 0
		}
	}
	return least, most
}

// add makes p a member of the shape, inside a group if one is given.
func (s *shape) add(group, p *particle) *particle {
	if group != nil {
		p.parent, group.children = group, append(group.children, p)
	}
	if !p.isGroup() {
		s.members = append(s.members, p)
	}
	return p
}

func newShape(name string, node *description.Node) *shape {
	return &shape{name: name, node: node, content: &particle{kind: sequence, min: 1, max: 1}}
}

// A value says which texts are allowed.
type value struct {
	builtin     string // "list" and "union" have items
	items       []*value
	enumeration []string
	// patterns must all match. Each is the alternatives of one restriction.
	patterns []string
	facets   map[string]string
	// base is the value that this one restricts, if it is a restriction. Origin is the restriction, list or union element.
	base   *value
	origin *description.Node
}

// A model reads one document's shapes on demand, and remembers them. It serves one caller.
type model interface {
	// messages gives what an operation takes and what it returns.
	messages(*Operation) (input, output *shape)
	shapeOf(*particle) *shape
	documentation(*particle) string
}

func (c *Contract) model() model {
	if c.wsdl != nil {
		return newSchemas(c.wsdl)
	}
	return newJSONSchemas(c.openAPI)
}

// A builder bounds the work of writing shapes out, which groups that include each other can
// make exponential.
type builder struct {
	steps  int
	active map[*description.Node]bool
	shapes map[*description.Node]*shape
	block  []particle
}

const (
	maxSteps      = 3_000_000
	stepsPerField = 4 // so that at most 750,000 particles are made
	maxMembers    = 20_000
	maxIncludes   = 2500
)

func newBuilder() builder {
	return builder{active: map[*description.Node]bool{}, shapes: map[*description.Node]*shape{}}
}

// step reports whether more can be added to s, and marks it if not.
func (b *builder) step(s *shape) bool {
	b.steps++
	s.truncated = s.truncated || b.steps > maxSteps || len(s.members) >= maxMembers
	return !s.truncated
}

func (b *builder) particle(p particle) *particle {
	if len(b.block) == 0 {
		b.block = make([]particle, 64)
	}
	b.steps += stepsPerField - 1
	made := &b.block[0]
	*made, b.block = p, b.block[1:]
	return made
}

// include runs read, unless the definition is part of itself.
func (b *builder) include(s *shape, definition *description.Node, read func()) {
	switch {
	case b.active[definition]:
	case len(b.active) >= maxIncludes:
		s.truncated = true
	default:
		b.active[definition] = true
		read()
		delete(b.active, definition)
	}
}
