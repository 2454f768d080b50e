package scalar

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xrcat/xrcat/internal/analysis/pattern"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
)

// A Checker answers questions about types within a budget. It serves one goroutine.
type Checker struct {
	Patterns *pattern.Library
	budget   *work.Budget
}

// NewChecker gives a checker that charges its work to the budget.
func NewChecker(budget *work.Budget) *Checker { return &Checker{pattern.NewLibrary(budget), budget} }

// Accepts says whether one of the types allows the text.
func (c *Checker) Accepts(types []*Type, text string) work.Answer {
	return c.accepts(types, text, false)
}

// Tolerates is Accepts for a validator that checks no more than it must. Such a validator passes a malformed URI, for instance.
func (c *Checker) Tolerates(types []*Type, text string) work.Answer {
	return c.accepts(types, text, true)
}

func (c *Checker) accepts(types []*Type, text string, lenient bool) work.Answer {
	accepted := work.No
	for _, t := range types {
		all := work.Yes
		for i := 0; i < len(t.facets) && all != work.No; i++ {
			all = all.And(c.holds(t, t.facets[i], text, lenient))
		}
		accepted = accepted.Or(all)
	}
	return accepted
}

// holds says whether a text meets one facet of a type.
func (c *Checker) holds(t *Type, f *Facet, text string, lenient bool) work.Answer {
	if !c.budget.Spend(2 + len(text)/16) {
		return work.Unknown
	}
	if t.WhiteSpace == "collapse" {
		text = description.Fold(text)
	}
	switch f.Aspect {
	case Builtin, Format:
		return c.isOf(t, f.builtin, text, lenient)
	case Enumeration, Exclusion:
		return work.AnswerOf(c.keysOf(t, f)[c.key(t, text)] == (f.Aspect == Enumeration))
	case Pattern:
		return f.Pattern.Matches(text)
	case MinLength, MaxLength:
		limit, known := f.count()
		if !known {
			return work.Unknown
		}
		return work.AnswerOf(f.Aspect == MinLength && t.length(text) >= limit || f.Aspect == MaxLength && t.length(text) <= limit)
	}
	c.budget.Spend(numberSteps)
	return t.measure(f, text)
}

// numberSteps is the cost of reading a number exactly.
const numberSteps = 10

func (c *Checker) isOf(t *Type, b *builtin, text string, lenient bool) work.Answer {
	for lenient && b.advisory {
		b = builtins[b.parent]
	}
	answer := work.Yes
	if b.spelling != "" {
		answer = c.Patterns.XSD(b.spelling).Matches(text)
	}
	switch {
	case answer != work.Yes:
	case b.family == lists:
		for item := range strings.FieldsSeq(text) {
			answer = answer.And(c.accepts(t.items, item, lenient))
		}
	case b.family == moments:
		_, _, valid := b.moment(text)
		answer = work.AnswerOf(valid)
	case b.least != "" || b.most != "":
		c.budget.Spend(3 * numberSteps)
		n, least, most := parseNumber(text), parseNumber(b.least), parseNumber(b.most)
		if n == nil {
			return work.Unknown
		}
		answer = work.AnswerOf((least == nil || n.Cmp(least) >= 0) && (most == nil || n.Cmp(most) <= 0))
	}
	return answer
}

// measure says whether a text meets a facet that speaks of its amount.
func (t *Type) measure(f *Facet, text string) work.Answer {
	n, limit := t.amount(text), t.limit(f)
	if n == nil || limit == nil {
		return work.Unknown
	}
	most, _ := f.count()
	switch f.Aspect {
	case Minimum:
		return work.AnswerOf(n.Cmp(limit) > 0 || n.Cmp(limit) == 0 && !f.Exclusive)
	case Maximum:
		return work.AnswerOf(n.Cmp(limit) < 0 || n.Cmp(limit) == 0 && !f.Exclusive)
	case MultipleOf:
		return work.AnswerOf(limit.Sign() == 0 || n.Quo(n, limit).IsInt())
	case FractionDigits:
		return work.AnswerOf(decimals(n) <= most)
	}
	digits := strings.ReplaceAll(strings.TrimLeft(spell(n), "-0"), ".", "")
	return work.AnswerOf(len(digits) <= most)
}

// count reads a length or a number of digits.
func (f *Facet) count() (n int, known bool) {
	n, err := strconv.Atoi(f.Text)
	return min(n, unlimited-1), err == nil && n >= 0
}

const unlimited = 1 << 30

func (t *Type) length(text string) int {
	switch t.base().family {
	case hexBytes:
		return len(text) / 2
	case base64Bytes:
		return len(strings.TrimRight(text, "=")) * 3 / 4
	case lists:
		return len(strings.Fields(text))
	}
	return utf8.RuneCountInString(text)
}

// amount gives a value's place in its order: a number itself, or the seconds of a moment. It is nil if there is none.
func (t *Type) amount(text string) *big.Rat {
	if t.base().family != moments {
		return parseNumber(text)
	}
	moment, _, valid := t.base().moment(text)
	if !valid {
		return nil
	}
	return big.NewRat(moment.UnixMilli(), 1000)
}

func (t *Type) limit(f *Facet) *big.Rat {
	if f.number == nil {
		f.number = t.amount(f.Text)
	}
	return f.number
}

// moment reads a date or a time, and gives the layout that it has.
func (b *builtin) moment(text string) (moment time.Time, layout string, valid bool) {
	for _, layout := range []string{b.layout, b.layout + "Z07:00"} {
		if moment, err := time.Parse(layout, text); err == nil {
			// XML Schema has no year 0.
			return moment, layout, !strings.HasPrefix(text, "0000")
		}
	}
	return time.Time{}, "", false
}

// plainNumber keeps out numbers such as 1e999999999, which take gigabytes to write out.
var plainNumber = regexp.MustCompile(`^[-+]?\d{0,400}\.?\d{0,400}([eE][-+]?\d{1,3})?$`)

func parseNumber(text string) *big.Rat {
	if small, err := strconv.ParseInt(text, 10, 64); err == nil {
		return new(big.Rat).SetInt64(small)
	}
	if text == "" || !plainNumber.MatchString(text) {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

// SpellNumber writes a number in the one way that this package does: without an exponent or needless zeros.
func SpellNumber(text string) string {
	if n := parseNumber(text); n != nil {
		return spell(n)
	}
	return text
}

func spell(n *big.Rat) string { return n.FloatString(decimals(n)) }

func decimals(n *big.Rat) int {
	count, _ := n.FloatPrec()
	return count
}

// key is equal for the spellings of one value.
func (c *Checker) key(t *Type, text string) string {
	if t.WhiteSpace == "collapse" {
		text = description.Fold(text)
	}
	if t.base().family != numbers {
		return text
	}
	c.budget.Spend(numberSteps)
	return SpellNumber(text)
}

func (c *Checker) keysOf(t *Type, f *Facet) map[string]bool {
	if f.keys == nil {
		c.budget.Spend(len(f.Values))
		f.keys = make(map[string]bool, len(f.Values))
		for _, value := range f.Values {
			f.keys[c.key(t, value)] = true
		}
	}
	return f.keys
}

// Values lists every value of a type that has an enumeration or is a boolean. For any other type, finite is false.
func (c *Checker) Values(t *Type) (values []string, finite bool) {
	listed := t.base().samples
	if enumeration := t.facet(Enumeration); enumeration != nil {
		listed = enumeration.Values
	} else if t.base().family != booleans {
		return nil, false
	}
	if t.valuesKnown {
		return t.values, true
	}
	self := []*Type{t}
	for _, value := range listed {
		if c.Accepts(self, value) != work.No {
			values = append(values, value)
		}
	}
	t.values = values
	t.valuesKnown = !c.budget.Spent()
	return values, true
}
