package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestCutoverCommandRoutesARunningLister(t *testing.T) {
	t.Parallel()
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"memberList":{"member":{"memberCode":"planted\u001b"}}}`)
	}))
	t.Cleanup(old.Close)
	env := shell{"XRCAT_DB": testdb.SQLite(t)}
	s := env.serving(t, "serve", "--legacy-upstream", old.URL, "--legacy-adapter", old.URL)
	for _, route := range []string{"shadow", "new", "old"} {
		if got := env.xrcat(t, "cutover", "set", "127.0.0.1", route); got.status != 0 || !strings.Contains(got.stdout, route) {
			t.Fatalf("set: %+v", got)
		}
		got := s.Do(http.MethodGet, "/Consumer/ListMembers?startDateTime=2011-01-01&endDateTime=2200-01-01", "", "Accept", "application/json")
		if got.Status != http.StatusOK || strings.Contains(got.Body, "planted") == (route == "new") {
			t.Errorf("on %s: %v", route, got)
		}
	}
	apptest.Eventually(t, "the report shows the difference", func() bool {
		return strings.Contains(env.xrcat(t, "cutover", "report").stdout, "[unexplained] Consumer/ListMembers /memberList/member[planted\uFFFD]: old present, new absent")
	})
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"cutover report --json", 0, `"differed":1`},
		{"cutover reset 127.0.0.1", 0, ""},
		{"cutover unset 127.0.0.1", 0, "default"},
		{"cutover --json", 0, `{"items":[{"client":"default","route":"old"}]}`},
		{"cutover unset 127.0.0.1", 1, "lists the rows"},
		{"cutover set default newer", 2, "want old, shadow or new"},
		{"serve --listen 127.0.0.1:0 --legacy-upstream old-host:8070", 2, "--legacy-upstream: want http://"},
		{"serve --listen 127.0.0.1:0 --legacy-adapter " + old.URL, 2, "needs --legacy-upstream"},
	} {
		if got := env.xrcat(t, strings.Fields(c.args)...); got.status != c.status || !strings.Contains(got.stdout+got.stderr, c.says) {
			t.Errorf("%s: %+v", c.args, got)
		}
	}
}
