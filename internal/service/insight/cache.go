package insight

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/contract"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
)

// Analyses are named by their content, so the whole process can share them and one bound.
// Their weight is the bytes of the descriptions, whose trees take a few times as much.
var (
	analyses    = newCache[analysis](12 << 20)
	comparisons = newCache[comparison](64 << 20)
)

type analysis struct {
	document *description.Document
	contract *contract.Contract
	err      error
}

type comparison struct {
	findings contract.Findings
	err      error
}

func (in *Insight) analyse(stored documents.Document) analysis {
	return analyses.get(key{in.reader, stored.Digest, ""}, len(stored.Body), func() analysis {
		document, err := in.reader.Read(stored.Body)
		if err != nil {
			return analysis{err: fmt.Errorf("%w: %w", ErrUnreadable, err)}
		}
		return analysis{document: document, contract: contract.Analyse(document)}
	})
}

func (in *Insight) compare(old, changed documents.Document) comparison {
	return comparisons.get(key{in.reader, old.Digest, changed.Digest}, len(old.Body)+len(changed.Body), func() comparison {
		before, after := in.analyse(old), in.analyse(changed)
		if before.err != nil || after.err != nil {
			return comparison{err: ErrUnreadable}
		}
		findings, err := contract.Compare(context.Background(), before.document, after.document)
		return comparison{findings, err}
	})
}

type key struct {
	reader       *description.Reader
	first, other catalog.Digest
}

// A cache keeps the values last used, up to a weight. Callers who want the same value at
// once wait for one computation.
type cache[V any] struct {
	mu      sync.Mutex
	entries *simplelru.LRU[key, cached[V]]
	room    int
}

type cached[V any] struct {
	value  func() V
	weight int
}

const maxCached = 2000

func newCache[V any](room int) *cache[V] {
	c := &cache[V]{room: room}
	c.entries, _ = simplelru.NewLRU(maxCached, func(_ key, e cached[V]) { c.room += e.weight }) // the size is positive
	return c
}

func (c *cache[V]) get(k key, weight int, compute func() V) V {
	c.mu.Lock()
	entry, known := c.entries.Get(k)
	if !known {
		entry = cached[V]{sync.OnceValue(compute), weight}
		c.entries.Add(k, entry)
		for c.room -= weight; c.room < 0 && c.entries.Len() > 1; {
			c.entries.RemoveOldest()
		}
	}
	c.mu.Unlock()
	return entry.value()
}
