package xrcatapi_test

import (
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/xrcatapi"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// agree gives the client "replicator" an agreement, and a new token.
func agree(s *apptest.Story, under []catalog.ID, scopes ...access.Scope) (token string) {
	if _, err := s.Store.Client(testdb.Admin(s.T), "replicator"); err != nil {
		_, err = s.Store.AddClient(testdb.Admin(s.T), access.Client{Name: "replicator"})
		s.Must(err)
	}
	_, err := s.Store.EditClient(testdb.Admin(s.T), "replicator", func(c *access.Client) error {
		token, _ = c.IssueToken(s.Store.Now())
		_, err := c.Agree(access.Terms{Scopes: scopes, Under: under}, s.Store.Now())
		return err
	})
	s.Must(err)
	return token
}

func TestAMirrorGetsWhatTheAgreementCovers(t *testing.T) {
	apptest.Each(t, []string{parcels, taxes}, func(t *testing.T, s *apptest.Story) {
		c := newCouple(s)
		s.Collect()
		c.Ends = [2]replicator.End{
			xrcatapi.New(s.URL, agree(s, []catalog.ID{land}, access.Catalog)),
			xrcatapi.New(c.mirror.URL, agree(c.mirror, nil, access.Catalog, access.Replicate)),
		}
		c.poll()
		c.idle()
		got, err := c.mirror.Store.Records(testdb.Admin(t), queries.Query{})
		s.Must(err)
		if len(got) != 3 || got[2].ID != parcels || got[2].Description != "" {
			t.Errorf("under a narrow agreement the mirror has %+v", got)
		}

		agree(s, nil, access.Catalog, access.Descriptions, access.Operations)
		agree(s, []catalog.ID{member}, access.Annotate)
		annotate(c.mirror, land, `{"title":"Land register"}`)
		c.inStep()
		annotate(c.mirror, taxes, `{"title":"Not ours"}`)
		c.inStep()
		if ours, other := sheet(s, land), sheet(c.mirror, taxes); ours.Author != "administrator via replicator" || other.Title != "" || len(other.Notices) != 1 {
			t.Errorf("the edits became %+v and %+v", ours, other)
		}
	}, func(s *apptest.Setup) { s.Lister.AnonymousScopes = []access.Scope{} })
}
