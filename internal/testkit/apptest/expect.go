package apptest

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// Expect makes a run, and checks its status and its entries about all but servers, each
// written as "created ID" or "changed ID field,field", in any order.
func (s *Story) Expect(status runstate.Status, want ...string) runstate.Run {
	s.T.Helper()
	run, changes := s.Collect()
	var got []string
	for _, c := range changes {
		if c.Kind != catalog.KindServer {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Op, c.ID, strings.Join(c.Fields, ","))))
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" || run.Status != status {
		s.T.Fatalf("run %d is %s (%s), want %s; its entries (-want +got):\n%s", run.ID, run.Status, run.Error, status, diff)
	}
	return run
}

// A Replica is a client's copy of the catalogue, kept by following the feed.
type Replica struct {
	Cursor  string
	Records map[catalog.ID]catalog.Record
	last    catalog.Change
}

// Follow reads the feed to its end, and checks every entry against the promises of the log.
func (r *Replica) Follow(s *Story) {
	s.T.Helper()
	if r.Records == nil {
		r.Records = map[catalog.ID]catalog.Record{}
	}
	for more := true; more; {
		page := Get[struct {
			Changes []catalog.Change
			Cursor  string
			More    bool
		}](s, "/v1/changes?limit=250&since="+url.QueryEscape(r.Cursor))
		for _, c := range page.Changes {
			if problem := r.problem(c); problem != "" {
				s.T.Errorf("entry %d (%s %s) %s", c.Seq, c.Op, c.ID, problem)
			}
			r.Records[c.ID], r.last = c.Data, c
		}
		r.Cursor, more = page.Cursor, page.More
	}
}

func (r *Replica) problem(c catalog.Change) string {
	old, known := r.Records[c.ID]
	parent, hasParent := r.Records[c.ID.Parent()]
	switch {
	case c.Seq != r.last.Seq+1 || c.Time.Before(r.last.Time):
		return "is out of order"
	case known == (c.Op == catalog.Created):
		return "does not fit what came before"
	case c.Op == catalog.Restored && old.Active(), c.Op == catalog.Removed && !old.Active():
		return "repeats the last"
	case c.Op == catalog.Changed && len(c.Fields) == 0:
		return "changes nothing"
	case c.Op != catalog.Changed && c.ID.Parent() != "" && (!hasParent || !parent.Active()):
		return "has no parent"
	}
	return ""
}

// Exact checks that the replayed feed equals the catalogue, and the catalogue the simulator's ecosystem.
func (s *Story) Exact() {
	s.T.Helper()
	var replica Replica
	replica.Follow(s)
	s.Matches(&replica)
	stored, err := s.Store.Records(testdb.Admin(s.T), queries.Query{})
	s.Must(err)
	stored = slices.DeleteFunc(stored, func(r catalog.Record) bool { return r.Kind == catalog.KindOrganization })
	if diff := cmp.Diff(s.Sim.Records(), stored, cmpopts.IgnoreTypes(time.Time{}, catalog.Source{}, catalog.Annotations{})); diff != "" {
		s.T.Fatalf("the catalogue differs from the ecosystem (-ecosystem +catalogue):\n%s", diff)
	}
}

// Matches checks that a replica equals the catalogue, removed records and stamps included.
func (s *Story) Matches(replica *Replica) {
	s.T.Helper()
	stored, err := s.Store.Records(testdb.Admin(s.T), queries.Query{Removed: true})
	s.Must(err)
	replayed := slices.SortedFunc(maps.Values(replica.Records), func(a, b catalog.Record) int { return strings.Compare(string(a.ID), string(b.ID)) })
	if diff := cmp.Diff(stored, replayed, cmpopts.EquateEmpty(), cmpopts.IgnoreTypes(catalog.Source{}), cmpopts.IgnoreFields(catalog.Stamps{}, "Fetched")); diff != "" {
		s.T.Fatalf("the replayed feed differs from the catalogue (-catalogue +feed):\n%s", diff)
	}
}
