package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// spellings are the letters that Unicode does not take apart, as they are typed without them.
var spellings = map[rune]string{
	'ð': "d", 'þ': "th", 'æ': "ae", 'ø': "o", 'œ': "oe", 'ß': "ss", 'đ': "d", 'ł': "l", 'ı': "i", 'ŋ': "n", 'ŧ': "t", 'ħ': "h", 'ς': "σ",
	'’': "'", '‐': "-", '–': "-",
}

// Fold gives the form in which texts are compared: lower case, without diacritics, and with
// spaces for control characters. Indexes hold it, so a change here needs them rebuilt.
func Fold(text string) string {
	folded := make([]byte, 0, len(text))
	for _, r := range text {
		folded = appendFolded(folded, r)
	}
	return string(folded)
}

func appendFolded(folded []byte, r rune) []byte {
	switch {
	case r <= ' ' || r >= 0x7F && r <= 0xA0:
		return append(folded, ' ')
	case r >= 'A' && r <= 'Z':
		return append(folded, byte(r)+'a'-'A')
	case r < utf8.RuneSelf:
		return append(folded, byte(r))
	}
	for _, part := range norm.NFKD.String(string(r)) {
		part = unicode.ToLower(part)
		switch spelling, special := spellings[part]; {
		case special:
			folded = append(folded, spelling...)
		case unicode.IsSpace(part) || part == utf8.RuneError || part == 0xFFFE || part == 0xFFFF: // SQLite reads these three alike
			folded = append(folded, ' ')
		case !unicode.In(part, unicode.Mn, unicode.Cf):
			folded = utf8.AppendRune(folded, part)
		}
	}
	return folded
}

// The most of a text that a match shows, and how much of that comes before the first mark.
const (
	maxExcerpt = 200
	leadIn     = 60
)

// mark finds folded words in a text as it was written.
func mark(where Where, written string, words []string) Match {
	text := []rune(strings.Join(strings.FieldsFunc(written, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " "))
	var (
		folded []byte
		origin []int // of each folded byte, in text
	)
	for i, r := range text {
		for folded = appendFolded(folded, r); len(origin) < len(folded); {
			origin = append(origin, i)
		}
	}
	origin = append(origin, len(text))
	marked, first, haystack := make([]bool, len(text)), len(text), string(folded)
	for _, word := range words {
		for end := 0; ; {
			i := strings.Index(haystack[end:], word)
			if i < 0 {
				break
			}
			start := origin[end+i]
			end += i + len(word)
			// Up to the next letter, so that an accent of its own stays with the last one.
			for j := start; j < max(origin[end], origin[end-1]+1); j++ {
				marked[j] = true
			}
			first = min(first, start)
		}
	}
	from := max(0, min(first-leadIn, len(text)-maxExcerpt))
	to := min(len(text), from+maxExcerpt)
	if to < len(text) {
		text[to-1], marked[to-1] = '…', false
	}
	if from > 0 {
		text[from], marked[from] = '…', false
	}
	m := Match{Where: where, Text: string(text[from:to]), Marks: []Mark{}}
	for i, on := range marked[from:to] {
		if n := len(m.Marks); on && n > 0 && m.Marks[n-1].End == i {
			m.Marks[n-1].End++
		} else if on {
			m.Marks = append(m.Marks, Mark{i, i + 1})
		}
	}
	return m
}
