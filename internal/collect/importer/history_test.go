package importer

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
)

func TestAnyStampsGiveALogThatReplaysToTheRecords(t *testing.T) {
	now := time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		day := func() time.Time { return now.AddDate(0, 0, 1-rng.IntN(7)) }
		var records []catalog.Record
		for _, id := range []catalog.ID{"Z/G/1/a/x:v1", "Z/G/1", "Z/G/1-1", "Z/G/1/a", "Z/G/1/a/x", "Z/G/1/b", "ytj:1"} {
			r := catalog.Record{Kind: id.Kind(), ID: id, Stamps: catalog.Stamps{Created: day(), Changed: day(), Fetched: day()}}
			if rng.IntN(2) == 0 {
				r.Removed = day()
			}
			if r.Kind == catalog.KindService {
				r.Description, r.DescriptionCreated, r.DescriptionChanged = "digest", day(), day()
			}
			records = append(records, r)
		}
		state, log, last := map[catalog.ID]catalog.Record{}, entries{map[catalog.ID]bool{}}, time.Time{}
		for _, s := range history(records, now) {
			c := log.of(s)
			before, known := state[c.ID]
			parent, hasParent := state[c.ID.Parent()]
			switch {
			case c.Time.Before(last) || c.Time.After(now):
				t.Fatalf("seed %d: %s %s at %v, after %v", seed, c.ID, c.Op, c.Time, last)
			case known == (c.Op == catalog.Created) || !before.Active() || c.Data.Active() == (c.Op == catalog.Removed):
				t.Fatalf("seed %d: %s is %s out of turn", seed, c.ID, c.Op)
			case c.ID.Parent() != "" && (!hasParent || c.Op != catalog.Changed && !parent.Active()):
				t.Fatalf("seed %d: %s is %s outside its parent's life", seed, c.ID, c.Op)
			case known && !cmp.Equal(c.Fields, catalog.Differences(before, c.Data)):
				t.Fatalf("seed %d: %s names the fields %v", seed, c.ID, c.Fields)
			}
			state[c.ID], last = c.Data, c.Time
		}
		for _, r := range records {
			if diff := cmp.Diff(r, state[r.ID]); diff != "" {
				t.Fatalf("seed %d: %s", seed, diff)
			}
		}
	}
}
