package pattern

import (
	"encoding/binary"
	"slices"
	"unicode"

	"github.com/xrcat/xrcat/internal/analysis/work"
)

const maxSearchSteps = 1_000_000

// A Query describes the text to find. Its lengths count characters.
type Query struct {
	// The text matches every pattern in Match and none in Avoid.
	Match, Avoid         []*Pattern
	MinLength, MaxLength int
}

// A lead is a text that the search may lengthen, and the state in which it leaves each pattern.
type lead struct {
	states []*state
	length int
	last   rune
	from   *lead
}

// Search gives the shortest and plainest text that fits the query. The answer No means that no text fits,
// apart from texts with line breaks or other characters that cannot be seen.
func (l *Library) Search(q Query) (string, work.Answer) {
	patterns := slices.Concat(q.Match, q.Avoid)
	first := &lead{}
	for _, p := range patterns {
		if !p.Readable() {
			return "", work.Unknown
		}
		first.states = append(first.states, p.start)
	}
	if q.MinLength > q.MaxLength {
		return "", work.No
	}
	budget := l.budget.Part(maxSearchSteps)
	letters := alphabet(patterns, budget)
	seen := map[string]bool{}
	for queue := []*lead{first}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if q.fits(at) {
			return at.text(), work.Yes
		}
		if at.length == q.MaxLength || q.hopeless(at) {
			continue
		}
		for _, letter := range letters {
			if !budget.Spend(3 + len(patterns)) {
				return "", work.Unknown
			}
			next := &lead{states: make([]*state, len(patterns)), length: at.length + 1, last: letter, from: at}
			// Once a text is long enough, its exact length no longer matters.
			key := binary.AppendUvarint(nil, uint64(min(next.length, q.MinLength)))
			for i, p := range patterns {
				next.states[i] = p.step(at.states[i], letter, budget)
				key = binary.AppendUvarint(key, uint64(next.states[i].id))
			}
			if !seen[string(key)] {
				seen[string(key)] = true
				queue = append(queue, next)
			}
		}
	}
	if budget.Spent() {
		return "", work.Unknown
	}
	return "", work.No
}

func (q Query) fits(at *lead) bool {
	for i, s := range at.states {
		if s.accepts != (i < len(q.Match)) {
			return false
		}
	}
	return at.length >= q.MinLength
}

// hopeless reports whether a pattern that must match can take no further character.
func (q Query) hopeless(at *lead) bool {
	return slices.ContainsFunc(at.states[:len(q.Match)], func(s *state) bool { return len(s.waiting) == 0 })
}

func (at *lead) text() string {
	letters := make([]rune, at.length)
	for ; at.from != nil; at = at.from {
		letters[at.length-1] = at.last
	}
	return string(letters)
}

// plainLetters are tried first and in this order, so that a text which is found is easy to read.
const plainLetters = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-._:/@+,;=!?#$%*()[]{}|~^`\\'\"&<> äõšðþÄÕŠÐÞяЯ€中"

// alphabet gives one character for each group of characters that the patterns cannot tell apart.
func alphabet(patterns []*Pattern, budget *work.Budget) []rune {
	candidates := []rune(plainLetters)
	for _, p := range patterns {
		for _, class := range p.classes {
			for _, edge := range class.Rune {
				// Validators disagree on whether \d takes the digits of other scripts.
				if edge > unicode.MaxASCII && unicode.IsPrint(edge) && !unicode.IsDigit(edge) {
					candidates = append(candidates, edge, edge+1)
				}
			}
		}
	}
	var letters []rune
	seen := map[string]bool{}
	for _, letter := range candidates {
		var memberships []byte
		for _, p := range patterns {
			for _, class := range p.classes {
				memberships = append(memberships, byte(work.AnswerOf(class.MatchRune(letter))))
			}
		}
		if !budget.Spend(1 + len(memberships)/2) {
			break
		}
		if unicode.IsPrint(letter) && !seen[string(memberships)] {
			seen[string(memberships)] = true
			letters = append(letters, letter)
		}
	}
	return letters
}
