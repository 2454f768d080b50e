package replicator_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/internal/model/syncstate"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
)

// A crashing store fails before or after a save, as a process that dies does.
type crashing struct {
	*persistence.Store
	step func() error
}

func (c crashing) SaveReplication(ctx context.Context, pair string, u syncstate.Update) error {
	if err := c.step(); err != nil {
		return err
	}
	if err := c.Store.SaveReplication(ctx, pair, u); err != nil {
		return err
	}
	return c.step()
}

// Lock spares PostgreSQL a connection for each of hundreds of polls.
func (crashing) Lock(ctx context.Context, _ string) (context.Context, func(), error) {
	return ctx, func() {}, nil
}

type edit struct {
	at           *memory
	key          key
	field, value string
}

// A world is a collector and its copy, with people at work on both.
type world struct {
	*rand.Rand
	source, copy *memory
	// edits are those that no person has replaced.
	edits []edit
	made  int
}

var places = []key{"a", "a/1", "a/1/x", "a/2", "b", "b/1"}

func (w *world) act() {
	w.made++
	k, at := places[w.IntN(len(places))], []*memory{w.source, w.copy}[w.IntN(2)]
	parent := key(path.Dir(string(k)))
	switch roll := w.IntN(30); {
	case !at.live(k) && (parent == "." || at.live(parent)):
		at.put(k, false, at.bin[k])
	case !at.live(k):
	case roll == 0:
		at.epoch++
	case roll < 3 && (at.collector || !at.forgets):
		for _, child := range slices.Backward(places) {
			if strings.HasPrefix(string(child), string(k)) && at.live(child) {
				at.put(child, true, nil)
			}
		}
	default:
		e := edit{at, k, []string{"fact", "title", "title", "tag"}[w.IntN(4)], fmt.Sprint("v", w.made)}
		if other := map[*memory]*memory{w.source: w.copy, w.copy: w.source}[at]; e.field == "tag" && w.IntN(2) == 0 {
			e.value = other.dislike + e.value
		} else if w.IntN(8) == 0 {
			e.value = ""
		}
		seen := at.items[k].Fields[e.field]
		w.edits = slices.DeleteFunc(w.edits, func(old edit) bool { return old.key == k && old.field == e.field && old.value == seen })
		// A harvest is no edit, and an emptied field cannot be told from another.
		if at.put(k, false, values{e.field: e.value}); e.value != "" && (e.field != "fact" || !at.collector) {
			w.edits = append(w.edits, e)
		}
	}
}

func TestAnyHistoryConvergesAndLosesNoEditWithoutANotice(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		store := open(t, db)
		for seed := range uint64(seeds) {
			live(t, store, seed)
		}
	})
}

func live(t *testing.T, store *persistence.Store, seed uint64) {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 1)), source: newMemory(true), copy: newMemory(false)}
	w.source.dislike, w.copy.dislike, w.copy.forgets = "x", "y", seed&4 != 0
	troubled := true
	step := func() error {
		if troubled && w.IntN(6) == 0 {
			w.act() // in the middle of a poll
		}
		if troubled && w.IntN(25) == 0 {
			return errDown
		}
		return nil
	}
	ends := [2]replicator.End{}
	for i, m := range []*memory{w.source, w.copy} {
		m.step, m.broken = step, func(key) bool { return troubled && w.IntN(12) == 0 }
		ends[(uint64(i)+seed)%2] = m
	}
	poll := func() (replicator.Report, error) { // each in a new process
		pair := replicator.Pair{
			ID: fmt.Sprint(seed), Ends: ends, Prefer: replicator.Side(seed >> 1 & 1),
			Store: crashing{store, step}, Log: slog.New(slog.DiscardHandler),
		}
		return pair.Poll(testdb.Admin(t))
	}
	for range 14 {
		for range w.IntN(8) {
			w.act()
		}
		if _, err := poll(); err != nil && !strings.HasSuffix(err.Error(), errDown.Error()) {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	troubled = false
	if report, err := poll(); err != nil || report.Waiting > 0 {
		t.Fatalf("seed %d: once all is well: %+v", seed, report)
	}
	if diff := cmp.Diff(w.source.state(), w.copy.state()); diff != "" {
		t.Fatalf("seed %d: the ends differ:\n%s", seed, diff)
	}
	if report, _ := poll(); report.Left.Written+report.Right.Written > 0 {
		t.Errorf("seed %d: a further poll wrote: %+v", seed, report)
	}
	for _, e := range w.edits {
		notices := slices.Concat(w.source.notices[e.key], w.copy.notices[e.key])
		told := slices.ContainsFunc(notices, func(n replicator.Notice) bool {
			// An item that only the copy ever had is undone as a whole.
			return n.Reason != "" && (n.Field == e.field && n.Value == e.value || n.Value == "present" && e.at == w.copy)
		})
		kept := w.source.items[e.key].Fields[e.field] == e.value
		if !kept && !told && e.at.items[e.key].Fields[e.field] != e.value { // two removed items may differ
			t.Errorf("seed %d: %s of %s = %q was lost without a notice", seed, e.field, e.key, e.value)
		} else if kept && e.field == "fact" {
			t.Errorf("seed %d: the collector took %q from the copy", seed, e.value)
		}
	}
}
