package scalar

import (
	"encoding/base64"
	"iter"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/analysis/pattern"
	"github.com/xrcat/xrcat/internal/analysis/work"
)

// The longest text, and the most digits, that a value is made to have.
const (
	maxSampleLength = 1 << 18
	maxSampleDigits = 400
)

// Sample gives a plain value of one of the types, other than those already used.
func (c *Checker) Sample(types []*Type, used ...string) (text string, found bool) {
	for _, t := range types {
		// A value that is not among the used ones is a value that breaks an enumeration of them.
		unused := &Facet{Aspect: Enumeration, Values: used}
		evidence := c.search(t, t.With(unused), unused)
		if evidence.Example != nil {
			return *evidence.Example, true
		}
	}
	return "", false
}

// Edges gives the values of a type that lie nearest to its own limits and to those of other types.
func (c *Checker) Edges(t *Type, others []*Type, limit int) (values []string) {
	facets := slices.Clone(t.facets)
	for _, other := range others {
		facets = append(facets, other.facets...)
	}
	for text := range c.candidates(t, facets) {
		if c.Accepts([]*Type{t}, text) == work.Yes && !slices.Contains(values, text) {
			values = append(values, text)
		}
		if len(values) == limit {
			break
		}
	}
	return values
}

// candidates yields texts that may be values of the type: its samples first, and then those at and beside the limit
// of each facet. If a number or a date of the type can break one of those facets, one of the candidates does.
func (c *Checker) candidates(t *Type, facets []*Facet) iter.Seq[string] {
	return func(yield func(string) bool) {
		each := func(texts []string) bool {
			for _, text := range texts {
				if !c.budget.Spend(1) || !yield(text) {
					return false
				}
			}
			return true
		}
		for _, f := range slices.Backward(t.facets) {
			if f.builtin != nil && !each(f.builtin.samples) {
				return
			}
		}
		if t.base().family == lists && !each(c.ofLength(t, 1)) {
			return
		}
		steps := t.steps(facets)
		for _, f := range facets {
			if !each(c.edgesOf(t, f, steps)) {
				return
			}
			for _, value := range f.Values {
				if !each([]string{value}) || !each(c.around(t, value, steps)) {
					return
				}
			}
		}
		each(c.around(t, "0", steps))
	}
}

func (c *Checker) edgesOf(t *Type, f *Facet, steps []*big.Rat) []string {
	n, _ := f.count()
	switch f.Aspect {
	case Builtin, Format:
		return slices.Concat(c.around(t, f.builtin.most, steps), c.around(t, f.builtin.least, steps))
	case Minimum, Maximum, MultipleOf:
		return c.around(t, f.Text, steps)
	case MinLength:
		return slices.Concat(c.ofLength(t, n-1), c.ofLength(t, n))
	case MaxLength:
		return slices.Concat(c.ofLength(t, n+1), c.ofLength(t, n))
	case TotalDigits:
		var edges []string
		for _, step := range steps {
			// With the decimals of the step, this number has one digit too many.
			edge := "1" + strings.Repeat("0", max(0, min(n, maxSampleDigits)-decimals(step)))
			edges = slices.Concat(edges, c.around(t, edge, steps), c.around(t, "-"+edge, steps))
		}
		return edges
	}
	return nil
}

// steps gives the distances at which to try numbers beside a limit, the roundest first.
func (t *Type) steps(facets []*Facet) []*big.Rat {
	// unit divides every value of the type, if some number does.
	var unit *big.Rat
	for _, f := range t.facets {
		n, known := f.count()
		switch {
		case f.builtin != nil && f.builtin.whole:
			unit = commonMultiple(unit, big.NewRat(1, 1))
		case f.Aspect == FractionDigits && known:
			unit = commonMultiple(unit, tenths(n))
		case f.Aspect == MultipleOf && t.limit(f) != nil && t.limit(f).Sign() > 0:
			unit = commonMultiple(unit, t.limit(f))
		}
	}
	if unit != nil {
		return []*big.Rat{commonMultiple(unit, big.NewRat(1, 1)), unit}
	}
	// Otherwise a step must be finer than each limit, to land between two of them.
	places := []int{0, 1}
	for _, f := range facets {
		if f.Aspect == FractionDigits || f.Aspect == TotalDigits {
			n, _ := f.count()
			places = append(places, n, n+1)
		} else if limit := parseNumber(f.Text); limit != nil {
			places = append(places, decimals(limit)+1)
		}
	}
	slices.Sort(places)
	var steps []*big.Rat
	for _, n := range slices.Compact(places) {
		steps = append(steps, tenths(n))
	}
	return steps
}

// tenths gives 10 to the power of -n.
func tenths(n int) *big.Rat {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(min(n, maxSampleDigits))), nil)
	return new(big.Rat).SetFrac(big.NewInt(1), power)
}

// commonMultiple gives the least number that both divide. The first can be nil.
func commonMultiple(a, b *big.Rat) *big.Rat {
	if a == nil {
		return b
	}
	ratio := new(big.Rat).Quo(a, b)
	return new(big.Rat).Mul(a, new(big.Rat).SetInt(ratio.Denom()))
}

// around gives the numbers or the moments at and beside a limit.
func (c *Checker) around(t *Type, limit string, steps []*big.Rat) (near []string) {
	if t.base().family == moments {
		return t.base().momentsAround(limit)
	}
	point := parseNumber(limit)
	if point == nil {
		return nil
	}
	for _, step := range steps {
		if !c.budget.Spend(8*numberSteps + len(limit)) {
			break
		}
		ratio := new(big.Rat).Quo(point, step)
		below := new(big.Int).Div(ratio.Num(), ratio.Denom())
		for _, offset := range []int64{0, 1, -1, 2} {
			multiple := new(big.Rat).SetInt(new(big.Int).Add(below, big.NewInt(offset)))
			near = append(near, spell(multiple.Mul(multiple, step)))
		}
	}
	return near
}

func (b *builtin) momentsAround(limit string) []string {
	moment, layout, valid := b.moment(limit)
	if !valid {
		return nil
	}
	near := []string{limit}
	for _, sign := range []int{1, -1} {
		second := moment.Add(time.Duration(sign) * time.Second)
		for _, other := range []time.Time{second, moment.AddDate(0, 0, sign), moment.AddDate(0, sign, 0), moment.AddDate(sign, 0, 0)} {
			near = append(near, other.Format(layout))
		}
	}
	return near
}

// ofLength gives a text with n characters, bytes or items, if one can be made.
func (c *Checker) ofLength(t *Type, n int) []string {
	if n < 0 || n > maxSampleLength || !c.budget.Spend(n/16) {
		return nil
	}
	switch t.base().family {
	case hexBytes:
		return []string{strings.Repeat("61", n)}
	case base64Bytes:
		return []string{base64.StdEncoding.EncodeToString([]byte(strings.Repeat("a", n)))}
	case lists:
		item, _ := c.Sample(t.items)
		return c.listOf(item, n)
	}
	return []string{strings.Repeat("a", n)}
}

func (c *Checker) listOf(item string, n int) []string {
	if n*len(item) > maxSampleLength || !c.budget.Spend(n) {
		return nil
	}
	return []string{strings.TrimSpace(strings.Repeat(item+" ", n))}
}

// lengths gives the least and the greatest length that the facets allow.
func (t *Type) lengths() (least, most int) {
	most = unlimited
	for _, f := range t.facets {
		n, known := f.count()
		if known && f.Aspect == MinLength {
			least = max(least, n)
		} else if known && f.Aspect == MaxLength {
			most = min(most, n)
		}
	}
	return least, most
}

// query describes the texts of a type, as far as patterns and lengths can. It may take in more texts, but never fewer.
func (c *Checker) query(t *Type) pattern.Query {
	q := pattern.Query{MaxLength: unlimited}
	if t.IsText() {
		q.MinLength, q.MaxLength = t.lengths()
	}
	if t.WhiteSpace == "collapse" {
		q.Match = append(q.Match, c.Patterns.XSD(`([^ ]+( [^ ]+)*)?`))
	}
	for _, f := range t.facets {
		if f.builtin != nil && f.builtin.spelling != "" {
			q.Match = append(q.Match, c.Patterns.XSD(f.builtin.spelling))
		} else if f.Aspect == Pattern && f.Pattern.Readable() {
			q.Match = append(q.Match, f.Pattern)
		} else if f.Aspect == Exclusion {
			q.Avoid = append(q.Avoid, c.Patterns.OneOf(f.Values))
		}
	}
	return q
}
