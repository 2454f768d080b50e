package harvest

import (
	"context"
	"sync"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// linger is how long a read waits for others to share its query. Only the visit waits, and no worker.
const linger = 3 * time.Millisecond

// A batcher joins the reads that visits make at about the same time into one query, since most of
// a small query's cost is its planning. It runs one query at a time, to leave connections for the lister.
type batcher[K comparable, V any] struct {
	load func([]K) ([]V, error)
	key  func(V) K

	turn sync.Mutex   // held while a query runs
	mu   sync.Mutex   // guards open
	open *batch[K, V] // the batch that new reads join
}

type batch[K comparable, V any] struct {
	once   sync.Once
	keys   []K
	values map[K][]V
	err    error
}

func (b *batcher[K, V]) get(keys ...K) (values []V, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	b.mu.Lock()
	if b.open == nil {
		b.open = &batch[K, V]{err: Crashed()} // the error stays if load panics
	}
	ours := b.open
	ours.keys = append(ours.keys, keys...)
	b.mu.Unlock()
	ours.once.Do(func() {
		time.Sleep(linger)
		b.turn.Lock()
		defer b.turn.Unlock()
		b.mu.Lock()
		b.open = nil
		b.mu.Unlock()
		loaded, err := b.load(ours.keys)
		ours.values, ours.err = map[K][]V{}, err
		for _, v := range loaded {
			ours.values[b.key(v)] = append(ours.values[b.key(v)], v)
		}
	})
	for _, key := range keys {
		values = append(values, ours.values[key]...)
	}
	return values, ours.err
}

// batchedStore is a run's store, whose visits' reads are batched.
type batchedStore struct {
	Store
	// services are a subsystem's, removed ones too.
	services  batcher[catalog.ID, catalog.Record]
	documents batcher[catalog.Digest, documents.Document]
}

func batched(ctx context.Context, store Store) *batchedStore {
	s := &batchedStore{Store: store}
	s.services.key = func(r catalog.Record) catalog.ID { return r.Source.Subject }
	s.services.load = func(subsystems []catalog.ID) ([]catalog.Record, error) {
		return store.Records(ctx, queries.Query{Subjects: subsystems, Removed: true})
	}
	s.documents.key = func(d documents.Document) catalog.Digest { return d.Digest }
	s.documents.load = func(digests []catalog.Digest) ([]documents.Document, error) { return store.Documents(ctx, digests) }
	return s
}

func (s *batchedStore) Documents(_ context.Context, digests []catalog.Digest) ([]documents.Document, error) {
	return s.documents.get(digests...)
}
