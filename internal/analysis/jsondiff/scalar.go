package jsondiff

import (
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

func scalarsOf(cases []*jsontype.Case) []*scalar.Type {
	types := make([]*scalar.Type, len(cases))
	for i, alternative := range cases {
		types[i] = alternative.Scalar
	}
	return types
}

// compareScalars compares the strings, the numbers or the booleans of two unions.
func (c *Comparer) compareScalars(p *Pair, were, are []*jsontype.Case) {
	old, changed := scalarsOf(were), scalarsOf(are)
	sent, _ := typegraph.Roles(c.side, were, are)
	for _, difference := range c.scalars.Compare(old, changed) {
		harm, _ := typegraph.Roles(c.side, difference.Lost, difference.Gained)
		// A change that cuts both ways is told by the way that harms this side.
		tighter := c.breaks(true) == (harm.Answer != work.No)
		found := change{
			Rule: scalarRule(difference, tighter), Message: difference.Wording(old, changed, tighter),
			Edit: typegraph.Edit{Old: difference.Old.Place(), New: difference.New.Place()},
		}
		if found.Edit == (typegraph.Edit{}) {
			found.Edit = editOf(were[0], are[0], "oneOf", "anyOf", "type")
		}
		switch harm.Answer {
		case work.No:
			found.Level = verdict.Info
		case work.Unknown:
			found.Level = verdict.Warning
			found.Unjudged = "the effect of a changed constraint"
		case work.Yes:
			found.Level = verdict.Breaking
		}
		if harm.Example != nil {
			found.Examples = func() []value { return []value{jsontype.NewScalar(sent[0].Kind, *harm.Example)} }
		}
		p.Note(found)
	}
}

func scalarRule(d scalar.Change, tighter bool) rule {
	replaced := d.Old != nil && d.New != nil
	bothWays := d.Lost.Answer != work.No && d.Gained.Answer != work.No
	facets := slices.DeleteFunc([]*scalar.Facet{d.New, d.Old}, func(f *scalar.Facet) bool { return f == nil })
	switch d.Aspect {
	case scalar.Enumeration:
		return enumerationRule(facets, replaced, tighter)
	case scalar.Exclusion:
		return conditionRules["not"].pick(tighter)
	case scalar.Pattern:
		if replaced && d.Lost.Answer == work.No {
			return patternWidened
		}
		if replaced {
			return patternChanged
		}
		return patternRules.pick(tighter)
	case scalar.MultipleOf:
		if bothWays {
			return multipleOther
		}
		if replaced {
			return multipleMoved.pick(tighter)
		}
		return multipleRules.pick(tighter)
	case scalar.MinLength, scalar.MaxLength, scalar.Minimum, scalar.Maximum:
		return limitOf(facets[0]).pick(replaced, tighter)
	}
	if bothWays {
		return typeChanged
	}
	return typeRules.pick(tighter)
}

func enumerationRule(facets []*scalar.Facet, replaced, tighter bool) rule {
	constant := !slices.ContainsFunc(facets, func(f *scalar.Facet) bool { return f.Origin == nil || f.Origin.Name != "const" })
	switch {
	case constant && replaced:
		return constChanged
	case constant:
		return constRules.pick(tighter)
	case replaced:
		return enumValueRules.pick(tighter)
	}
	return enumRules.pick(tighter)
}

func limitOf(f *scalar.Facet) limit {
	switch {
	case f.Aspect == scalar.MinLength:
		return minLength
	case f.Aspect == scalar.MaxLength:
		return maxLength
	case f.Aspect == scalar.Minimum && f.Exclusive:
		return exclusiveMinimum
	case f.Aspect == scalar.Minimum:
		return minimum
	case f.Exclusive:
		return exclusiveMaximum
	}
	return maximum
}

func (l limit) pick(moved, tighter bool) rule {
	if moved {
		return l.moved.pick(tighter)
	}
	return l.stated.pick(tighter)
}
