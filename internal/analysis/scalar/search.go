package scalar

import (
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/work"
)

// Evidence says whether one type has values that another refuses.
type Evidence struct {
	Answer work.Answer
	// Example is such a value, if one was found.
	Example *string
	// Values lists them all, if the first type has an enumeration.
	Values []string
}

func proof(example string) Evidence { return Evidence{Answer: work.Yes, Example: &example} }

// breach says whether a value of sent can break one facet of taken.
func (c *Checker) breach(sent, taken *Type, f *Facet) Evidence {
	if implied(sent, taken, f) {
		return Evidence{Answer: work.No}
	}
	evidence := c.search(sent, taken, f)
	// A new or tighter facet is taken at its word unless it is shown to be harmless. A pattern that
	// replaces another, or a limit that cannot be read, may as well be looser as tighter.
	unclear := f.Aspect == Pattern || f.Text != "" && f.builtin == nil && taken.limit(f) == nil
	if evidence.Answer == work.Unknown && (!unclear || !replaces(sent, taken, f)) {
		evidence.Answer = work.Yes
	}
	return evidence
}

// replaces reports whether sent has a facet of the same aspect that taken lacks.
func replaces(sent, taken *Type, f *Facet) bool { return lastOf(missing(sent, taken), f.Aspect) != nil }

// implied reports whether sent has a facet that plainly asks as much as f does.
func implied(sent, taken *Type, f *Facet) bool {
	return slices.ContainsFunc(sent.facets, func(own *Facet) bool {
		if f.builtin != nil {
			return own.builtin != nil && f.builtin.includes(own.builtin)
		}
		if own.Aspect != f.Aspect || sent.base().family != taken.base().family {
			return false
		}
		if own.sameAs(f) {
			return true
		}
		ownLimit, limit := parseNumber(own.Text), parseNumber(f.Text)
		if ownLimit == nil || limit == nil {
			return false
		}
		switch f.Aspect {
		case MinLength, Minimum:
			return ownLimit.Cmp(limit) > 0
		case MaxLength, Maximum, FractionDigits, TotalDigits:
			return ownLimit.Cmp(limit) < 0
		}
		return false
	})
}

func (f *Facet) sameAs(other *Facet) bool {
	return f.Aspect == other.Aspect && f.Text == other.Text && f.Exclusive == other.Exclusive && slices.Equal(f.Values, other.Values)
}

// search looks for a value of sent that breaks one facet of taken.
func (c *Checker) search(sent, taken *Type, f *Facet) Evidence {
	if values, finite := c.Values(sent); finite {
		answer := work.No
		for _, value := range values {
			held := c.holds(taken, f, value, false)
			if held == work.No {
				return proof(value)
			}
			if held == work.Unknown {
				answer = work.Unknown
			}
		}
		return Evidence{Answer: answer}
	}
	if f.Aspect == Builtin && f.builtin.family == lists {
		return c.searchItems(sent, taken)
	}
	// Where only a pattern of sent stops a candidate, a value that is no candidate may still get through.
	unpatterned := []*Type{{facets: slices.DeleteFunc(slices.Clone(sent.facets), isPattern), items: sent.items, WhiteSpace: sent.WhiteSpace}}
	conclusive := candidatesSuffice(sent, taken, f)
	for text := range c.candidates(sent, slices.Concat([]*Facet{f}, sent.facets, taken.facets)) {
		if c.holds(taken, f, text, false) != work.No || c.Accepts(unpatterned, text) == work.No {
			continue
		}
		if c.Accepts([]*Type{sent}, text) != work.No {
			return proof(text)
		}
		conclusive = conclusive && f.Aspect == Exclusion
	}
	if conclusive {
		return Evidence{Answer: work.No}
	}
	return c.searchTexts(sent, taken, f)
}

func isPattern(f *Facet) bool { return f.Aspect == Pattern }

// candidatesSuffice reports whether some candidate breaks the facet if any value does.
func candidatesSuffice(sent, taken *Type, f *Facet) bool {
	family := sent.base().family
	n, _ := f.count()
	switch {
	case f.Aspect == Exclusion:
		return true
	case f.Aspect == Pattern || family != taken.base().family:
		return false
	case f.Aspect == MinLength || f.Aspect == MaxLength:
		return family != texts && n < maxSampleLength
	case f.builtin != nil:
		// A decimal without decimals may be spelt "1.0", which is no integer. Clients are not taken to do that.
		return family == numbers
	}
	return family == numbers || family == moments && f.Aspect != Enumeration
}

// searchTexts is search by means of patterns.
func (c *Checker) searchTexts(sent, taken *Type, f *Facet) Evidence {
	q := c.query(sent)
	n, isCount := f.count()
	// exact says that the query finds every text that breaks the facet.
	exact := true
	switch {
	case f.Aspect == Pattern:
		q.Avoid = append(q.Avoid, f.Pattern)
	case f.Aspect == Enumeration && len(f.Values) > 0:
		q.Avoid = append(q.Avoid, c.Patterns.OneOf(f.Values))
	case f.Aspect == MinLength && isCount && taken.IsText():
		q.MaxLength = min(q.MaxLength, n-1)
	case f.Aspect == MaxLength && isCount && taken.IsText():
		q.MinLength = max(q.MinLength, n+1)
	case f.builtin != nil && f.builtin.spelling != "":
		q.Avoid = append(q.Avoid, c.Patterns.XSD(f.builtin.spelling))
		exact = f.builtin.least == "" && f.builtin.most == ""
	default:
		exact = false
	}
	// An empty text is a poor example, so it comes last.
	filled := q
	filled.MinLength = max(1, q.MinLength)
	text, answer := c.Patterns.Search(filled)
	if answer != work.Yes && q.MinLength == 0 {
		q.MaxLength = min(q.MaxLength, 0)
		_, empty := c.Patterns.Search(q)
		answer = answer.Or(empty)
	}
	if answer == work.Yes && c.Accepts([]*Type{sent}, text) != work.No && c.holds(taken, f, text, false) == work.No {
		return proof(text)
	}
	if answer == work.No && exact {
		return Evidence{Answer: work.No}
	}
	return Evidence{}
}

// searchItems looks for a value of sent with an item that the list taken refuses.
func (c *Checker) searchItems(sent, taken *Type) Evidence {
	if sent.base().family != lists {
		return c.escape([]*Type{sent}, taken.items)
	}
	evidence := c.escape(sent.items, taken.items)
	if evidence.Example != nil {
		least, _ := sent.lengths()
		if list := c.listOf(*evidence.Example, max(1, least)); list != nil {
			return proof(list[0])
		}
	}
	return Evidence{Answer: evidence.Answer}
}

// escape says whether one union has a value that no alternative of another allows.
func (c *Checker) escape(sent, taken []*Type) Evidence {
	// The values of enumerations go into one set, so that a union of thousands of constants costs no more than one list of them.
	listed, open := map[string]bool{}, []*Type{}
	for _, t := range taken {
		values, finite := c.Values(t)
		if finite && len(taken) > 1 && t.base().family != numbers {
			for _, value := range values {
				listed[value] = true
			}
		} else {
			open = append(open, t)
		}
	}
	refused := func(text string) bool { return !listed[text] && c.Accepts(open, text) == work.No }
	result := Evidence{Answer: work.No}
	for _, t := range sent {
		values, finite := c.Values(t)
		for _, value := range values {
			if refused(value) {
				result.Values = append(result.Values, value)
			}
		}
		if !finite && result.Example == nil {
			evidence := c.escapeFrom(t, taken, refused)
			result.Answer = result.Answer.Or(evidence.Answer)
			result.Example = evidence.Example
		}
	}
	if len(result.Values) > 0 {
		result.Answer, result.Example = work.Yes, &result.Values[0]
	}
	return result
}

func (c *Checker) escapeFrom(sent *Type, taken []*Type, refused func(string) bool) Evidence {
	facets := slices.Clone(sent.facets)
	// Ranges of numbers that together cover sent are seen to do so by their edges alone.
	conclusive := sent.base().family == numbers && sent.facet(Pattern) == nil
	q := c.query(sent)
	textual := sent.IsText()
	for _, t := range taken {
		within := true
		for _, f := range t.facets {
			evidence := c.breach(sent, t, f)
			if evidence.Example != nil && refused(*evidence.Example) {
				return evidence
			}
			within = within && evidence.Answer == work.No
			conclusive = conclusive && f.Aspect != Pattern && f.Aspect != MultipleOf
		}
		if within || c.budget.Spent() {
			return Evidence{Answer: work.No}
		}
		facets = append(facets, t.facets...)
		if only := c.onlyPattern(t); only != nil {
			q.Avoid = append(q.Avoid, only)
		} else {
			textual = false
		}
	}
	for text := range c.candidates(sent, facets) {
		if c.Accepts([]*Type{sent}, text) != work.No && refused(text) {
			return proof(text)
		}
	}
	text, answer := c.Patterns.Search(q)
	if answer == work.Yes && c.Accepts([]*Type{sent}, text) != work.No && refused(text) {
		return proof(text)
	}
	if conclusive || textual && answer == work.No {
		return Evidence{Answer: work.No}
	}
	return Evidence{}
}
