package xrcatapi_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

func TestAnEditorAnnotatesWithCurl(t *testing.T) {
	apptest.Each(t, []string{parcels, taxes}, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		put := func(id, body, ifMatch string) apptest.Response {
			return s.Do(http.MethodPut, "/admin/annotations/"+id, body, "Authorization", "Bearer "+apptest.AdminToken,
				"Content-Type", "application/x-www-form-urlencoded", "If-Match", ifMatch)
		}
		first := s.Admin(http.MethodGet, "/admin/annotations/"+member, "").Header.Get("ETag")
		apptest.Decode[annotation.Sheet](s, put(member, `{"title":" Cadastre ","lifecycle":"Active"}`, first))
		second := put(member, "\uFEFF"+`{"tags":["b","a","b"],"notes":"one\r\ntwo"}`, "")
		if got := apptest.Decode[annotation.Sheet](s, second); got.Title != "Cadastre" || got.Lifecycle != "active" || got.Notes != "one\ntwo" || !slices.Equal(got.Tags, []string{"a", "b"}) {
			t.Errorf("the annotations are %+v", got)
		}
		apptest.Decode[annotation.Sheet](s, put(member, second.Body, second.Header.Get("ETag")))
		entries := history(s, member)
		if len(entries) != 3 || entries[0].Author != "administrator" || !entries[0].Data.Changed.Equal(entries[2].Data.Changed) ||
			!slices.Equal(entries[0].Fields, []string{"annotations.notes", "annotations.tags"}) {
			t.Errorf("the entries are %+v", entries)
		}

		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member(member).Name = "Renamed"; e.Remove(taxes) })
		s.Expect(runstate.OK, "changed "+member+" name", "removed "+taxes)
		if hits := s.Admin(http.MethodGet, "/v1/search?q=cadastre", "").Body; !strings.Contains(hits, member) {
			t.Errorf("after a harvest, search gives %s", hits)
		}
		for _, c := range []struct {
			id, body, ifMatch string
			status            int
			reason            string
		}{
			{member, `{"title":"x"}`, first, 412, "meanwhile"},
			{member, `{"title":"` + strings.Repeat("ä", 201) + `"}`, "", 422, "the limit is 200"},
			{member, `{"lifecycle":"gone"}`, "", 422, "deprecated"},
			{member, `{"notes":"\u0000"}`, "", 422, "control character"},
			{member, `{"tags":"a"}`, "", 422, "a list"},
			{member, `{"name":"x"}`, "", 422, "harvested"},
			{member, `title=x`, "", 400, "JSON object"},
			{member + ":ss1", `{"title":"x"}`, "", 422, "only members"},
			{taxes, `{"title":"x"}`, "", 409, "removed"},
			{"ZZ/GOV/404", `{"title":"x"}`, "", 404, "ZZ/GOV/404"},
			{member, `{"title":null}`, second.Header.Get("ETag"), 200, `{"id":"` + member + `","notes"`},
		} {
			if got := put(c.id, c.body, c.ifMatch); got.Status != c.status || !strings.Contains(got.Body, c.reason) {
				t.Errorf("%s %.40s: %d %s, want %d and %q", c.id, c.body, got.Status, got.Body, c.status, c.reason)
			}
		}
		if got := s.Do(http.MethodPut, "/admin/annotations/"+member, `{"title":"x"}`); got.Status != http.StatusUnauthorized && got.Status != http.StatusForbidden {
			t.Errorf("without a token: %d %s", got.Status, got.Body)
		}
		s.Exact()
	})
}
