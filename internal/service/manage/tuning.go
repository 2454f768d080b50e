package manage

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

// ParseTuning reads numbers by the names of pools, max-calls and max-rate. Names may also be
// spelled as keys of JSON replies are, with underscores.
func ParseTuning(values map[string]string) (runstate.Tuning, error) {
	t := runstate.Tuning{Sizes: map[runstate.Pool]int{}}
	seen := map[string]bool{}
	for _, given := range slices.Sorted(maps.Keys(values)) {
		name := strings.ToLower(strings.ReplaceAll(strings.TrimSpace(given), "_", "-"))
		number, err := strconv.ParseFloat(strings.TrimSpace(values[given]), 64)
		switch {
		case name != "max-rate" && name != "max-calls" && !slices.Contains(runstate.Pools, runstate.Pool(name)):
			return t, refused("there is no pool %q: use one of %v, max-calls or max-rate", given, runstate.Pools)
		case seen[name]:
			return t, refused("%s is given twice: keep one", name)
		case err != nil:
			return t, refused("%s wants a number, such as 16", name)
		case name == "max-rate":
			t.MaxRate = &number
		case number != math.Trunc(number) || math.Abs(number) > math.MaxInt32:
			return t, refused("%s cannot be %v: use a whole number, up to %d for a pool and %d for max-calls",
				name, number, runstate.MaxPoolSize, runstate.MaxMaxCalls)
		case name == "max-calls":
			t.MaxCalls = new(int(number))
		default:
			t.Sizes[runstate.Pool(name)] = int(number)
		}
		seen[name] = true
	}
	if err := t.Check(); err != nil {
		return t, refused("%w", err)
	}
	return t, nil
}
