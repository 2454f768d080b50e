package contract

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/model/description"
)

// fieldProse is proseChanged as a change of a type.
var fieldProse = typegraph.Rule{Name: proseChanged.Name, Levels: typegraph.Harmless}

var labelPrefixes = map[kind]string{attribute: "@", anyAttribute: "@", header: "header:", attachment: "attachment:", fault: "fault:"}

// label gives a member's step in a path.
func label(p *particle) string { return labelPrefixes[p.kind] + clip(p.name, 200) }

// place gives where a member is written into its shape, or nil if there is no member.
func (s *slot) place() *description.Node {
	if s == nil {
		return nil
	}
	return cmp.Or(s.use, s.declaration)
}

func editOf(m couple[*slot]) typegraph.Edit {
	return typegraph.Edit{Old: m.old.place(), New: m.changed.place()}
}

// note records a change of a member.
func (c *shapeComparison) note(m couple[*slot], found xmlChange) {
	found.Field = label(cmp.Or(m.old, m.changed).particle)
	found.Edit = cmp.Or(found.Edit, editOf(m))
	c.pair.Note(found)
}

func (c *shapeComparison) compareMember(m couple[*slot]) {
	switch {
	case m.changed == nil:
		c.noteLone(m, c.removed(m.old))
	case m.old == nil:
		c.noteLone(m, c.added(m.changed))
	case m.old.isWildcard():
		c.compareOccurrence(m)
		c.compareWildcards(m)
	case m.old.kind == attachment:
		if was, is := m.old.shape.name, m.changed.shape.name; was != is {
			c.note(m, xmlChange{Rule: mediaChanged, Message: sentence("was %s and is now %s", was, is)})
		}
	default:
		c.compareOccurrence(m)
		c.compareDeclarations(m)
		c.compareTypes(m.old.particle, m.changed.particle)
	}
}

// noteLone records a member that only one version has. A message shows it by having the member, or by lacking it.
func (c *shapeComparison) noteLone(m couple[*slot], found xmlChange) {
	if sent, taken := typegraph.Roles(c.key.side, m.old, m.changed); sent != nil {
		found.Examples = c.around(sent.particle, 1)
	} else {
		found.Examples = c.around(taken.particle, 0)
	}
	c.note(m, found)
}

// takes reports whether a wildcard of a shape allows a member that the shape does not name.
func (x *xmlTypes) takes(s *shape, member *particle) bool {
	x.budget.Spend(len(s.members) / 8)
	return slices.ContainsFunc(s.members, func(wildcard *particle) bool {
		fitting := wildcard.kind == anyElement && member.kind == element || wildcard.kind == anyAttribute && member.kind == attribute
		return fitting && x.admits(wildcard, member.space)
	})
}

func (c *shapeComparison) removed(member *slot) xmlChange {
	found := xmlChange{Rule: optionalRemoved, Message: "was removed"}
	if member.least > 0 {
		found.Rule = requiredRemoved
	}
	switch {
	case member.isWildcard() && (member.least == 0 || c.key.side == typegraph.Response):
		return xmlChange{Rule: wildcardNarrowed, Message: "is no longer allowed"}
	case member.kind == fault:
		found.Level = Info
	// A server ignores a header that it does not know.
	case c.key.side == typegraph.Request && (member.kind == header || c.changed.takes(c.key.changed, member.particle)):
		found.Level = Warning
	}
	return found
}

func (c *shapeComparison) added(member *slot) xmlChange {
	found := xmlChange{Rule: optionalAdded, Message: "is new and optional"}
	if member.least > 0 {
		found = xmlChange{Rule: requiredAdded, Message: "is new and required"}
	}
	inResponse := c.key.side == typegraph.Response
	switch {
	case member.isWildcard(): // if it is required, compareRows sees whether the old elements will do for it
		return xmlChange{Rule: wildcardWidened, Message: "is now allowed"}
	case member.kind == fault: // a client is ready for faults that it does not know
		return xmlChange{Rule: optionalAdded, Message: "is new", Level: Warning}
	case inResponse && (member.kind == header || c.old.takes(c.key.old, member.particle)):
		found.Level = Info
	case inResponse && member.kind == attachment: // the body stays valid
		found.Level = Warning
	case member.kind == header && isXRoad(member.space): // a client cannot get through X-Road without these, whatever the WSDL said
		found.Level = Info
	}
	return found
}

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case many:
		return "any number of times"
	}
	return strconv.Itoa(n) + " times"
}

func (c *shapeComparison) compareOccurrence(m couple[*slot]) {
	old, changed := m.old, m.changed
	sent, taken := typegraph.Roles(c.key.side, old, changed)
	// A wildcard of the taker can stand in for elements of the sender, and the reverse. So compareRows has the last word.
	var level Level
	if old.kind == anyElement || old.kind == element && sent.most > taken.most && c.taker.takes(c.taken, sent.particle) {
		level = Info
	}
	fewest := xmlChange{Rule: minLowered, Examples: c.around(sent.particle, 0)}
	if changed.least > old.least {
		fewest.Rule = minRaised
	}
	switch {
	case old.least == changed.least:
	case old.least == 0:
		fewest.Message = "was optional and is now required"
	case changed.least == 0:
		fewest.Message = "was required and is now optional"
	default:
		fewest.Message = "had to occur at least " + times(old.least) + " and must now occur at least " + times(changed.least)
	}
	if fewest.Message != "" && old.kind == anyElement {
		c.note(m, fewest.At(Info))
	} else if fewest.Message != "" {
		c.note(m, fewest)
	}
	most := xmlChange{Rule: maxLowered, Level: level, Examples: c.around(sent.particle, taken.most+1)}
	most.Message = "could occur " + times(old.most) + " and can now occur only " + times(changed.most)
	if changed.most > old.most {
		most.Rule = maxRaised
		most.Message = "could occur only " + times(old.most) + " and can now occur " + times(changed.most)
	}
	if old.most != changed.most {
		c.note(m, most)
	}
}

func namespaceWording(old, changed string) string {
	return sentence("moved from the namespace %q to %q", old, changed)
}

func (c *shapeComparison) compareDeclarations(m couple[*slot]) {
	old, changed := m.old, m.changed
	sent, _ := typegraph.Roles(c.key.side, old.particle, changed.particle)
	if old.space != changed.space {
		// One attribute of a schema moves all its elements.
		wording := namespaceWording(old.space, changed.space)
		c.note(m, xmlChange{Rule: namespaceChanged, Message: wording, Edit: typegraph.Edit{Topic: wording}, Examples: c.around(sent, 1)})
	}
	if old.nillable != changed.nillable {
		found := xmlChange{Rule: nillableAdded, Message: "can now be nil", Edit: typegraph.Edit{Old: old.declaration, New: changed.declaration}}
		if old.nillable {
			found.Rule = nillableRemoved
			found.Message = "can no longer be nil"
		}
		found.Examples = c.holding(sent, func() []*xmlValue { return []*xmlValue{c.sender.nilValue(sent)} })
		c.note(m, found)
	}
	if was, is := old.constraint("default").QName().Local, changed.constraint("default").QName().Local; was != is {
		c.note(m, xmlChange{Rule: facetChanged, Message: sentence("had %s and now has %s", defaultWording(was), defaultWording(is))})
	}
	if !sameConstraints(old.declaration, changed.declaration) {
		c.note(m, unjudgedType("identity constraints", "has another unique, key or keyref, and these are not compared"))
	}
	if was, is := c.old.documentation(old.particle), c.changed.documentation(changed.particle); was != is && description.Prose(was) != description.Prose(is) {
		c.note(m, xmlChange{Rule: fieldProse, Message: "has other documentation", Edit: typegraph.Edit{Topic: "documentation"}})
	}
}

func defaultWording(value string) string {
	if value == "" {
		return "no default"
	}
	return sentence("the default %q", value)
}

func (x *xmlTypes) nilValue(member *particle) *xmlValue {
	base := x.withText(member, "")
	if x.shapeOf(member).abstract {
		base = x.sample(member)
	}
	return base.edited(func(v *xmlValue) {
		v.isNil = true
		v.children = nil
	})
}

func (c *shapeComparison) compareWildcards(m couple[*slot]) {
	old, changed := m.old.particle, m.changed.particle
	sent, _ := typegraph.Roles(c.key.side, old, changed)
	spaces := slices.Concat(c.old.namespacesOf(old), c.changed.namespacesOf(changed))
	was, is := cmp.Or(old.declaration.Attr("namespace"), "##any"), cmp.Or(changed.declaration.Attr("namespace"), "##any")
	for _, r := range []typegraph.Rule{wildcardNarrowed, wildcardWidened} {
		differing := slices.IndexFunc(spaces, func(space string) bool {
			inOld, inNew := c.old.takesFrom(c.key.old, old.kind, space), c.changed.takesFrom(c.key.changed, old.kind, space)
			return inOld != inNew && inOld == (r == wildcardNarrowed)
		})
		if differing >= 0 {
			c.note(m, xmlChange{Rule: r, Message: sentence("came from %s and now comes from %s", was, is), Examples: func() []*xmlValue {
				return []*xmlValue{c.wrap(demand{member: sent, count: 1}).withOtherIn(spaces[differing])}
			}})
		}
	}
	strictness := []string{"skip", "lax", "strict"}
	was, is = cmp.Or(old.declaration.Attr("processContents"), "strict"), cmp.Or(changed.declaration.Attr("processContents"), "strict")
	found := xmlChange{Rule: wildcardWidened, Message: sentence("had processContents %s and now has %s", was, is), Examples: c.around(sent, 1)}
	if slices.Index(strictness, is) > slices.Index(strictness, was) {
		found.Rule = wildcardNarrowed
	}
	if was != is {
		c.note(m, found)
	}
}

// takesFrom reports whether any wildcard of a kind in the shape matches a namespace.
func (x *xmlTypes) takesFrom(s *shape, wildcard kind, space string) bool {
	x.budget.Spend(len(s.members) / 8)
	return slices.ContainsFunc(s.members, func(p *particle) bool { return p.kind == wildcard && x.admits(p, space) })
}

// withOtherIn moves the members that stand for a wildcard into a namespace.
func (v *xmlValue) withOtherIn(space string) *xmlValue {
	moved := func(members []xmlMember) []xmlMember {
		members = slices.Clone(members)
		for i := range members {
			if members[i].name.Local == wildcardName {
				members[i].name.Space = space
			}
		}
		return members
	}
	return v.edited(func(v *xmlValue) {
		v.attributes = moved(v.attributes)
		v.children = moved(v.children)
	})
}
