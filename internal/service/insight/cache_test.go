package insight

import (
	"testing"

	"github.com/xrcat/xrcat/catalog"
)

func TestTheCacheForgetsWhatWasUsedLongestAgo(t *testing.T) {
	c, computed := newCache[int](10), ""
	for _, name := range "abacabxxa" {
		weight := 4
		if name == 'x' {
			weight = 50
		}
		c.get(key{first: catalog.Digest(name)}, weight, func() int { computed += string(name); return 0 })
	}
	if computed != "abcbxa" {
		t.Errorf("computed %s, want abcbxa", computed)
	}
}
