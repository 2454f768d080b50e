package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// What a query holds past these limits is ignored.
const (
	maxWords   = 32
	maxLetters = 256
)

// A Ranking answers one query. It is given the records, then the terms, and then the contracts that might match, which
// may include some that do not. It keeps only the candidates that can end up on the page.
type Ranking struct {
	words []string
	// sought is the words and, if there are several, the whole phrase, which only adds to a score.
	sought        []string
	offset, limit int
	// records holds what records scored by their own texts, until their contracts have been seen.
	records map[catalog.ID]scores
	// matched and terms are by a term's number; terms has a row of scores for each.
	matched []bool
	terms   scores
	// best holds the leading candidates. Once it has been trimmed, no candidate that ranks after last can be on the
	// page.
	best  []Candidate
	last  *Candidate
	total int

	// These are reused from one contract to the next, to spare allocations.
	reach        reach
	table, score scores
}

// scores has the best score for each thing sought, or 0.
type scores []int16

func (s scores) raise(other scores) {
	for i, score := range other {
		s[i] = max(s[i], score)
	}
}

func (s scores) sum() (sum int) {
	for _, score := range s {
		sum += int(score)
	}
	return sum
}

// A Candidate is a record that matched every word.
type Candidate struct {
	ID           catalog.ID
	total, order int
	scores       scores
	// posting is that of its contract, if the contract matched. operation is the service's own
	// operation in it, or -1 if all the operations are the service's.
	posting   Posting
	operation int
}

// NewRanking reads a query. Quotes, commas and stars round a word are dropped, and nothing is an operator.
func NewRanking(q Query) *Ranking {
	r := &Ranking{records: map[catalog.ID]scores{}, offset: min(max(q.Offset, 0), 1<<28), limit: min(max(q.Limit, 0), 1<<28)}
	var phrase []string
	for word := range strings.FieldsSeq(Fold(q.Text)) {
		letters := []rune(cmp.Or(strings.Trim(word, `"'“”„«»*,`), word))
		word = string(letters[:min(len(letters), maxLetters)])
		phrase = append(phrase, word)
		if !slices.Contains(r.words, word) {
			r.words = append(r.words, word)
		}
		if len(phrase) == maxWords {
			break
		}
	}
	r.sought = r.words
	if len(phrase) > 1 {
		r.sought = append(slices.Clone(r.words), strings.Join(phrase, " "))
	}
	r.score = make(scores, len(r.sought))
	return r
}

// Words returns the query's folded words. A term can match only if it contains one of them.
func (r *Ranking) Words() []string { return r.words }

// Probes returns texts of which a matching record's Line contains at least one. They differ from Words because a line
// holds only the last part of an identifier.
func (r *Ranking) Probes() []string {
	probes := make([]string, len(r.words))
	for i, word := range r.words {
		trimmed := strings.TrimRight(word, "/")
		probes[i] = cmp.Or(trimmed[ownPart(trimmed):], word)
	}
	return probes
}

// AddRecord takes a record's Line.
func (r *Ranking) AddRecord(id catalog.ID, line string) {
	s := make(scores, len(r.sought))
	matched := r.rateID(s, id)
	start := 0
	for i := range len(line) {
		if line[i] < ' ' {
			matched = r.rate(s, places[line[i]-1].weight, line[start:i]) || matched
			start = i + 1
		}
	}
	if matched {
		r.records[id] = s
	}
}

// AddTerm takes a term of the vocabulary, and reports whether it matched.
func (r *Ranking) AddTerm(number int, where Where, folded string) bool {
	more := number + 1 - len(r.matched)
	if more > 0 {
		r.matched = append(r.matched, make([]bool, more)...)
		r.terms = append(r.terms, make(scores, more*len(r.sought))...)
	}
	r.matched[number] = r.rate(r.row(r.terms, number), where.weight(), folded)
	return r.matched[number]
}

func (r *Ranking) row(table scores, i int) scores { return table[i*len(r.sought):][:len(r.sought)] }

// AddContract takes a description's posting, and the identifiers of its services, one a line.
func (r *Ranking) AddContract(posting Posting, services string) {
	reach := &r.reach
	if !reach.read(posting, r.matched) {
		return
	}
	// The table has a row for each group, one for each operation, and one for the whole.
	operations := len(reach.groups)
	all := operations + len(reach.operations)
	r.table = append(r.table[:0], make(scores, (all+1)*len(r.sought))...)
	for _, use := range reach.uses {
		r.row(r.table, use.group).raise(r.row(r.terms, use.term))
	}
	for group, members := range reach.groups {
		r.row(r.table, all).raise(r.row(r.table, group))
		for _, operation := range members {
			r.row(r.table, operations+operation).raise(r.row(r.table, group))
		}
	}
	for service := range strings.SplitSeq(services, "\n") {
		c := Candidate{ID: catalog.ID(service), posting: posting, operation: -1}
		own := r.row(r.table, all)
		if reach.shared {
			c.operation = operationOf(service, reach.operations)
			if c.operation < 0 {
				continue
			}
			own = r.row(r.table, operations+c.operation)
		}
		if own.sum() == 0 {
			continue
		}
		c.scores = append(r.score[:0], own...)
		c.scores.raise(r.records[c.ID])
		delete(r.records, c.ID)
		r.enter(c)
	}
}

// operationOf returns the index of a service's own operation among a posting's, or -1.
func operationOf(id string, operations [][]byte) int {
	code, label, _ := strings.Cut(id[strings.LastIndexByte(id, '/')+1:], ":")
	if strings.Contains(code, "%") || strings.Contains(label, "%") { // a query can have thousands, so only these are decoded
		service := catalog.ID(id).Service()
		code, label = service.Code, service.Version
	}
	return slices.IndexFunc(operations, func(name []byte) bool {
		n := len(code)
		return len(name) >= n && string(name[:n]) == code && (len(name) == n || name[n] == ':' && string(name[n+1:]) == label)
	})
}

// kinds is the order of hits with equal scores.
var kinds = []catalog.Kind{catalog.KindMember, catalog.KindOrganization, catalog.KindSubsystem, catalog.KindService, catalog.KindServer}

func inOrder(a, b Candidate) int {
	order := cmp.Or(b.total-a.total, a.order-b.order)
	if order != 0 {
		return order
	}
	return strings.Compare(string(a.ID), string(b.ID))
}

// enter counts a record that has every word, and copies it if it may be on the page.
func (r *Ranking) enter(c Candidate) {
	if !r.complete(c.ID, c.scores) {
		return
	}
	r.total++
	c.total = c.scores.sum()
	c.order = slices.Index(kinds, c.ID.Kind())
	if r.last != nil && inOrder(c, *r.last) > 0 {
		return
	}
	c.scores = slices.Clone(c.scores)
	c.posting = slices.Clone(c.posting)
	r.best = append(r.best, c)
	keep := max(r.offset+r.limit, 1)
	if len(r.best) >= 2*keep {
		slices.SortFunc(r.best, inOrder)
		r.best = r.best[:keep]
		r.last = new(r.best[keep-1])
	}
}

// Page ends the ranking, and gives the query's page and the number of hits on all pages.
func (r *Ranking) Page() (page []Candidate, total int) {
	for id, s := range r.records {
		r.enter(Candidate{ID: id, scores: s})
	}
	slices.SortFunc(r.best, inOrder)
	page = r.best[min(r.offset, len(r.best)):]
	return page[:min(r.limit, len(page))], r.total
}
