package lister_test

import (
	"log/slog"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
)

func unlogged(setup *apptest.Setup) { setup.Lister.Log = slog.New(slog.DiscardHandler) }

func TestOnlyAnOutageIsBlamedOnTheDatabase(t *testing.T) {
	apptest.Each(t, twoMembers, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		testdb.Exec(t, s.DB, "UPDATE changes SET data = 'no JSON'")
		for _, path := range []string{"/v1/changes", "/v1/members/ZZ/GOV/1", "/changes"} {
			want(t, s.Do("GET", path, ""), 500, "error of its own")
		}
		s.Must(s.Store.Close())
		for _, path := range []string{"/v1/changes", "/v1/members", "/v1/status", "/v1/search?q=land", "/v1/runs", "/", "/admin/clients"} {
			want(t, s.Admin("GET", path, ""), 503, "database cannot be used")
		}
		want(t, s.Admin("POST", "/admin/schedule/pause", ""), 503, "database cannot be used")
	}, unlogged)
}

func TestAMirrorRedactsNeitherByTheAPINorByThePortal(t *testing.T) {
	s := closedStory(t)
	mirror := s.Beside(func(c *lister.Config) { c.Mirror = true })
	want(t, mirror.Admin("POST", "/admin/redactions", `{"id":"ZZ/GOV/1"}`), 409, "mirror")
	want(t, mirror.Do("POST", "/manage/redactions/ZZ/GOV/1", "text=Member+1&confirmed=on",
		"Authorization", "Bearer "+apptest.AdminToken, "Content-Type", "application/x-www-form-urlencoded"), 409, "mirror")
	want(t, mirror.Admin("GET", "/manage/redactions/ZZ/GOV/1", ""), 409, "mirror")
}
