package lister_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// latestAct writes the newest entry of the audit log on one line.
func latestAct(s *apptest.Story) string {
	s.T.Helper()
	act := apptest.Decode[struct{ Items []access.Act }](s, s.Admin("GET", "/admin/audit?limit=1", "")).Items[0]
	line := fmt.Sprintf("%s %s %s", act.Who, act.Action, act.Object)
	for _, change := range act.Changes {
		line += fmt.Sprintf("; %s: %s > %s", change.Field, change.From, change.To)
	}
	return line
}

func TestTheAuditLogSaysWhatChangedAndCommitsWithIt(t *testing.T) {
	apptest.Each(t, twoMembers, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		for _, step := range []struct{ route, body, act string }{
			{"POST /admin/clients", `{"name":"Acme","note":"Desk"}`, "add-client acme; note:  > Desk"},
			{"PUT /admin/clients/acme", `{"note":"Ops","rate_limit":60}`, "set-client acme; note: Desk > Ops; rate_limit:  > 60"},
			{"POST /admin/clients/acme/agreements", `{"scopes":["catalog"],"under":["ZZ/GOV/1"]}`, " > catalog over ZZ/GOV/1"},
			{"DELETE /admin/clients/acme", "", "catalog over ZZ/GOV/1 > "},
			{"PATCH /admin/pools", `{"fetch-wsdl":3}`, "tune-pools fetch-wsdl=3; fetch-wsdl: 8 > 3"},
			{"DELETE /admin/pools", "", "reset-pools pools; fetch-wsdl: 3 > 8"},
			{"POST /admin/schedule/pause", "", "pause-schedule schedule; paused: false > true"},
			{"POST /admin/runs", `{"scope":"ZZ/GOV/2"}`, "start-run ZZ/GOV/2"},
			{"PUT /admin/cutover/routes/default", `{"route":"shadow"}`, "set-cutover-route default; route: old > shadow"},
			{"PUT /admin/annotations/ZZ/GOV/1", `{"contact":"Ask Member 1"}`, "annotate ZZ/GOV/1; contact:  > Ask Member 1"},
			{"POST /admin/redactions", `{"id":"ZZ/GOV/1"}`, "redact ZZ/GOV/1; name: stored > erased"},
		} {
			method, path, _ := strings.Cut(step.route, " ")
			reply := s.Admin(method, path, step.body)
			if got := latestAct(s); reply.Status >= 300 || !strings.Contains(got, step.act) {
				t.Errorf("%s gave %d and the act %q, want %q", step.route, reply.Status, got, step.act)
			}
		}
		hook := apptest.Decode[webhook.Issued](s, s.Admin("POST", "/admin/webhooks",
			`{"name":"Alerts","url":"http://me:hush@127.0.0.1:1/hush?key=hush","since":"2100-01-01T00:00:00Z"}`))
		if got := latestAct(s); !strings.Contains(got, hook.ID+" Alerts; receiver:  > 127.0.0.1:1;") {
			t.Errorf("the webhook's act is %q", got)
		}
		log := s.Admin("GET", "/admin/audit", "").Body
		for _, secret := range []string{"hush", hook.Secret, "Member 1"} {
			if strings.Contains(log, secret) {
				t.Errorf("the audit log holds %q", secret)
			}
		}

		testdb.Exec(t, s.DB, "ALTER TABLE acts RENAME TO lost")
		want(t, s.Admin("POST", "/admin/clients", `{"name":"unseen"}`), 500, "")
		want(t, s.Admin("GET", "/admin/clients/unseen", ""), 404, "")
		want(t, s.Admin("DELETE", "/admin/webhooks/"+hook.ID, ""), 500, "")
		want(t, s.Admin("GET", "/admin/webhooks/"+hook.ID, ""), 200, "")
	}, unlogged, func(setup *apptest.Setup) { setup.Lister.Feeds.Webhooks.AllowPrivate = true })
}
