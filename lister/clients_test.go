package lister_test

import (
	"crypto/tls"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
	"github.com/xrcat/xrcat/persistence"
)

var twoMembers = []string{"ZZ/GOV/1/land/getParcel", "ZZ/GOV/2/tax/getRate"}

func closed(setup *apptest.Setup) { setup.Lister.AnonymousScopes = []access.Scope{} }

func closedStory(t *testing.T, changes ...func(*apptest.Setup)) *apptest.Story {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(twoMembers...)), append(changes, closed)...)
	s.Collect()
	return s
}

func want(t *testing.T, got apptest.Response, status int, text string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Body, text) {
		t.Errorf("got %d %.400s, want %d with %q", got.Status, got.Body, status, text)
	}
}

func TestAClientFromRegistrationToRemoval(t *testing.T) {
	apptest.Each(t, twoMembers, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		const acme = "/admin/clients/acme"
		want(t, s.Admin("POST", "/admin/clients", `{"name":"Acme","xroad_id":"ZZ/GOV/1/land"}`), 201, `"name":"acme"`)
		for body, status := range map[string]int{
			`{"name":"acme"}`: 409, `{"name":"b","xroad_id":"ZZ/GOV/1/land"}`: 409, `{"name":"administrator"}`: 422, `{"name":"a b"}`: 422,
			`{"name":"b","certificates":["00"]}`: 422, `{"name":"b","rate_limit":-1}`: 422, `{"name":"b","agreements":[{"scopes":[]}]}`: 422,
			`{"name":"b","agreements":[{"scopes":["catalog"],"under":[""]}]}`:                     422,
			`{"name":"b","agreements":[{"scopes":["catalog"],"expires":"2001-01-01T00:00:00Z"}]}`: 422,
		} {
			want(t, s.Admin("POST", "/admin/clients", body), status, "")
		}
		token := apptest.Decode[access.IssuedToken](s, s.Admin("POST", acme+"/tokens", ""))
		want(t, s.Do("GET", "/v1/members", ""), 401, "scope catalog")
		want(t, s.As(token.Text, "/v1/members"), 403, "acme")
		agreement := apptest.Decode[access.Agreement](s, s.Admin("POST", acme+"/agreements", `{"scopes":["catalog"],"under":["ZZ/GOV/1"]}`))
		want(t, s.As(token.Text, "/v1/members/ZZ/GOV/1"), 200, "Member 1")
		want(t, s.As(token.Text, "/v1/members/ZZ/GOV/2"), 404, "")
		public := s.Beside(func(c *lister.Config) { c.AnonymousScopes = nil })
		want(t, public.As(token.Text, "/v1/members/ZZ/GOV/2"), 200, "Member 2")

		want(t, s.Admin("PUT", acme, `{"rate_limit":1}`), 200, agreement.ID)
		want(t, s.As(token.Text, "/v1/members"), 200, "")
		if got := s.As(token.Text, "/v1/members"); got.Status != 429 || got.Header.Get("Retry-After") == "" {
			t.Errorf("past the limit: %v", got)
		}
		s.Pass(time.Minute)
		want(t, s.As(token.Text, "/v1/members"), 200, "")
		want(t, s.Admin("PUT", acme, `{}`), 200, "")

		want(t, s.Admin("DELETE", acme+"/agreements/"+agreement.ID, ""), 200, `"agreements":[]`)
		want(t, s.As(token.Text, "/v1/members"), 403, "")
		listed := s.Admin("GET", "/admin/clients", "")
		want(t, listed, 200, token.ID)
		want(t, s.Admin("DELETE", acme+"/tokens/"+token.ID, ""), 200, `"tokens":[]`)
		want(t, public.As(token.Text, "/v1/members"), 401, "revoked")
		want(t, s.Admin("DELETE", acme, ""), 200, "")
		want(t, s.Admin("GET", acme, ""), 404, "")

		audit := s.Admin("GET", "/admin/audit", "")
		acts := apptest.Decode[struct{ Items []access.Act }](s, audit).Items
		if len(acts) != 8 || acts[7].Object != "acme" || acts[7].Who != "administrator" ||
			acts[1].What != "DELETE /admin/clients/{name}/tokens/{token}" || acts[1].Object != "acme "+token.ID {
			t.Errorf("acts = %+v", acts)
		}
		if shown := listed.Body + audit.Body; strings.Contains(shown, token.Text) || strings.Contains(shown, "hash") {
			t.Errorf("a secret is shown: %s", shown)
		}
	}, closed)
}

func TestRevokingReachesSessionsAndOtherProcesses(t *testing.T) {
	s := closedStory(t)
	store, err := persistence.Open(t.Context(), s.DB)
	s.Must(err)
	t.Cleanup(func() { _ = store.Close() })
	token := s.Register("reader", access.Terms{Scopes: access.Public})
	other := s.Beside(func(c *lister.Config) { c.Store, c.AdminToken = store, "" })
	want(t, other.As(token, "/v1/members"), 200, "")

	session := signIn(s, token)
	want(t, other.Do("GET", "/members", "", "Cookie", session), 200, "Member 1")
	want(t, s.Do("GET", "/v1/members", "", "Cookie", session+"0"), 401, "")
	want(t, s.Do("GET", "/admin/clients", "", "Cookie", session), 401, "")
	want(t, s.As(session[strings.Index(session, "=")+1:], "/v1/members"), 401, "")

	s.Must(s.Store.RemoveClient(testdb.Admin(t), "reader"))
	want(t, s.Do("GET", "/v1/members", "", "Cookie", session), 401, "")
	apptest.Eventually(t, "the other process refuses", func() bool { return other.As(token, "/v1/members").Status == 401 })
}

// signIn gives the session's cookie.
func signIn(s *apptest.Story, token string) string {
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodPost, s.URL+"/sign-in", strings.NewReader("token="+token))
	s.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(request)
	s.Must(err)
	defer response.Body.Close()
	cookie, _, _ := strings.Cut(response.Header.Get("Set-Cookie"), ";")
	return cookie
}

func TestAnXRoadIdentifierCountsOnlyFromATrustedServer(t *testing.T) {
	s := closedStory(t, func(setup *apptest.Setup) {
		setup.Lister.Trusted.Networks = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}
	})
	want(t, s.Admin("POST", "/admin/clients", `{"name":"ckan","xroad_id":"ZZ/GOV/9/ckan","agreements":[{"scopes":["catalog"]}]}`), 201, "")
	const client = `<x:client><i:xRoadInstance>ZZ</i:xRoadInstance><i:memberClass>GOV</i:memberClass>
		<i:memberCode>9</i:memberCode><i:subsystemCode>ckan</i:subsystemCode></x:client>`
	soap := func(s *apptest.Story, header string, headers ...string) apptest.Response {
		return s.Do("POST", "/ws", envelope(header, "ListMembers", ""), headers...)
	}
	want(t, s.Do("GET", "/v1/members", "", "X-Road-Client", "ZZ/GOV/9/ckan", "X-Forwarded-For", "192.0.2.1"), 401, "")
	want(t, soap(s, client), 401, "")

	behind := s.Beside(func(c *lister.Config) { c.Trusted.Networks = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")} })
	want(t, behind.Do("GET", "/v1/members", "", "X-Road-Client", "ZZ/GOV/9/ckan"), 200, "Member 1")
	want(t, behind.Do("GET", "/v1/members", "", "X-Road-Client", "ZZ/GOV/9"), 401, "")
	want(t, soap(behind, client), 200, "Member 1")
	want(t, soap(behind, client, "X-Road-Client", "ZZ/GOV/8/other"), 401, "")
	want(t, soap(behind, client+client), 401, "")
	want(t, soap(behind, strings.ReplaceAll(client, "x:client", "l:client")), 401, "")
}

func TestACertificateNamesAClientOrATrustedServer(t *testing.T) {
	s := closedStory(t)
	members := func(pinned bool, xroad string) int {
		server := httptest.NewUnstartedServer(nil)
		server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
		var handler http.Handler
		server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(w, r) })
		server.StartTLS()
		defer server.Close()
		// The test server's own certificate serves as the caller's.
		config, sum := s.Lister, access.Fingerprint(server.Certificate().Raw)
		if pinned {
			config.Trusted.Certificates = []string{sum}
		}
		handler, wait, err := lister.New(t.Context(), config)
		s.Must(err)
		t.Cleanup(wait)
		profile, err := json.Marshal(access.Profile{Certificates: []string{strings.ToUpper(sum)}, XRoad: catalog.ID("ZZ/GOV/9")})
		s.Must(err)
		want(t, s.Admin("PUT", "/admin/clients/holder", string(profile)), 200, sum)
		server.Client().Transport.(*http.Transport).TLSClientConfig.Certificates = server.TLS.Certificates
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/v1/members", nil)
		s.Must(err)
		request.Header.Set("X-Road-Client", xroad)
		response, err := server.Client().Do(request)
		s.Must(err)
		defer response.Body.Close()
		return response.StatusCode
	}
	s.Register("holder", access.Terms{Scopes: access.Public})
	if own, vouched, stranger := members(false, ""), members(true, "ZZ/GOV/9"), members(true, "ZZ/GOV/8"); own != 200 || vouched != 200 || stranger != 401 {
		t.Errorf("its holder gets %d, one whom it vouches for %d, and a stranger through it %d", own, vouched, stranger)
	}
}

func TestAScopeUnderAdminNeedsNoAdministrator(t *testing.T) {
	s := closedStory(t, func(setup *apptest.Setup) { setup.Lister.AdminToken = "" })
	token := s.Register("editor", access.Terms{Scopes: []access.Scope{access.Catalog, access.Annotate}})
	want(t, s.Do("PUT", "/admin/annotations/ZZ/GOV/1", `{"title":"Land"}`, "Authorization", "Bearer "+token), 200, "Land")
	if acts, err := s.Store.Acts(testdb.Admin(t), 0, 10); err != nil || len(acts) != 1 || acts[0].Who != "editor" || acts[0].Object != "ZZ/GOV/1" {
		t.Errorf("acts = %+v, %v", acts, err)
	}
}
