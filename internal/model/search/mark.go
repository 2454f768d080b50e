package search

import (
	"slices"
	"strings"
	"unicode"
)

// A match shows at most maxExcerpt characters of its text, of which leadIn come before the first mark.
const (
	maxExcerpt = 200
	leadIn     = 60
)

// mark finds folded words in a text as it was written.
func mark(where Where, written string, words []string) Match {
	isSpace := func(r rune) bool { return r == ' ' || unicode.IsControl(r) }
	text := []rune(strings.Join(strings.FieldsFunc(written, isSpace), " "))
	text, marked := excerpt(text, markedLetters(text, words))
	m := Match{Where: where, Text: string(text), Marks: []Mark{}}
	for i, on := range marked {
		if on && i > 0 && marked[i-1] {
			m.Marks[len(m.Marks)-1].End++
		} else if on {
			m.Marks = append(m.Marks, Mark{i, i + 1})
		}
	}
	return m
}

// markedLetters says of each letter of a text whether one of the words covers it.
func markedLetters(text []rune, words []string) []bool {
	var (
		folded []byte
		origin []int // the position in text that each folded byte came from
	)
	for i, r := range text {
		folded = appendFolded(folded, r)
		for len(origin) < len(folded) {
			origin = append(origin, i)
		}
	}
	origin = append(origin, len(text))
	marked := make([]bool, len(text))
	haystack := string(folded)
	for _, word := range words {
		for end := 0; ; {
			i := strings.Index(haystack[end:], word)
			if i < 0 {
				break
			}
			start := origin[end+i]
			end += i + len(word)
			// The mark runs up to the next letter, so that a combining accent stays with the last one.
			for j := start; j < max(origin[end], origin[end-1]+1); j++ {
				marked[j] = true
			}
		}
	}
	return marked
}

// excerpt cuts a long text to the part round its first mark.
func excerpt(text []rune, marked []bool) ([]rune, []bool) {
	first := slices.Index(marked, true)
	if first < 0 {
		first = len(text)
	}
	from := max(0, min(first-leadIn, len(text)-maxExcerpt))
	to := min(len(text), from+maxExcerpt)
	if to < len(text) {
		text[to-1] = '…'
		marked[to-1] = false
	}
	if from > 0 {
		text[from] = '…'
		marked[from] = false
	}
	return text[from:to], marked[from:to]
}
