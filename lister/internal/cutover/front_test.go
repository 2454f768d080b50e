package cutover_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister/internal/cutover"
	"github.com/xrcat/xrcat/lister/internal/web"
	"github.com/xrcat/xrcat/persistence"
)

// between puts the front between two handlers. Without an old one there is no upstream.
func between(t *testing.T, db string, old, ours http.HandlerFunc) (s *apptest.Story, upstream *httptest.Server) {
	store, err := persistence.Open(t.Context(), db)
	s = &apptest.Story{T: t, Store: store}
	s.Must(err)
	var options cutover.Options
	if old != nil {
		upstream = httptest.NewServer(old)
		t.Cleanup(upstream.Close)
		options = cutover.Options{Upstream: upstream.URL + "/api/", Adapter: upstream.URL + "/adapter"}
	}
	life, stop := context.WithCancel(context.Background())
	site := web.NewSite(life, web.Options{
		Store: store, Log: slog.New(slog.DiscardHandler), AdminToken: apptest.AdminToken, Timezone: time.UTC, MaxRequest: 1 << 20,
	})
	front, err := cutover.Mount(site, options)
	s.Must(err)
	site.Handle("/", web.Open, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Limited") != "" {
			r = r.WithContext(access.With(r.Context(), access.Anonymous(access.Catalog)))
		}
		front(ours).ServeHTTP(w, r)
	}))
	server := httptest.NewServer(site)
	t.Cleanup(func() { stop(); server.Close(); site.Wait(); _ = store.Close() })
	s.URL = server.URL
	return s, upstream
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"by":%q,"uri":%q}`, text, r.RequestURI+r.Header.Get("Authorization")+r.Header.Get("Cookie"))
	}
}

func TestOldAnswerIsPassedOnToThoseWhoMaySeeItAll(t *testing.T) {
	t.Parallel()
	s, upstream := between(t, testdb.SQLite(t), says("old"), says("ours"))
	for path, want := range map[string]string{
		"/api/getRest/ZZ/a%2Fb?x=1":                 `{"by":"old","uri":"/api/getRest/ZZ/a%2Fb?x=1"}`,
		"/rest-adapter-service/Consumer/IsProvider": `{"by":"old","uri":"/adapter/Consumer/IsProvider"}`,
	} {
		if got := s.Do(http.MethodGet, path, "", "Authorization", "Bearer "+apptest.AdminToken, "Cookie", "a=b"); got.Body != want {
			t.Errorf("%s: %v", path, got)
		}
	}
	for _, got := range []apptest.Response{
		s.Do(http.MethodGet, "/api/heartbeat", "", "Limited", "yes"),
		s.Do(http.MethodGet, "/api/%2e%2e/elsewhere", ""),
		s.Do(http.MethodPost, "/ws", strings.Repeat(" ", 1<<20+1)),
	} {
		if !strings.Contains(got.Body, "ours") {
			t.Errorf("passed on: %v", got)
		}
	}
	s.Must(s.Store.Close())
	if got := s.Do(http.MethodGet, "/api/heartbeat", ""); !strings.Contains(got.Body, "old") {
		t.Errorf("without our database: %v", got)
	}
	upstream.Close()
	for _, got := range []apptest.Response{s.Do(http.MethodGet, "/Consumer/ListMembers", ""), soap(s, "ListMembers", "")} {
		if got.Status != http.StatusBadGateway || !strings.Contains(got.Body, "cannot be reached") {
			t.Errorf("without the old system: %v", got)
		}
	}
}

func TestShadowNeitherDelaysNorBreaksTheStreamedReply(t *testing.T) {
	t.Parallel()
	firstRead, replied := make(chan struct{}), make(chan struct{})
	s, _ := between(t, testdb.SQLite(t), func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-firstRead
		_, _ = io.WriteString(w, "second")
	}, func(_ http.ResponseWriter, r *http.Request) {
		if <-replied; access.From(r.Context()).Admin || r.Context().Err() != nil {
			t.Error("the shadow has lost the caller's grant, or its time")
		}
		panic("a fault of ours")
	})
	route(s, "default", "shadow")
	response, err := http.Get(s.URL + "/api/heartbeat")
	s.Must(err)
	defer response.Body.Close()
	_, err = io.ReadFull(response.Body, make([]byte, len("first")))
	close(firstRead)
	rest, _ := io.ReadAll(response.Body)
	close(replied)
	if got := compared(s, 1); err != nil || string(rest) != "second" || got.Differed != 1 || got.Client != "127.0.0.1" {
		t.Errorf("%v, %q, %+v", err, rest, got)
	}
}

func TestSwitchingOffMovesWhoeverWasLeft(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite(t)
	before, _ := between(t, db, says("old"), says("ours"))
	route(before, "default", "shadow")
	echo, _ := between(t, db, nil, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.RawQuery) })
	if got := echo.Do(http.MethodGet, "/Consumer/ListMembers?startDateTime=2020-01-01", ""); got.Body != "startDateTime=1971-01-01" {
		t.Errorf("the window was not widened: %v", got)
	}
}

func TestMadeUpNamesDoNotGrowTheReport(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		s, _ := between(t, db, says("old"), says("ours"))
		usages := make([]cutoverplan.Usage, cutoverplan.MaxClients)
		for i := range usages {
			usages[i] = cutoverplan.Usage{Client: cutoverplan.Client(fmt.Sprint("ZZ/COM/", i)), Tally: cutoverplan.Tally{Operation: "heartbeat"}}
		}
		s.Must(s.Store.CountCutover(testdb.Admin(t), usages))
		for i := range 3 {
			s.Do(http.MethodGet, fmt.Sprint("/api/unknown", i), "", "X-Road-Client", fmt.Sprint("ZZ/NGO/", i))
		}
		report := apptest.Decode[web.List[cutoverplan.Standing]](s, s.Admin(http.MethodGet, "/admin/cutover/report", "")).Items
		if last := report[len(report)-1]; len(report) != cutoverplan.MaxClients+1 || last.Client != cutoverplan.Default || last.Calls != 3 || len(last.Operations) != 1 {
			t.Errorf("%d clients, the last %+v", len(report), last)
		}
		for want, got := range map[int]apptest.Response{
			http.StatusUnauthorized:        s.Do(http.MethodGet, "/admin/cutover/report", ""),
			http.StatusUnprocessableEntity: s.Admin(http.MethodPut, "/admin/cutover/routes/ZZ/GOV", `{"route":"new"}`),
			http.StatusNotFound:            s.Admin(http.MethodDelete, "/admin/cutover/routes/ZZ/GOV/1", ""),
			http.StatusNoContent:           s.Admin(http.MethodDelete, "/admin/cutover/report", ""),
		} {
			if got.Status != want {
				t.Errorf("%v, want %d", got, want)
			}
		}
		if got := s.Admin(http.MethodGet, "/admin/cutover/report", ""); !strings.Contains(got.Body, `"items":[]`) {
			t.Errorf("after a reset: %v", got)
		}
	})
}
