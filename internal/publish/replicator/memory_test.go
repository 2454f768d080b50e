package replicator_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/publish/replicator"
)

type (
	key    = replicator.Key
	values = replicator.Fields
)

var errDown = errors.New("down")

// A memory is an end. Keys are paths. The field "fact" is harvested, and a "tag" that
// begins with the end's dislike is refused.
type memory struct {
	collector bool
	// forgets makes removed items vanish, as some catalogues do.
	forgets bool
	dislike string
	// step is called before and after everything, and its error is the end's.
	step func() error
	// broken says whether a write to the item fails.
	broken func(key) bool

	items    map[key]replicator.Item
	bin      map[key]values // what was forgotten, for a person to bring back
	log      []replicator.Ref
	epoch    int
	clock    int
	notices  map[key][]replicator.Notice
	applied  []replicator.Write
	requests int
}

func newMemory(collector bool) *memory {
	return &memory{
		collector: collector, dislike: "bad", step: func() error { return nil }, broken: func(key) bool { return false },
		items: map[key]replicator.Item{}, bin: map[key]values{}, notices: map[key][]replicator.Notice{},
	}
}

func (m *memory) live(k key) bool { return m.items[k].Version != "" && !m.items[k].Removed }

func (m *memory) put(k key, removed bool, changed values) string {
	item := replicator.Item{Key: k, Removed: removed, Fields: values{}}
	if parent := path.Dir(string(k)); parent != "." {
		item.Parent = key(parent)
	}
	maps.Copy(item.Fields, m.items[k].Fields)
	maps.Copy(item.Fields, changed)
	maps.DeleteFunc(item.Fields, func(_, value string) bool { return value == "" })
	m.clock++
	item.Version = strconv.Itoa(m.clock)
	if m.items[k] = item; removed && m.forgets {
		m.bin[k] = item.Fields
		delete(m.items, k)
	}
	m.log = append(m.log, replicator.Ref{Key: k, Version: item.Version, Breaking: changed["fact"] == "breaking"})
	return m.items[k].Version
}

// state gives the live items.
func (m *memory) state() map[key]values {
	state := map[key]values{}
	for k, item := range m.items {
		if !item.Removed {
			state[k] = item.Fields
		}
	}
	return state
}

func (m *memory) Changes(_ context.Context, since replicator.Position) (replicator.Changes, error) {
	m.requests++
	changes := replicator.Changes{Position: replicator.Position(fmt.Sprint(m.epoch, len(m.log)))}
	var epoch, from int
	switch _, _ = fmt.Sscan(string(since), &epoch, &from); {
	case since == replicator.Now:
	case since == replicator.Start:
		for k := range m.state() {
			changes.Refs = append(changes.Refs, replicator.Ref{Key: k, Version: m.items[k].Version})
		}
	case epoch != m.epoch:
		return changes, replicator.ErrGone
	default:
		changes.Refs = slices.Clone(m.log[from:])
	}
	return changes, m.step()
}

func (m *memory) Get(_ context.Context, keys []key) (items []replicator.Item, _ error) {
	m.requests++
	for _, k := range keys {
		if item, ok := m.items[k]; ok {
			items = append(items, item)
		}
	}
	return items, m.step()
}

func (m *memory) Apply(_ context.Context, writes []replicator.Write, _ replicator.Blobs) (results []replicator.Result, _ error) {
	m.requests++
	for _, w := range writes {
		if err := m.step(); err != nil {
			return nil, err
		}
		results = append(results, m.apply(w))
	}
	return results, m.step()
}

func (m *memory) apply(w replicator.Write) replicator.Result {
	if m.broken(w.Key) {
		return replicator.Result{Err: errors.New("cannot store it")}
	} else if w.Version != m.items[w.Key].Version {
		return replicator.Result{Err: replicator.ErrStale}
	}
	refused, changed := map[string]string{}, values{}
	for _, field := range w.Changed {
		switch {
		case m.collector && (field == "fact" || field == replicator.Presence):
			refused[field] = "only a collector can say so"
		case m.collector && w.Removed:
			refused[field] = "it is removed"
		case field == "tag" && strings.HasPrefix(w.Fields[field], m.dislike):
			refused[field] = "no such tag"
		case field != replicator.Presence:
			changed[field] = w.Fields[field]
		}
	}
	if parent := key(path.Dir(string(w.Key))); len(refused) > 0 {
		return replicator.Result{Refused: refused}
	} else if !w.Removed && parent != "." && !m.live(parent) {
		return replicator.Result{Err: errors.New("no parent")}
	}
	m.notices[w.Key], m.applied = append(m.notices[w.Key], w.Notices...), append(m.applied, w)
	return replicator.Result{Version: m.put(w.Key, w.Removed, changed)}
}

func (*memory) Blob(context.Context, string) ([]byte, error) { return nil, replicator.ErrNoBlob }
