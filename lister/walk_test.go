package lister_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator/registries"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// A walker is one kind of caller.
type walker struct {
	name, url, token string
	// scopes are those that it has over anything, and refusal the status for lack of one.
	scopes  []access.Scope
	refusal int
	hidden  []string
}

func TestNoRouteTellsASecret(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		p := plant(t, db)
		site, closed := p.site(t)
		_, public := p.site(t, access.Catalog)
		limited := p.Register("limited", access.Terms{Scopes: access.Scopes, Under: []catalog.ID{ownMember, ownSubsystem}})
		expired := p.Register("expired", access.Terms{Scopes: access.Scopes, Expires: p.Store.Now().Add(time.Minute)})
		revoked := p.Register("revoked", access.Terms{Scopes: access.Scopes})
		p.Pass(time.Minute)
		_, err := p.Store.EditClient(testdb.Admin(t), "revoked", func(c *access.Client) error { return c.RevokeToken(c.Tokens[0].ID) })
		p.Must(err)
		all := slices.Concat(p.listed, p.guarded)
		for _, w := range []walker{
			{"anonymous", closed, "", nil, http.StatusUnauthorized, all},
			{"anonymous with catalog", public, "", []access.Scope{access.Catalog}, http.StatusUnauthorized, p.guarded},
			{"limited", closed, limited, access.Scopes, http.StatusForbidden, all},
			{"expired", closed, expired, nil, http.StatusForbidden, all},
			{"revoked", public, revoked, nil, http.StatusUnauthorized, all},
		} {
			for _, route := range site.Routes {
				requests, _ := p.requests(site, route) // the administrator's walk reports the error
				for _, r := range requests {
					if refused := p.check(t, w, route, r); refused {
						break
					}
				}
			}
		}

		// The same requests must find every word, or their finding none would prove nothing.
		missing := all
		for _, route := range site.Routes {
			requests, err := p.requests(site, route)
			if err != nil {
				t.Errorf("the walk cannot call %s: %v", route.Pattern, err)
			}
			var statuses []int
			for _, r := range requests {
				status, reply := p.send(walker{url: closed, token: apptest.AdminToken}, r)
				found := told(missing, r, reply)
				missing, statuses = slices.DeleteFunc(missing, func(word string) bool { return slices.Contains(found, word) }), append(statuses, status)
			}
			// A pattern that ends in a slash takes what no other does.
			serves := len(route.Rule.Scopes) > 0 && !strings.HasSuffix(route.Pattern, "/")
			// A form that is sent back as out of date shows the record too, and the walk's watches have no receivers to act on.
			served := slices.ContainsFunc(statuses, func(status int) bool {
				return status < 400 || status == http.StatusConflict && (route.Rule.Refuse != nil || strings.Contains(route.Pattern, "{watch}"))
			})
			if slices.Contains(statuses, http.StatusUnauthorized) && !route.Rule.Open || serves && !served {
				t.Errorf("the administrator's calls of %s get only %v: give the walk values that it takes", route.Pattern, statuses)
			}
		}
		if len(missing) > 0 {
			t.Errorf("the administrator never saw %q", missing)
		}
	})
}

func TestARouteWithoutARuleCannotBeMounted(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("it was mounted")
		}
	}()
	web.NewSite(t.Context(), web.Options{}).Handle("GET /new", web.Rule{}, http.NotFoundHandler())
}

// site serves the catalogue, as a mirror so that those routes answer too, with these scopes for anonymous callers.
func (p *planted) site(t *testing.T, anonymous ...access.Scope) (*web.Site, string) {
	config := p.Lister
	config.AnonymousScopes, config.Mirror = append([]access.Scope{}, anonymous...), true
	life, stop := context.WithCancel(context.Background())
	site, err := lister.Mount(life, config)
	server := httptest.NewServer(site)
	t.Cleanup(func() { stop(); server.Close(); site.Wait() })
	p.Must(err)
	return site, server.URL
}

// incidental is what differs between two replies by the time, or by being made from the request.
var incidental = regexp.MustCompile(`urn:uuid:[\w-]+|\d\d:\d\d(:[\d.]+)?|"elapsed_ms":[\d.]+|\d+ (second|minute)s? ago|[Jj]ust now`)

// check makes one request, and reports whether the route's rule keeps this caller out altogether.
func (p *planted) check(t *testing.T, w walker, route web.Route, r request) (refused bool) {
	status, reply := p.send(w, r)
	if words := told(w.hidden, r, reply); len(words) > 0 {
		t.Errorf("%s: %s %s tells %q", w.name, r.method, r.target, words)
	}
	want := 0
	switch {
	case route.Rule.Admin, w.name == "revoked":
		want = http.StatusUnauthorized
	case slices.ContainsFunc(route.Rule.Scopes, func(scope access.Scope) bool { return !slices.Contains(w.scopes, scope) }):
		want = w.refusal
	}
	if want == http.StatusUnauthorized && route.Rule.Refuse != nil && w.name != "revoked" {
		want = http.StatusSeeOther // to sign in
	}
	if want != 0 && status != want || status == http.StatusServiceUnavailable || strings.Contains(reply, "error of its own") {
		t.Errorf("%s: %s %s gives %d, want %d", w.name, r.method, r.target, status, want)
	}
	// What is hidden must look like what does not exist, in status, counts and all.
	absent := strings.NewReplacer(p.code, registries.BusinessID(8), "hush", "hash", p.digest, strings.Repeat("0", 64),
		"/changes/"+p.seq, "/changes/9999", "entry "+p.seq, "entry 9999", p.externalID, "9"+p.externalID[1:])
	if twin := (request{r.method, absent.Replace(r.target), absent.Replace(r.body)}); w.name == "limited" && want == 0 && twin != r {
		body := func(reply string) string {
			_, body, _ := strings.Cut(reply, "\n")
			return incidental.ReplaceAllString(absent.Replace(body), "")
		}
		if twinStatus, twinReply := p.send(w, twin); twinStatus != status || body(twinReply) != body(reply) {
			t.Errorf("%s %s betrays what exists:\n%d %.600s\n%d %.600s", r.method, r.target, status, body(reply), twinStatus, body(twinReply))
		}
	}
	return want != 0
}

// send gives the reply's headers on a line, and then its body.
func (p *planted) send(w walker, r request) (status int, reply string) {
	request, err := http.NewRequestWithContext(p.T.Context(), r.method, w.url+r.target, strings.NewReader(r.body))
	p.Must(err)
	if w.token != "" {
		request.Header.Set("Authorization", "Bearer "+w.token)
	}
	if r.body == watchForm {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	p.Must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	p.Must(err)
	return response.StatusCode, fmt.Sprintf("%v\n%s", response.Header, body)
}

// told lists the words that a reply holds and its request did not.
func told(words []string, r request, reply string) []string {
	asked, reply := strings.ToLower(r.target+r.body), strings.ToLower(reply)
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		word = strings.ToLower(word)
		return !strings.Contains(reply, word) || strings.Contains(asked, word)
	})
}
