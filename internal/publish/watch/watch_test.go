package watch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestAnIntegratorHearsOfItsOwnBreaks(t *testing.T) {
	apptest.Each(t, []string{parcel, neighbour, pay}, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/GOV/2").Name = `<!channel> [Land](http://x) @all <b>` })
		collect(s, "area owner price", "name born")
		s.Admin("PUT", "/admin/annotations/ZZ/GOV/2", `{"contact":"desk@land.example"}`)
		bank, hook, chat := register(s, "bank", access.Watch), apptest.NewInbox(t), apptest.NewInbox(t)
		const address = "team@bank.example"
		made := bank.watch(`{"name":"Loans","ids":[%q],"webhook":"%s/in?key=hush","email":%q}`, parcel, hook.URL, address)
		second := bank.watch(`{"under":["ZZ/COM"],"ids":["ZZ/GOV/2/land/getParcel"],"email":%q}`, address)
		bank.watch(`{"ids":[%q],"level":"breaking","webhook":%q,"format":"text","language":"fi"}`, parcel, chat.URL)
		if made.Secret == "" || made.EmailStatus.State != watch.Unconfirmed || !slices.Equal(second.Unknown, second.IDs) {
			t.Errorf("made %+v and %+v", made, second)
		}
		watched, err := s.Store.WatchedSubsystems(testdb.Admin(t))
		if err != nil || !slices.Equal(watched, []catalog.ID{"ZZ/GOV/2/land"}) {
			t.Errorf("watched subsystems = %v, %v", watched, err)
		}
		_, cursor := bank.feed(made.ID, "now")

		// One answer confirms the address for both watches. Merely opening the link, as a mail scanner does, is no answer.
		confirm := linkTo(awaitMail(s, address, 1).Text, mail.ConfirmPath)
		contains(t, s.Do("GET", confirm, "").Body, address)
		contains(t, bank.do("GET", "/v1/watches/"+made.ID, "").Body, "unconfirmed")
		s.Do("POST", confirm, "")
		if list := bank.do("GET", "/v1/watches", "").Body; strings.Contains(list, "unconfirmed") || strings.Contains(list, "hush") {
			t.Errorf("list = %s", list)
		}

		collect(s, "area owner price", "name")
		collect(s, "area price", "name")
		contains(t, expect(t, hook, "service.changed "+parcel), `"causes":[{`, `"findings":[{`, "owner", `"link":"`+site+`/changes/`)
		letter := awaitMail(s, address, 2)
		contains(t, letter.Subject, "Breaking change in "+parcel)
		contains(t, letter.Text, "getParcelResponse/owner", "desk@land.example", site+"/changes/", "<b>")
		contains(t, letter.HTML, "owner", "&lt;b&gt;")
		contains(t, chat.Await(1)[0], `{"text":"Rikkova muutos`, "owner", `\u0026lt;!channel\u0026gt;`, "]\u200b(", "@\u200ball", "desk@land.example")
		if ids, _ := bank.feed(made.ID, cursor); !slices.Equal(ids, []string{parcel}) {
			t.Errorf("the feed has %v", ids)
		}
		reader := strings.TrimPrefix(made.Feed, site)
		contains(t, s.Do("GET", reader, "").Body, "Loans", "owner")

		// A change keeps what it leaves out, the hidden query of the webhook among it.
		changed := apptest.Decode[watch.Issued](s, bank.do("PATCH", "/v1/watches/"+made.ID, `{"digest":"weekly"}`))
		changed = apptest.Decode[watch.Issued](s, bank.do("PUT", "/v1/watches/"+made.ID, "%s", bank.do("GET", "/v1/watches/"+changed.ID, "").Body))
		stored, err := s.Store.Watches(access.With(t.Context(), access.Grant{Client: "bank"}), made.ID)
		s.Must(err)
		if changed.Name != "Loans" || changed.Secret != "" || !strings.HasSuffix(stored[0].Webhook.URL, "key=hush") {
			t.Errorf("changed = %+v", changed)
		}
		collect(s, "area", "name")
		collect(s, "", "name")
		hook.Await(3)
		s.Pass(7 * 24 * time.Hour)
		digest := awaitMail(s, address, 3)
		contains(t, digest.Subject, "(and 1 more)")
		contains(t, digest.Text, "price", "area")

		for range 2 { // a mail provider may repeat its request
			if got := s.Do("POST", strings.TrimPrefix(digest.Unsubscribe, site), "List-Unsubscribe=One-Click"); got.Status != 200 {
				t.Errorf("unsubscribing: %d", got.Status)
			}
		}
		again := apptest.Decode[watch.Issued](s, bank.do("PATCH", "/v1/watches/"+made.ID, `{"email":%q}`, address))
		if again.EmailStatus.State != watch.Unconfirmed {
			t.Errorf("an address that has unsubscribed is %s when it is given again", again.EmailStatus.State)
		}

		checkRefusals(t, bank, made)
		s.Admin("DELETE", "/admin/clients/bank", "")
		heir := register(s, "bank", access.Watch)
		if got := s.Do("GET", reader, ""); got.Status != 404 || strings.Contains(heir.do("GET", "/v1/watches", "").Body, "w_") {
			t.Errorf("the watch has outlived its owner: %+v", got)
		}
		contains(t, s.Admin("GET", "/admin/webhooks", "").Body, `"items":[]`)
	}, delivering)
}

func checkRefusals(t *testing.T, owner client, made watch.Issued) {
	one := "/v1/watches/" + made.ID
	stranger, reader := register(owner.Story, "stranger", access.Watch), register(owner.Story, "reader", access.Catalog)
	for _, c := range []struct {
		who                client
		method, path, body string
		status             int
	}{
		{reader, "POST", "/v1/watches", `{"under":["ZZ"]}`, 403},
		{stranger, "GET", one, "", 404},
		{stranger, "PATCH", one, `{}`, 404},
		{stranger, "DELETE", one, "", 404},
		{stranger, "POST", one + "/webhook/rotate", "", 404},
		{stranger, "GET", "/v1/changes?watch=" + made.ID, "", 404},
		{stranger, "GET", "/v1/changes.atom?watch=" + made.ID, "", 404},
		{stranger, "GET", watch.FeedPath(made.ID) + "?key=guess", "", 404},
		{owner, "POST", one + "/email/ask", "", 200},
		{owner, "POST", one + "/email/ask", "", 409},
		{owner, "POST", "/v1/watches", `[]`, 400},
		{owner, "POST", "/v1/watches", `{}`, 422},
		{owner, "PATCH", one, `{"colour":"red"}`, 422},
		{owner, "PATCH", one, `{"ids":"ZZ/GOV/2"}`, 422},
		{owner, "PATCH", one, `{"ids":["ZZ/GOV"]}`, 422},
		{owner, "PATCH", one, `{"ids":["zz/GOV/2/land/getParcel"]}`, 422},
		{owner, "PATCH", one, `{"ids":["ZZ/GOV/2/land"],"level":"breaking"}`, 422},
		{owner, "PATCH", one, `{"under":["Land Board"]}`, 422},
		{owner, "PATCH", one, `{"name":"a\r\nBcc: x@y.example"}`, 422},
		{owner, "PATCH", one, `{"email":"a@b.example, c@d.example"}`, 422},
		{owner, "PATCH", one, `{"webhook":"ftp://127.0.0.1/"}`, 422},
		{owner, "PATCH", one, `{"used_by":["ZZ/COM/3"]}`, 403},
		{owner, "PATCH", one, `{"alerts":["stale"]}`, 403},
	} {
		if got := c.who.do(c.method, c.path, "%s", c.body); got.Status != c.status {
			t.Errorf("%s %s %s: %d %s, want %d", c.method, c.path, c.body, got.Status, got.Body, c.status)
		}
	}
	var statuses []int
	for i := range 11 {
		statuses = append(statuses, stranger.do("POST", "/v1/watches", `{"under":["ZZ"],"email":"victim+%d@x.example"}`, i).Status)
	}
	if !slices.Equal(statuses, append(slices.Repeat([]int{201}, 10), 409)) {
		t.Errorf("asking many addresses to confirm: %v", statuses)
	}
}

func TestAWatchShowsWhatItsOwnerMaySeeAtDelivery(t *testing.T) {
	closed := func(setup *apptest.Setup) { setup.Lister.AnonymousScopes = []access.Scope{} }
	apptest.Each(t, []string{parcel, neighbour, pay}, func(t *testing.T, s *apptest.Story) {
		collect(s, "area owner price", "name")
		hour, day := s.Store.Now().Add(time.Hour), s.Store.Now().Add(24*time.Hour)
		bank := client{s, s.Register("bank",
			access.Terms{Scopes: []access.Scope{access.Watch, access.Catalog}, Under: []catalog.ID{"ZZ/COM/3"}},
			access.Terms{Scopes: []access.Scope{access.Catalog}, Under: []catalog.ID{"ZZ/GOV/2"}, Expires: day},
			access.Terms{Scopes: []access.Scope{access.Descriptions}, Expires: hour})}
		hook := apptest.NewInbox(t)
		made := bank.watch(`{"under":["ZZ"],"level":"breaking","webhook":%q}`, hook.URL)
		breakWhileDown := func(fields string) {
			settle(s)
			hook.Down.Store(true)
			collect(s, fields, "name")
			apptest.Eventually(t, "the delivery fails", func() bool {
				return strings.Contains(bank.do("GET", "/v1/watches/"+made.ID, "").Body, `"failing"`)
			})
		}

		breakWhileDown("area price")
		s.Pass(2 * time.Hour)
		hook.Down.Store(false)
		bank.do("POST", "/v1/watches/"+made.ID+"/webhook/resume", "")
		if body := expect(t, hook, "service.changed "+parcel); strings.Contains(body, "owner") {
			t.Errorf("without the scope for descriptions: %s", body)
		}

		breakWhileDown("area")
		s.Pass(24 * time.Hour)
		settle(s)
		hook.Down.Store(false)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(pay) })
		s.Collect()
		expect(t, hook, "service.changed "+parcel, "service.removed "+pay)
		if atom := s.Do("GET", strings.TrimPrefix(made.Feed, site), "").Body; strings.Contains(atom, "getParcel") || !strings.Contains(atom, pay) {
			t.Errorf("the feed is\n%s", atom)
		}
	}, delivering, closed)
}

func TestOneMailCoversARun(t *testing.T) {
	var many []string
	for i := range 55 {
		many = append(many, fmt.Sprint("ZZ/GOV/2/land/s", i))
	}
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(pay)), delivering)
	s.Collect()
	client{s, apptest.AdminToken}.watch(`{"under":["ZZ/GOV","ZZ/COM"],"email":"ops@example.org"}`)
	s.Sim.Edit(func(e *simulator.Ecosystem) {
		for _, id := range many {
			e.Add(id)
		}
		e.Remove(pay)
	})
	s.Collect()
	settle(s)
	letter := awaitMail(s, "ops@example.org", 1)
	contains(t, letter.Subject, "Removed: "+pay)
	contains(t, letter.Text, "more, none of them graver")
}
