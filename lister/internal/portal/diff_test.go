package portal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestADifferenceHasOnlyWhatChangedHoweverOftenItDid(t *testing.T) {
	var old, changed strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&old, "    <element name='e%d' minOccurs='0'>\n    </element>\n", i)
		fmt.Fprintf(&changed, "    <element name='e%d' minOccurs='%d'>\n    </element>\n", i, i%10/9)
	}
	d := compare(old.String(), changed.String())
	if d.added != 500 || d.removed != 500 || !d.cut {
		t.Errorf("added %d, removed %d, cut %v", d.added, d.removed, d.cut)
	}
	want := []diffLine{{18, 18, "</element>"}, {19, 0, "<element name='e9' minOccurs='0'>"}, {0, 19, "<element name='e9' minOccurs='1'>"}}
	if wrong := cmp.Diff(want, d.hunks[0][2:5], cmp.AllowUnexported(diffLine{})); wrong != "" {
		t.Error(wrong)
	}
	if d := compare("", "a\nb"); d.added != 2 || d.hunks[0][1] != (diffLine{0, 2, "b"}) {
		t.Errorf("from nothing: %+v", d)
	}
}
