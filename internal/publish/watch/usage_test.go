package watch_test

import (
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

func TestAWatchFollowsWhatAConsumerCallsOnlyWhileItsOwnerMayKnow(t *testing.T) {
	const consumer, address = "ZZ/COM/3/bank", "team@bank.example"
	apptest.Each(t, []string{parcel, neighbour, pay}, func(t *testing.T, s *apptest.Story) {
		collect(s, "area owner price", "name born")
		bank := client{s, s.Register("bank",
			access.Terms{Scopes: []access.Scope{access.Watch}},
			access.Terms{Scopes: []access.Scope{access.Usage}, Expires: s.Store.Now().Add(time.Hour)})}
		byUse, byName, admins := apptest.NewInbox(t), apptest.NewInbox(t), apptest.NewInbox(t)
		made := bank.watch(`{"name":"Ours","used_by":[%q],"level":"breaking","webhook":%q,"email":%q}`, consumer, byUse.URL, address)
		s.Do("POST", linkTo(awaitMail(s, address, 1).Text, mail.ConfirmPath), "")
		register(s, "stranger", access.Watch).watch(`{"ids":[%q],"level":"breaking","webhook":%q}`, parcel, byName.URL)
		apptest.Decode[struct{}](s, s.Admin("POST", "/admin/webhooks", `{"url":"`+admins.URL+`","breaking":true,"used_by":"`+consumer+`"}`))

		// Both services break, and only then is it read that the bank calls one of them.
		s.Sim.Edit(func(e *simulator.Ecosystem) { describe(e, "ZZ", "area price", "name") })
		run, _ := s.Collect()
		settle(s)
		s.Called(run, 1, map[usage.Series]int64{{Consumer: consumer, Service: parcel}: 12})
		expect(t, byUse, "service.changed "+parcel)
		expect(t, admins, "service.changed "+parcel)
		contains(t, awaitMail(s, address, 2).Text, "getParcel")

		// That a message comes at all would tell what the bank calls.
		s.Pass(2 * time.Hour)
		collect(s, "area", "name")
		settle(s)
		if body := expect(t, byName, "service.changed "+parcel, "service.changed "+parcel); strings.Contains(body, consumer) {
			t.Errorf("a stranger learns who is affected: %s", body)
		}
		expect(t, byUse, "service.changed "+parcel)
		awaitMail(s, address, 2)
		for _, path := range []string{"/v1/changes?watch=", "/v1/changes.atom?watch=", "/v1/watches/", "/watches/"} {
			if body := bank.do("GET", path+made.ID, "").Body; strings.Contains(body, "getParcel") {
				t.Errorf("%s tells what the bank calls: %.2000s", path, body)
			}
		}
	}, delivering)
}
