package textdiff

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
	d := Compare(old.String(), changed.String())
	if d.Added != 500 || d.Removed != 500 || !d.Cut {
		t.Errorf("added %d, removed %d, cut %v", d.Added, d.Removed, d.Cut)
	}
	want := []Line{{18, 18, "</element>"}, {19, 0, "<element name='e9' minOccurs='0'>"}, {0, 19, "<element name='e9' minOccurs='1'>"}}
	if wrong := cmp.Diff(want, d.Hunks[0][2:5]); wrong != "" {
		t.Error(wrong)
	}
	if d := Compare("", "a\nb"); d.Added != 2 || d.Hunks[0][1] != (Line{0, 2, "b"}) {
		t.Errorf("from nothing: %+v", d)
	}
}

func TestTheLimitsHoldBeforeADifferenceIsBuilt(t *testing.T) {
	if d := Compare(strings.Repeat("\n", maxLines+1), ""); !d.TooLarge || len(d.Hunks) > 0 {
		t.Errorf("too many lines gave %d hunks", len(d.Hunks))
	}
	deep := strings.Repeat("[", 190) + strings.Repeat("1,", 5000) + "1" + strings.Repeat("]", 190)
	if text := Readable([]byte(deep)); len(text) > 2*len(deep) {
		t.Errorf("%d bytes of nested JSON grew to %d", len(deep), len(text))
	}
	if text := Readable([]byte(`{"a":["]"]}`)); text != "{\n  \"a\": [\n    \"]\"\n  ]\n}" {
		t.Errorf("ordinary JSON reads %q", text)
	}
}
