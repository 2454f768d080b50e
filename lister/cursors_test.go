package lister_test

import (
	"net/http"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
)

type page struct {
	Changes      []catalog.Change
	Cursor, Next string
}

// limitTo replaces the follower's agreements by one.
func limitTo(s *apptest.Story, under ...catalog.ID) {
	_, err := s.Store.EditClient(testdb.Admin(s.T), "follower", func(c *access.Client) error {
		c.Agreements = []access.Agreement{{Terms: access.Terms{Scopes: access.Public, Under: under}}}
		return nil
	})
	s.Must(err)
}

func TestACursorAdvancesUntilItsAgreementWidens(t *testing.T) {
	s := closedStory(t)
	token := s.Register("follower", access.Terms{Scopes: access.Public, Under: []catalog.ID{"ZZ/GOV/1"}})
	follow := func(cursor string) page { return apptest.Decode[page](s, s.As(token, "/v1/changes?since="+cursor)) }
	first := follow("")
	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Add("ZZ/GOV/1/fish"); e.Add("ZZ/GOV/2/tax/getFee") })
	s.Collect()
	second := follow(first.Cursor)
	s.Sim.Edit(func(e *simulator.Ecosystem) { e.Add("ZZ/GOV/3") })
	s.Collect()
	third := follow(second.Cursor)
	if len(second.Changes) != 2 || len(third.Changes) != 0 || third.Cursor == second.Cursor {
		t.Errorf("pages: %+v, %+v", second, third)
	}
	list := apptest.Decode[page](s, s.As(token, "/v1/subsystems?limit=1"))

	limitTo(s, "ZZ/GOV/1/land")
	narrow := follow(third.Cursor)
	want(t, s.As(token, "/v1/subsystems?after="+list.Next), 200, "land")
	limitTo(s, "ZZ/GOV/1")
	follow(third.Cursor) // it has passed nothing that is now visible
	want(t, s.As(token, "/v1/changes?since="+narrow.Cursor), 410, "from the start")

	limitTo(s, "ZZ/GOV/1", "ZZ/GOV/2/tax")
	for _, path := range []string{"/v1/changes?since=" + third.Cursor, "/v1/changes?since=" + list.Cursor, "/v1/subsystems?after=" + list.Next} {
		want(t, s.As(token, path), 410, "from the start")
	}
}

func TestAnonymousCursorsFollowTheSetting(t *testing.T) {
	s := closedStory(t)
	usual := s.Beside(func(c *lister.Config) { c.AnonymousScopes = nil })
	narrow := s.Beside(func(c *lister.Config) { c.AnonymousScopes = []access.Scope{access.Catalog} })
	plain := apptest.Get[page](usual, "/v1/changes").Cursor
	_, err := queries.ParseCursor(plain)
	s.Must(err)
	want(t, usual.Do("GET", "/v1/changes?since="+apptest.Get[page](narrow, "/v1/changes?since="+plain).Cursor, ""), 410, "from the start")
}

func TestAWaitingPollObeysWhatHappenedMeanwhile(t *testing.T) {
	for status, change := range map[int]func(*apptest.Story){
		http.StatusUnauthorized: func(s *apptest.Story) { s.Must(s.Store.RemoveClient(testdb.Admin(s.T), "follower")) },
		http.StatusGone:         func(s *apptest.Story) { limitTo(s) },
		http.StatusOK:           func(*apptest.Story) {},
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			s := closedStory(t, func(setup *apptest.Setup) { setup.Lister.MaxWaiting = 1 })
			token := s.Register("follower", access.Terms{Scopes: access.Public, Under: []catalog.ID{"ZZ/GOV/1"}})
			replies := make(chan apptest.Response, 2)
			for range 2 { // once one is turned away, the other is waiting
				go func() { replies <- s.As(token, "/v1/changes?since=now&wait=2m") }()
			}
			want(t, <-replies, 429, "")
			change(s)
			s.Sim.Edit(func(e *simulator.Ecosystem) { e.Add("ZZ/GOV/1/fish") })
			s.Collect()
			want(t, <-replies, status, "")
		})
	}
}
