package ckan_test

import (
	"context"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/fields"
)

// A source is a collector's catalogue in memory.
type source struct {
	records map[catalog.ID]*catalog.Record
	blobs   map[string][]byte
	fetched int
	notices []replicator.Notice
}

func (s *source) item(key replicator.Key) replicator.Item {
	item := fields.Item(*s.records[catalog.ID(key)], "")
	item.Version = string(catalog.DigestOf(item.Facts))
	return item
}

func (s *source) Changes(context.Context, replicator.Position) (replicator.Changes, error) {
	changes := replicator.Changes{Whole: true}
	for id := range s.records {
		changes.Refs = append(changes.Refs, replicator.Ref{Key: replicator.Key(id), Version: s.item(replicator.Key(id)).Version})
	}
	return changes, nil
}

func (s *source) Get(_ context.Context, keys []replicator.Key) (items []replicator.Item, _ error) {
	for _, key := range keys {
		if s.records[catalog.ID(key)] != nil {
			items = append(items, s.item(key))
		}
	}
	return items, nil
}

func (s *source) Apply(_ context.Context, writes []replicator.Write, _ replicator.Blobs) (results []replicator.Result, _ error) {
	for _, w := range writes {
		if i := slices.IndexFunc(w.Changed, func(field string) bool { return !fields.Annotation(field) }); i >= 0 {
			results = append(results, replicator.Result{Refused: map[string]string{w.Changed[i]: "only a collector can change this"}})
			continue
		}
		record, err := fields.Record(w)
		s.records[record.ID].Annotations, s.notices = record.Annotations, append(s.notices, w.Notices...)
		results = append(results, replicator.Result{Version: s.item(w.Key).Version, Err: err})
	}
	return results, nil
}

func (s *source) Blob(_ context.Context, name string) ([]byte, error) {
	if s.fetched++; s.blobs[name] == nil {
		return nil, replicator.ErrNoBlob
	}
	return s.blobs[name], nil
}
