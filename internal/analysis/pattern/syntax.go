package pattern

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/xrcat/xrcat/internal/analysis/work"
)

var ecmaEscape = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\.`)

// FromECMA rewrites a pattern of JSON Schema in Go's syntax.
func FromECMA(text string) string {
	return ecmaEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if len(escape) == len(`\u0000`) {
			return `\x{` + escape[2:] + `}`
		}
		return escape
	})
}

// xsdClasses holds the escapes that Go lacks or reads in another way. Their capitals mean the opposite.
var xsdClasses = map[string]string{
	"i": `[\pL_:]`, "c": `[\pL\pM0-9._:\-]`, "w": `[^\pP\pZ\pC]`, "s": `[ \t\n\r]`, "d": `[0-9]`,
	"p{IsBasicLatin}": `[\x00-\x7f]`, "p{IsLatin-1Supplement}": `[\x80-\xff]`, "p{IsLatinExtended-A}": `[\x{100}-\x{17f}]`,
	"p{IsLatinExtended-B}": `[\x{180}-\x{24f}]`, "p{IsGreek}": `[\x{370}-\x{3ff}]`, "p{IsCyrillic}": `[\x{400}-\x{4ff}]`,
}

// An xsdReader holds what is left of a pattern that is being rewritten.
type xsdReader struct {
	rest   string
	budget *work.Budget
	failed bool
}

// FromXSD rewrites a pattern of XML Schema in Go's syntax. The result has no anchors, though it must match the whole text.
func FromXSD(text string, budget *work.Budget) (expression string, readable bool) {
	r := xsdReader{rest: text, budget: budget.Part(maxSearchSteps)}
	var out strings.Builder
	for r.rest != "" && !r.failed {
		letter := r.take()
		switch letter {
		case `\`:
			out.WriteString("[" + r.escape() + "]")
		case "[":
			out.WriteString(r.class())
		case "^", "$": // XML Schema has no anchors
			out.WriteString(`\` + letter)
		default:
			out.WriteString(letter)
		}
	}
	return out.String(), !r.failed
}

func (r *xsdReader) take() string {
	_, width := utf8.DecodeRuneInString(r.rest)
	letter := r.rest[:width]
	r.rest = r.rest[width:]
	r.failed = r.failed || width == 0
	return letter
}

func (r *xsdReader) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

// escape reads what follows a backslash, and gives it as it is written inside brackets.
func (r *xsdReader) escape() string {
	letter := r.take()
	argument := ""
	if letter == "p" || letter == "P" {
		argument = r.rest[:strings.IndexByte(r.rest, '}')+1]
		r.skip(argument)
	}
	class, special := xsdClasses[strings.ToLower(letter)+argument]
	switch {
	case !special:
		return `\` + letter + argument
	case letter == strings.ToLower(letter):
		return r.ranges(class)
	}
	return r.ranges("[^" + r.ranges(class) + "]")
}

// class reads what follows an opening bracket. XML Schema can subtract one class from another, as in [a-z-[aeiou]].
func (r *xsdReader) class() string {
	var out strings.Builder
	out.WriteString("[")
	for !r.failed {
		if r.skip("-[") {
			subtracted := r.class()
			r.skip("]")
			outside := r.ranges("[^" + r.ranges(out.String()+"]") + "]")
			return "[^" + outside + r.ranges(subtracted) + "]"
		}
		letter := r.take()
		switch letter {
		case "]":
			return out.String() + "]"
		case `\`:
			out.WriteString(r.escape())
		case "[":
			out.WriteString(`\[`)
		default:
			out.WriteString(letter)
		}
	}
	return ""
}

// ranges writes out a class as ranges, which can stand inside another class.
func (r *xsdReader) ranges(class string) string {
	// Two control characters, which no search uses, keep the parser from turning a small class into a literal.
	tree, err := syntax.Parse(class+`|[\x00\x02]`, syntax.Perl)
	if err != nil || !r.budget.Spend(len(class)+10*len(tree.Rune)) {
		r.failed = true
		return ""
	}
	if tree.Op != syntax.OpCharClass {
		return `\x00-\x{10ffff}`
	}
	var out strings.Builder
	for i := 0; i < len(tree.Rune); i += 2 {
		fmt.Fprintf(&out, `\x{%x}-\x{%x}`, tree.Rune[i], tree.Rune[i+1])
	}
	return out.String()
}
