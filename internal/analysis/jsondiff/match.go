package jsondiff

import (
	"cmp"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// This file matches the objects, or the arrays, of two unions. Each that can be sent needs one that takes it.

// maxTried is how many alternatives are compared in full with one that seeks a match.
const maxTried = 20

func (c *Comparer) matchCases(p *Pair, old, changed union, were, are []*jsontype.Case) {
	if len(were) == 1 && len(are) == 1 {
		p.Link(link{To: c.casePair(typegraph.Roles(c.side, were[0], are[0]))})
		return
	}
	sent, taken := typegraph.Roles(c.side, were, are)
	matched := map[*jsontype.Case]bool{}
	report := func(alternative *jsontype.Case, lost bool) {
		p.Note(change{
			Rule: choiceRules(old, changed).pick(lost), Message: choose(lost, "can no longer be ", "can now also be ") + nameOf(alternative),
			Edit:     typegraph.Edit{Old: old.Choice, New: changed.Choice},
			Examples: func() []value { return samples([]*jsontype.Case{alternative}) },
		})
	}
	for _, alternative := range sent {
		matches := c.matchesOf(alternative, taken)
		if matches == nil {
			report(alternative, c.breaks(true))
		}
		for _, m := range matches {
			matched[m.taken] = true
			p.Link(link{To: c.casePair(m.sent, m.taken)})
		}
	}
	for _, alternative := range taken {
		if !matched[alternative] {
			report(alternative, !c.breaks(true))
		}
	}
}

type match struct{ sent, taken *jsontype.Case }

func (c *Comparer) casePair(sent, taken *jsontype.Case) *Pair {
	old, changed := typegraph.Roles(c.side, sent, taken)
	return pairOf(c, c.cases, old, changed, c.compareCases)
}

// matchesOf finds what takes an alternative: one that takes all of it, or several that each take a part,
// or else the one that it has turned into. It gives nil if there is none.
func (c *Comparer) matchesOf(sent *jsontype.Case, taken []*jsontype.Case) []match {
	candidates := c.candidates(sent, taken)
	if whole := c.firstFit(sent, candidates); whole != nil {
		return []match{{sent, whole}}
	}
	if parts := c.splitMatches(sent, taken); parts != nil {
		return parts
	}
	if len(candidates) > 0 && (len(taken) == 1 && sent.Name == "" || likeness(sent, candidates[0]) > 0) {
		return []match{{sent, candidates[0]}}
	}
	return nil
}

// firstFit gives the first candidate that takes all of an alternative, or nil. One that is not the likeliest must raise
// no doubt either: an open object "takes" any other, but only by forgetting its properties.
func (c *Comparer) firstFit(sent *jsontype.Case, candidates []*jsontype.Case) *jsontype.Case {
	for i, candidate := range candidates {
		level := c.graph.Level(c.casePair(sent, candidate))
		if !level.AtLeast(verdict.Warning) || i == 0 && level == verdict.Warning && likeness(sent, candidate) > 0 {
			return candidate
		}
	}
	return nil
}

// splitMatches divides an object by the values of one property, in case the other version has an alternative for each.
func (c *Comparer) splitMatches(sent *jsontype.Case, taken []*jsontype.Case) []match {
	for _, name := range sent.Names[:min(len(sent.Names), maxTried)] {
		if values, _ := sent.Constants(name); len(values) < 2 || len(values) > maxTried*len(taken) || len(taken) < 2 {
			continue
		}
		var matches []match
		parts := sent.Split(name)
		for _, part := range parts {
			fit := c.firstFit(part, c.candidates(part, taken))
			if fit == nil {
				break
			}
			matches = append(matches, match{part, fit})
		}
		if len(matches) == len(parts) {
			return matches
		}
	}
	return nil
}

// candidates gives the few alternatives that are likeliest to take one, likeliest first.
func (c *Comparer) candidates(sent *jsontype.Case, taken []*jsontype.Case) []*jsontype.Case {
	if !c.budget.Spend(len(taken) * (2 + len(sent.Names))) {
		return nil
	}
	candidates := slices.Clone(taken)
	// A discriminator's value selects one alternative, whatever the others would take.
	if tag := sent.Tag(); tag != nil && slices.ContainsFunc(taken, func(other *jsontype.Case) bool { return other.Tag() != nil }) {
		candidates = slices.DeleteFunc(candidates, func(other *jsontype.Case) bool {
			return other.Tag() == nil || other.Name != sent.Name && !overlap(tag.Values, other.Tag().Values)
		})
	}
	scores := map[*jsontype.Case]int{}
	for _, candidate := range candidates {
		scores[candidate] = likeness(sent, candidate)
	}
	slices.SortStableFunc(candidates, func(a, b *jsontype.Case) int { return cmp.Compare(scores[b], scores[a]) })
	return candidates[:min(len(candidates), maxTried)]
}

func overlap(a, b []string) bool { return len(absent(a, b)) < len(a) }

// likeness is positive if one alternative looks like a version of the other, and greater the more it does.
func likeness(a, b *jsontype.Case) int {
	const sameName, sameConstant, sameProperty = 1 << 20, 1 << 10, 2
	score := 0
	if a.Name != "" && a.Name == b.Name || a.Tag() != nil && b.Tag() != nil && overlap(a.Tag().Values, b.Tag().Values) {
		score += sameName
	}
	if len(a.Names)+len(b.Names) == 0 {
		score++
	}
	for _, name := range a.Names {
		if b.Declaration(name) == nil {
			score--
			continue
		}
		score += sameProperty
		these, _ := a.Constants(name)
		those, _ := b.Constants(name)
		if len(these) != 1 || len(those) != 1 {
			continue
		}
		if these[0] == those[0] {
			score += sameConstant
		} else {
			score -= sameConstant
		}
	}
	return score
}

func nameOf(alternative *jsontype.Case) string {
	switch {
	case alternative.Tag() != nil:
		return "the alternative whose " + alternative.Tag().Property + " is " + scalar.Quote(alternative.Tag().Values)
	case alternative.Name != "":
		return "the alternative " + scalar.Quote([]string{alternative.Name})
	case len(alternative.Names) > 0:
		return "an object with " + scalar.Quote(alternative.Names)
	}
	return "one kind of " + alternative.Kind.String()
}
