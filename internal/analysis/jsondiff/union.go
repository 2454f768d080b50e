package jsondiff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// A union is one version of a type, with its alternatives worked out.
type union struct {
	whole *jsontype.Type
	*jsontype.Expansion
}

func (c *Comparer) compareUnions(p *Pair, oldUnion, newUnion *jsontype.Union) {
	old, changed := union{oldUnion.Owner, oldUnion.Expand()}, union{newUnion.Owner, newUnion.Expand()}
	for _, part := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.Unread, changed.Unread)))) {
		p.Note(unjudged(part, "depends on "+part+", which was not read"))
	}
	for _, keyword := range slices.Concat(old.Malformed, changed.Malformed) {
		p.Note(unjudged("the keyword "+keyword, "has the keyword "+keyword+" with a value that makes no sense"))
	}
	// What seems to be new or gone may only have moved from or to the part that was not read.
	if !slices.Equal(old.Unread, changed.Unread) {
		return
	}
	if c.textual && c.compareWithList(p, old, changed) {
		return
	}
	c.compareKinds(p, old, changed)
	for _, kind := range []jsontype.Kind{jsontype.String, jsontype.Number, jsontype.Boolean, jsontype.Object, jsontype.Array} {
		were, are := c.casesOf(old, kind), c.casesOf(changed, kind)
		switch {
		case were == nil || are == nil:
		case kind < jsontype.Object:
			c.compareScalars(p, were, are)
		default:
			c.matchCases(p, old, changed, were, are)
		}
	}
	c.compareConditions(p, old, changed)
	c.compareOverlap(p, old, changed)
}

// kindOf gives the kind of a case as it travels. In text, every scalar is a string.
func (c *Comparer) kindOf(alternative *jsontype.Case) jsontype.Kind {
	if c.textual && alternative.Scalar != nil {
		return jsontype.String
	}
	return alternative.Kind
}

func (c *Comparer) casesOf(u union, kind jsontype.Kind) (cases []*jsontype.Case) {
	for _, alternative := range u.Cases {
		if c.kindOf(alternative) == kind {
			cases = append(cases, alternative)
		}
	}
	return cases
}

// compareWithList handles a single value that became a list, or the reverse. In text, a list of one item looks like that item.
func (c *Comparer) compareWithList(p *Pair, old, changed union) (handled bool) {
	sent, taken := typegraph.Roles(c.side, old, changed)
	if len(sent.Cases) != 1 || len(taken.Cases) != 1 || sent.Cases[0].Scalar == nil {
		return false
	}
	list := taken.Cases[0]
	if list.Kind != jsontype.Array || list.Min > 1 {
		return false
	}
	p.Note(change{Rule: typeRules.pick(!c.breaks(true)), Edit: editOf(old.whole, changed.whole, "type"), Message: typeWording(old, changed)})
	p.Link(link{To: c.Pair(typegraph.Roles(c.side, sent.whole, list.Item(0)))})
	return true
}

// strangers gives the cases of a union whose kind the other union lacks.
func (c *Comparer) strangers(u, other union) []*jsontype.Case {
	kinds := map[jsontype.Kind]bool{}
	for _, alternative := range other.Cases {
		kinds[c.kindOf(alternative)] = true
	}
	return slices.DeleteFunc(slices.Clone(u.Cases), func(alternative *jsontype.Case) bool { return kinds[c.kindOf(alternative)] })
}

// compareKinds reports the kinds of value that only one version allows.
func (c *Comparer) compareKinds(p *Pair, old, changed union) {
	lost, gained := c.strangers(old, changed), c.strangers(changed, old)
	if len(lost)+len(gained) == 0 {
		return
	}
	sent, _ := typegraph.Roles(c.side, old, changed)
	refused, _ := typegraph.Roles(c.side, lost, gained)
	found := change{
		Rule: typeListRules.pick(len(lost) > 0), Message: typeWording(old, changed),
		Edit: editOf(old.whole, changed.whole, "type", "oneOf", "anyOf"), Examples: func() []value { return samples(refused) },
	}
	switch {
	case len(lost) > 0 && len(gained) > 0:
		found.Rule = typeChanged
	case old.whole.Untyped() || changed.whole.Untyped():
		found.Rule = typeRules.pick(len(lost) > 0)
	case old.Choice != nil && changed.Choice != nil:
		found.Rule = choiceRules(old, changed).pick(len(lost) > 0)
	}
	// A schema with properties and no type allows a number too, but its author had only objects in mind.
	intended := func(alternative *jsontype.Case) bool { return alternative.Intended }
	if len(refused) > 0 && !slices.ContainsFunc(refused, intended) && slices.ContainsFunc(sent.Cases, intended) {
		found.Level = verdict.Warning
	}
	p.Note(found)
}

// samples gives a value of each of the first few cases.
func samples(cases []*jsontype.Case) (values []value) {
	for _, alternative := range cases[:min(len(cases), 5)] {
		values = append(values, alternative.Sample(), alternative.Full())
	}
	return slices.DeleteFunc(values, func(v value) bool { return v == nil })
}

func typeWording(old, changed union) string {
	return "was of the type " + old.typeName() + " and is now " + changed.typeName()
}

func (u union) typeName() string {
	if u.whole.Untyped() {
		return "any"
	}
	var names []string
	for _, alternative := range u.Cases {
		name := alternative.Kind.String()
		if alternative.Scalar != nil {
			name = alternative.Scalar.Name()
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, " or "), "null")
}

func choiceRules(old, changed union) opposites {
	if choice := cmp.Or(old.Choice, changed.Choice); choice != nil && choice.Name == "anyOf" {
		return anyOfRules
	}
	return oneOfRules
}

// compareConditions judges the keywords that the cases do not show, such as not and if. No reasoning about them is
// complete, so a validator tries values against both versions. If none shows a break, the keyword stays unjudged.
func (c *Comparer) compareConditions(p *Pair, old, changed union) {
	sent, taken := typegraph.Roles(c.side, old, changed)
	asked, waived := c.unmatched(taken.Conditions, sent.Conditions), c.unmatched(sent.Conditions, taken.Conditions)
	for _, condition := range asked {
		keyword := condition.Keyword.Name
		found := change{Rule: conditionRules[keyword].pick(c.breaks(true)), Edit: typegraph.Edit{New: condition.Keyword}}
		if refused := Refused(sent.whole, taken.whole, sent.whole.Examples(taken.whole.And(condition.Keyword), taken.whole)); refused != nil {
			found.Message = "has other conditions under the keyword " + keyword
			found.Examples = func() []value { return refused }
		} else {
			found.Level = verdict.Warning
			found.Unjudged = "the keyword " + keyword
			found.Message = "has other conditions under the keyword " + keyword + ", whose effect could not be worked out"
		}
		p.Note(found)
	}
	if len(asked) == 0 && len(waived) > 0 {
		keyword := waived[0].Keyword
		p.Note(change{
			Rule: conditionRules[keyword.Name].pick(!c.breaks(true)), Edit: typegraph.Edit{New: keyword},
			Message: choose(c.breaks(true), "no longer has", "now has") + " conditions under the keyword " + keyword.Name,
		})
	}
}

// unmatched gives the conditions that the others do not repeat.
func (c *Comparer) unmatched(conditions, others []jsontype.Condition) []jsontype.Condition {
	return slices.DeleteFunc(slices.Clone(conditions), func(condition jsontype.Condition) bool {
		return slices.ContainsFunc(others, func(other jsontype.Condition) bool { return c.Reader.SameCondition(condition, other) })
	})
}

// compareOverlap looks for a value that the taker's oneOf refuses because two of its alternatives allow it.
func (c *Comparer) compareOverlap(p *Pair, old, changed union) {
	sent, taken := typegraph.Roles(c.side, old, changed)
	if taken.Exclusive == nil || c.textual || c.Reader.Same(sent.Exclusive, taken.Exclusive) {
		return
	}
	refused := Refused(sent.whole, taken.whole, sent.whole.Examples(taken.whole))
	ambiguous := taken.whole.Select(refused, jsontype.Inclusive, work.Yes)
	if ambiguous == nil {
		return
	}
	p.Note(change{
		Rule: oneOfRules.pick(!c.breaks(true)), Level: verdict.Breaking,
		Edit: typegraph.Edit{Old: old.Choice, New: changed.Choice}, Examples: func() []value { return ambiguous },
		Message: choose(c.breaks(true),
			"now has a oneOf whose alternatives overlap, and which refuses a value that fits two of them",
			"can now be a value that the old oneOf refused because it fitted two alternatives"),
	})
}
