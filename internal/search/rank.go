package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
)

// What a query holds past these limits is ignored.
const (
	maxWords   = 32
	maxLetters = 256
)

// A Ranking answers one query. It is given the terms and then the contracts and the records
// that might match, in any order and with any surplus.
type Ranking struct {
	words []string
	// sought is the words and, if there are several, the whole phrase, which only adds to a score.
	sought     []string
	terms      []*found // by their numbers
	candidates map[catalog.ID]*Candidate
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

// A found is a term of the vocabulary that matched.
type found struct {
	number int
	scores scores
}

// A Candidate is a record that matched a word.
type Candidate struct {
	ID     catalog.ID
	scores scores
	total  int
	order  int
	// reach is its contract's, and operation its own there, or -1 if all are.
	reach     *reach
	operation int
}

// NewRanking reads a query. Quotes, commas and stars round a word are dropped, and nothing is an operator.
func NewRanking(query string) *Ranking {
	r := &Ranking{candidates: map[catalog.ID]*Candidate{}}
	var phrase []string
	for word := range strings.FieldsSeq(Fold(query)) {
		letters := []rune(cmp.Or(strings.Trim(word, `"'“”„«»*,`), word))
		word = string(letters[:min(len(letters), maxLetters)])
		if phrase = append(phrase, word); !slices.Contains(r.words, word) {
			r.words = append(r.words, word)
		}
		if len(phrase) == maxWords {
			break
		}
	}
	if r.sought = r.words; len(phrase) > 1 {
		r.sought = append(slices.Clone(r.words), strings.Join(phrase, " "))
	}
	return r
}

// Words are folded. A term can match only if it contains one.
func (r *Ranking) Words() []string { return r.words }

// Probes are what a record's Line must contain one of. A line has only the last part of an identifier.
func (r *Ranking) Probes() []string {
	probes := make([]string, len(r.words))
	for i, word := range r.words {
		trimmed := strings.TrimRight(word, "/")
		probes[i] = cmp.Or(trimmed[strings.LastIndexByte(trimmed, '/')+1:], word)
	}
	return probes
}

// The points for how a word lies in a text, on top of the weight of the place.
const (
	whole     = 55
	wholePart = 25
	opening   = 10
	partStart = 5
	// inParent is all that a word gets for being in the identifier above the record's own code.
	inParent = 1
)

// score raises s by a folded text, and reports whether a word was in it.
func (r *Ranking) score(s scores, weight int16, text string) (matched bool) {
	for i, word := range r.sought {
		at := strings.Index(text, word)
		if at < 0 {
			continue
		}
		points := weight
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(word):])
		switch {
		case len(word) == len(text):
			points += whole
		case !inWord(before) && !inWord(after):
			points += wholePart
		case at == 0:
			points += opening
		case !inWord(before):
			points += partStart
		}
		s[i], matched = max(s[i], points), true
	}
	return matched
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// scoreID raises s by the words with a slash that run into the last part of an identifier.
func (r *Ranking) scoreID(s scores, id catalog.ID) (matched bool) {
	for i, word := range r.words {
		if !strings.Contains(word, "/") {
			continue
		}
		text := Fold(string(id))
		if at := strings.LastIndex(text, word); at >= 0 && at+len(word) > strings.LastIndexByte(text, '/')+1 {
			points := InID.weight()
			if at+len(word) == len(text) {
				points += whole
			}
			s[i], matched = max(s[i], points), true
		}
	}
	return matched
}

// AddTerm takes a term of the vocabulary, and reports whether it matched.
func (r *Ranking) AddTerm(number int, where Where, folded string) bool {
	term := &found{number, make(scores, len(r.sought))}
	if !r.score(term.scores, where.weight(), folded) {
		return false
	}
	if number >= len(r.terms) {
		r.terms = append(r.terms, make([]*found, number+1-len(r.terms))...)
	}
	r.terms[number] = term
	return true
}

// AddContract takes a description's posting, and the identifiers of its services, one a line.
func (r *Ranking) AddContract(posting Posting, services string) {
	reach := posting.reach(r.terms)
	if reach == nil {
		return
	}
	n := len(r.sought)
	row := func(table scores, i int) scores { return table[i*n : (i+1)*n] }
	ofAll, ofGroups, ofOperations := make(scores, n), make(scores, n*len(reach.groups)), make(scores, n*len(reach.operations))
	for _, use := range reach.uses {
		ofAll.raise(use.term.scores)
		row(ofGroups, use.group).raise(use.term.scores)
	}
	for group, operations := range reach.groups {
		for _, operation := range operations {
			row(ofOperations, operation).raise(row(ofGroups, group))
		}
	}
	for service := range strings.SplitSeq(services, "\n") {
		own, operation := ofAll, -1
		if reach.shared {
			if operation = slices.Index(reach.operations, codeOf(service)); operation < 0 {
				continue
			}
			own = row(ofOperations, operation)
		}
		if own.sum() > 0 {
			c := r.raise(catalog.ID(service), own)
			c.reach, c.operation = reach, operation
		}
	}
}

// codeOf is a quick way to a service's code, of which a query can need thousands.
func codeOf(id string) string {
	code, _, _ := strings.Cut(id[strings.LastIndexByte(id, '/')+1:], ":")
	if strings.Contains(code, "%") {
		return catalog.ID(id).Service().Code
	}
	return code
}

// AddRecord takes a record's Line.
func (r *Ranking) AddRecord(id catalog.ID, line string) {
	s := make(scores, len(r.sought))
	matched, start := r.scoreID(s, id), 0
	for i := range len(line) {
		if line[i] < ' ' {
			matched, start = r.score(s, places[line[i]-1].weight, line[start:i]) || matched, i+1
		}
	}
	if matched {
		r.raise(id, s)
	}
}

func (r *Ranking) raise(id catalog.ID, s scores) *Candidate {
	c := r.candidates[id]
	if c == nil {
		c = &Candidate{ID: id, scores: make(scores, len(s))}
		r.candidates[id] = c
	}
	c.scores.raise(s)
	return c
}

// kinds is the order of hits with equal scores.
var kinds = []catalog.Kind{catalog.KindMember, catalog.KindOrganization, catalog.KindSubsystem, catalog.KindService}

// Page ranks the candidates that have every word, and gives some of them and their number.
func (r *Ranking) Page(offset, limit int) (page []*Candidate, total int) {
	ranked := make([]*Candidate, 0, len(r.candidates))
	for _, c := range r.candidates {
		if r.complete(c) {
			c.total, c.order = c.scores.sum(), slices.Index(kinds, c.ID.Kind())
			ranked = append(ranked, c)
		}
	}
	slices.SortFunc(ranked, func(a, b *Candidate) int {
		if order := cmp.Or(b.total-a.total, a.order-b.order); order != 0 {
			return order
		}
		return strings.Compare(string(a.ID), string(b.ID))
	})
	page = ranked[min(max(offset, 0), len(ranked)):]
	return page[:min(max(limit, 0), len(page))], len(ranked)
}

// complete lets the rest of an identifier supply the words that a candidate lacks, so that
// "land parcel" finds getParcel in the subsystem land.
func (r *Ranking) complete(c *Candidate) bool {
	var id string
	for i, word := range r.words {
		if c.scores[i] > 0 {
			continue
		}
		if id == "" {
			id = Fold(string(c.ID))
		}
		if !strings.Contains(id, word) {
			return false
		}
		c.scores[i] = inParent
	}
	return true
}
