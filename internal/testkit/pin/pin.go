// Package pin holds what a release has promised, in golden files that may grow but never shrink.
package pin

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files, unless that would break a promise")

// Hold compares text with a golden file. facts lists what other programs can rely on in such a text.
// A fact that is lost fails the test, even with -update. Any other difference passes after -update.
func Hold(t *testing.T, golden, text string, facts func(text string) []string) {
	t.Helper()
	file, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	pinned := strings.ReplaceAll(string(file), "\r\n", "\n") // git may have checked it out so
	lost := Missing(facts(pinned), facts(text))
	switch {
	case len(lost) > 0:
		t.Errorf("this breaks the promise that a program written against a release keeps working.\n"+
			"Removed, renamed or changed since %s:\n\t%s\n"+
			"Bring them back. Only if no such program can notice, delete them from that file by hand, and say why in the commit.",
			golden, strings.Join(lost, "\n\t"))
	case *update:
		if err := os.WriteFile(golden, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	case pinned != text:
		t.Errorf("%s has additions or new wording. To pin them, run: go test ./cmd/xrcat -run TestPin -update\n%s",
			golden, cmp.Diff(pinned, text))
	}
}

// Missing gives the facts of want that got lacks, sorted.
func Missing(want, got []string) []string {
	present := map[string]bool{}
	for _, fact := range got {
		present[fact] = true
	}
	missing := slices.DeleteFunc(slices.Clone(want), func(fact string) bool { return present[fact] })
	slices.Sort(missing)
	return slices.Compact(missing)
}

// Lines takes each line of a text as a fact.
func Lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
