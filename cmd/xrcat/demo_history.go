package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/persistence"
)

// demoDays says how many days ago each run of the demo's history was.
var demoDays = []int64{21, 18, 14, 11, 8, 5, 2, 0}

// A demoPast gives the demo's database its history.
type demoPast struct {
	store     *persistence.Store
	ecosystem *simulator.DemoServer
	// daysAgo sets the store's clock back.
	daysAgo *atomic.Int64
}

// prepare writes a history into an empty database. With one that has it, the ecosystem goes on from where it was.
func (p demoPast) prepare(ctx context.Context, config actors.Config) error {
	stored, err := p.store.Records(ctx, queries.Query{})
	if err != nil {
		return err
	}
	if len(stored) == 0 {
		return p.write(ctx, config)
	}
	for _, r := range stored {
		if r.Kind == catalog.KindMember && r.ID.Member().Instance != p.ecosystem.Client.Member().Instance {
			return wrongCall(fmt.Errorf("--db holds a catalogue that is not the demo's, with %s in it: name a new file", r.ID))
		}
	}
	for range stepsTo(stored) {
		p.ecosystem.Step()
	}
	return nil
}

// stepsTo finds after how many steps of its script the ecosystem is most like a stored catalogue.
func stepsTo(stored []catalog.Record) (steps int) {
	byID := map[catalog.ID]catalog.Record{}
	for _, r := range stored {
		r.Annotations = catalog.Annotations{}
		if r.Kind != catalog.KindOrganization { // those come from the registries
			byID[r.ID] = r
		}
	}
	trial := simulator.Demo()
	fewest := math.MaxInt
	for step := range trial.Period() {
		differences := len(byID)
		for _, r := range trial.Records() {
			known, ok := byID[r.ID]
			if !ok {
				differences++
			} else if len(catalog.Differences(known, r)) == 0 {
				differences--
			}
		}
		if differences < fewest {
			fewest, steps = differences, step
		}
		trial.Step()
	}
	return steps
}

// write collects changes on days up to today, so that there is a past to look at.
func (p demoPast) write(ctx context.Context, config actors.Config) error {
	ecosystem := p.ecosystem
	config.Store = p.store
	collector := actors.New(config)
	defer collector.Close()
	late := latecomers(ecosystem)
	for i, day := range demoDays {
		p.daysAgo.Store(day)
		for range 3 * min(i, 1) {
			ecosystem.Step()
		}
		if day == 2 { // the status page needs something to show, until the script's next outage replaces it
			ecosystem.Fail(simulator.Rule{Fault: simulator.Down, Server: "maritime-1"})
		}
		restore := withhold(ecosystem, late[len(late)*i/(len(demoDays)-1):])
		if _, err := collector.Run(ctx, ""); err != nil {
			return err
		}
		restore()
	}
	return p.deprecate(ctx)
}

// deprecate marks a service that still has many consumers.
func (p demoPast) deprecate(ctx context.Context) error {
	services, err := p.store.Records(ctx, queries.Query{Kind: catalog.KindService})
	if err != nil {
		return err
	}
	company := slices.IndexFunc(services, func(r catalog.Record) bool { return r.ID.Service().Code == "getCompany" })
	sunset := p.store.Now().AddDate(0, 6, 0).Format(time.DateOnly)
	_, err = p.store.Annotate(ctx, services[company].ID, annotation.Edit{Lifecycle: new("deprecated"), Sunset: &sunset})
	return err
}

// latecomers are members that join during the history, so that the ecosystem is seen to grow.
func latecomers(ecosystem *simulator.DemoServer) (ids []string) {
	records := ecosystem.Records()
	for _, r := range records {
		itsServer := func(s catalog.Record) bool { return s.Kind == catalog.KindServer && s.ID.Under(r.ID) }
		if r.Kind == catalog.KindMember && r.ID.Member().Class != "GOV" && !slices.ContainsFunc(records, itsServer) {
			ids = append(ids, string(r.ID))
		}
	}
	return ids
}

// withhold hides members from one run. The script needs them back before its next step.
func withhold(ecosystem *simulator.DemoServer, ids []string) (restore func()) {
	var hidden []string
	ecosystem.Edit(func(e *simulator.Ecosystem) {
		for _, id := range ids {
			if e.Member(id) != nil {
				e.Remove(id)
				hidden = append(hidden, id)
			}
		}
	})
	return func() {
		ecosystem.Edit(func(e *simulator.Ecosystem) {
			for _, id := range hidden {
				e.Restore(id)
			}
		})
	}
}
