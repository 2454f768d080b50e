package fair

import (
	"context"
	"sync"
)

// A Budget bounds the bytes that several holders keep in memory together. When it is spent they
// wait, except for one at a time, so that work always ends and frees its bytes.
type Budget[K comparable] struct {
	limit int

	mu   sync.Mutex
	used int
	held map[K]int
	// handedOver counts the bytes of finished holders, which Free will give back.
	handedOver int
	// favoured is the holder that may go past the limit.
	favoured *K
	// freed is closed, and replaced, whenever waiting holders should look again.
	freed chan struct{}
}

// NewBudget makes a budget of limit bytes.
func NewBudget[K comparable](limit int) *Budget[K] {
	return &Budget[K]{limit: limit, held: map[K]int{}, freed: make(chan struct{})}
}

// Reserve waits until there is room for n more bytes, and charges them to the holder.
func (b *Budget[K]) Reserve(ctx context.Context, holder K, n int) error {
	for {
		b.mu.Lock()
		fits := b.used+n <= b.limit
		if !fits && b.favoured == nil && b.handedOver == 0 {
			b.favoured = &holder
		}
		if fits || b.favoured != nil && *b.favoured == holder {
			b.charge(holder, n)
			b.mu.Unlock()
			return nil
		}
		freed := b.freed
		b.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Adjust corrects a reservation by n bytes, up or down, without waiting.
func (b *Budget[K]) Adjust(holder K, n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.charge(holder, n)
	if n < 0 {
		b.wake()
	}
}

// Finish gives back a holder's bytes, but for kept bytes that stay in memory until Free.
func (b *Budget[K]) Finish(holder K, kept int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used += kept - b.held[holder]
	b.handedOver += kept
	delete(b.held, holder)
	if b.favoured != nil && *b.favoured == holder {
		b.favoured = nil
	}
	b.wake()
}

// Free gives back bytes that Finish kept.
func (b *Budget[K]) Free(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= n
	b.handedOver -= n
	b.wake()
}

func (b *Budget[K]) charge(holder K, n int) {
	b.used += n
	b.held[holder] += n
}

func (b *Budget[K]) wake() {
	close(b.freed)
	b.freed = make(chan struct{})
}
