package portal

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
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

func compare(old, changed string) (d diff) {
	unified, _ := udiff.ToUnifiedDiff("", "", old, udiff.Lines(old, changed), 3) // the edits are its own, so they fit
	shown := 0
	for _, hunk := range unified.Hunks {
		var lines []diffLine
		from, to := hunk.FromLine, hunk.FromLine+d.added-d.removed
		for _, l := range hunk.Lines {
			line := diffLine{from, to, shorten(strings.TrimSuffix(l.Content, "\n"), longLine)}
			switch l.Kind {
			case udiff.Insert:
				line.old, to, d.added = 0, to+1, d.added+1
			case udiff.Delete:
				line.changed, from, d.removed = 0, from+1, d.removed+1
			default:
				from, to = from+1, to+1
			}
			if shown++; shown <= mostDiffLines {
				lines = append(lines, line)
			}
		}
		if len(lines) > 0 {
			d.hunks = append(d.hunks, lines)
		}
	}
	d.cut = shown > mostDiffLines
	return d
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
