package catalog_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

var clients = catalog.Source{Call: catalog.ListClients, Subject: "ZZ"}

// randomSeen is a small ecosystem, of which some listings failed.
func randomSeen(rng *rand.Rand) (seen catalog.Seen) {
	seen.Complete = []catalog.Source{clients}
	for m := range 3 {
		member := catalog.ID(fmt.Sprint("ZZ/GOV/", m))
		if rng.IntN(4) == 0 {
			continue
		}
		listing := catalog.Source{Call: catalog.ListREST, Subject: member + "/sub"}
		seen.Records = append(seen.Records,
			catalog.Record{ID: member, Name: fmt.Sprint(rng.IntN(2)), Source: clients}, catalog.Record{ID: listing.Subject, Source: clients})
		if rng.IntN(3) == 0 {
			continue
		}
		seen.Complete = append(seen.Complete, listing)
		for _, s := range rng.Perm(4)[:rng.IntN(4)] {
			service := catalog.Service{Type: catalog.OpenAPI, Description: catalog.Digest(fmt.Sprint(rng.IntN(2)))}
			for _, e := range rng.Perm(3)[:2+rng.IntN(2)] {
				service.Endpoints = append(service.Endpoints, catalog.Endpoint{Method: "GET", Path: fmt.Sprint("/", e)})
			}
			seen.Records = append(seen.Records, catalog.Record{ID: listing.Subject + catalog.ID(fmt.Sprint("/s", s)), Service: service, Source: listing})
		}
	}
	rng.Shuffle(len(seen.Records), func(i, j int) { seen.Records[i], seen.Records[j] = seen.Records[j], seen.Records[i] })
	return seen
}

func TestCompareReachesWhatWasSeenAndRemovesNothingElse(t *testing.T) {
	for seed := range uint64(100) {
		rng, state := rand.New(rand.NewPCG(seed, 0)), map[catalog.ID]catalog.Record{}
		for round := range 10 {
			seen, now := randomSeen(rng), time.Unix(int64(round+1), 0)
			changes := catalog.Compare(slices.Collect(maps.Values(state)), seen, now)
			for _, c := range changes {
				old, known := state[c.ID]
				parent := c.ID.Parent()
				parentGoes := slices.ContainsFunc(changes, func(p catalog.Change) bool { return p.ID == parent && p.Op == catalog.Removed })
				switch {
				case parent != "" && (state[parent].ID == "" || !state[parent].Active()):
					t.Fatalf("seed %d: %s %s without its parent", seed, c.Op, c.ID)
				case c.Op == catalog.Removed && !slices.Contains(seen.Complete, old.Source) && !parentGoes:
					t.Fatalf("seed %d: %s removed, though its listing failed", seed, c.ID)
				case known && !c.Data.Created.Equal(old.Created) || !c.Data.Changed.Equal(now):
					t.Fatalf("seed %d: stamps of %s: %+v", seed, c.ID, c.Data.Stamps)
				case c.Op == catalog.Changed && len(c.Data.Endpoints) < len(old.Endpoints) && !c.Breaking:
					t.Fatalf("seed %d: %s lost an endpoint and does not break", seed, c.ID)
				}
				state[c.ID] = c.Data
			}
			for id, r := range state {
				i := slices.IndexFunc(seen.Records, func(s catalog.Record) bool { return s.ID == id })
				if i >= 0 && (!r.Active() || catalog.Differences(r, seen.Records[i].Tidy()) != nil) ||
					i < 0 && r.Active() && (slices.Contains(seen.Complete, r.Source) || !state[id.Parent()].Active()) {
					t.Fatalf("seed %d: %s is %+v", seed, id, r)
				}
			}
			slices.Reverse(seen.Records)
			if again := catalog.Compare(slices.Collect(maps.Values(state)), seen, now); len(again) > 0 {
				t.Fatalf("seed %d: the same answers again gave %+v", seed, again)
			}
		}
	}
}
