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

// A scoredText is a text that a hit may show, with what it scored.
type scoredText struct {
	Term
	scores     scores
	operations []string
}

// best sorts items by score. It keeps the first few, and the best one for each word.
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
		covered.raise(s)
		if len(kept) < maxMatches || covered.sum() > before {
			kept = append(kept, item)
		}
	}
	return kept
}

// uses gives the best terms of a candidate's contract that its own operations reach. It leaves the decoded posting in r.reach.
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
	var texts []scoredText
	for _, term := range termsOf(&record) {
		s := make(scores, len(r.sought))
		if r.rate(s, term.Where.weight(), Fold(term.Text)) {
			texts = append(texts, scoredText{term, s, nil})
		}
	}
	for _, u := range r.uses(c) {
		text := scoredText{vocabulary[u.term], r.row(r.terms, u.term), nil}
		for _, operation := range r.reach.groups[u.group] {
			if (c.operation < 0 || c.operation == operation) && len(text.operations) < maxOperations {
				text.operations = append(text.operations, strings.TrimSuffix(string(r.reach.operations[operation]), ":"))
			}
		}
		texts = append(texts, text)
	}
	id := scoredText{Term{InID, string(c.ID)}, make(scores, len(r.sought)), nil}
	for i, score := range c.scores {
		if score == inParent {
			id.scores[i] = inParent
		}
	}
	r.rateID(id.scores, c.ID)
	if id.scores.sum() > 0 {
		texts = append(texts, id)
	}
	// A listing and a description often have the same path.
	var distinct []scoredText
	for _, text := range texts {
		i := slices.IndexFunc(distinct, func(other scoredText) bool { return other.Term == text.Term })
		if i >= 0 {
			distinct[i] = text
		} else {
			distinct = append(distinct, text)
		}
	}
	hit := Hit{Kind: record.Kind, ID: c.ID, Name: record.Name, Type: record.Type, Score: c.total, Record: record}
	for _, text := range best(distinct, func(s scoredText) scores { return s.scores }) {
		match := mark(text.Where, text.Text, r.words)
		match.Operations = text.operations
		hit.Matches = append(hit.Matches, match)
	}
	return hit
}
