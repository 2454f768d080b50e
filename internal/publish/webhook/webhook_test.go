package webhook_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
	"github.com/xrcat/xrcat/persistence"
)

func TestReceiversGetTheirEntriesThoughAnotherHangs(t *testing.T) {
	apptest.Each(t, services, func(t *testing.T, s *apptest.Story) {
		began, ended := make(chan struct{}), make(chan struct{})
		hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			close(began)
			<-r.Context().Done()
			close(ended)
		}))
		defer func() { hung.CloseClientConnections(); hung.Close() }()
		slow := create(s, webhook.Request{URL: hung.URL})
		all, some := newReceiver(t, 200), newReceiver(t, 202)
		first := create(s, webhook.Request{URL: strings.Replace(all.url, "//", "//user:hush@", 1) + "/in?key=hush"})
		second := create(s, webhook.Request{URL: some.url, Kind: catalog.KindService, Under: "ZZ/GOV"})
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/GOV/2").Name = `<b>"Land" & Sea</b>` })
		_, changes := s.Collect()
		<-began

		if status := await(s, first.ID, caughtUp); status.Delivered != int64(len(changes)) || status.URL != all.url+"/in" {
			t.Errorf("status = %+v", status)
		}
		all.expect(t, first.Secret, changes)
		if got := all.deliveries()[0].header.Get("Authorization"); got != "Basic dXNlcjpodXNo" {
			t.Errorf("Authorization = %q", got)
		}
		await(s, second.ID, caughtUp)
		some.expect(t, second.Secret, slices.DeleteFunc(changes, func(c catalog.Change) bool { return c.ID != "ZZ/GOV/2/land/getParcel:v1" }))
		if list := s.Admin("GET", "/admin/webhooks", "").Body; strings.Count(list, `"state"`) != 3 || strings.Contains(list, "whsec_") || strings.Contains(list, "hush") {
			t.Errorf("list = %s", list)
		}
		for _, want := range []int{204, 404} {
			if got := s.Admin("DELETE", "/admin/webhooks/"+slow.ID, ""); got.Status != want {
				t.Errorf("delete = %+v, want %d", got, want)
			}
		}
		<-ended
	}, local)
}

// startLister is another process on the database, with connections of its own.
func startLister(s *apptest.Story, ahead time.Duration, log io.Writer) (at *apptest.Story, stop func()) {
	store, err := persistence.Open(s.T.Context(), s.DB, persistence.WithClock(func() time.Time { return time.Now().Add(ahead) }))
	s.Must(err)
	var config lister.Config
	config.Store, config.Log, config.AdminToken, config.MaxRequest = store, slog.New(slog.NewTextHandler(log, nil)), apptest.AdminToken, 1<<20
	config.Timezone, config.Feeds.Webhooks = time.UTC, quick
	life, end := context.WithCancel(testdb.Admin(s.T))
	handler, wait, err := lister.New(life, config)
	s.Must(err)
	server := httptest.NewServer(handler)
	return &apptest.Story{T: s.T, URL: server.URL}, func() { end(); server.Close(); wait(); s.Must(store.Close()) }
}

func TestOutageAndRestartLoseNothingAndTwoListersSendOnce(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		var changes []catalog.Change
		t.Run("collect", func(t *testing.T) {
			_, changes = apptest.New(t, db, simulator.New(simulator.Build(services...))).Collect()
		})
		s, r := &apptest.Story{T: t, DB: db}, newReceiver(t, 503, "Retry-After", "3600")

		var log bytes.Buffer
		first, stop := startLister(s, 0, &log)
		made := create(first, webhook.Request{URL: r.url + "?key=hush", Since: "start"})
		await(first, made.ID, troubled)
		stop()
		if text := log.String(); !strings.Contains(text, "503") || strings.Contains(text, "hush") || strings.Contains(text, made.Secret[6:]) {
			t.Errorf("log = %s", text)
		}

		r.accept()
		second, stop := startLister(s, 2*time.Hour, io.Discard)
		await(second, made.ID, func(status webhook.Status) bool { return status.Delivered > 0 })
		third, stopThird := startLister(s, 2*time.Hour, io.Discard)
		defer stopThird()
		if status := await(third, made.ID, caughtUp); status.State != webhook.Active || status.Error != "" {
			t.Errorf("status = %+v", status)
		}
		r.expect(t, made.Secret, changes)
		if got := r.deliveries(); got[0].header.Get("Webhook-Id") != got[1].header.Get("Webhook-Id") || got[1].header.Get("Webhook-Id") == got[2].header.Get("Webhook-Id") {
			t.Error("want one webhook-id for each entry, across the restart")
		}

		// Both run while the log is sent again. Then the sender stops, and the other takes over.
		order[webhook.Status](third, made.ID, "resume", `{"since":"start"}`)
		await(third, made.ID, caughtUp)
		stop()
		order[webhook.Status](third, made.ID, "resume", `{"since":"start"}`)
		await(third, made.ID, caughtUp)
		r.expect(t, made.Secret, slices.Repeat(changes, 3))
	})
}

func TestAdministratorSeesAndMendsTrouble(t *testing.T) {
	apptest.Each(t, services, func(t *testing.T, s *apptest.Story) {
		_, changes := s.Collect()
		start := func(r *receiver) (webhook.Issued, webhook.Status) {
			made := create(s, webhook.Request{URL: r.url, Since: "start"})
			return made, await(s, made.ID, troubled)
		}

		gone := newReceiver(t, 410)
		made, status := start(gone)
		first := made
		if status.State != webhook.Stopped || !strings.Contains(status.Error, "410") {
			t.Errorf("after 410: %+v", status)
		}
		gone.accept()
		order[webhook.Status](s, made.ID, "resume", "")
		await(s, made.ID, caughtUp)
		gone.expect(t, made.Secret, changes)

		for body, want := range map[string]int{
			`"under":"Land Board"`: 422, `"under":"land"`: 422, `"under":"ZZ/GOV/*"`: 422, `"under":"ZZ/GOV/2/land","kind":"member"`: 422,
			`"kind":"server","breaking":true`: 422, `"used_by":"ZZ/GOV/404"`: 422, `"since":"1-0000000000000001"`: 422,
			`"under":"ZZ/GOV/404"`: 201,
		} {
			if got := s.Admin("POST", "/admin/webhooks", `{"url":"`+gone.url+`",`+body+`}`); got.Status != want {
				t.Errorf("%s: %+v, want %d", body, got, want)
			}
		}
		if status := order[webhook.Status](s, made.ID, "resume", `{"since":"now"}`); status.State != webhook.Active || status.Behind != 0 {
			t.Errorf("resumed from now: %+v", status)
		}

		busy := newReceiver(t, 429, "Retry-After", "7200")
		made, status = start(busy)
		if status.State != webhook.Failing || status.NextAttempt.Sub(status.FailingSince) != 2*time.Hour {
			t.Errorf("after Retry-After: %+v", status)
		}
		skipShown := fmt.Sprint("skip?number=", status.Next.Number)
		order[webhook.Status](s, made.ID, skipShown, "")
		await(s, made.ID, troubled)
		if got := s.Admin("POST", "/admin/webhooks/"+made.ID+"/"+skipShown, ""); got.Status != 409 {
			t.Errorf("skipping the same entry again: %+v", got)
		}
		busy.accept()
		order[webhook.Status](s, made.ID, "skip", "")
		await(s, made.ID, caughtUp)
		busy.expect(t, made.Secret, changes[2:])
		gone.expect(t, first.Secret, changes) // the log was read again for another webhook, and this one had none of it twice

		target := newReceiver(t, 200)
		made, _ = start(newReceiver(t, 307, "Location", target.url))
		s.Pass(10 * time.Second)
		status = await(s, made.ID, func(status webhook.Status) bool { return status.Attempts > 1 })
		if len(target.deliveries()) > 0 || !strings.Contains(status.Error, "redirects") || status.NextAttempt.Sub(status.FailingSince) < 35*time.Second {
			t.Errorf("after two redirects: %+v", status)
		}
	}, local)
}

func TestOldSecretSignsForADay(t *testing.T) {
	apptest.Each(t, nil, func(t *testing.T, s *apptest.Story) {
		r := newReceiver(t, 200)
		old := create(s, webhook.Request{URL: r.url})
		rotated := order[webhook.Issued](s, old.ID, "rotate", "")
		for i, oldSigns := range []bool{true, false} {
			if attempt := order[webhook.Attempt](s, old.ID, "test", ""); !attempt.Delivered || attempt.Status != 200 {
				t.Fatalf("test delivery = %+v", attempt)
			}
			d := r.deliveries()[i]
			if d.Type != "webhook.test" || d.verify(rotated.Secret) != nil || (d.verify(old.Secret) == nil) != oldSigns {
				t.Errorf("day %d: %s with %v", i, d.body, d.header)
			}
			s.Pass(25 * time.Hour)
		}
	}, local)
}

func TestLoopbackNeedsTheSettingAndWrongValuesAreNamed(t *testing.T) {
	apptest.Each(t, nil, func(t *testing.T, s *apptest.Story) {
		r := newReceiver(t, 200)
		if got := s.Admin("POST", "/admin/webhooks", `{"url":"`+r.url+`"}`); got.Status != 422 || !strings.Contains(got.Body, "--webhook-allow-private") {
			t.Errorf("a loopback receiver: %+v", got)
		}
		// Stored by a process with the setting, it is stopped at the dialler of one without.
		lenient := webhook.NewService(s.Store, webhook.NewSender(quick, s.Store.Now, "test"), func() {})
		made, err := lenient.Create(testdb.Admin(t), webhook.Request{URL: r.url})
		s.Must(err)
		if attempt := order[webhook.Attempt](s, made.ID, "test", ""); !strings.Contains(attempt.Error, "--webhook-allow-private") || len(r.deliveries()) > 0 {
			t.Errorf("test delivery = %+v", attempt)
		}

		for field, request := range map[string]webhook.Request{"name": {Name: "a\x00"}, "kind": {Kind: "cat"}, "under": {Under: "ZZ//"}, "since": {Since: "then"}} {
			request.URL = r.url
			if _, err := lenient.Create(testdb.Admin(t), request); err == nil || !strings.HasPrefix(err.Error(), field+": ") {
				t.Errorf("%+v: %v", request, err)
			}
		}
		if got := s.Admin("GET", "/admin/webhooks/%00", ""); got.Status != 404 {
			t.Errorf("an odd id: %+v", got)
		}
		list, err := lenient.List(access.With(t.Context(), access.Anonymous(access.Catalog)))
		if got := s.Do("GET", "/admin/webhooks", ""); got.Status != 401 || err != nil || len(list) > 0 {
			t.Errorf("without the token: %+v, %v, %v", got, list, err)
		}
	})
}
