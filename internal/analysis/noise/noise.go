// Package noise finds the --noise patterns for a description that changes only in what looks like a time.
// It only suggests: whether a time means something is for the administrator to say.
package noise

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/xrcat/xrcat/internal/model/description"
)

const (
	// maxPatterns is the most that one description can need. More differences than that are no generation time.
	maxPatterns = 3
	// maxWords is the longest time, in words, and contextWords how many words before it a pattern quotes.
	maxWords     = 12
	contextWords = 3
)

// Patterns gives regular expressions that match the times in which two versions differ.
// It gives none if they differ in anything else.
func Patterns(older, newer *description.Document) []string {
	var found finder
	if !found.walk(older.Root, newer.Root) {
		return nil
	}
	return found.patterns
}

type finder struct{ patterns []string }

// walk goes through both trees in step, and reports whether times explain all their differences.
func (f *finder) walk(older, newer *description.Node) bool {
	if older.Kind != newer.Kind || older.Name != newer.Name {
		return false
	}
	if older.Text != newer.Text && !f.explain(older.Text, newer.Text) {
		return false
	}
	return slices.EqualFunc(slices.Collect(older.Children()), slices.Collect(newer.Children()), f.walk)
}

func (f *finder) explain(older, newer string) bool {
	before, after := strings.Fields(description.Prose(older)), strings.Fields(description.Prose(newer))
	if slices.Equal(before, after) {
		return true
	}
	pattern, ok := patternFor(before, after)
	if ok && !slices.Contains(f.patterns, pattern) {
		f.patterns = append(f.patterns, pattern)
	}
	return ok && len(f.patterns) <= maxPatterns
}

var (
	// moment matches a clock, a date with its year, or a time as one long number.
	moment = regexp.MustCompile(`\d:\d\d|\d\.\d\d\.\d\d\b|\b20\d\d[-./]\d\d?[-./]\d|\d[-./]\d\d?[-./]20\d\d|\d\.? \pL+\.?,? 20\d\d|` +
		`\pL \d\d?, 20\d\d|(^|\D)(20\d\d[01]\d[0-3]\d|1\d{9})`)
	// calendarWord matches the English names that programs put before or after a time, whatever the text's language.
	calendarWord = regexp.MustCompile(`^(?:(?i:jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|` +
		`nov(ember)?|dec(ember)?|mon|tue|wed|thu|fri|sat|sun|[ap]m)|UTC|GMT|[A-Z]{1,2}[ESD]T)$`)
	digit = regexp.MustCompile(`\d`)
	// piece matches the parts of a word: digits, letters, or any one other character.
	piece = regexp.MustCompile(`\d+|\pL+|.`)
)

// patternFor generalises the stretch of words in which two texts differ, if that is a time.
func patternFor(before, after []string) (pattern string, ok bool) {
	if len(before) != len(after) {
		return "", false
	}
	start, end := 0, len(after)
	for before[start] == after[start] {
		start++
	}
	for before[end-1] == after[end-1] {
		end--
	}
	if hasProse(after[start:end]) {
		return "", false
	}
	start, end = wholeTime(after, start, end)
	if end-start > maxWords || !moment.MatchString(strings.Join(after[start:end], " ")) {
		return "", false
	}
	var words []string
	for _, word := range after[max(start-contextWords, 0):start] {
		words = append(words, regexp.QuoteMeta(word))
	}
	for _, word := range after[start:end] {
		words = append(words, anyLike(word))
	}
	pattern = strings.Join(words, `\s+`)
	if start == 0 { // without words before it, it would match times anywhere
		pattern = "^" + pattern
	}
	return pattern, true
}

// hasProse reports whether two words in a row are neither numbers nor from the calendar, which no time has.
func hasProse(words []string) bool {
	for i := 1; i < len(words); i++ {
		if !isOfTime(words[i-1]) && !isOfTime(words[i]) {
			return true
		}
	}
	return false
}

func isOfTime(word string) bool {
	return digit.MatchString(word) || calendarWord.MatchString(strings.Trim(word, ".,()"))
}

// wholeTime widens a stretch to the rest of its time, since the month and the year change too, only more seldom.
// One unknown word between numbers belongs to it, as in "5. aprill 2031 kell 03:00".
func wholeTime(words []string, start, end int) (int, int) {
	isNumber := func(i int) bool { return i >= 0 && i < len(words) && digit.MatchString(words[i]) }
	for start > 0 && (isOfTime(words[start-1]) || isNumber(start-2) && isNumber(start)) {
		start--
	}
	for end < len(words) && (isOfTime(words[end]) || isNumber(end+1) && isNumber(end-1)) {
		end++
	}
	return start, end
}

// anyLike matches a word of a time whatever its numbers and its names of days and months.
func anyLike(word string) string {
	hasNumber := digit.MatchString(word)
	return piece.ReplaceAllStringFunc(word, func(part string) string {
		first := []rune(part)[0]
		switch {
		case unicode.IsDigit(first):
			return `\d+`
		case unicode.IsLetter(first) && (!hasNumber || calendarWord.MatchString(part)):
			return `\pL+`
		}
		return regexp.QuoteMeta(part)
	})
}
