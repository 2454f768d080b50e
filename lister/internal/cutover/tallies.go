package cutover

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/lister/internal/web"
)

type tallyKey struct {
	client    cutoverplan.Client
	operation string
}

// tallies gathers counts in memory, so that no call waits for a write.
type tallies struct {
	site    *web.Site
	saving  sync.Mutex
	mu      sync.Mutex
	pending map[tallyKey]cutoverplan.Usage
}

func (t *tallies) add(u cutoverplan.Usage, counts cutoverplan.Counts) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pending == nil {
		t.pending = map[tallyKey]cutoverplan.Usage{}
	}
	_, known := t.pending[tallyKey{u.Client, u.Operation}]
	if !known && len(t.pending) >= cutoverplan.MaxClients {
		u.Client = u.Row
	}
	key := tallyKey{u.Client, u.Operation}
	u.Counts = counts
	u.Add(t.pending[key].Tally)
	t.pending[key] = u
}

// save stores what is pending, or keeps it for the next time.
func (t *tallies) save(ctx context.Context) error {
	t.saving.Lock()
	defer t.saving.Unlock()
	t.mu.Lock()
	usages := slices.Collect(maps.Values(t.pending))
	t.pending = nil
	t.mu.Unlock()
	if len(usages) == 0 {
		return nil
	}
	err := t.site.Store.CountCutover(ctx, usages)
	if err != nil {
		for _, u := range usages {
			t.add(u, u.Counts)
		}
	}
	return err
}

// keep saves the counts every second, and once more when life ends.
func (t *tallies) keep(life context.Context) {
	for life.Err() == nil {
		select {
		case <-life.Done():
		case <-time.After(time.Second):
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(life), 10*time.Second)
		if err := t.save(ctx); err != nil {
			t.site.Log.DebugContext(ctx, "the cut-over's report is behind", "error", err)
		}
		cancel()
	}
}
