package contract

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// compareContent compares what two types allow as text.
func (c *comparison) compareContent(old, changed *shape) []change {
	switch {
	case old.value == nil && changed.value == nil:
		return nil
	case old.value != nil && changed.value != nil:
		return c.compareValues(old.value, changed.value, 0)
	case takesAnything(old):
		return []change{changeOf(&typeNarrowed, "could hold anything, and is now a given structure")}
	case takesAnything(changed):
		return []change{changeOf(&typeWidened, "was a given structure, and can now hold anything")}
	case old.value == nil:
		return []change{changeOf(&typeReplaced, "was a structure and is now a value of the type %s", changed.value.builtin)}
	}
	return []change{changeOf(&typeReplaced, "was a value of the type %s and is now a structure", old.value.builtin)}
}

func (c *comparison) compareValues(old, changed *value, depth int) []change {
	key := [2]*value{old, changed}
	changes, known := c.values[key]
	if known || c.spent() {
		return changes
	}
	if depth > maxIncludes {
		c.steps = maxCompareSteps + 1
		return nil
	}
	c.values[key] = nil // a union can name itself
	c.steps += 20 + 5*(len(old.enumeration)+len(changed.enumeration))
	changes = c.compareBuiltins(old, changed, depth)
	if len(changes) == 0 || changes[0].rule != &typeReplaced {
		changes = append(changes, compareEnumerations(old.enumeration, changed.enumeration)...)
		// Where both list their values, the lists say it all.
		if old.enumeration == nil || changed.enumeration == nil {
			changes = slices.Concat(changes, compareFacets(old, changed), comparePatterns(old.patterns, changed.patterns))
			changes = withinIntegers(old, changed, changes)
		}
	}
	c.values[key] = changes
	return changes
}

func (c *comparison) compareBuiltins(old, changed *value, depth int) []change {
	was, is := old.builtin, changed.builtin
	found := changeOf(&typeReplaced, "was of the type %s and is now %s", was, is)
	switch {
	case was == "union" || is == "union":
		return c.compareUnions(old, changed, depth)
	case was == "list" && is == "list" && len(old.items) > 0 && len(changed.items) > 0:
		return slices.Clone(c.compareValues(old.items[0], changed.items[0], depth+1))
	case was == is, old.enumeration != nil && changed.enumeration != nil && holds("string", was) && holds("string", is):
		return nil
	case holds(is, was):
		found.rule = &typeWidened
	case holds(was, is):
		found.rule = &typeNarrowed
	// Between text and another family the messages stay valid one way, but their meaning may not.
	case takesAnyText(is):
		found.rule, found.atLeast = &typeWidened, Warning
	case takesAnyText(was):
		found.rule, found.atLeast = &typeNarrowed, Warning
	}
	return []change{found}
}

func (c *comparison) compareUnions(old, changed *value, depth int) (changes []change) {
	members := func(v *value) []*value {
		if v.builtin == "union" {
			return v.items
		}
		return []*value{v}
	}
	// fits reports whether no change between two members would break the given side.
	fits := func(was, is *value, s side) bool {
		c.steps++
		return !slices.ContainsFunc(c.compareValues(was, is, depth+1), func(found change) bool { return found.rule.levels[s] != Info })
	}
	if slices.ContainsFunc(members(old), func(was *value) bool {
		return !c.spent() && !slices.ContainsFunc(members(changed), func(is *value) bool { return fits(was, is, inRequest) })
	}) {
		changes = append(changes, changeOf(&typeNarrowed, "has a union type that lost values"))
	}
	if slices.ContainsFunc(members(changed), func(is *value) bool {
		return !c.spent() && !slices.ContainsFunc(members(old), func(was *value) bool { return fits(was, is, inResponse) })
	}) {
		changes = append(changes, changeOf(&typeWidened, "has a union type that gained values"))
	}
	return changes
}

// absent lists the items of from that are not in other, quoted, or gives "".
func absent(from, other []string) string {
	present := setOf(other)
	var quoted []string
	for _, item := range from {
		if !present[item] && len(quoted) < 50 {
			quoted = append(quoted, strconv.Quote(clip(item, 60)))
		}
	}
	return strings.Join(quoted, ", ")
}

func compareEnumerations(old, changed []string) (changes []change) {
	lost, gained := absent(old, changed), absent(changed, old)
	switch {
	case old == nil && changed != nil:
		return []change{changeOf(&enumNarrowed, "is now limited to %s", gained)}
	case old != nil && changed == nil:
		return []change{changeOf(&enumWidened, "is no longer limited to %s", lost)}
	}
	if lost != "" {
		changes = append(changes, changeOf(&enumNarrowed, "can no longer be %s", lost))
	}
	if gained != "" {
		changes = append(changes, changeOf(&enumWidened, "can now also be %s", gained))
	}
	return changes
}

func comparePatterns(old, changed []string) []change {
	lost, gained := absent(old, changed), absent(changed, old)
	switch {
	case len(old) == 1 && len(changed) == 1 && hasAlternative(changed[0], old[0]):
		return []change{changeOf(&facetLoosened, "had to match %s and can now match %s", lost, gained)}
	case len(old) == 1 && len(changed) == 1 && hasAlternative(old[0], changed[0]):
		return []change{changeOf(&facetTightened, "could match %s and must now match %s", lost, gained)}
	case lost != "" && gained != "":
		return []change{changeOf(&facetChanged, "had to match %s and must now match %s", lost, gained)}
	case gained != "":
		return []change{changeOf(&facetTightened, "must now match %s", gained)}
	case lost != "":
		return []change{changeOf(&facetLoosened, "no longer has to match %s", lost)}
	}
	return nil
}

// hasAlternative reports whether a pattern is another with more alternatives before or after it.
func hasAlternative(pattern, other string) bool {
	before, found := strings.CutSuffix(pattern, "|"+other)
	return found && !strings.HasSuffix(before, `\`) || strings.HasPrefix(pattern, other+"|")
}

// withinIntegers drops the changes of type and range that offset each other, as when
// nonNegativeInteger becomes an integer of at least 0.
func withinIntegers(old, changed *value, changes []change) []change {
	was, known := old.integerRange()
	is, alsoKnown := changed.integerRange()
	if !known || !alsoKnown {
		return changes
	}
	return slices.DeleteFunc(changes, func(c change) bool {
		return (c.rule == &typeNarrowed || c.rule == &facetTightened) && is[0] <= was[0] && was[1] <= is[1] ||
			(c.rule == &typeWidened || c.rule == &facetLoosened) && was[0] <= is[0] && is[1] <= was[1]
	})
}

// integerRange gives the values of an integer type that nothing but its range limits.
func (v *value) integerRange() (limits [2]float64, known bool) {
	limits, known = integerRanges[v.builtin]
	for facet, text := range v.facets {
		n, err := strconv.ParseInt(text, 10, 53) // what a float64 holds exactly
		if err != nil || !strings.HasSuffix(facet, "clusive") {
			return limits, false
		}
		if step := float64(strings.Count(facet, "Exclusive")); strings.HasPrefix(facet, "min") {
			limits[0] = max(limits[0], float64(n)+step)
		} else {
			limits[1] = min(limits[1], float64(n)-step)
		}
	}
	return limits, known && v.patterns == nil
}

// A bound is one end of a range, a length or a count of digits.
type bound struct{ facet, text string }

func (b bound) String() string { return b.facet + " " + b.text }

func (v *value) bound(facets ...string) bound {
	for _, facet := range facets {
		if text, set := v.facets[facet]; set && (facet != "minLength" || text != "0") {
			return bound{facet, text}
		}
	}
	return bound{}
}

var boundFacets = [][]string{
	{"minLength"}, {"maxLength"}, {"totalDigits"}, {"fractionDigits"}, {"whiteSpace"},
	{"minInclusive", "minExclusive"}, {"maxInclusive", "maxExclusive"},
}

func compareFacets(old, changed *value) (changes []change) {
	_, whole := integerRanges[changed.builtin]
	for _, facets := range boundFacets {
		was, is := old.bound(facets...), changed.bound(facets...)
		if was == is {
			continue
		}
		r, format, names := &facetChanged, "had %s and now has %s", []string{was.String(), is.String()}
		tightening, known := tightens(was, is, whole)
		switch {
		case was.facet == "":
			tightening, known, format, names = 1, true, "now has %s", names[1:]
		case is.facet == "":
			tightening, known, format, names = -1, true, "no longer has %s", names[:1]
		}
		switch {
		case !known || facets[0] == "whiteSpace":
		case tightening > 0:
			r = &facetTightened
		case tightening < 0:
			r = &facetLoosened
		default:
			continue
		}
		changes = append(changes, changeOf(r, format, names...))
	}
	return changes
}

var (
	plainNumber = regexp.MustCompile(`^[-+]?\d{0,100}\.?\d{0,100}([eE][-+]?\d{1,3})?$`)
	plainTime   = regexp.MustCompile(`^[\d-]{10}(T[\d:]{8})?Z?$|^[\d:]{8}Z?$`)
)

// tightens is positive if the new bound allows less than the old, and negative if more.
func tightens(was, is bound, whole bool) (order int, known bool) {
	direction := -1
	if strings.HasPrefix(is.facet, "min") {
		direction = 1
	}
	exclusive := func(b bound) int { return strings.Count(b.facet, "Exclusive") }
	strictness := exclusive(is) - exclusive(was)
	if plainTime.MatchString(was.text) && plainTime.MatchString(is.text) && len(was.text) == len(is.text) {
		return cmp.Or(direction*cmp.Compare(is.text, was.text), strictness), true
	}
	if !plainNumber.MatchString(was.text) || !plainNumber.MatchString(is.text) {
		return 0, false
	}
	from, fromKnown := new(big.Rat).SetString(was.text)
	to, toKnown := new(big.Rat).SetString(is.text)
	if !fromKnown || !toKnown {
		return 0, false
	}
	if whole { // "above 0" is "at least 1"
		return direction * to.Add(to, big.NewRat(int64(direction*strictness), 1)).Cmp(from), true
	}
	return cmp.Or(direction*to.Cmp(from), strictness), true
}
