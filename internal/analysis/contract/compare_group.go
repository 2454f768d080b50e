package contract

import (
	"slices"
	"strings"
)

// Content models are compared by what they say of each two elements: whether both can appear,
// in which order, and whether one needs the other. So moving elements into a named group or
// a base type is no change, while any change to the messages shows.

func sameGroups(a, b *particle) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.kind == b.kind && a.name == b.name && a.min == b.min && a.max == b.max && slices.EqualFunc(a.children, b.children, sameGroups)
}

// A place is where an element stands in its content model.
type place struct {
	// way leads from the outermost group to the element.
	way      []*particle
	position int
}

func placesOf(s *shape) map[*particle]place {
	found := map[*particle]place{}
	for i, member := range s.members {
		var way []*particle
		for p := member; p != nil; p = p.parent {
			way = append(way, p)
		}
		if slices.Reverse(way); len(way) > 1 {
			found[member] = place{way, i}
		}
	}
	return found
}

// A relation is what a content model says of two elements, a and b.
type relation struct {
	aThenB, bThenA   bool // both can appear, in that order
	aNeedsB, bNeedsA bool
}

func relate(a, b place) relation {
	shared, repeats := 0, false
	for ; a.way[shared] == b.way[shared]; shared++ {
		repeats = repeats || a.way[shared].max > 1
	}
	group := a.way[shared-1]
	if group.kind == choice {
		return relation{aThenB: repeats, bThenA: repeats}
	}
	anyOrder := repeats || group.kind == all
	return relation{
		aThenB: anyOrder || a.position < b.position, bThenA: anyOrder || b.position < a.position,
		aNeedsB: certain(b.way[shared:]), bNeedsA: certain(a.way[shared:]),
	}
}

// certain reports whether the end of a way must appear once its start is reached.
func certain(way []*particle) bool {
	return !slices.ContainsFunc(way, func(p *particle) bool { return p.min == 0 || p.branches() })
}

func (r relation) together() bool { return r.aThenB || r.bThenA }

func (c *comparison) compareGroups(p *pair, kept []couple, removed, added []*particle) {
	were, are := placesOf(p.old), placesOf(p.changed)
	kept = slices.DeleteFunc(slices.Clone(kept), func(member couple) bool { return were[member.old].way == nil })
	// Each rule is reported once for a shape, since one moved element upsets many relations.
	reported := map[*schemaRule]bool{}
	report := func(member *particle, r *schemaRule, format string, other *particle) {
		if !reported[r] {
			reported[r] = true
			c.note(p, member, changeOf(r, format, label(other)))
		}
	}
	before, after := make([]place, len(kept)), make([]place, len(kept))
	for i, member := range kept {
		before[i], after[i] = were[member.old], are[member.changed]
	}
	for i, a := range kept {
		if c.steps += len(kept) * (len(before[i].way) + len(after[i].way)) / 8; c.spent() {
			return
		}
		for j := i + 1; j < len(kept); j++ {
			was, is, b := relate(before[i], before[j]), relate(after[i], after[j]), kept[j]
			if was == is {
				continue
			}
			switch {
			case was.together() && !is.together():
				report(a.old, &groupTightened, "can no longer appear together with %s", b.old)
			case is.together() && !was.together():
				report(a.old, &groupLoosened, "can now appear together with %s", b.old)
			case was.aThenB != is.aThenB && was.bThenA != is.bThenA:
				report(a.old, &orderChanged, "now comes after %s, not before it", b.old)
			case was.aThenB && !is.aThenB || was.bThenA && !is.bThenA:
				report(a.old, &groupTightened, "and %s must now come in a fixed order", b.old)
			case was.aThenB != is.aThenB || was.bThenA != is.bThenA:
				report(a.old, &groupLoosened, "and %s can now come in either order", b.old)
			}
			// A field that is or was always required has been reported by its occurrence.
			needs := func(was, is bool, dependent couple, needed int) {
				switch {
				case was == is || certain(before[needed].way) != certain(after[needed].way):
				case is:
					report(kept[needed].old, &groupTightened, "is now required wherever %s appears", dependent.old)
				default:
					report(kept[needed].old, &groupLoosened, "is no longer required wherever %s appears", dependent.old)
				}
			}
			needs(was.aNeedsB, is.aNeedsB, a, j)
			needs(was.bNeedsA, is.bNeedsA, b, i)
		}
	}
	c.dependents(p, added, are, after, &groupTightened, "is new, and required wherever %s appears")
	c.dependents(p, removed, were, before, &groupLoosened, "was always there with %s, and is gone")

	toNew, toOld := map[*particle]*particle{}, map[*particle]*particle{}
	for _, member := range kept {
		toNew[member.old], toOld[member.changed] = member.changed, member.old
	}
	c.choices(p, p.changed.content, p.old.content, toOld, &groupTightened, "must now have one of %s")
	c.choices(p, p.old.content, p.changed.content, toNew, &groupLoosened, "no longer always has one of %s")
}

// dependents reports members that exist on one side only, look optional, and yet must accompany a kept one.
func (c *comparison) dependents(p *pair, members []*particle, places map[*particle]place, kept []place, r *schemaRule, format string) {
	for _, member := range members {
		at := places[member]
		if at.way == nil || member.min == 0 || certain(at.way) {
			continue
		}
		if c.steps += len(kept) * len(at.way); c.spent() {
			return
		}
		if i := slices.IndexFunc(kept, func(other place) bool { return relate(other, at).aNeedsB }); i >= 0 {
			c.note(p, member, changeOf(r, format, label(kept[i].way[len(kept[i].way)-1])))
		}
	}
}

// choices reports each choice in group that must be made, if the other model can do without all its alternatives.
func (c *comparison) choices(p *pair, group, other *particle, counterparts map[*particle]*particle, r *schemaRule, format string) {
	if group == nil || group.min == 0 || c.spent() {
		return
	}
	if !group.branches() {
		for _, child := range group.children {
			c.choices(p, child, other, counterparts, r, format)
		}
		return
	}
	if c.canAvoid(group, func(*particle) bool { return true }) {
		return
	}
	alternatives, names := map[*particle]bool{}, []string{}
	eachElement(group, func(member *particle) {
		alternatives[counterparts[member]], names = true, append(names, label(member))
	})
	if other == nil || c.canAvoid(other, func(member *particle) bool { return alternatives[member] }) {
		c.note(p, nil, changeOf(r, format, strings.Join(names, ", ")))
	}
}

// canAvoid reports whether some valid content has none of the chosen elements.
func (c *comparison) canAvoid(p *particle, chosen func(*particle) bool) bool {
	c.steps++
	switch {
	case p.min == 0:
		return true
	case !p.isGroup():
		return !chosen(p)
	case p.branches():
		return slices.ContainsFunc(p.children, func(child *particle) bool { return c.canAvoid(child, chosen) })
	}
	return !slices.ContainsFunc(p.children, func(child *particle) bool { return !c.canAvoid(child, chosen) })
}

func eachElement(p *particle, visit func(*particle)) {
	if !p.isGroup() {
		visit(p)
	}
	for _, child := range p.children {
		eachElement(child, visit)
	}
}
