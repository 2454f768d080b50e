package typegraph

import (
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// maxPathSteps is the most steps that a path shows. A longer one loses its beginning.
const maxPathSteps = 100

// A Found is a change together with the way to it from a message.
type Found[V any] struct {
	*Change[V]
	// way is nil if the budget did not allow finding it.
	way *trail[V]
}

// A trail is the links from a message to a pair, last first.
type trail[V any] struct {
	Link[V]
	from *trail[V]
}

// Collect gives up to limit of the changes that a message reaches, gravest first, and says whether they show every edit.
// It is called after Run. A change in a type that the message uses in several places is found at the nearest.
// Even with a spent budget it gives the gravest change, so that no break is lost.
func (p *Pair[V]) Collect(limit int, budget *work.Budget) (found []Found[V], all bool) {
	if p.gravest == nil {
		return nil, true
	}
	reached, complete := p.reach(budget)
	if !slices.ContainsFunc(reached, func(f Found[V]) bool { return f.Level == p.gravest.Level }) {
		reached = append(reached, Found[V]{Change: p.gravest})
	}
	slices.SortStableFunc(reached, func(a, b Found[V]) int {
		return slices.Index(verdict.Levels, a.Level) - slices.Index(verdict.Levels, b.Level)
	})
	// Further effects of an edit that is already listed are the first to be left out.
	type effect struct {
		Edit
		rule string
	}
	var repeats []Found[V]
	listed := map[effect]bool{}
	for _, f := range reached {
		if key := (effect{f.Edit, f.Rule.Name}); listed[key] {
			repeats = append(repeats, f)
		} else {
			listed[key] = f.Edit != Edit{}
			found = append(found, f)
		}
	}
	all = complete && len(found) <= limit
	found = append(found, repeats...)
	return found[:min(len(found), limit)], all
}

// reach walks from a message to every change, nearest first.
func (p *Pair[V]) reach(budget *work.Budget) (found []Found[V], complete bool) {
	seen := map[*Pair[V]]bool{p: true}
	for queue := []*trail[V]{{Link: Link[V]{To: p}}}; len(queue) > 0; queue = queue[1:] {
		way := queue[0]
		if !budget.Spend(10 + 10*len(way.To.changes) + len(way.To.links)) {
			return found, false
		}
		for i := range way.To.changes {
			found = append(found, Found[V]{&way.To.changes[i], way})
		}
		for _, link := range way.To.links {
			if link.To.gravest != nil && !seen[link.To] {
				seen[link.To] = true
				queue = append(queue, &trail[V]{link, way})
			}
		}
	}
	return found, true
}

// Path names the changed field, with a slash between levels. A step in brackets belongs to the one before it.
func (f Found[V]) Path() string {
	names := []string{f.Field}
	for way := f.way; way != nil && len(names) < maxPathSteps; way = way.from {
		names = append(names, way.Name)
	}
	var path strings.Builder
	for _, name := range slices.Backward(names) {
		if name != "" && name[0] != '[' && path.Len() > 0 {
			path.WriteByte('/')
		}
		path.WriteString(name)
	}
	return path.String()
}

// Messages makes a whole message around each of the change's examples. They are not yet validated.
func (f Found[V]) Messages(budget *work.Budget) []V {
	if f.Examples == nil || f.way == nil {
		return nil
	}
	var messages []V
	for _, value := range f.Examples() {
		for way := f.way; way != nil; way = way.from {
			if !budget.Spend(linkSteps) {
				return messages
			}
			if way.Wrap != nil {
				value = way.Wrap(value)
			}
		}
		messages = append(messages, value)
	}
	return messages
}
