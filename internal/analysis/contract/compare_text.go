package contract

import (
	"cmp"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
)

// A textKey is all that decides which texts two versions of a member allow.
type textKey struct {
	old, changed       *value
	oldFixed, newFixed *description.Node
}

func (s *shape) takesAnything() bool { return s.value != nil && s.value.builtin == "anyType" }

// compareText compares what two versions of a member allow as text. It reports whether they are alike
// enough for their attributes and elements to be compared too.
func (c *shapeComparison) compareText(was, is *particle) (alike bool) {
	old, changed := c.old.shapeOf(was), c.changed.shapeOf(is)
	found := xmlChange{Rule: typeReplaced, Field: label(was), Edit: typegraph.Edit{Old: was.declaration, New: is.declaration}}
	switch {
	case old.takesAnything() && changed.takesAnything(), old.value == nil && changed.value == nil:
		return true
	case old.takesAnything():
		found.Rule = typeNarrowed
		found.Message = "could hold anything, and is now " + changed.wording()
	case changed.takesAnything():
		found.Rule = typeWidened
		found.Message = "was " + old.wording() + ", and can now hold anything"
	case old.value == nil || changed.value == nil, old.value.builtin != changed.value.builtin && (!old.value.isSimple() || !changed.value.isSimple()):
		found.Message = "was " + old.wording() + " and is now " + changed.wording()
	default:
		c.compareValues(was, is)
		return true
	}
	sent, _ := typegraph.Roles(c.key.side, was, is)
	found.Examples = c.holding(sent, func() []*xmlValue { return c.sender.variedValues(sent) })
	c.pair.Note(found)
	return false
}

// isSimple is false for the types of SOAP encoding that are no text, such as Array.
func (v *value) isSimple() bool {
	return v.builtin == "list" || v.builtin == "union" || scalar.IsBuiltin(v.builtin)
}

func (s *shape) wording() string {
	if s.value == nil {
		return "a structure"
	}
	return "a value of the type " + clip(s.value.builtin, 200)
}

// variedValues gives the smallest value of a member, and one that has a child if it can.
func (x *xmlTypes) variedValues(member *particle) []*xmlValue {
	s := x.shapeOf(member)
	values := []*xmlValue{x.sample(member)}
	if s.takesAnything() {
		child := xmlMember{description.QName{Local: wildcardName}, &xmlValue{}}
		return append(values, xmlValue{children: []xmlMember{child}}.checked())
	}
	if len(s.members) > 0 {
		values = append(values, x.make(s, demand{member: s.members[0], count: 1}))
	}
	return values
}

func (c *shapeComparison) compareValues(was, is *particle) {
	key := textKey{c.old.shapeOf(was).value, c.changed.shapeOf(is).value, was.constraint("fixed"), is.constraint("fixed")}
	old, changed := c.old.valuesOf(was), c.changed.valuesOf(is)
	if _, known := c.texts[key]; !known {
		c.texts[key] = c.old.scalars.Compare(old, changed)
	}
	sent, _ := typegraph.Roles(c.key.side, was, is)
	for _, difference := range c.texts[key] {
		harm, _ := typegraph.Roles(c.key.side, difference.Lost, difference.Gained)
		// A change that cuts both ways is told by the way that harms this side.
		tighter := (c.key.side == typegraph.Request) == (harm.Answer != work.No)
		found := xmlChange{
			Rule: textRule(difference, tighter), Field: label(was), Message: difference.Wording(old, changed, tighter),
			Edit: cmp.Or(
				typegraph.Edit{Old: difference.Old.Place(), New: difference.New.Place()},
				typegraph.Edit{Old: key.old.typeNode(was), New: key.changed.typeNode(is)}),
		}
		switch {
		case harm.Answer == work.Unknown:
			found.Rule = facetChanged
			found.Unjudged = "the effect of a changed constraint"
		case harm.Answer == work.Yes:
			found.Level = Breaking
		// Between text and another family the messages stay valid one way, but their meaning may not.
		case difference.Aspect == scalar.Builtin && old[0].IsText() != changed[0].IsText():
			found.Level = Warning
		default:
			found.Level = Info
		}
		if harm.Example != nil {
			found.Examples = c.holding(sent, func() []*xmlValue { return []*xmlValue{c.sender.withText(sent, *harm.Example)} })
		}
		c.pair.Note(found)
	}
}

// typeNode gives the element that names the value's built-in type: its first restriction, or else the member's declaration.
func (v *value) typeNode(member *particle) *description.Node {
	node := member.declaration
	for ; v != nil; v = v.base {
		node = cmp.Or(v.origin, node)
	}
	return node
}

func textRule(d scalar.Change, tighter bool) typegraph.Rule {
	isFixed := func(f *scalar.Facet) bool { return f.Place() != nil && f.Place().Name == "fixed" }
	isType := d.Aspect == scalar.Builtin || d.Aspect == scalar.Alternatives
	rules := [2]typegraph.Rule{facetTightened, facetLoosened}
	switch {
	case isType && d.Lost.Answer != work.No && d.Gained.Answer != work.No, isFixed(d.Old) && isFixed(d.New):
		return typeReplaced
	case isType:
		rules = [2]typegraph.Rule{typeNarrowed, typeWidened}
	case d.Aspect == scalar.Enumeration && !slices.ContainsFunc([]*scalar.Facet{d.Old, d.New}, isFixed):
		rules = [2]typegraph.Rule{enumNarrowed, enumWidened}
	}
	if tighter {
		return rules[0]
	}
	return rules[1]
}
