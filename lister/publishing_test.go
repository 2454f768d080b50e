package lister_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/lister"
)

// once makes a request, and follows no redirect.
func once(s *apptest.Story, method, path, form string, headers ...string) http.Header {
	request, err := http.NewRequestWithContext(s.T.Context(), method, s.URL+path, strings.NewReader(form))
	s.Must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	s.Must(err)
	defer response.Body.Close()
	return response.Header
}

func TestEverythingIsServedUnderThePathOfThePublicURL(t *testing.T) {
	plain := closedStory(t)
	addresses := regexp.MustCompile(` (?:href|src|action)="(/[^"]*)"`)
	// The last two also begin routes of xrcat's own.
	for _, prefix := range []string{"/x-road/luettelo%C3%A4", "/api", "/services"} {
		public := "https://example.org" + prefix
		s := plain.Beside(func(c *lister.Config) { c.PublicURL, c.AnonymousScopes = public, nil })
		for path, text := range map[string]string{
			"/healthz": "ok", "/v1/members": "Member 1", "/v1/openapi.json": `"servers":[{"url":"` + public + `"}]`,
			"/v1/changes.atom": public + "/changes/", "/ws/services.wsdl": public + "/ws", "/api/heartbeat": "appWorking",
			"/services/ZZ/GOV/1/land/getParcel": "getParcel", "/reference/get-members": public + "/v1/members",
		} {
			want(t, s.Do("GET", prefix+path, ""), 200, text)
			want(t, s.Do("GET", path, ""), 200, text)
		}
		for _, path := range []string{"", "/", "/members/ZZ/GOV/1", "/manage", "/members/ZZ/GOV/9"} {
			found := addresses.FindAllStringSubmatch(s.Admin("GET", prefix+path, "").Body, -1)
			for _, address := range found {
				if !strings.HasPrefix(address[1], prefix+"/") {
					t.Errorf("%s%s leads to %s", prefix, path, address[1])
				}
			}
			if len(found) == 0 {
				t.Errorf("%s%s has no links", prefix, path)
			}
		}
		for _, way := range []struct{ path, header, cookie string }{
			{prefix + "/sign-in", "X-Other", "Path=" + prefix + "; Max-Age=43200; HttpOnly; SameSite"},
			{"/sign-in", "X-Forwarded-For", "Path=" + prefix + "; Max-Age=43200; HttpOnly; Secure"}, // a proxy took the prefix off
			{"/sign-in", "X-Other", "Path=/;"},
		} {
			header := once(s, "POST", way.path, "next=/manage&token="+apptest.AdminToken, way.header, "192.0.2.1", "Origin", "https://example.org")
			if header.Get("Location") != prefix+"/manage" || !strings.Contains(header.Get("Set-Cookie"), way.cookie) {
				t.Errorf("%v: %v", way, header)
			}
		}
	}
}

func TestOnlyNamedSitesMayReadTheAPI(t *testing.T) {
	const named = "https://data.example.org"
	plain := closedStory(t)
	s := plain.Beside(func(c *lister.Config) { c.CORSOrigins, c.PublicURL = []string{named}, "https://example.org/catalog" })
	for _, c := range []struct {
		origin, method, path string
		allowed              bool
	}{
		{named, "GET", "/v1/members", true}, {named, "GET", "/catalog/v1/changes", true}, {named, "POST", "/v1/lookup", true},
		{named, "DELETE", "/v1/members", false}, {named, "GET", "/admin/clients", false}, {named, "GET", "/members", false},
		{"https://other.example.org", "GET", "/v1/members", false},
	} {
		preflight := once(s, "OPTIONS", c.path, "",
			"Origin", c.origin, "Access-Control-Request-Method", c.method, "Access-Control-Request-Headers", "authorization")
		reply := once(s, c.method, c.path, "", "Origin", c.origin)
		for _, header := range []http.Header{preflight, reply} {
			if (header.Get("Access-Control-Allow-Origin") == c.origin) != c.allowed || header.Get("Access-Control-Allow-Credentials") != "" {
				t.Errorf("%v: %v", c, header)
			}
		}
	}
	if header := once(plain, "GET", "/v1/members", "", "Origin", named); header.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("without the setting: %v", header)
	}
}
