package pattern

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xrcat/xrcat/internal/analysis/work"
)

// FuzzPatterns holds our automata to Go's own matcher, on any text and on the text that a search finds.
func FuzzPatterns(f *testing.F) {
	f.Add(`\d{3}-\d{4}`, `\d+-\d+`, "123-4567")
	f.Add(`[a-z-[aeiou]]+`, `\i\c*`, "xyz")
	f.Add(`\p{Lu}{2}|^$`, `[A-Z]{2}`, "ÕÄ")
	f.Add(`(a|b)*a(a|b){9}`, `(?=a).*`, "abababababab")
	f.Fuzz(func(t *testing.T, first, second, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\n") {
			return
		}
		budget := work.NewBudget(t.Context(), 200_000)
		library := NewLibrary(budget)
		agrees := func(source, text string, answer work.Answer) {
			expression, readable := FromXSD(source, budget)
			compiled, err := regexp.Compile("^(?:" + expression + ")$")
			if readable && err == nil && answer != work.Unknown && compiled.MatchString(text) != (answer == work.Yes) {
				t.Errorf("%q, read as %q, gives %v for %q", source, expression, answer, text)
			}
		}
		agrees(first, text, library.XSD(first).Matches(text))
		found, answer := library.Search(Query{Match: []*Pattern{library.XSD(first)}, Avoid: []*Pattern{library.XSD(second)}, MaxLength: 40})
		if answer == work.Yes {
			agrees(first, found, work.Yes)
			agrees(second, found, work.No)
		}
		library.ECMA(first).Matches(text)
	})
}
