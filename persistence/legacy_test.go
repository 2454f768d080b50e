package persistence

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"gorm.io/gorm/logger"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

type queryCounter struct {
	logger.Interface
	queries int
}

func (c *queryCounter) Trace(context.Context, time.Time, func() (string, int64), error) { c.queries++ }

func TestTheOldInterfacesMakeNoMoreQueriesForMoreServices(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		now := time.Now()
		s, ctx := mustOpen(t, db, WithClock(func() time.Time { return now })), testdb.Admin(t)
		window := legacydata.Window{Start: s.Now(), End: s.Now().Add(time.Hour)}
		counter := &queryCounter{Interface: logger.Discard}
		s.reader.Logger, s.writer.Logger = counter, counter
		queriesWith := func(from, members int) int {
			err := s.write(ctx, func(w *writer) error {
				var changes []catalog.Change
				var failures []runstate.Failure
				for i := from; i < members; i++ {
					member := catalog.ID(fmt.Sprint("ZZ/GOV/", i))
					for _, id := range []catalog.ID{member, member + "/land", member + "/land/find"} {
						r := catalog.Record{Kind: id.Kind(), ID: id, Stamps: catalog.Stamps{Created: w.now, Changed: w.now, Fetched: w.now}}
						changes = append(changes, catalog.Change{Time: w.now, Kind: r.Kind, ID: id, Op: catalog.Created, Data: r})
					}
					failures = append(failures, runstate.Failure{Question: runstate.Question{Source: catalog.Source{Call: "ytj", Subject: catalog.ID(fmt.Sprint(i))}}})
				}
				return errors.Join(w.log(changes), w.saveFailures(1, failures, nil))
			})
			counter.queries = 0
			trees, treesErr := s.MemberTrees(ctx, &window)
			_, fetchedErr := s.LastFetched(ctx)
			rows := 0
			err = errors.Join(err, treesErr, fetchedErr, s.Steps(ctx, queries.Span{After: window.Start, Until: window.End, Opening: true}, func(queries.Step) {}),
				s.Errors(ctx, legacydata.ErrorQuery{Window: window, Under: "ZZ"}, func(legacydata.Logged) error { rows++; return nil }))
			if err != nil || len(trees) != members || rows != members {
				t.Fatalf("%d members and %d errors, want %d of each: %v", len(trees), rows, members, err)
			}
			return counter.queries
		}
		if few, many := queriesWith(0, 1), queriesWith(1, 12); few == 0 || many != few {
			t.Errorf("%d queries for one service, and %d for twelve", few, many)
		}
	})
}
