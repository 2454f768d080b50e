package scalar

import (
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/pattern"
	"github.com/xrcat/xrcat/internal/analysis/work"
)

// A Change is a difference in the values that two versions of a type allow.
type Change struct {
	Aspect Aspect
	// Old and New are the facets behind the change. Either can be nil.
	Old, New *Facet
	// Lost speaks of the values that only the old type allows, and Gained of those that only the new one does.
	Lost, Gained Evidence
}

// Compare lists the changes between two types, each of which is a union of one or more alternatives.
// Types that allow the same values have no changes, however they are written.
func (c *Checker) Compare(old, changed []*Type) []Change {
	var changes []Change
	switch {
	case len(old) == 1 && len(changed) == 1 && c.sameFacets(old[0], changed[0]):
		return nil
	case allEnumerated(old) && allEnumerated(changed):
		was, is := old[0].facet(Enumeration), changed[0].facet(Enumeration)
		changes = []Change{{Enumeration, was, is, c.escape(old, changed), c.escape(changed, old)}}
	case len(old) != 1 || len(changed) != 1:
		changes = []Change{{Alternatives, nil, nil, c.escape(old, changed), c.escape(changed, old)}}
	default:
		changes = c.compareFacets(old[0], changed[0])
	}
	return slices.DeleteFunc(changes, func(change Change) bool { return change.Lost.Answer == work.No && change.Gained.Answer == work.No })
}

func (c *Checker) sameFacets(old, changed *Type) bool {
	for _, f := range old.facets {
		c.budget.Spend(1 + len(f.Values)/8)
	}
	return old.items == nil && slices.EqualFunc(old.facets, changed.facets, (*Facet).sameAs)
}

func allEnumerated(types []*Type) bool {
	return len(types) > 0 && !slices.ContainsFunc(types, func(t *Type) bool { return t.facet(Enumeration) == nil })
}

func (c *Checker) compareFacets(old, changed *Type) (changes []Change) {
	if !c.budget.Spend(len(old.facets) * len(changed.facets)) {
		return nil
	}
	dropped, added := missing(old, changed), missing(changed, old)
	for aspect := Builtin; aspect < Alternatives; aspect++ {
		change := Change{Aspect: aspect}
		change.New, change.Lost = c.firstBreach(old, changed, added, aspect)
		change.Old, change.Gained = c.firstBreach(changed, old, dropped, aspect)
		changes = append(changes, change)
		// If the types have little in common, their other facets are beside the point.
		if aspect == Builtin && change.Lost.Answer == work.Yes && change.Gained.Answer == work.Yes {
			break
		}
	}
	return changes
}

// missing lists the facets of t that other does not have in the same sense.
func missing(t, other *Type) []*Facet {
	if t.base().family != other.base().family {
		return t.facets
	}
	return slices.DeleteFunc(slices.Clone(t.facets), func(f *Facet) bool {
		isList := f.Aspect == Builtin && t.items != nil
		return !isList && slices.ContainsFunc(other.facets, f.sameAs)
	})
}

// firstBreach tries the facets of one aspect, and gives the one that a value of sent breaks, or else the last.
func (c *Checker) firstBreach(sent, taken *Type, facets []*Facet, aspect Aspect) (*Facet, Evidence) {
	result := Evidence{Answer: work.No}
	for _, f := range slices.Backward(facets) {
		if f.Aspect != aspect {
			continue
		}
		evidence := c.breach(sent, taken, f)
		if evidence.Answer == work.Yes {
			return f, evidence
		}
		result.Answer = result.Answer.Or(evidence.Answer)
	}
	return lastOf(facets, aspect), result
}

// onlyPattern gives a pattern for exactly the values of a text type that one pattern or enumeration limits, or nil.
func (c *Checker) onlyPattern(t *Type) *pattern.Pattern {
	if !t.base().takesAnyText() || len(t.facets) != 2 {
		return nil
	}
	if t.facets[1].Aspect == Enumeration {
		return c.Patterns.OneOf(t.facets[1].Values)
	}
	return t.facets[1].Pattern
}
