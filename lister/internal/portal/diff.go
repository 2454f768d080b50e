package portal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	anchored "github.com/rogpeppe/go-internal/diff"
	"go.yaml.in/yaml/v3"

	"github.com/xrcat/xrcat/catalog"
)

// A page shows so many lines of a difference, and so many characters of each.
const (
	mostDiffLines = 600
	longLine      = 400
)

// A diff is the lines that differ between two texts, with some around them.
type diff struct {
	hunks          [][]diffLine
	added, removed int
	// cut says that there are more lines than these.
	cut bool
}

// A diffLine has its number in each text, or 0 where it is not in that one.
type diffLine struct {
	old, changed int
	text         string
}

// compare reads a unified diff. It is anchored on the lines that occur once, which stays
// quick and short where a large document has changed in many places.
func compare(old, changed string) (d diff) {
	var from, to, shown int
	for text := range strings.Lines(string(anchored.Diff("", []byte(old), "", []byte(changed)))) {
		line := diffLine{from, to, shorten(strings.TrimSuffix(text[1:], "\n"), longLine)}
		switch {
		case text[0] == '@':
			var length int
			_, _ = fmt.Sscanf(text, "@@ -%d,%d +%d", &from, &length, &to) // the library's own form
			d.hunks = append(d.hunks, nil)
			continue
		case len(d.hunks) == 0 || text[0] == '\\': // the heading, or a note of a missing newline
			continue
		case text[0] == '+':
			line.old, to, d.added = 0, to+1, d.added+1
		case text[0] == '-':
			line.changed, from, d.removed = 0, from+1, d.removed+1
		default:
			from, to = from+1, to+1
		}
		if shown++; shown <= mostDiffLines {
			d.hunks[len(d.hunks)-1] = append(d.hunks[len(d.hunks)-1], line)
		}
	}
	d.hunks, d.cut = slices.DeleteFunc(d.hunks, func(hunk []diffLine) bool { return hunk == nil }), shown > mostDiffLines
	for _, hunk := range d.hunks {
		outdent(hunk)
	}
	return d
}

// outdent takes away the indentation that all lines share, which can be half of a screen.
func outdent(lines []diffLine) {
	shared := longLine
	for _, line := range lines {
		if rest := strings.TrimLeft(line.text, " \t"); rest != "" {
			shared = min(shared, len(line.text)-len(rest))
		}
	}
	for i, line := range lines {
		lines[i].text = line.text[min(shared, len(line.text)):]
	}
}

// readable gives a description in lines, since many are sent as a single one.
func readable(body []byte) string {
	var indented bytes.Buffer
	if json.Indent(&indented, body, "", "  ") == nil {
		body = indented.Bytes()
	}
	text := strings.ToValidUTF8(strings.ReplaceAll(string(body), "\r\n", "\n"), "\uFFFD")
	if len(text) > longLine*(strings.Count(text, "\n")+1) {
		return strings.ReplaceAll(text, "><", ">\n<")
	}
	return text
}

// outline writes what a record says, without its name and the stamps that every change moves.
func outline(r catalog.Record) string {
	r.Annotations.Changed = time.Time{}
	var fields map[string]any
	text, _ := json.Marshal(r) // it was read from JSON
	_ = json.Unmarshal(text, &fields)
	for _, name := range []string{"kind", "id", "created", "changed", "fetched", "removed", "description_created", "description_changed"} {
		delete(fields, name)
	}
	if len(fields) == 0 {
		return ""
	}
	text, _ = yaml.Marshal(fields)
	return string(text)
}
