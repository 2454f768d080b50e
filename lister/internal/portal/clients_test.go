package portal_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

func nothingIsPublic(setup *apptest.Setup) { setup.Lister.AnonymousScopes = []access.Scope{} }

// registered signs a new client in, which has the scopes over the root.
func registered(s *apptest.Story, name, root string, scopes ...string) reader {
	s.T.Helper()
	issued := newReader(s).signIn().open("/manage/clients").press("Register", "name", name).shows("Copy the token now")
	for _, scope := range scopes {
		issued.post("/manage/clients/"+name+"/agree", "under", root, "scope", scope).shows("The agreement is added")
	}
	r := newReader(s)
	r.post("/sign-in", "token", textOf(issued.all("pre")[0])).shows(name, "Sign out")
	return r
}

func TestAClientFromRegistrationToRevocation(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		admin := newReader(s).signIn()
		list := admin.open("/manage/clients").shows("No clients yet")
		list.press("Register", "name", "no spaces", "note", "Desk").answers(http.StatusUnprocessableEntity).shows("want a name").holds("note", "Desk")
		issued := list.press("Register", "name", "Ann")
		token := textOf(issued.all("pre")[0])
		if issued.header.Get("Cache-Control") != "no-store" {
			t.Error("the page with the token may be stored")
		}
		list.press("Register", "name", "ann").answers(http.StatusConflict).shows("already registered")
		ann := newReader(s)
		ann.open("/members").press("Sign in", "token", token).answers(http.StatusForbidden)

		client := issued.open(issued.path).hides(token).shows("No agreements")
		client.press("Add the agreement", "under", "ZZ").shows("no member or subsystem").holds("under", "ZZ")
		client.press("Add the agreement", "under", member+"\r\n\r\nZZ/COM/9", "last_day", s.Store.Now().AddDate(0, 0, 1).Format(time.DateOnly)).shows("Expires on", "ZZ/COM/9")
		ann.open("/members").shows("Member 1").hides("Member 2")
		ann.open("/manage/clients").hides("Register a client")
		sum := strings.Repeat("ab", 32)
		client.press("Save the details", "rate_limit", "many").shows("want a whole number")
		client.press("Save the details", "rate_limit", "6000", "certificates", "sha256 Fingerprint="+strings.ToUpper(sum)+"\r\n").holds("certificates", sum)
		admin.open("/manage/clients").shows("1 token, 1 certificate", "catalog").follow("ann").press("End").shows("No agreements")
		ann.open("/members").answers(http.StatusForbidden)

		client.press("Revoke").shows("is revoked")
		ann.open("/members").shows("Sign in").press("Sign in", "token", token).shows("not known")
		client.press("Issue a token").shows("Copy the token now").hides(token)
		client.press("Delete the client").shows("No clients yet")
		client.press("Delete the client").shows("not found")
		acts := admin.open("/manage/acts").shows("Revoke token ann", "rate_limit: from nothing to “6000”", "administrator").hides(token).hides("no spaces")
		if n := strings.Count(acts.text, "/delete"); n != 1 {
			t.Errorf("%d deletions are recorded, want the one that was made", n)
		}
	}, nothingIsPublic)
}

func TestALimitedClientFindsNoDeadLinkAndNothingOfOthers(t *testing.T) {
	apptest.Each(t, append(ecosystem[:3:3], member+"/zqxsibling/get"), func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/COM/2").Name = "Zqx Bank" })
		describe(s, cadastralID)
		s.Collect()
		describe(s, cadastralID, purpose)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/COM/2"})
		s.Collect()
		newReader(s).signIn().open("/").shows("Members 2", "Services 4") // figures that must not reach the next caller

		r := registered(s, "land", subsystem, "catalog", "operations", "annotate")
		r.open("/").shows("Members 1", "Subsystems 1", "Services 2")
		r.open("/members").shows(member + "12") // one subsystem, with two services
		r.open("/members/" + member).hides("Add a title")
		r.open("/subsystems/"+subsystem).press("Save", "title", "Land register").shows("by land")
		r.post("/annotate/"+member, "title", "Mine").answers(http.StatusForbidden)
		r.open("/members/ZZ/COM/2").answers(http.StatusNotFound)
		r.crawl([]string{"/", "/search?q=get"}, func(p page) {
			p.answers(http.StatusOK)
			for _, secret := range []string{"zqx", "Zqx", "ZZ/COM/2", "cadastralId", "purposeOfUse"} {
				p.hides(secret)
			}
		})
		registered(s, "monitor", subsystem, "operations").crawl([]string{"/signed-in"}, func(p page) { p.answers(http.StatusOK).hides("Zqx").hides("0 calls") })
		registered(s, "host", "ZZ/COM/2", "operations").crawl([]string{"/servers"}, func(p page) { p.answers(http.StatusOK).hides("Zqx").hides(member) })
		registered(s, "reader", member, "catalog").crawl([]string{"/"}, func(p page) { p.answers(http.StatusOK).hides("Zqx").hides("Security Servers") })
	}, nothingIsPublic)
}
