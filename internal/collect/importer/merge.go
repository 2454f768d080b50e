package importer

import (
	"cmp"
	"slices"

	"github.com/xrcat/xrcat/catalog"
)

// stamped is any row but an error's.
type stamped interface{ base() row }

// better puts first the row to believe: an active one, then the last fetched.
func better[T stamped](a, b T) int {
	x, y := a.base(), b.base()
	if x.Active() != y.Active() {
		if x.Active() {
			return -1
		}
		return 1
	}
	return y.Fetched.Compare(x.Fetched)
}

// children loads a table by parent. After an error, which the job keeps, it reads nothing.
func children[T stamped](j *job, table, parent string) map[int64][]T {
	byParent := map[int64][]T{}
	if j.err == nil {
		j.err = scan(j.ctx, j.source, table, parent, func(r T) error {
			byParent[r.base().Parent] = append(byParent[r.base().Parent], r)
			return nil
		})
	}
	return byParent
}

// A group is the rows of one identifier, the one to believe first.
type group[T stamped] struct {
	id   catalog.ID
	rows []T
}

// grouped loads a table by identifier. name gives none for a row whose parent was left out.
func grouped[T stamped](j *job, table, parent string, name func(T) catalog.ID) []group[T] {
	byID := map[catalog.ID][]T{}
	if j.err == nil {
		j.err = scan(j.ctx, j.source, table, parent, func(r T) error {
			id := name(r)
			if _, err := catalog.ParseID(string(id)); id == "" {
				j.report.note(skipped, "", "%s row %d: its parent is missing or left out", table, r.base().ID)
			} else if err != nil {
				j.report.note(skipped, "", "%s row %d: %v", table, r.base().ID, err)
			} else {
				byID[id] = append(byID[id], r)
			}
			return nil
		})
	}
	groups := make([]group[T], 0, len(byID))
	for id, rows := range byID {
		slices.Reverse(rows) // of equals, the newest row
		slices.SortStableFunc(rows, better)
		groups = append(groups, group[T]{id, rows})
	}
	slices.SortFunc(groups, func(a, b group[T]) int { return cmp.Compare(a.id, b.id) })
	for _, g := range groups {
		if len(g.rows) > 1 {
			j.report.note(mergedRecords, g.id, "%s row %d was preferred to %v", table, g.rows[0].base().ID, rowIDs(g.rows[1:]))
		}
	}
	return groups
}

// mark enters g's identifier under each of its rows, for their children to find.
func (g group[T]) mark(ids map[int64]catalog.ID) {
	for _, r := range g.rows {
		ids[r.base().ID] = g.id
	}
}

func rowIDs[T stamped](rows []T) []int64 {
	return convert(rows, func(r T) int64 { return r.base().ID })
}

func convert[From, To any](values []From, f func(From) To) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}

// stamps are a row's, exactly.
func (r row) stamps() catalog.Stamps {
	return catalog.Stamps{Created: r.Created.UTC(), Changed: r.Changed.UTC(), Fetched: r.Fetched.UTC(), Removed: r.Removed.UTC()}
}
