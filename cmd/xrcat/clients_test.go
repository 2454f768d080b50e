package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestAnAdministratorClosesTheCatalogueAndRegistersAClient(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite(t)
	beside(t, db, simulator.New(simulator.Build("ZZ/GOV/1/land", "ZZ/GOV/2/tax"))).xrcat(t, "collect")
	env := shell{"XRCAT_DB": db}
	do := func(status int, line, want string) string {
		t.Helper()
		out := env.xrcat(t, strings.Fields(line)...)
		if out.status != status || !strings.Contains(out.stdout+out.stderr, want) {
			t.Fatalf("%s: %+v, want %d with %q", line, out, status, want)
		}
		return out.stdout
	}
	do(0, "clients", "No client")
	do(0, "clients add acme --xroad-id ZZ/GOV/9/ckan --certificate "+strings.Repeat("AB:", 31)+"AB", strings.Repeat("ab", 32))
	do(0, "clients set acme --rate-limit 6000 --certificate none", "ZZ/GOV/9/ckan")
	do(0, "clients agree acme catalog,descriptions --under ZZ/GOV/1 --expires 2999-01-01", "catalog, descriptions over ZZ/GOV/1; until 2999")
	do(1, "clients add acme", "already registered")
	do(1, "clients token nobody", "not found")
	do(2, "clients agree acme everything", "no scope")
	do(2, "clients agree acme catalog --under ZZ", "no member or subsystem")
	do(2, "serve --anonymous-scopes none,catalog", "none by itself")
	do(2, "serve --trusted-server ss.example", "host name")
	do(2, "serve --trusted-server "+strings.Repeat("ab", 32), "add --tls-cert")
	var token access.IssuedToken
	if err := json.Unmarshal([]byte(do(0, "clients token acme --json", "xrcat_")), &token); err != nil {
		t.Fatal(err)
	}

	s := env.serving(t, "serve", "--anonymous-scopes", "none", "--trusted-server", "127.0.0.1")
	for _, got := range []apptest.Response{s.As(token.Text, "/v1/members"), s.Do("GET", "/v1/members", "", "X-Road-Client", "ZZ/GOV/9/ckan")} {
		if !strings.Contains(got.Body, "Member 1") || strings.Contains(got.Body, "Member 2") {
			t.Errorf("the client gets %v", got)
		}
	}
	if got := s.Do("GET", "/v1/members", ""); got.Status != 401 {
		t.Errorf("an anonymous caller gets %v", got)
	}
	do(0, "clients revoke acme "+token.ID, "acme")
	apptest.Eventually(t, "the token is refused", func() bool { return s.As(token.Text, "/v1/members").Status == 401 })
	do(0, "clients audit --limit 1", "xrcat clients revoke")
}
