package xrcatapi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/redaction"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

func TestRedactionsReachTheMirrorsHistory(t *testing.T) {
	apptest.Each(t, []string{parcels, land + "/maps"}, func(t *testing.T, s *apptest.Story) {
		const secret = "zqxhunter"
		c := newCouple(s)
		rename := func(name string) { s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member(member).Name = name }) }
		redact := func(body string) {
			apptest.Decode[redaction.Act](s, s.Admin(http.MethodPost, "/admin/redactions", body))
		}
		present, past := serve(s, parcels, secret, "/plots"), serve(s, land+"/maps", secret, "/sheets")
		rename("Ann " + secret)
		s.Collect()
		c.inStep()
		annotate(s, member, `{"title":"Surveys"}`)
		annotate(c.mirror, member, `{"title":"Ann `+secret+`"}`)
		annotate(s, parcels, `{"title":"Plots","contact":"`+secret+`","on_behalf_of":"Ann `+secret+`"}`)
		serve(s, land+"/maps", "Maps", "/sheets")
		rename("Land Board")
		s.Collect()
		c.inStep()

		redact(`{"description":"` + string(present) + `"}`)
		redact(`{"description":"` + string(past) + `"}`)
		redact(`{"id":"` + member + `","text":"` + secret + `"}`)
		c.inStep()
		for _, path := range []string{
			"/v1/changes", "/v1/search?q=zqx", "/admin/annotations/" + member, "/v1/descriptions/" + string(present), "/v1/descriptions/" + string(past),
		} {
			if body := c.mirror.Admin(http.MethodGet, path, "").Body; strings.Contains(body, secret) {
				t.Errorf("the mirror's %s still has the secret: %s", path, body)
			}
		}
	})
}
