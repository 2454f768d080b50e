package insight

import (
	"context"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// A key names a result by the content that it is derived from, so the whole process can share one cache and one bound.
type key struct {
	reader *description.Reader
	pair   verdict.Pair
}

// maxCached is the most values in one cache, whatever their weight.
const maxCached = 2000

// A cache keeps the values last used, up to a weight in bytes.
type cache[V any] struct {
	mu      sync.Mutex
	entries *simplelru.LRU[key, weighed[V]]
	room    int
}

type weighed[V any] struct {
	value  V
	weight int
}

func newCache[V any](room int) *cache[V] {
	c := &cache[V]{room: room}
	c.entries, _ = simplelru.NewLRU(maxCached, func(_ key, e weighed[V]) { c.room += e.weight }) // the size is positive
	return c
}

func (c *cache[V]) get(k key) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries.Get(k)
	return entry.value, ok
}

// put always keeps the new value, even if it alone weighs more than there is room for.
func (c *cache[V]) put(k key, entry weighed[V]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(k)
	c.entries.Add(k, entry)
	c.room -= entry.weight
	for c.room < 0 && c.entries.Len() > 1 {
		c.entries.RemoveOldest()
	}
}

// parsing is held while descriptions are parsed for a reader. One at a time bounds the memory of their trees.
var parsing = make(chan struct{}, 1)

// derive gives a cached value, or computes it once for all who ask. A caller who leaves while waiting for its turn causes no work.
// Work that has begun is finished and kept, so that asking and hanging up cannot make it repeat.
func (c *cache[V]) derive(ctx context.Context, k key, compute func(context.Context) (weighed[V], error)) (V, error) {
	value, ok := c.get(k)
	if ok {
		return value, nil
	}
	select {
	case parsing <- struct{}{}:
	case <-ctx.Done():
		return value, ctx.Err()
	}
	value, ok = c.get(k)
	if ok {
		<-parsing
		return value, nil
	}
	var computed weighed[V]
	done := make(chan error, 1)
	go func() {
		err := ErrUnreadable // it stays if a provider's document makes compute panic
		defer func() {
			_ = recover()
			<-parsing
			done <- err
		}()
		computed, err = compute(context.WithoutCancel(ctx))
		if err == nil {
			c.put(k, computed)
		}
	}()
	select {
	case err := <-done:
		return computed.value, err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
