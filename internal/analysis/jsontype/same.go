package jsontype

import "github.com/xrcat/xrcat/internal/model/description"

// Same reports whether two parts of documents say the same in the same words, apart from annotations and the names
// of references. It is false if either has a reference that cannot be followed.
func (r *Reader) Same(a, b *description.Node) bool {
	type couple = [2]*description.Node
	root := couple{a, b}
	// from leads from each couple back to the root, so that a difference is remembered for all that contain it.
	from := map[couple]couple{root: {}}
	for queue := []couple{root}; len(queue) > 0; queue = queue[1:] {
		same, known := r.alike[queue[0]]
		var below []couple
		if !known {
			below, same = r.couples(queue[0][0], queue[0][1])
		}
		if !r.budget.Spend(2 + 3*len(below)) {
			return false
		}
		if !same {
			for at := queue[0]; at != (couple{}); at = from[at] {
				r.alike[at] = false
			}
			return false
		}
		for _, next := range below {
			if _, seen := from[next]; !seen {
				from[next] = queue[0]
				queue = append(queue, next)
			}
		}
	}
	for at := range from {
		r.alike[at] = true
	}
	return true
}

// couples compares two nodes without their content, and pairs up the collections inside them.
func (r *Reader) couples(a, b *description.Node) (below [][2]*description.Node, same bool) {
	if a == nil || b == nil {
		return nil, a == b
	}
	first, firstRefers := r.documents.Follow(a)
	second, secondRefers := r.documents.Follow(b)
	if a.Kind != b.Kind || a.Text != b.Text || firstRefers != secondRefers || firstRefers && (first.Target == nil || second.Target == nil) {
		return nil, false
	}
	if firstRefers {
		below = append(below, [2]*description.Node{first.Target, second.Target})
	}
	these, those := meaningfulChildren(a), meaningfulChildren(b)
	r.budget.Spend(len(these))
	if len(these) != len(those) {
		return nil, false
	}
	for i, this := range these {
		if this.Name != those[i].Name || this.Kind != those[i].Kind || this.Text != those[i].Text {
			return nil, false
		}
		if this.Kind == description.Object || this.Kind == description.Array {
			below = append(below, [2]*description.Node{this, those[i]})
		}
	}
	return below, true
}

// SameCondition is Same for two conditions, together with the keywords that complete them.
func (r *Reader) SameCondition(a, b Condition) bool {
	same := a.Keyword.Name == b.Keyword.Name && r.Same(a.Keyword, b.Keyword)
	for _, name := range companions[a.Keyword.Name] {
		same = same && r.Same(a.schema.get(name), b.schema.get(name))
	}
	return same
}

var companions = map[string][]string{"if": {"then", "else"}, "contains": {"minContains", "maxContains"}}
