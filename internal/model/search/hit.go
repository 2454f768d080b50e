package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// How much a hit shows. It has more matches only if its words need them.
const (
	maxMatches    = 3
	maxOperations = 5
)

// A shown is a text that a hit may show.
type shown struct {
	Term
	scores     scores
	operations []string
}

// best puts items in the order of their scores, and keeps the first few and the best for each word.
func best[T any](items []T, of func(T) scores) []T {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(of(b).sum(), of(a).sum()) })
	var (
		kept    []T
		covered scores
	)
	for _, item := range items {
		s := of(item)
		if covered == nil {
			covered = make(scores, len(s))
		}
		before := covered.sum()
		if covered.raise(s); len(kept) < maxMatches || covered.sum() > before {
			kept = append(kept, item)
		}
	}
	return kept
}

// uses gives the best terms of its contract that a candidate reaches, and leaves its reach in r.
func (r *Ranking) uses(c Candidate) []use {
	if !r.reach.read(c.posting, r.matched) {
		return nil
	}
	own := slices.DeleteFunc(r.reach.uses, func(u use) bool {
		return c.operation >= 0 && !slices.Contains(r.reach.groups[u.group], c.operation)
	})
	return best(own, func(u use) scores { return r.row(r.terms, u.term) })
}

// Terms lists the numbers of the terms that Hit needs for a candidate.
func (r *Ranking) Terms(c Candidate) []int {
	var numbers []int
	for _, u := range r.uses(c) {
		numbers = append(numbers, u.term)
	}
	return numbers
}

// Hit says where a candidate of the page matched, given its record and its terms by number.
func (r *Ranking) Hit(c Candidate, record catalog.Record, vocabulary map[int]Term) Hit {
	var texts []shown
	for _, term := range termsOf(&record) {
		if s := make(scores, len(r.sought)); r.rate(s, term.Where.weight(), Fold(term.Text)) {
			texts = append(texts, shown{term, s, nil})
		}
	}
	for _, u := range r.uses(c) {
		text := shown{vocabulary[u.term], r.row(r.terms, u.term), nil}
		for _, operation := range r.reach.groups[u.group] {
			if (c.operation < 0 || c.operation == operation) && len(text.operations) < maxOperations {
				text.operations = append(text.operations, strings.TrimSuffix(string(r.reach.operations[operation]), ":"))
			}
		}
		texts = append(texts, text)
	}
	id := shown{Term{InID, string(c.ID)}, make(scores, len(r.sought)), nil}
	for i, score := range c.scores {
		if score == inParent {
			id.scores[i] = inParent
		}
	}
	if r.rateID(id.scores, c.ID); id.scores.sum() > 0 {
		texts = append(texts, id)
	}
	// A listing and a description often have the same path.
	var distinct []shown
	for _, text := range texts {
		if i := slices.IndexFunc(distinct, func(other shown) bool { return other.Term == text.Term }); i >= 0 {
			distinct[i] = text
		} else {
			distinct = append(distinct, text)
		}
	}
	hit := Hit{Kind: record.Kind, ID: c.ID, Name: record.Name, Type: record.Type, Score: c.total, Record: record}
	for _, text := range best(distinct, func(s shown) scores { return s.scores }) {
		match := mark(text.Where, text.Text, r.words)
		match.Operations = text.operations
		hit.Matches = append(hit.Matches, match)
	}
	return hit
}
