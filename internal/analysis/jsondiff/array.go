package jsondiff

import (
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// compareCases compares two arrays or two objects.
func (c *Comparer) compareCases(p *Pair, old, changed *jsontype.Case) {
	if old.Literals != nil || changed.Literals != nil {
		c.compareLiterals(p, old, changed)
	}
	if old.Kind == jsontype.Array {
		c.compareArrays(p, old, changed)
	} else {
		c.compareObjects(p, old, changed)
	}
	// Where the sender lists its values, limits that they all meet are no harm.
	sent, taken := typegraph.Roles(c.side, old, changed)
	if sent.Literals != nil && len(taken.Type().Select(sent.Literals, jsontype.Strict, work.Yes)) == len(sent.Literals) {
		p.Limit(verdict.Info)
	}
}

// compareLiterals compares the enumerations that list whole arrays or objects.
func (c *Comparer) compareLiterals(p *Pair, old, changed *jsontype.Case) {
	sent, _ := typegraph.Roles(c.side, old, changed)
	found := change{Edit: editOf(old, changed, "enum", "const")}
	found.Examples = func() []value { return slices.Concat(sent.Literals, samples([]*jsontype.Case{sent})) }
	were, are := c.spellings(old.Literals), c.spellings(changed.Literals)
	note := func(r rule, message string) {
		found.Rule = r
		found.Message = message
		p.Note(found)
	}
	switch {
	case were == nil:
		note(enumRules.tighter, "must now be one of "+scalar.Quote(are))
	case are == nil:
		note(enumRules.looser, "no longer has to be one of "+scalar.Quote(were))
	default:
		if lost := absent(were, are); lost != nil {
			note(enumValueRules.tighter, "can no longer be "+scalar.Quote(lost))
		}
		if gained := absent(are, were); gained != nil {
			note(enumValueRules.looser, "can now also be "+scalar.Quote(gained))
		}
	}
}

func (c *Comparer) spellings(values []value) (texts []string) {
	for _, v := range values {
		texts = append(texts, v.Key())
		c.budget.Spend(len(texts[len(texts)-1]))
	}
	return texts
}

func (c *Comparer) compareArrays(p *Pair, old, changed *jsontype.Case) {
	sent, taken := typegraph.Roles(c.side, old, changed)
	c.compareCounts(p, old, changed, counted{"items", "minItems", "maxItems", minItems, maxItems}, func(count int) value {
		return sent.Array(count, -1, nil)
	})
	if was, is := old.Unique(), changed.Unique(); (was == nil) != (is == nil) && sent.Max > 1 {
		p.Note(change{
			Rule: uniqueRules.pick(is != nil), Edit: typegraph.Edit{Old: was, New: is}, Examples: only(sent.Repeated),
			Message: choose(is != nil, "can no longer have the same item twice", "can now have the same item twice"),
		})
	}
	// The item after the longer tuple stands for all the rest.
	rest := max(old.Prefix(), changed.Prefix())
	for index := 0; index <= rest && index < min(sent.Max, taken.Max) && !c.budget.Spent(); index++ {
		name := "[]"
		if index < rest {
			name = fmt.Sprintf("[%d]", index)
		}
		wrap := func(item value) value { return sent.Array(max(sent.Min, index+1), index, item) }
		p.Link(link{Name: name, To: c.Pair(old.Item(index), changed.Item(index)), Wrap: wrap})
	}
}

// counted describes the limits on the number of an array's items, or of an object's properties.
type counted struct {
	what, leastKeyword, mostKeyword string
	least, most                     limit
}

// compareCounts compares such limits. Sized makes a value of the sender with that many members.
func (c *Comparer) compareCounts(p *Pair, old, changed *jsontype.Case, counts counted, sized func(count int) value) {
	sent, taken := typegraph.Roles(c.side, old, changed)
	note := func(l limit, keyword, bound string, was, is, none int, tighter bool, example int) {
		message := fmt.Sprintf("had to have %s %d %s and must now have %[1]s %[4]d", bound, was, counts.what, is)
		if was == none {
			message = fmt.Sprintf("must now have %s %d %s", bound, is, counts.what)
		} else if is == none {
			message = fmt.Sprintf("no longer has to have %s %d %s", bound, was, counts.what)
		}
		p.Note(change{
			Rule: l.pick(was != none && is != none, tighter), Message: message,
			Edit: editOf(old, changed, keyword), Examples: only(func() value { return sized(example) }),
		})
	}
	// A limit can follow from other keywords, and then stating it changes nothing.
	if old.Min != changed.Min && max(old.Min, changed.Min) > min(old.Least(), changed.Least()) {
		note(counts.least, counts.leastKeyword, "at least", old.Min, changed.Min, 0, changed.Min > old.Min, sent.Min)
	}
	if old.Max != changed.Max && min(old.Max, changed.Max) < max(old.Most(), changed.Most()) {
		note(counts.most, counts.mostKeyword, "at most", old.Max, changed.Max, jsontype.Unlimited, changed.Max < old.Max, max(sent.Min, taken.Max+1))
	}
}
