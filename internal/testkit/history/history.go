// Package history gives benchmarks a catalogue with a long past. Whatever the length of the past, the present is the same.
package history

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	// editsADay are made on each day and undone on the next, so ten years have over 600,000 entries.
	editsADay = 84
	day       = 24 * time.Hour
)

// National starts an xrcat that first collected the national workload some days ago, and has logged changes on each day since.
func National(b testing.TB, db string, days int) *apptest.Story {
	s := apptest.New(b, db, simulator.New(simulator.Generate(1000, 1)))
	s.Pass(-time.Duration(days) * day)
	s.Collect()
	Live(s, days)
	return s
}

// Live moves a story's clock on by some days, and commits changes on each. It leaves the active records as they were.
// A day's changes depend only on how far it is from the end, so a short history is the end of a long one.
func Live(s *apptest.Story, days int) {
	ctx := testdb.Admin(s.T)
	services, err := s.Store.Records(ctx, queries.Query{Kind: catalog.KindService})
	s.Must(err)
	run, err := s.Store.BeginRun(ctx, "")
	s.Must(err)
	var undo catalog.Seen
	for left := days - 1; left >= 0; left-- {
		s.Pass(day)
		seen := undo
		if left == 0 {
			run.Status, run.Finished = runstate.OK, s.Store.Now()
		} else {
			var edits []catalog.Record
			edits, undo = editsOf(left, services)
			seen.Records = slices.Concat(edits, seen.Records) // of two sightings of a record, the first counts
		}
		_, err := s.Store.Commit(ctx, run, runstate.Update{Seen: seen})
		s.Must(err)
	}
}

// editsOf gives one day's edits, and what undoes them. Of every ten, one is a service that comes and goes,
// and the rest change a description or, where there is none, an endpoint.
func editsOf(seed int, services []catalog.Record) (edits []catalog.Record, undo catalog.Seen) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	pick := func() catalog.Record { return services[random.IntN(len(services))] }
	for i := range editsADay {
		service := pick()
		edited := service
		switch {
		case i%10 == 0:
			edited.ID = catalog.ID(fmt.Sprintf("%s/trial%d-%d", service.ID.Parent(), seed, i))
			edited.Source.Subject = edited.ID
			edits = append(edits, edited)
			undo.Complete = append(undo.Complete, edited.Source)
			continue
		case service.Description == "":
			edited.Endpoints = append(slices.Clone(service.Endpoints), catalog.Endpoint{Method: "GET", Path: "/trial"})
		default:
			for tries := 0; tries < 100 && edited.Description == service.Description; tries++ {
				other := pick()
				if other.Type == service.Type && other.Description != "" {
					edited.Description = other.Description
				}
			}
		}
		edits = append(edits, edited)
		undo.Records = append(undo.Records, service)
	}
	return edits, undo
}
