// Package textdiff gives the lines that differ between two texts, for a person to read.
// Its limits are checked before the difference is built, so its time and memory are bounded.
package textdiff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	anchored "github.com/rogpeppe/go-internal/diff"
)

// The limits of a difference.
const (
	// MaxBytes is the largest document whose text is compared.
	MaxBytes = 4 << 20
	// maxLines is the most lines in each text.
	maxLines = 150_000
	// MostShown is how many lines of a difference are kept, and longLine how many characters of each.
	MostShown = 600
	longLine  = 400
)

// A Diff is the lines that differ between two texts, with some around them.
type Diff struct {
	Hunks          [][]Line
	Added, Removed int
	// Cut says that there are more lines than these.
	Cut bool
	// TooLarge says that the texts were not compared.
	TooLarge bool
}

// A Line has its number in each text, or 0 where it is not in that one.
type Line struct {
	Old, New int
	Text     string
}

// Size is about the bytes that the difference takes in memory.
func (d Diff) Size() int {
	size := 0
	for _, line := range slices.Concat(d.Hunks...) {
		size += 32 + len(line.Text)
	}
	return size
}

// Compare gives the difference of two texts. It is anchored on the lines that occur once,
// which stays quick and short where a large document has changed in many places.
func Compare(old, changed string) Diff {
	if max(strings.Count(old, "\n"), strings.Count(changed, "\n")) > maxLines {
		return Diff{TooLarge: true}
	}
	var (
		d               Diff
		from, to, shown int
	)
	for text := range strings.Lines(string(anchored.Diff("", []byte(old), "", []byte(changed)))) {
		line := Line{Old: from, New: to}
		switch {
		case text[0] == '@':
			var length int
			_, _ = fmt.Sscanf(text, "@@ -%d,%d +%d", &from, &length, &to) // the library's own form
			d.Hunks = append(d.Hunks, nil)
			continue
		case len(d.Hunks) == 0 || text[0] == '\\': // the heading, or a note of a missing newline
			continue
		case text[0] == '+':
			line.Old = 0
			to++
			d.Added++
		case text[0] == '-':
			line.New = 0
			from++
			d.Removed++
		default:
			from++
			to++
		}
		shown++
		if shown <= MostShown {
			line.Text = shortened(strings.TrimSuffix(text[1:], "\n"))
			d.Hunks[len(d.Hunks)-1] = append(d.Hunks[len(d.Hunks)-1], line)
		}
	}
	d.Hunks = slices.Clone(slices.DeleteFunc(d.Hunks, func(hunk []Line) bool { return hunk == nil }))
	d.Cut = shown > MostShown
	for _, hunk := range d.Hunks {
		outdent(hunk)
	}
	return d
}

// shortened gives the start of a line as a copy, so that a Diff does not keep the whole texts in memory.
func shortened(text string) string {
	start := fmt.Sprintf("%.*s", longLine, text)
	if len(start) < len(text) {
		return start + "…"
	}
	return start
}

// outdent takes away the indentation that all lines share, which can be half of a screen.
func outdent(lines []Line) {
	shared := longLine
	for _, line := range lines {
		rest := strings.TrimLeft(line.Text, " \t")
		if rest != "" {
			shared = min(shared, len(line.Text)-len(rest))
		}
	}
	for i, line := range lines {
		lines[i].Text = line.Text[min(shared, len(line.Text)):]
	}
}

// Readable gives a description in lines, since many are sent as a single one.
func Readable(body []byte) string {
	var indented bytes.Buffer
	if json.Indent(&indented, body, "", indentFor(body)) == nil {
		body = indented.Bytes()
	}
	text := strings.ToValidUTF8(strings.ReplaceAll(string(body), "\r\n", "\n"), "\uFFFD")
	if len(text) > longLine*(strings.Count(text, "\n")+1) {
		return strings.ReplaceAll(text, "><", ">\n<")
	}
	return text
}

// indentFor gives no indentation for JSON that is nested so deeply that it would grow to many times its size.
func indentFor(body []byte) string {
	var depth, levels int
	inString := false
	for i := 0; i < len(body); i++ {
		switch {
		case body[i] == '\\':
			i++
		case body[i] == '"':
			inString = !inString
		case inString:
		case body[i] == '{' || body[i] == '[':
			depth++
			levels += 2 * depth
		case body[i] == '}' || body[i] == ']':
			depth--
		case body[i] == ',':
			levels += depth
		}
	}
	if levels > 5*len(body) {
		return ""
	}
	return "  "
}
