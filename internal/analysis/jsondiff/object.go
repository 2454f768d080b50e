package jsondiff

import (
	"cmp"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/pattern"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

func (c *Comparer) compareObjects(p *Pair, old, changed *jsontype.Case) {
	sent, _ := typegraph.Roles(c.side, old, changed)
	c.compareCounts(p, old, changed, counted{"properties", "minProperties", "maxProperties", minProperties, maxProperties}, func(count int) value {
		return sent.Fill(sent.Sample(), count)
	})
	names := slices.Concat(old.Names, absent(changed.Names, old.Names))
	for _, name := range names {
		if c.budget.Spend(10) {
			c.compareProperty(p, old, changed, name)
		}
	}
	c.compareUndeclared(p, old, changed, names)
	c.compareNeeds(p, old, changed)
	c.compareTags(p, old, changed)
}

// A property is what one version of an object says of a name.
type property struct {
	*jsontype.Type
	declared, required bool
}

func propertyOf(object *jsontype.Case, name string) property {
	return property{object.Member(name), object.Declaration(name) != nil, object.Listed(name)}
}

func (c *Comparer) compareProperty(p *Pair, old, changed *jsontype.Case, name string) {
	was, is := propertyOf(old, name), propertyOf(changed, name)
	sentObject, _ := typegraph.Roles(c.side, old, changed)
	sent, taken := typegraph.Roles(c.side, was, is)
	r, message := presenceChange(was, is)
	found := change{
		Rule: r, Field: name, Message: message, Examples: only(sentObject.Sample),
		Edit: typegraph.Edit{Old: old.Declaration(name), New: changed.Declaration(name)},
	}
	if sent.declared && !sent.Hidden() && !sent.IsNever() && !taken.declared && taken.IsNever() {
		found.Level = verdict.Breaking
		found.Message += choose(c.breaks(true), ", and the object takes no other properties", ", and the object took no other properties")
		found.Examples = only(func() value { return sentObject.Object(name, sent.Sample()) })
	}
	if message != "" {
		p.Note(found)
	}
	// An open object allows anything under a name that it does not declare, but no sender is taken to make use of that.
	described := func(x property) bool { return !x.Hidden() && (x.declared || !x.IsAny() && !x.IsNever()) }
	if described(was) && described(is) {
		c.linkProperty(p, old, changed, name, name)
	}
}

func (c *Comparer) linkProperty(p *Pair, old, changed *jsontype.Case, name, label string) {
	sent, _ := typegraph.Roles(c.side, old, changed)
	p.Link(link{Name: label, To: c.Pair(old.Member(name), changed.Member(name)), Wrap: func(member value) value {
		if member == nil {
			return nil
		}
		return sent.Object(name, member)
	}})
}

// presenceChange says how a property came, went or became required. The message is empty if it did none of that.
func presenceChange(was, is property) (r rule, message string) {
	pick := func(first bool, a, b rule) rule {
		if first {
			return a
		}
		return b
	}
	wasThere, isThere := was.declared && !was.Hidden(), is.declared && !is.Hidden()
	switch {
	case !wasThere && !isThere:
		return rule{}, ""
	case !was.declared && is.required:
		return pick(is.Keyword("default") != nil, defaultedAdded, requiredAdded), "is new and required"
	case !was.declared:
		return optionalAdded, "is new and optional"
	case !is.declared:
		return pick(was.required, requiredRemoved, optionalRemoved), "was removed"
	case !isThere:
		return pick(was.required, requiredHidden, optionalHidden), "is now marked as not to be sent this way"
	case !wasThere:
		return pick(is.required, requiredRevealed, optionalRevealed), "was marked as not to be sent this way, and is now " + choose(is.required, "required", "optional")
	case is.required && !was.required:
		return pick(is.Keyword("default") != nil, defaultedNeeded, becameRequired), "was optional and is now required"
	case was.required && !is.required:
		return becameOptional, "was required and is now optional"
	}
	return rule{}, ""
}

// compareUndeclared compares what two objects allow under other names than the declared ones.
// One name stands for those that each of patternProperties matches, and one for all the rest.
func (c *Comparer) compareUndeclared(p *Pair, old, changed *jsontype.Case, declared []string) {
	patterns := slices.Concat(old.NamePatterns(), changed.NamePatterns())
	other := "other"
	for slices.Contains(declared, other) {
		other += "_"
	}
	names := []string{other}
	if len(patterns) > 0 {
		names = c.namesFor(p, patterns, c.scalars.Patterns.OneOf(declared))
	}
	sent, _ := typegraph.Roles(c.side, old, changed)
	for _, name := range names {
		was, is := old.Member(name), changed.Member(name)
		switch {
		case was.IsNever() != is.IsNever():
			p.Note(change{
				Rule: closedRules.pick(is.IsNever()), Edit: editOf(old, changed, "additionalProperties", "unevaluatedProperties"),
				Message:  choose(is.IsNever(), "can no longer have", "can now have") + " other properties than those that it names",
				Examples: only(func() value { return sent.Sample().With(name, sent.Member(name).Sample()) }),
			})
		case !was.IsAny() || !is.IsAny():
			c.linkProperty(p, old, changed, name, "*")
		}
	}
}

// namesFor finds undeclared names that tell the patterns apart.
func (c *Comparer) namesFor(p *Pair, patterns []*pattern.Pattern, declared *pattern.Pattern) (names []string) {
	search := func(match []*pattern.Pattern, avoid ...*pattern.Pattern) {
		query := pattern.Query{Match: match, Avoid: append(slices.Clip(avoid), declared), MinLength: 1, MaxLength: jsontype.Unlimited}
		name, answer := c.scalars.Patterns.Search(query)
		if answer == work.Yes && !slices.Contains(names, name) {
			names = append(names, name)
		} else if answer == work.Unknown {
			p.Note(unjudged("the keyword patternProperties", "has patternProperties that could not be compared"))
		}
	}
	search(nil, patterns...)
	for i := range patterns {
		search(patterns[i : i+1])
		for j := 0; j < len(patterns) && !c.budget.Spent(); j++ {
			if patterns[j] != patterns[i] {
				search(patterns[i:i+1], patterns[j])
			}
		}
	}
	return names
}

// compareNeeds compares dependentRequired.
func (c *Comparer) compareNeeds(p *Pair, old, changed *jsontype.Case) {
	sent, _ := typegraph.Roles(c.side, old, changed)
	note := func(object, other *jsontype.Case, tighter bool) {
		for _, needs := range absent(object.Needs(), other.Needs()) {
			if other.Requires(needs[1]) {
				continue
			}
			p.Note(change{
				Rule: needsRules.pick(tighter), Field: needs[1], Edit: editOf(old, changed, "dependentRequired"),
				Message:  choose(tighter, "is now", "is no longer") + " required wherever " + needs[0] + " is present",
				Examples: only(func() value { return sent.Object(needs[0], sent.Member(needs[0]).Sample()) }),
			})
		}
	}
	note(changed, old, true)
	note(old, changed, false)
}

// compareTags compares what a discriminator asks of two objects. Validators pass over discriminators, so there is no witness.
func (c *Comparer) compareTags(p *Pair, old, changed *jsontype.Case) {
	was, is := old.Tag(), changed.Tag()
	if was == nil && is == nil {
		return
	}
	if was == nil || is == nil {
		c.noteLoneTag(p, old, changed, cmp.Or(was, is))
		return
	}
	edit := typegraph.Edit{Old: was.Origin, New: is.Origin}
	if was.Property != is.Property {
		p.Note(change{Rule: tagRenamed, Edit: edit, Message: "was told apart by " + was.Property + " and is now told apart by " + is.Property})
		return
	}
	if lost := absent(was.Values, is.Values); lost != nil {
		p.Note(change{Rule: mappingRules.tighter, Field: was.Property, Edit: edit, Message: "can no longer select its alternative with " + scalar.Quote(lost)})
	}
	if gained := absent(is.Values, was.Values); gained != nil {
		p.Note(change{Rule: mappingRules.looser, Field: was.Property, Edit: edit, Message: "can now select its alternative with " + scalar.Quote(gained)})
	}
}

// noteLoneTag reports a discriminator that only one version has.
func (c *Comparer) noteLoneTag(p *Pair, old, changed *jsontype.Case, tag *jsontype.Tag) {
	added := changed.Tag() != nil
	found := change{
		Rule: tagRules.pick(added), Level: verdict.Info, Edit: typegraph.Edit{New: tag.Origin},
		Message: choose(added, "is now", "is no longer") + " told apart by " + tag.Property,
	}
	sent, _ := typegraph.Roles(c.side, old, changed)
	if constants, _ := sent.Constants(tag.Property); c.breaks(added) && (constants == nil || absent(constants, tag.Values) != nil) {
		found.Level = verdict.Warning
	}
	p.Note(found)
}
