package insight

import (
	"context"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

func TestTheCacheForgetsWhatWasUsedLongestAgo(t *testing.T) {
	c, computed := newCache[int](10), ""
	for _, name := range "abacabxxa" {
		weight := 4
		if name == 'x' {
			weight = 50
		}
		k := key{pair: verdict.Pair{New: catalog.Digest(name)}}
		_, err := c.derive(t.Context(), k, func(context.Context) (weighed[int], error) {
			computed += string(name)
			return weighed[int]{weight: weight}, nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if computed != "abcbxa" {
		t.Errorf("computed %s, want abcbxa", computed)
	}
}
