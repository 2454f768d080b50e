package contentmodel

import (
	"encoding/binary"
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/work"
)

const (
	maxSearchSteps = 5_000_000
	// maxCounted is the most repetitions that the search counts. A greater limit is read as none.
	maxCounted = 200
)

// A rest is what remains of a model after some elements: further repetitions of a term, and then the next rest.
// The nil rest is the end. Equal rests are one object, so they serve as the states of an automaton.
type rest struct {
	term *Term
	done int
	next *rest
}

// A move is an element that can come next, and what remains after it.
type move struct {
	element *Term
	to      *rest
}

type search struct {
	budget *work.Budget
	rests  map[rest]*rest
	ids    map[*rest]int
	empty  map[*Term]bool
}

// A lead is a row that the search may lengthen, with where it leaves the sender and all the places where it can leave the taker.
type lead struct {
	sent  *rest
	taken []*rest
	last  *Term
	from  *lead
}

// Escape looks for a short row that the model sent allows and the model taken does not. The answer No means that there is none.
func Escape(sent, taken *Term, budget *work.Budget) (row []*Term, answer work.Answer) {
	if plainlyWithin(sent, taken) {
		return nil, work.No
	}
	s := search{budget.Part(maxSearchSteps), map[rest]*rest{}, map[*rest]int{}, map[*Term]bool{}}
	seen := map[string]bool{}
	for queue := []*lead{{sent: s.rest(sent, 0, nil), taken: []*rest{s.rest(taken, 0, nil)}}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		sentMoves, sentEnds := s.moves(at.sent)
		takenMoves, takenEnds := s.moves(at.taken...)
		if s.budget.Spent() {
			return nil, work.Unknown
		}
		if sentEnds && !takenEnds || len(at.taken) == 0 {
			return s.finish(at)
		}
		reply := indexMoves(takenMoves)
		for _, m := range sentMoves {
			next := &lead{sent: m.to, taken: at.taken, last: m.element, from: at}
			if !m.element.Ignored {
				next.taken = reply.after(m.element)
			}
			if key := s.key(next); !seen[key] {
				seen[key] = true
				queue = append(queue, next)
			}
		}
	}
	return nil, work.No
}

// plainlyWithin recognises the usual case, in which the models have the same build and the taker's counts are no tighter.
func plainlyWithin(sent, taken *Term) bool {
	if sent.Kind != taken.Kind || sent.Name != taken.Name || sent.Min < taken.Min || sent.Max > taken.Max {
		return false
	}
	these, those := sent.Terms, taken.Terms
	if sent.Kind == Sequence {
		these = slices.DeleteFunc(slices.Clone(these), func(t *Term) bool { return t.Ignored })
		those = slices.DeleteFunc(slices.Clone(those), func(t *Term) bool { return t.Kind == Sequence && t.Terms == nil })
	}
	return slices.EqualFunc(these, those, plainlyWithin)
}

// finish completes a row that the taker refuses.
func (s *search) finish(at *lead) ([]*Term, work.Answer) {
	maker := newRowMaker(Wish{Cost: func(*Term) int { return 1 }}, s.budget)
	for step := at; step.from != nil; step = step.from {
		maker.row = append(maker.row, step.last)
	}
	slices.Reverse(maker.row)
	repeats := map[*Term]int{}
	for _, element := range maker.row {
		repeats[element]++
		if repeats[element] > maxCounted+1 { // the sender may not allow so many
			return nil, work.Unknown
		}
	}
	for r := at.sent; r != nil; r = r.next {
		if !maker.add(r.term, r.done) {
			return nil, work.Unknown
		}
	}
	return maker.row, work.Yes
}

func (s *search) rest(t *Term, done int, next *rest) *rest {
	if t.Max > maxCounted {
		done = min(done, t.Min, maxCounted)
	} else if done >= t.Max {
		return next
	}
	s.budget.Spend(2)
	key := rest{t, done, next}
	if s.rests[key] == nil {
		s.budget.Spend(10)
		s.rests[key] = &key
		s.ids[&key] = len(s.rests)
	}
	return s.rests[key]
}

func (s *search) key(at *lead) string {
	s.budget.Spend(3 + len(at.taken))
	key := binary.AppendUvarint(nil, uint64(s.ids[at.sent]))
	slices.SortFunc(at.taken, func(a, b *rest) int { return s.ids[a] - s.ids[b] })
	at.taken = slices.Compact(at.taken)
	for _, r := range at.taken {
		key = binary.AppendUvarint(key, uint64(s.ids[r]))
	}
	return string(key)
}

// moves lists the elements that can come next from any of the rests, and says whether the row can end there.
func (s *search) moves(from ...*rest) (moves []move, ends bool) {
	for _, r := range from {
		var passed bool
		moves, passed = s.movesBetween(moves, r, nil)
		ends = ends || passed
	}
	return moves, ends
}

// movesBetween appends the moves from one rest up to a later one, and says whether all between them can be left out.
func (s *search) movesBetween(moves []move, from, to *rest) (_ []move, passed bool) {
	for r := from; r != to; r = r.next {
		if !s.budget.Spend(1) {
			return moves, false
		}
		moves = s.enter(moves, r.term, s.rest(r.term, r.done+1, r.next))
		if r.done < min(r.term.Min, maxCounted) && !s.canBeEmpty(r.term) {
			return moves, false
		}
	}
	return moves, true
}

// enter appends the moves that begin one repetition of a term.
func (s *search) enter(moves []move, t *Term, after *rest) []move {
	switch t.Kind {
	case Element:
		moves = append(moves, move{t, after})
	case Choice:
		for _, term := range t.Terms {
			moves, _ = s.movesBetween(moves, s.rest(term, 0, after), after)
		}
	case Sequence:
		first := after
		for _, term := range slices.Backward(t.Terms) {
			first = s.rest(term, 0, first)
		}
		moves, _ = s.movesBetween(moves, first, after)
	}
	return moves
}

// canBeEmpty reports whether one repetition of a term can hold no element.
func (s *search) canBeEmpty(t *Term) bool {
	empty, known := s.empty[t]
	if known || t.Kind == Element {
		return empty
	}
	optional := func(term *Term) bool { return term.Min == 0 || s.canBeEmpty(term) }
	if t.Kind == Choice {
		empty = len(t.Terms) == 0 || slices.ContainsFunc(t.Terms, optional)
	} else {
		empty = !slices.ContainsFunc(t.Terms, func(term *Term) bool { return !optional(term) })
	}
	s.empty[t] = empty
	return empty
}

// replies holds the taker's moves by the name of the element.
type replies struct {
	named     map[string][]*rest
	wildcards []move
}

func indexMoves(moves []move) replies {
	r := replies{named: make(map[string][]*rest, len(moves))}
	for _, m := range moves {
		r.named[m.element.Name] = append(r.named[m.element.Name], m.to)
		if m.element.Takes != nil {
			r.wildcards = append(r.wildcards, m)
		}
	}
	return r
}

func (r replies) after(element *Term) []*rest {
	rests := slices.Clone(r.named[element.Name])
	for _, m := range r.wildcards {
		if m.element.Takes(element) {
			rests = append(rests, m.to)
		}
	}
	return rests
}
