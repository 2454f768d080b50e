package contract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

func changeOf(r *schemaRule, format string, names ...string) change {
	return change{rule: r, message: sentence(format, names...)}
}

func (c change) capped(level Level) change {
	c.atMost = level
	return c
}

// note records changes of a member, or with nil of the shape itself.
func (c *comparison) note(p *pair, member *particle, changes ...change) {
	for _, found := range changes {
		c.steps += 50
		found.field = label(member)
		p.changes = append(p.changes, found)
	}
}

var labelPrefixes = map[kind]string{attribute: "@", anyAttribute: "@", header: "header:", attachment: "attachment:", fault: "fault:"}

func label(p *particle) string {
	if p == nil {
		return ""
	}
	return labelPrefixes[p.kind] + clip(p.name, 200)
}

// A couple is a member as it was and as it is.
type couple struct{ old, changed *particle }

// couples matches members by name: first within their namespace, then across namespaces.
func couples(old, changed []*particle) (kept []couple, removed, added []*particle) {
	if slices.EqualFunc(old, changed, func(a, b *particle) bool { return a.kind == b.kind && a.name == b.name && a.space == b.space }) {
		for i := range old {
			kept = append(kept, couple{old[i], changed[i]})
		}
		return kept, nil, nil
	}
	type key struct {
		kind        kind
		name, space string
	}
	partner, taken := map[*particle]*particle{}, map[*particle]bool{}
	for _, keyOf := range []func(*particle) key{
		func(p *particle) key { return key{p.kind, p.name, p.space} },
		func(p *particle) key { return key{p.kind, p.name, ""} },
	} {
		free := map[key][]*particle{}
		for _, p := range changed {
			if !taken[p] {
				free[keyOf(p)] = append(free[keyOf(p)], p)
			}
		}
		for _, p := range old {
			if candidates := free[keyOf(p)]; partner[p] == nil && len(candidates) > 0 {
				partner[p], taken[candidates[0]], free[keyOf(p)] = candidates[0], true, candidates[1:]
			}
		}
	}
	for _, p := range old {
		if partner[p] != nil {
			kept = append(kept, couple{p, partner[p]})
		} else {
			removed = append(removed, p)
		}
	}
	return kept, removed, slices.DeleteFunc(slices.Clone(changed), func(p *particle) bool { return taken[p] })
}

func (c *comparison) compareShapes(p *pair) {
	c.steps += 10 * (len(p.old.members) + len(p.changed.members))
	kept, removed, added := couples(p.old.members, p.changed.members)
	// Members may have moved to or from what cannot be seen.
	hidden := p.old.unresolved != p.changed.unresolved
	if hidden && p.old.node == nil && p.changed.node == nil {
		c.note(p, nil, unresolvedChange(p.old, p.changed))
	}
	oldOpen, newOpen := wildcards(p.old), wildcards(p.changed)
	for _, member := range removed {
		found := removedMember(member, p.side, c.changed.takes(newOpen, member))
		if hidden && p.changed.unresolved != "" {
			found.atMost = Warning
		}
		c.note(p, member, found)
	}
	for _, member := range added {
		found := addedMember(member, p.side, c.old.takes(oldOpen, member))
		if hidden && p.old.unresolved != "" {
			found.atMost = cmp.Or(found.atMost, Warning)
		}
		c.note(p, member, found)
	}
	for _, member := range kept {
		c.note(p, member.old, compareMembers(member.old, member.changed)...)
		c.compareTypes(p, member)
	}
	if !sameGroups(p.old.content, p.changed.content) {
		c.compareGroups(p, kept, removed, added)
	}
	if p.old.mixed && !p.changed.mixed {
		c.note(p, nil, changeOf(&wildcardNarrowed, "can no longer have text between its elements"))
	} else if p.changed.mixed && !p.old.mixed {
		c.note(p, nil, changeOf(&wildcardWidened, "can now have text between its elements"))
	}
}

// wildcards gives the members by which a shape takes elements and attributes that it does not name.
func wildcards(s *shape) (open []*particle) {
	for _, member := range s.members {
		if isWildcard(member) && len(open) < 10 {
			open = append(open, member)
		}
	}
	return open
}

// takes reports whether one of the wildcards allows the member.
func (x *schemas) takes(open []*particle, member *particle) bool {
	return slices.ContainsFunc(open, func(wildcard *particle) bool {
		if wildcard.kind == anyElement && member.kind != element || wildcard.kind == anyAttribute && member.kind != attribute {
			return false
		}
		own := x.homes[wildcard.declaration].namespace
		return slices.ContainsFunc(strings.Fields(cmp.Or(wildcard.declaration.Attr("namespace"), "##any")), func(allowed string) bool {
			switch allowed {
			case "##other":
				return member.space != own && member.space != ""
			case "##targetNamespace":
				return member.space == own
			case "##local":
				return member.space == ""
			}
			return allowed == "##any" || allowed == member.space
		})
	})
}

func isWildcard(p *particle) bool { return p.kind == anyElement || p.kind == anyAttribute }

func removedMember(member *particle, s side, stillTaken bool) change {
	found := changeOf(&optionalRemoved, "was removed")
	least, _ := member.occurs()
	switch {
	case isWildcard(member) && least == 0:
		return changeOf(&wildcardNarrowed, "was removed, so content that the schema does not name is no longer allowed")
	case member.kind == fault:
		return found.capped(Info)
	case least > 0:
		found.rule = &requiredRemoved
	}
	// A server ignores a header that it does not know.
	if s == inRequest && (stillTaken || member.kind == header) {
		return found.capped(Warning)
	}
	return found
}

func addedMember(member *particle, s side, wasTaken bool) change {
	found := changeOf(&optionalAdded, "is new and optional")
	least, _ := member.occurs()
	switch {
	case least > 0:
		found = changeOf(&requiredAdded, "is new and required")
	case isWildcard(member):
		return changeOf(&wildcardWidened, "is new, and allows content that the schema does not name")
	case member.kind == fault: // a client is ready for faults that it does not know
		return changeOf(&optionalAdded, "is new").capped(Warning)
	}
	if s == inResponse && (wasTaken || member.kind == header) {
		return found.capped(Info)
	}
	if s == inResponse && member.kind == attachment { // the body stays valid
		return found.capped(Warning)
	}
	// A client cannot get through X-Road without these, whatever the WSDL said.
	if member.kind == header && isXRoad(member.space) {
		return found.capped(Info)
	}
	return found
}

func times(n int64) string {
	switch n {
	case 1:
		return "once"
	case many:
		return "any number of times"
	}
	return strconv.FormatInt(n, 10) + " times"
}

func compareMembers(old, changed *particle) (changes []change) {
	add := func(r *schemaRule, format string, names ...string) {
		changes = append(changes, changeOf(r, format, names...))
	}
	if old.space != changed.space {
		add(&namespaceChanged, "moved from the namespace %q to %q", old.space, changed.space)
	}
	oldMin, oldMax := old.occurs()
	newMin, newMax := changed.occurs()
	switch {
	case oldMin == 0 && newMin > 0:
		add(&minRaised, "is now required")
	case oldMin > 0 && newMin == 0:
		add(&minLowered, "is no longer always present")
	case newMin > oldMin:
		add(&minRaised, "must now occur at least %s, not %s", times(newMin), times(oldMin))
	case newMin < oldMin:
		add(&minLowered, "must now occur at least %s, not %s", times(newMin), times(oldMin))
	}
	if newMax > oldMax {
		add(&maxRaised, "can now occur %s, not only %s", times(newMax), times(oldMax))
	} else if newMax < oldMax {
		add(&maxLowered, "can now occur only %s, not %s", times(newMax), times(oldMax))
	}
	if changed.nillable && !old.nillable {
		add(&nillableAdded, "can now be nil")
	} else if old.nillable && !changed.nillable {
		add(&nillableRemoved, "can no longer be nil")
	}
	if isWildcard(old) {
		return append(changes, compareWildcards(old.declaration, changed.declaration)...)
	}
	was, is := old.declaration.Attribute("", "fixed"), changed.declaration.Attribute("", "fixed")
	switch {
	case was == nil && is != nil:
		add(&facetTightened, "must now be %q", is.Text)
	case was != nil && is == nil:
		add(&facetLoosened, "is no longer always %q", was.Text)
	case was != nil && was.Text != is.Text:
		add(&typeReplaced, "was always %q and is now always %q", was.Text, is.Text)
	}
	if was, is := old.declaration.Attr("default"), changed.declaration.Attr("default"); was != is {
		add(&facetChanged, "had the default %q and now has %q", was, is)
	}
	return changes
}

func compareWildcards(old, changed *description.Node) (changes []change) {
	was, is := cmp.Or(old.Attr("namespace"), "##any"), cmp.Or(changed.Attr("namespace"), "##any")
	if was != is {
		r := &facetChanged
		if was == "##any" {
			r = &wildcardNarrowed
		} else if is == "##any" {
			r = &wildcardWidened
		}
		changes = append(changes, changeOf(r, "took content from %s and now takes it from %s", was, is))
	}
	was, is = cmp.Or(old.Attr("processContents"), "strict"), cmp.Or(changed.Attr("processContents"), "strict")
	if was != is {
		r, strictness := &wildcardWidened, []string{"skip", "lax", "strict"}
		if slices.Index(strictness, is) > slices.Index(strictness, was) {
			r = &wildcardNarrowed
		}
		changes = append(changes, changeOf(r, "had processContents %s and now has %s", was, is))
	}
	return changes
}

func unresolvedChange(old, changed *shape) change {
	return changeOf(&unresolvedType, "depended on %s outside the document and now depends on %s, so it cannot be compared",
		cmp.Or(old.unresolved, "nothing"), cmp.Or(changed.unresolved, "nothing"))
}

// compareTypes compares a member's text here, and links to the pair that compares its structure.
func (c *comparison) compareTypes(p *pair, member couple) {
	old, changed := c.old.shapeOf(member.old), c.changed.shapeOf(member.changed)
	if member.old.kind == attachment {
		if old.name != changed.name {
			c.note(p, member.old, changeOf(&mediaChanged, "was %s and is now %s", old.name, changed.name))
		}
		return
	}
	if old.unresolved != changed.unresolved {
		c.note(p, member.old, unresolvedChange(old, changed))
		if old.unresolved != "" && old.node == nil || changed.unresolved != "" && changed.node == nil {
			return
		}
	} else {
		c.note(p, member.old, c.compareContent(old, changed)...)
	}
	if takesAnything(old) || takesAnything(changed) || (old.value == nil) != (changed.value == nil) {
		return
	}
	if len(old.members)+len(changed.members) > 0 || old.mixed != changed.mixed {
		c.link(p, label(member.old), pairKey{old, changed, p.side, p.speculative})
	}
	c.compareSubtypes(p, member.old, old, changed)
}

func takesAnything(s *shape) bool { return s.value != nil && s.value.builtin == "anyType" }

func (c *comparison) link(from *pair, name string, key pairKey) {
	to := c.pair(key)
	from.links, to.users = append(from.links, link{name, to}), append(to.users, from)
}

// subtypes gives the types that a message can name in xsi:type where the schema says s.
func (x *schemas) subtypes(s *shape) (found []global) {
	if len(x.wsdl.derived) == 0 || s.node == nil || s.name == "" {
		return nil
	}
	seen := map[*description.Node]bool{s.node: true}
	for queue := []global{{s.node, x.homes[s.node]}}; len(queue) > 0; queue = queue[1:] {
		for _, g := range x.wsdl.derived[description.QName{Space: queue[0].schema.namespace, Local: queue[0].node.Attr("name")}] {
			if !seen[g.node] {
				seen[g.node], queue, found = true, append(queue, g), append(found, g)
			}
		}
	}
	return found
}

func (c *comparison) compareSubtypes(p *pair, member *particle, old, changed *shape) {
	if c.spent() {
		return
	}
	if changed.abstract && !old.abstract {
		c.note(p, member, changeOf(&typeNarrowed, "now has an abstract type, and must name a subtype in xsi:type"))
	} else if old.abstract && !changed.abstract {
		c.note(p, member, changeOf(&subtypeAdded, "no longer has an abstract type"))
	}
	were, are := c.old.subtypes(old), c.changed.subtypes(changed)
	if len(were)+len(are) == 0 {
		return
	}
	c.steps += 20 * (len(were) + len(are))
	left := map[string]global{}
	for _, g := range are {
		left[g.node.Attr("name")] = g
	}
	for _, was := range were {
		name := was.node.Attr("name")
		if is, kept := left[name]; kept {
			key := pairKey{c.old.define(was), c.changed.define(is), p.side, p.speculative || !old.abstract}
			c.link(p, label(member)+"["+clip(name, 200)+"]", key)
		} else if found := changeOf(&subtypeRemoved, "can no longer have the type %s", name); old.abstract {
			c.note(p, member, found)
		} else {
			c.note(p, member, found.capped(Warning))
		}
		delete(left, name)
	}
	for _, is := range are {
		if _, added := left[is.node.Attr("name")]; added && old.abstract {
			c.note(p, member, changeOf(&subtypeAdded, "can now have the type %s", is.node.Attr("name")))
		}
	}
}
