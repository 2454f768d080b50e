package contract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/model/description"
)

type (
	xmlPair   = typegraph.Pair[*xmlValue]
	xmlChange = typegraph.Change[*xmlValue]
	xmlLink   = typegraph.Link[*xmlValue]
)

type pairKey struct {
	old, changed *shape
	side         typegraph.Side
	// speculative marks a subtype that may never be sent, since its base type can be.
	speculative bool
}

func (c *wsdlComparison) pairOf(key pairKey) *xmlPair {
	if c.pairs[key] == nil {
		c.pairs[key] = c.graph.Pair(key.side, func(p *xmlPair) {
			s := &shapeComparison{wsdlComparison: c, pair: p, key: key}
			s.sender, s.taker = typegraph.Roles(key.side, c.old, c.changed)
			s.sent, s.taken = typegraph.Roles(key.side, key.old, key.changed)
			s.compare()
		})
	}
	return c.pairs[key]
}

// A shapeComparison compares two versions of one type or message. It first matches the members by name
// (compare_member.go, compare_text.go), and then looks at how they are arranged (compare_row.go).
type shapeComparison struct {
	*wsdlComparison
	pair *xmlPair
	key  pairKey
	// The sender writes a value of the shape sent, and the taker reads it by the shape taken.
	sender, taker *xmlTypes
	sent, taken   *shape
}

func (c *shapeComparison) compare() {
	old, changed := c.key.old, c.key.changed
	c.noteMissing(c.old, old)
	c.noteMissing(c.changed, changed)
	if old.truncated || changed.truncated {
		c.pair.Note(unjudgedType("the type "+cmp.Or(changed.name, old.name, "of a field"), "has a type that is too large or too deeply derived to be compared"))
		return
	}
	if old.unresolved != changed.unresolved {
		c.pair.Note(xmlChange{Rule: unresolvedType, Message: sentence("depended on %s outside the document and now depends on %s",
			cmp.Or(old.unresolved, "nothing"), cmp.Or(changed.unresolved, "nothing"))})
	}
	if old.isUnknown() || changed.isUnknown() {
		return
	}
	c.budget.Spend(20 * (len(old.members) + len(changed.members)))
	members := match(c.old.slotsOf(old), c.changed.slotsOf(changed),
		func(s *slot, _ bool) slotKey { return s.key() },
		func(s *slot, _ bool) slotKey { return slotKey{kind: s.kind, name: s.name} })
	for _, m := range members {
		if c.budget.Spent() {
			break
		}
		c.compareMember(m)
	}
	if !sameGroups(old.content, changed.content) {
		c.compareRows(members)
	}
	if old.mixed != changed.mixed {
		c.noteMixed()
	}
	if !sameConstraints(old.node, changed.node) {
		c.pair.Note(unjudgedType("assertions", "has other assertions, which are not compared"))
	}
	// Members may only have moved to or from what was not read.
	if c.key.speculative || old.unresolved != changed.unresolved {
		c.pair.Limit(Warning)
	}
}

// isUnknown reports whether nothing is known of a shape but its name.
func (s *shape) isUnknown() bool { return s.unresolved != "" && s.content == nil }

func unjudgedType(part, message string) xmlChange {
	return xmlChange{Rule: typegraph.NotJudged, Unjudged: part, Message: message, Edit: typegraph.Edit{Topic: part}}
}

// noteMissing names what a shape lacks: the file that should have it, or else the name that is defined nowhere.
func (c *shapeComparison) noteMissing(x *xmlTypes, s *shape) {
	for _, name := range s.missing {
		if location := x.wsdl.unread[name.Space]; location != "" {
			c.pair.Note(unjudgedType(location, sentence("depends on %s from %s, which was not read", name.Local, location)))
		} else {
			c.pair.Note(unjudgedType(name.Local, sentence("depends on %s, which is not defined in what was read", qualified(name))))
		}
	}
}

func (c *shapeComparison) noteMixed() {
	found := xmlChange{
		Rule: wildcardWidened, Message: "can now have text between its elements", Edit: typegraph.Edit{Old: c.key.old.node, New: c.key.changed.node},
		Examples: func() []*xmlValue {
			return []*xmlValue{c.sender.smallest(c.sent).edited(func(v *xmlValue) { v.text = "a" })}
		},
	}
	if c.key.old.mixed {
		found.Rule = wildcardNarrowed
		found.Message = "can no longer have text between its elements"
	}
	c.pair.Note(found)
}

// sameConstraints reports whether two declarations or types have the same identity constraints and assertions.
func sameConstraints(old, changed *description.Node) bool {
	return slices.Equal(constraintsOf(old), constraintsOf(changed))
}

func constraintsOf(n *description.Node) (constraints []string) {
	for child := range n.Children() {
		if child.Kind == description.Element && slices.Contains([]string{"unique", "key", "keyref", "assert", "alternative"}, child.Name) {
			var text strings.Builder
			writeConstraint(&text, child)
			constraints = append(constraints, text.String())
		}
	}
	slices.Sort(constraints)
	return constraints
}

func writeConstraint(text *strings.Builder, n *description.Node) {
	if n.Name != "name" && n.Name != "annotation" {
		text.WriteString(n.Name + "=" + n.Text + " ")
		for child := range n.Children() {
			writeConstraint(text, child)
		}
	}
}

// around gives the examples of a change that shows in any value of the sender which has a member that many times.
func (c *shapeComparison) around(member *particle, count int) func() []*xmlValue {
	return func() []*xmlValue { return []*xmlValue{c.wrap(demand{member: member, count: count})} }
}

// holding gives the examples of a change that shows in some values of a member.
func (c *shapeComparison) holding(member *particle, values func() []*xmlValue) func() []*xmlValue {
	return func() (examples []*xmlValue) {
		for _, v := range values() {
			examples = append(examples, c.wrapper(member)(v))
		}
		return examples
	}
}

// wrapper gives the function that makes a value of the sender's shape around a value of a member.
func (c *shapeComparison) wrapper(member *particle) func(*xmlValue) *xmlValue {
	return func(v *xmlValue) *xmlValue {
		if v == nil {
			return nil
		}
		return c.wrap(demand{member, 1, v})
	}
}

// wrap gives nil for a header, an attachment or a fault, since a witness is only the body.
func (c *shapeComparison) wrap(d demand) *xmlValue {
	if d.member.kind == header || d.member.kind == attachment || d.member.kind == fault {
		return nil
	}
	return c.sender.make(c.sent, d)
}

// compareTypes compares a member's text here, and links to the pairs that compare its structure.
func (c *shapeComparison) compareTypes(was, is *particle) {
	old, changed := c.old.shapeOf(was), c.changed.shapeOf(is)
	doubtful := old.unresolved != changed.unresolved || old.truncated || changed.truncated
	if !doubtful && !c.compareText(was, is) {
		return
	}
	sent, _ := typegraph.Roles(c.key.side, was, is)
	hasStructure := func(s *shape) bool { return len(s.members) > 0 || len(s.missing) > 0 || s.mixed }
	if doubtful || hasStructure(old) || hasStructure(changed) {
		to := c.pairOf(pairKey{old, changed, c.key.side, c.key.speculative})
		if !old.abstract || !changed.abstract || c.sender.subtypes(sent) == nil {
			c.pair.Link(xmlLink{Name: label(was), To: to, Wrap: c.wrapper(sent)})
		}
	}
	if !doubtful {
		c.compareSubtypes(was, is)
	}
}

// compareSubtypes compares the types that a message can name in xsi:type. Where the member's own type
// will do, few clients ever name one, so a change in them is at most a warning.
func (c *shapeComparison) compareSubtypes(was, is *particle) {
	old, changed := c.old.shapeOf(was), c.changed.shapeOf(is)
	sent, _ := typegraph.Roles(c.key.side, was, is)
	if old.abstract != changed.abstract {
		found := xmlChange{Rule: subtypeAdded, Message: "no longer has an abstract type", Examples: c.around(sent, 1)}
		if changed.abstract {
			found.Rule = typeNarrowed
			found.Message = "now has an abstract type, and must name a subtype in xsi:type"
		}
		found.Field = label(was)
		found.Edit = typegraph.Edit{Old: old.node, New: changed.node}
		c.pair.Note(found)
	}
	for _, m := range match(c.old.subtypes(was), c.changed.subtypes(is), func(g global, _ bool) string { return g.node.Attr("name") }) {
		subtype, _ := typegraph.Roles(c.key.side, m.old, m.changed)
		name := clip(cmp.Or(m.old.node, m.changed.node).Attr("name"), 200)
		wrap := func(v *xmlValue) *xmlValue { return c.wrapper(sent)(asSubtype(v, subtype)) }
		found := xmlChange{Field: label(was), Edit: typegraph.Edit{Old: m.old.node, New: m.changed.node}}
		if subtype.node != nil {
			found.Examples = func() []*xmlValue { return []*xmlValue{wrap(c.sender.smallest(c.sender.define(subtype)))} }
		}
		switch {
		case m.changed.node == nil:
			found.Rule = subtypeRemoved
			found.Message = "can no longer have the type " + name
			if !old.abstract {
				found.Level = milder(found.Rule, c.key.side, Warning)
			}
			c.pair.Note(found)
		case m.old.node != nil:
			key := pairKey{c.old.define(m.old), c.changed.define(m.changed), c.key.side, c.key.speculative || !old.abstract}
			c.pair.Link(xmlLink{Name: label(was) + "[" + name + "]", To: c.pairOf(key), Wrap: wrap})
		case old.abstract:
			found.Rule = subtypeAdded
			found.Message = "can now have the type " + name
			c.pair.Note(found)
		}
	}
}

// milder gives a rule's level on a side, but no graver than most.
func milder(r typegraph.Rule, side typegraph.Side, most Level) Level {
	return typegraph.Milder(r.Levels[side], most)
}
