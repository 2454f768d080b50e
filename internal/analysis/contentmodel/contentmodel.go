// Package contentmodel answers questions about the rows of child elements that an XML Schema type allows.
// A content model is a regular expression over the names of elements. So it can be decided whether one model
// allows every row that another does, however differently the two are written.
package contentmodel

import "github.com/xrcat/xrcat/internal/analysis/work"

// A Kind says what a term is.
type Kind uint8

// The kinds. An empty sequence allows only the empty row.
const (
	Element Kind = iota
	Sequence
	Choice
)

// A Term is an element or a group, with how often it can occur.
type Term struct {
	Kind     Kind
	Min, Max int
	Terms    []*Term

	// Name is equal for the elements that match each other.
	Name string
	// Index is for the caller, to tell which of its elements a row holds.
	Index int
	// Ignored marks an element of the sender that the taker is to pass over.
	Ignored bool
	// Takes is set for a wildcard of the taker. It says which elements of other names the wildcard matches.
	Takes func(*Term) bool
}

// Impossible is the cost of an element that no row may have.
const Impossible = 1 << 40

// maxRow is the most elements that a row is made to have.
const maxRow = 20_000

// A Wish describes the row that Smallest is to make.
type Wish struct {
	// The row has Count elements of the Name, or as near to that as the model allows.
	Name  string
	Count int
	// Cost gives the size of an element. It is asked only about those that a row may need.
	Cost func(*Term) int
}

// A rowMaker makes a row for a wish.
type rowMaker struct {
	Wish
	budget *work.Budget
	row    []*Term
	// costs holds the least cost of one repetition of a term, and capacities the most wished elements that it can hold.
	costs, capacities map[*Term]int
}

func newRowMaker(wish Wish, budget *work.Budget) *rowMaker {
	return &rowMaker{Wish: wish, budget: budget, costs: map[*Term]int{}, capacities: map[*Term]int{}}
}

// Smallest gives the cheapest row of the model that meets a wish.
func Smallest(model *Term, wish Wish, budget *work.Budget) (row []*Term, found bool) {
	m := newRowMaker(wish, budget)
	found = m.add(model, 0)
	return m.row, found
}

// add appends the repetitions of a term that are needed after those that are done.
func (m *rowMaker) add(t *Term, done int) bool {
	for ; done < t.Max; done++ {
		wanted := m.Count > 0 && m.capacity(t) > 0
		if !wanted && (done >= t.Min || m.cost(t) == 0) {
			break
		}
		if !m.budget.Spend(5+len(t.Terms)) || len(m.row) >= maxRow || !m.addOnce(t, wanted) {
			return false
		}
	}
	return true
}

func (m *rowMaker) addOnce(t *Term, wanted bool) bool {
	switch t.Kind {
	case Element:
		m.row = append(m.row, t)
		if wanted {
			m.Count--
		}
		return true
	case Choice:
		var best *Term
		for _, term := range t.Terms {
			if best == nil || wanted && m.capacity(term) > m.capacity(best) || !wanted && m.totalCost(term) < m.totalCost(best) {
				best = term
			}
		}
		return best == nil || m.add(best, 0)
	}
	for _, term := range t.Terms {
		if !m.add(term, 0) {
			return false
		}
	}
	return true
}

func (m *rowMaker) totalCost(t *Term) int {
	if t.Min == 0 {
		return 0
	}
	return min(Impossible, min(t.Min, maxRow)*m.cost(t))
}

func (m *rowMaker) cost(t *Term) int {
	cost, known := m.costs[t]
	if known || !m.budget.Spend(5) {
		return cost
	}
	if t.Kind == Element {
		cost = m.Cost(t)
	}
	for i, term := range t.Terms {
		if t.Kind == Choice && i > 0 {
			cost = min(cost, m.totalCost(term))
		} else {
			cost = min(Impossible, cost+m.totalCost(term))
		}
	}
	m.costs[t] = cost
	return cost
}

func (m *rowMaker) capacity(t *Term) int {
	capacity, known := m.capacities[t]
	if known {
		return capacity
	}
	if t.Kind == Element && t.Name == m.Name {
		capacity = 1
	}
	for _, term := range t.Terms {
		if t.Kind == Choice {
			capacity = max(capacity, m.capacity(term))
		} else {
			capacity += m.capacity(term)
		}
	}
	m.budget.Spend(3)
	m.capacities[t] = min(maxRow, capacity*min(t.Max, maxRow))
	return m.capacities[t]
}
