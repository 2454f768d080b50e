package contract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/contentmodel"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
)

// This file compares the rows of child elements that two shapes allow: their order and their combinations.
// Members that came, went or changed their count are reported already, so the search leaves them out of account.

func sameGroups(a, b *particle) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.kind == b.kind && a.name == b.name && a.min == b.min && a.max == b.max && slices.EqualFunc(a.children, b.children, sameGroups)
}

// A direction is the question whether one version of a shape has a row that the other refuses.
type direction struct {
	from, to       *xmlTypes
	source, target *shape
	// members has the source's slot first in each couple.
	members []couple[*slot]
}

// An escape is such a row.
type escape struct {
	row []*particle
	// explained is the first member in the row whose own change is reported, if there is one.
	explained *couple[*slot]
	// first comes before second in the row, if they are set, while the target lists them the other way round.
	first, second *particle
}

func (c *shapeComparison) compareRows(members []couple[*slot]) {
	var reversed []couple[*slot]
	for _, m := range members {
		reversed = append(reversed, couple[*slot]{m.changed, m.old})
	}
	lost := direction{c.old, c.changed, c.key.old, c.key.changed, members}
	gained := direction{c.changed, c.old, c.key.changed, c.key.old, reversed}
	harmful, harmless := typegraph.Roles(c.key.side, lost, gained)
	harm, harmAnswer := harmful.search()
	ease, easeAnswer := harmless.search()
	switch {
	case harmAnswer == work.Unknown:
		c.pair.Note(unjudgedType("the order of the elements in "+cmp.Or(c.key.changed.name, "a type"), "has too many ways of arranging its elements for all to be compared"))
	case harmAnswer == work.Yes:
		found := c.rowChange(harm, c.key.side == typegraph.Request)
		if harm.first != nil && ease.first != nil {
			earlier, later := typegraph.Roles(c.key.side, harm.first, harm.second)
			found.Rule = orderChanged
			found.Field = label(earlier)
			found.Message = "came before " + label(later) + " and now comes after it"
		}
		found.Examples = func() []*xmlValue { return []*xmlValue{c.sender.fromRow(c.sent, harm.row, demand{})} }
		c.pair.Note(found)
	case easeAnswer == work.Yes:
		c.pair.Note(c.rowChange(ease, c.key.side == typegraph.Response))
	}
}

// rowChange reports a row that was lost, or else gained.
func (c *shapeComparison) rowChange(e escape, lost bool) xmlChange {
	found := xmlChange{Rule: groupTightened, Message: "can no longer " + rowWording(e.row)}
	if !lost {
		found = xmlChange{Rule: groupLoosened, Message: "can now " + rowWording(e.row)}
	}
	found.Edit = typegraph.Edit{Old: c.key.old.node, New: c.key.changed.node}
	if e.explained != nil && lost {
		found.Edit = editOf(*e.explained)
	} else if e.explained != nil {
		found.Edit = editOf(couple[*slot]{e.explained.changed, e.explained.old})
	}
	return found
}

func rowWording(row []*particle) string {
	const shown = 10
	var names []string
	for _, member := range row[:min(len(row), shown)] {
		names = append(names, label(member))
	}
	switch {
	case len(row) == 0:
		return "be empty"
	case len(row) == 1:
		return "hold only " + names[0]
	case len(row) > shown:
		names = append(names, "and "+strconv.Itoa(len(row)-shown)+" more")
	}
	return "hold just " + strings.Join(names, ", ") + ", in this order"
}

// isExplained reports whether a member's own change already lets the source have a row that the target refuses.
func (d direction) isExplained(own, other *slot) bool {
	switch {
	case own == nil:
		return other.least > 0 && !other.isWildcard()
	case other == nil:
		return !d.to.takes(d.target, own.particle)
	case own.isWildcard():
		return false
	}
	return own.least < other.least || own.most > other.most && !d.to.takes(d.target, own.particle)
}

func (d direction) search() (escape, work.Answer) {
	// The elements of a couple share a name, even if their namespace changed.
	inSource, inTarget := map[slotKey]int{}, map[slotKey]int{}
	explained := make([]bool, len(d.members))
	for i, m := range d.members {
		explained[i] = d.isExplained(m.old, m.changed)
		if m.old != nil {
			inSource[m.old.key()] = i
		}
		if m.changed != nil {
			inTarget[m.changed.key()] = i
		}
	}
	source := d.from.modelOf(d.source, func(p *particle, t *contentmodel.Term) {
		t.Name = strconv.Itoa(inSource[p.key()])
		t.Ignored = explained[inSource[p.key()]]
	})
	target := d.to.modelOf(d.target, func(p *particle, t *contentmodel.Term) {
		i := inTarget[p.key()]
		t.Name = strconv.Itoa(i)
		if p.isWildcard() {
			t.Takes = func(sent *contentmodel.Term) bool {
				member := source.members[sent.Index]
				return !member.isWildcard() && d.to.admits(p, member.space)
			}
		}
		// A member that the source never has can be dropped too, if nothing depends on it.
		if explained[i] || d.members[i].old == nil && p.min == 0 && !p.isWildcard() {
			*t = contentmodel.Term{Kind: contentmodel.Sequence, Min: 1, Max: 1}
		}
	})
	terms, answer := escapeRow(source, target, d.from.budget)
	found := escape{row: source.particles(terms)}
	positions := map[int]int{}
	for position, p := range slices.Backward(target.members) {
		positions[inTarget[p.key()]] = position
	}
	var previous *particle
	for _, p := range found.row {
		i := inSource[p.key()]
		if explained[i] {
			found.explained = cmp.Or(found.explained, &d.members[i])
			continue
		}
		if previous != nil && found.first == nil && positions[i] < positions[inSource[previous.key()]] {
			found.first, found.second = previous, p
		}
		previous = p
	}
	return found, answer
}

// escapeRow is contentmodel.Escape for models that can have all groups. Writing out every order of
// one would take too long, so it stands in for a few orders that are enough to show any difference.
func escapeRow(source, target *rowModel, budget *work.Budget) ([]*contentmodel.Term, work.Answer) {
	switch {
	case source.unordered != nil && target.unordered != nil:
		// Neither minds the order, so both can be given the same one.
		for _, group := range slices.Concat(source.unordered, target.unordered) {
			slices.SortStableFunc(group.Terms, func(a, b *contentmodel.Term) int { return cmp.Compare(firstName(a), firstName(b)) })
		}
	case target.unordered != nil:
		// Any order will do, and how often each element occurs has been compared already.
		for _, group := range target.unordered {
			if group.Min == 0 && slices.ContainsFunc(group.Terms, func(t *contentmodel.Term) bool { return t.Min > 0 && t.Name != "" }) {
				return escapeFromOptionalAll(source, target, group, budget)
			}
			*group = contentmodel.Term{Kind: contentmodel.Choice, Max: many, Terms: group.Terms}
		}
	case source.unordered != nil:
		if row, answer := contentmodel.Escape(source.root, target.root, budget); answer != work.No {
			return row, answer
		}
		for _, group := range source.unordered {
			slices.Reverse(group.Terms)
		}
	}
	return contentmodel.Escape(source.root, target.root, budget)
}

// escapeFromOptionalAll handles an all group whose required elements come together or not at all, which
// their counts do not show. If the group takes every row in its own order, it takes them.
func escapeFromOptionalAll(source, target *rowModel, group *contentmodel.Term, budget *work.Budget) ([]*contentmodel.Term, work.Answer) {
	if _, answer := contentmodel.Escape(source.root, target.root, budget); answer == work.No {
		return nil, work.No
	}
	*group = contentmodel.Term{Kind: contentmodel.Choice, Max: many, Terms: group.Terms}
	if row, answer := contentmodel.Escape(source.root, target.root, budget); answer == work.Yes {
		return row, answer
	}
	return nil, work.Unknown
}

func firstName(t *contentmodel.Term) string {
	for len(t.Terms) > 0 {
		t = t.Terms[0]
	}
	return t.Name
}
