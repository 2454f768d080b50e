package portal_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/internal/testkit/testidp"
	"github.com/xrcat/xrcat/lister/internal/oidc"
)

// cookies gives what a reader would send to a path, as a header's value.
func (r reader) cookies(path string) string {
	address, err := url.Parse(r.URL + path)
	r.Must(err)
	var pairs []string
	for _, cookie := range r.client.Jar.Cookies(address) {
		pairs = append(pairs, cookie.String())
	}
	return strings.Join(pairs, "; ")
}

func TestSigningOutEndsTheSessionOnEveryLister(t *testing.T) {
	apptest.Each(t, ecosystem, func(t *testing.T, s *apptest.Story) {
		other := apptest.New(t, s.DB, s.Sim, nothingIsPublic)
		for _, token := range []string{apptest.AdminToken, s.Register("ann", access.Terms{Scopes: access.Public})} {
			leaving, staying := newReader(s), newReader(s)
			leaving.post("/sign-in", "token", token)
			staying.post("/sign-in", "token", token)
			stolen := leaving.cookies("/")
			before := other.Do("GET", "/v1/members", "", "Cookie", stolen).Status
			leaving.post("/sign-out")
			after := other.Do("GET", "/v1/members", "", "Cookie", stolen).Status
			elsewhere := other.Do("GET", "/v1/members", "", "Cookie", staying.cookies("/")).Status
			if before != 200 || after != 401 || elsewhere != 200 {
				t.Errorf("the cookie got %d, and %d after signing out, while another browser's got %d", before, after, elsewhere)
			}
		}
		newReader(s).post("/sign-in", "token", "a-mistyped-secret").answers(http.StatusUnauthorized)
		newReader(s).signIn().open("/manage/acts").
			shows("Sign in the administrator's token", "Sign in token ", "Sign out", "Refuse sign in").hides("mistyped")
	})
}

// throughProvider follows the sign-in page's link, logs in there, and comes back.
func throughProvider(provider *testidp.Provider, start page, username string) page {
	start.T.Helper()
	browser := start.reader
	start.client = &http.Client{Jar: browser.client.Jar, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	authorization := start.follow("organisation’s account").header.Get("Location")
	if !strings.Contains(authorization, "code_challenge_method=S256") {
		start.T.Fatalf("the browser is sent to %q", authorization)
	}
	return browser.read(browser.client.Get(provider.LogIn(browser.client, username, authorization))) //nolint:bodyclose // read closes it
}

func TestPeopleSignInThroughARealProvider(t *testing.T) {
	t.Parallel()
	provider := testidp.Start(t)
	site := httptest.NewUnstartedServer(nil) // the operator's own site, which passes /catalog on
	public := "http://" + site.Listener.Addr().String() + "/catalog"
	provider.AddClient(public + "/sign-in/callback")
	reading := testidp.User{Username: "one", Name: "Lukija Äö", Groups: []string{"readers", "unmapped"}}
	provider.AddUser(reading)
	provider.AddUser(testidp.User{Username: "two", Name: "Test Operator", Email: "operator@example.org", Groups: []string{"cn=ops,o=x"}})
	roles, err := access.ParseRoles([]string{"readers=catalog,annotate", "cn=ops,o=x=admin", "*=watch"})
	if err != nil {
		t.Fatal(err)
	}
	setup := func(setup *apptest.Setup) {
		setup.Lister.PublicURL, setup.Lister.AdminToken = public, ""
		setup.Lister.OIDC = oidc.Config{
			Issuer: provider.Issuer, ClientID: testidp.ClientID, ClientSecret: testidp.ClientSecret, Claim: "groups", Roles: roles,
		}
	}
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(ecosystem...)), setup, nothingIsPublic)
	s.Collect()
	s.Register("lukija-ao", access.Terms{Scopes: access.Scopes}) // a name that the person must not take over
	lister, err := url.Parse(s.URL)
	s.Must(err)
	site.Config.Handler = httputil.NewSingleHostReverseProxy(lister)
	site.Start()
	defer site.Close()
	outside := &apptest.Story{T: t, URL: site.URL}

	person := newReader(outside)
	landed := throughProvider(provider, person.open("/catalog/members/"+member), "one").shows("Member 1", "Lukija Äö")
	if landed.path != "/catalog/members/"+member {
		t.Errorf("signing in led to %s", landed.path)
	}
	landed.press("Save", "title", "Land").shows("by lukija-ao-2")
	landed.follow("Watch").press("Save", "name", "Land news").follow("Watches").shows("Land news")
	person.open("/catalog/status").answers(http.StatusForbidden)
	person.open("/catalog/manage/acts").hides("Audit log")
	person.open("/catalog/sign-in/callback?code=x&state=y").answers(http.StatusBadRequest).shows("Begin again")

	operator := newReader(outside)
	throughProvider(provider, operator.open("/catalog/manage/acts"), "two").
		shows("Annotate "+member, "Lukija Äö (lukija-ao-2)", "Sign in "+provider.Issuer, "roles: from nothing to “readers”").hides("unmapped")
	acts := operator.open("/catalog/manage/acts").all("tr")
	if !slices.ContainsFunc(acts, func(row *html.Node) bool {
		return strings.Contains(textOf(row), "Create watch") && strings.Contains(textOf(row), "Lukija Äö")
	}) {
		t.Error("the audit log does not say who made the watch")
	}

	// The roles of the latest sign-in hold for every session.
	reading.Groups = []string{"unmapped"}
	provider.SetUser(reading)
	throughProvider(provider, newReader(outside).open("/catalog/members"), "one").answers(http.StatusForbidden)
	person.open("/catalog/members").answers(http.StatusForbidden).shows("Lukija Äö")
	operator.open("/catalog/manage/clients").follow("lukija-ao-2").press("Delete the client")
	person.open("/catalog/members").shows("Sign in").hides("Lukija Äö")

	second, session := apptest.New(t, s.DB, s.Sim, setup, nothingIsPublic), operator.cookies("/catalog/")
	before := second.Do("GET", "/v1/members", "", "Cookie", session).Status
	operator.open("/catalog/manage").press("Sign out")
	if after := second.Do("GET", "/v1/members", "", "Cookie", session).Status; before != 200 || after != 401 {
		t.Errorf("another lister answered %d, and %d after signing out", before, after)
	}
}
