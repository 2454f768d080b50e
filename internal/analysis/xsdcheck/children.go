package xsdcheck

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A matcher matches the children of one element. It follows every way through the content model at once:
// a particle takes the positions at which it can start, and gives those at which it can end.
type matcher struct {
	*Validator
	row []*element
	// declarations holds the element or the wildcard that each child has matched.
	declarations []definition
	mixed        bool
}

func (v *Validator) children(e *element, t schemaType) bool {
	m := matcher{Validator: v, row: e.Children, declarations: make([]definition, len(e.Children))}
	if !slices.Contains(m.content(t, []int{0}), len(e.Children)) || !m.mixed && strings.TrimSpace(e.Text) != "" {
		return false
	}
	for i, child := range e.Children {
		d := m.declarations[i]
		if d.Name == "any" && !v.wild(child, cmp.Or(d.Attr("processContents"), "strict")) || d.Name != "any" && !v.element(child, d) {
			return false
		}
	}
	return true
}

// content matches the content of a complex type: that of its base if it is an extension, and then its own.
func (m *matcher) content(t schemaType, starts []int) []int {
	if !t.isComplex() {
		m.unsure = true
	}
	if m.unsure || !m.descend() {
		return nil
	}
	defer m.ascend()
	m.mixed = m.mixed || t.flag("mixed") || t.child("complexContent").flag("mixed")
	holder := t.derivation()
	if holder.Node == nil {
		holder = t.definition
	} else if holder.Name == "extension" {
		starts = m.content(m.typeOf(holder, "base"), starts)
	}
	return m.sequence(holder, starts)
}

func (d definition) particles() (particles []definition) {
	for n := range d.Children() {
		if n.Kind == description.Element && slices.Contains([]string{"element", "any", "group", "sequence", "choice", "all"}, n.Name) {
			particles = append(particles, d.with(n))
		}
	}
	return particles
}

func (m *matcher) sequence(holder definition, starts []int) []int {
	for _, particle := range holder.particles() {
		starts = m.repeated(particle, starts)
	}
	return starts
}

func (d definition) occurs(attribute string) int {
	count, err := strconv.Atoi(cmp.Or(d.Attr(attribute), "1"))
	if err != nil {
		return math.MaxInt
	}
	return count
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (m *matcher) repeated(particle definition, starts []int) (ends []int) {
	least, most := particle.occurs("minOccurs"), particle.occurs("maxOccurs")
	for count := 0; len(starts) > 0 && m.budget.Spend(5+len(starts)); count++ {
		if count >= least {
			ends = append(ends, starts...)
		}
		if count >= most {
			break
		}
		next := m.once(particle, starts)
		if slices.Equal(next, starts) { // further repetitions change nothing
			return union(ends, next)
		}
		starts = next
	}
	return union(ends, nil)
}

func (m *matcher) once(particle definition, starts []int) (ends []int) {
	if !m.descend() {
		return nil
	}
	defer m.ascend()
	switch particle.Name {
	case "group":
		return m.sequence(m.global("group", particle.name("ref")), starts)
	case "sequence":
		return m.sequence(particle, starts)
	case "choice":
		for _, alternative := range particle.particles() {
			ends = append(ends, m.repeated(alternative, starts)...)
		}
		return union(ends, nil)
	case "all":
		return m.all(particle.particles(), starts[0])
	}
	for _, at := range starts {
		if at < len(m.row) && m.matches(particle, at) {
			ends = append(ends, at+1)
		}
	}
	return ends
}

// all matches an all group, which is always a type's whole content.
func (m *matcher) all(unused []definition, at int) []int {
	for ; at < len(m.row) && m.budget.Spend(5*len(unused)); at++ {
		i := slices.IndexFunc(unused, func(particle definition) bool { return particle.occurs("maxOccurs") > 0 && m.matches(particle, at) })
		if i < 0 {
			break
		}
		m.unsure = m.unsure || unused[i].occurs("maxOccurs") > 1
		unused = slices.Delete(unused, i, i+1)
	}
	if slices.ContainsFunc(unused, func(particle definition) bool { return particle.occurs("minOccurs") > 0 }) {
		return nil
	}
	return []int{at}
}

// matches reports whether an element or a wildcard takes the child at a position, and remembers it if so.
func (m *matcher) matches(particle definition, at int) bool {
	name := m.row[at].name()
	declaration := particle
	switch {
	case particle.Name == "any":
		if !particle.admits(name.Space) {
			return false
		}
	case particle.Attribute("", "ref") != nil:
		if !m.standsFor(name, particle.name("ref")) {
			return false
		}
		declaration = m.global("element", name)
		m.unsure = m.unsure || name != particle.name("ref") && m.global("element", particle.name("ref")).Attr("block") != ""
	case name != particle.declaredName("elementFormDefault"):
		return false
	}
	if m.unsure {
		return false
	}
	// Two particles that compete for a child are against the rules, and validators differ on which wins.
	known := m.declarations[at]
	m.unsure = known.Node != nil && known.Node != declaration.Node && (known.Name == "any" || declaration.Name == "any")
	m.declarations[at] = declaration
	return true
}

// standsFor reports whether an element is the head, or in its substitution group.
func (m *matcher) standsFor(name, head qname) bool {
	for name != head {
		declaration := m.globals[globalName{"element", name}]
		if declaration.Attribute("", "substitutionGroup") == nil || !m.budget.Spend(5) {
			return false
		}
		name = declaration.name("substitutionGroup")
	}
	return true
}
