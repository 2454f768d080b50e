package web

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
)

const testToken = "a-token-only-for-tests"

var public = Needs(access.Catalog)

// A testSite serves handlers that a test controls, which the real routes cannot be.
type testSite struct {
	*Site
	t      *testing.T
	server *httptest.Server
	// skew is how far the store's clock has been moved from its fixed start.
	skew atomic.Int64
}

func newTestSite(t *testing.T, limits Crowd) *testSite {
	t.Parallel()
	s := &testSite{t: t}
	clock := func() time.Time {
		return time.Date(2031, 4, 5, 23, 50, 0, 0, time.UTC).Add(time.Duration(s.skew.Load()))
	}
	store, err := persistence.Open(t.Context(), testdb.SQLite(t), persistence.WithClock(clock))
	s.must(err)
	t.Cleanup(func() { s.must(store.Close()) })
	s.Site = NewSite(t.Context(), Options{
		Store: store, Log: slog.New(slog.DiscardHandler), AdminToken: testToken, MaxRequest: 1 << 20, Crowd: limits,
	})
	s.server = httptest.NewServer(s.Site)
	t.Cleanup(s.server.Close)
	return s
}

func (s *testSite) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// get gives a reply as it was sent. headers are names and values in turn.
func (s *testSite) get(path string, headers ...string) (status int, header http.Header, body []byte) {
	request := httptest.NewRequest(http.MethodGet, s.server.URL+path, nil)
	request.RequestURI = ""
	request.Header.Set("Accept-Encoding", "identity")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.server.Client().Do(request)
	if err != nil {
		s.t.Error(err)
		return 0, nil, nil
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	if err != nil {
		s.t.Error(err)
	}
	return response.StatusCode, response.Header, body
}

// stall asks for a path, reads the first byte of the reply, and no more.
func (s *testSite) stall(path string) net.Conn {
	conn, err := net.Dial("tcp", s.server.Listener.Addr().String())
	s.must(err)
	s.t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: test\r\n\r\n", path)
	s.must(err)
	_, err = conn.Read(make([]byte, 1))
	s.must(err)
	return conn
}

func (s *testSite) until(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (s *testSite) deliveries() int {
	s.traffic.outbox.mu.Lock()
	defer s.traffic.outbox.mu.Unlock()
	return len(s.traffic.outbox.deliveries)
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func TestPastTheQueueAHeavyRequestIsRefusedAndOthersGoOn(t *testing.T) {
	s := newTestSite(t, Crowd{MaxHeavy: 1, HeavyQueue: 2})
	finish := make(chan struct{})
	s.Handle("GET /slow", public.Heavy(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-finish }))
	s.Handle("GET /export", public.Heavy(), says("export"))
	s.Handle("GET /page", public, says("page"))
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			if status, _, _ := s.get("/slow"); status != http.StatusOK {
				t.Errorf("a caller within the queue got %d", status)
			}
		})
	}
	s.until("two wait", func() bool { return s.traffic.anonymous.waiting.Load() == 2 })

	if status, header, _ := s.get("/export"); status != http.StatusServiceUnavailable || header.Get("Retry-After") == "" {
		t.Errorf("past the queue: status %d, Retry-After %q", status, header.Get("Retry-After"))
	}
	if status, _, _ := s.get("/page"); status != http.StatusOK {
		t.Errorf("an ordinary page got %d", status)
	}
	if status, _, _ := s.get("/export", "Authorization", "Bearer "+testToken); status != http.StatusOK {
		t.Errorf("the administrator got %d", status)
	}
	close(finish)
	callers.Wait()
}

func TestASharedReplyIsMadeOnceUntilSomethingChanges(t *testing.T) {
	s := newTestSite(t, Crowd{})
	text := strings.Repeat("a long export\n", 10_000)
	var made atomic.Int64
	s.Handle("GET /export", public.Shared(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		made.Add(1)
		says(text)(w, r)
	}))
	expect := func(after string, want int64) {
		t.Helper()
		if got := made.Swap(0); got != want {
			t.Errorf("%s, the reply was made %d times, want %d", after, got, want)
		}
	}
	var callers sync.WaitGroup
	for range 10 {
		callers.Go(func() {
			if _, _, body := s.get("/export"); string(body) != text {
				t.Errorf("a caller got %d bytes, want %d", len(body), len(text))
			}
		})
	}
	callers.Wait()
	expect("for ten callers", 1)

	_, header, body := s.get("/export", "Accept-Encoding", "br, GZIP;q=0.5")
	plain, err := gzip.NewReader(bytes.NewReader(body))
	s.must(err)
	body, err = io.ReadAll(plain)
	if err != nil || string(body) != text || header.Get("Content-Encoding") != "gzip" {
		t.Errorf("the compressed reply has %d bytes and the header %v: %v", len(body), header, err)
	}
	if _, _, body := s.get("/export", "Accept-Encoding", "gzip;q=0"); string(body) != text {
		t.Error("a caller who refused gzip got it")
	}
	expect("for other codings", 0)

	_, err = s.Store.EditControl(testdb.Admin(t), func(c *runstate.Control) error {
		c.Paused = true
		return nil
	})
	s.must(err)
	if status, _, _ := s.get("/export", "If-None-Match", `"other", `+header.Get("ETag")); status != http.StatusNotModified {
		t.Errorf("the same content after a write got %d", status)
	}
	expect("after a write outside the log", 1)
	s.skew.Add(int64(10 * time.Minute))
	s.get("/export")
	expect("after midnight", 1)
	s.get("/export", "Authorization", "Bearer "+testToken)
	s.get("/export", "Accept-Language", "fi")
	s.get("/export?under=ZZ")
	expect("for another grant, language and query", 3)
}

func TestAStalledClientHoldsNoTurnAndIsDropped(t *testing.T) {
	s := newTestSite(t, Crowd{MaxHeavy: 1, StallTimeout: 200 * time.Millisecond})
	s.Handle("GET /export", public.Shared(), says(strings.Repeat("x", 24<<20)))
	stalled := s.stall("/export")
	s.until("it is dropped", func() bool { return s.deliveries() == 0 })
	if n, _ := io.Copy(io.Discard, stalled); n >= 24<<20 {
		t.Errorf("the stalled client got all %d bytes", n)
	}
}

func TestAReplyTooLongToHoldIsStreamed(t *testing.T) {
	s := newTestSite(t, Crowd{MaxHeavy: 1, StallTimeout: time.Hour})
	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	var ended atomic.Int64
	s.Handle("GET /list/{pieces}", public.Shared(), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer ended.Add(1)
		w.Header().Set("ETag", `W/"list"`)
		for i := 0; fmt.Sprint(i) != r.PathValue("pieces"); i++ {
			if _, err := w.Write(noise); err != nil {
				return
			}
		}
	}))
	s.stall("/list/endless")
	s.stall("/list/endless")
	if _, _, body := s.get("/list/6"); !bytes.Equal(body, bytes.Repeat(noise, 6)) {
		t.Errorf("beside two stalled streams, a reader got %d bytes", len(body))
	}
	if status, _, _ := s.get("/list/endless", "If-None-Match", `W/"list"`); status != http.StatusNotModified {
		t.Errorf("a stream that the caller has got %d", status)
	}

	// With the outbox full, a newcomer takes the place of a stalled stream.
	s.until("only the stalled streams are left", func() bool { return s.deliveries() == 2 })
	box := &s.traffic.outbox
	box.mu.Lock()
	box.room = 0
	for _, d := range box.deliveries {
		d.began = time.Time{}
	}
	box.mu.Unlock()
	s.get("/list/1")
	s.until("a stalled stream's handler has ended", func() bool { return ended.Load() == 4 })
}

func TestAnonymousCallersAreLimitedByAddress(t *testing.T) {
	s := newTestSite(t, Crowd{AnonymousRateLimit: 1, TrustedProxies: []netip.Prefix{
		netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("10.0.0.0/8"),
	}})
	s.Handle("GET /page", public, says("page"))
	s.Handle("GET /healthz", Open, says("ok"))
	for _, step := range []struct {
		path, forwarded, token string
		want                   int
	}{
		{"/page", "192.0.2.1", "", 200},
		{"/page", "192.0.2.1", "", 429},
		{"/page", "192.0.2.9, 192.0.2.1:4711, 10.1.1.1", "", 429}, // the first was made up by the caller
		{"/page", "::ffff:192.0.2.1", "", 429},
		{"/page", "192.0.2.2", "", 200},
		{"/page", "2001:db8::1", "", 200},
		{"/page", "[2001:db8::2]:80", "", 429},
		{"/page", "", "", 200},
		{"/page", "192.0.2.3, unknown", "", 429}, // counts against the proxy
		{"/healthz", "192.0.2.1", "", 200},
		{"/page", "192.0.2.1", "Bearer " + testToken, 200},
	} {
		status, header, _ := s.get(step.path, "X-Forwarded-For", step.forwarded, "Authorization", step.token)
		if status != step.want || status == http.StatusTooManyRequests && header.Get("Retry-After") != "60" {
			t.Errorf("%+v: status %d, Retry-After %q", step, status, header.Get("Retry-After"))
		}
	}
}

func TestAProxyVouchesForNoOne(t *testing.T) {
	s := newTestSite(t, Crowd{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.1/32")}})
	s.Trusted.Networks = []netip.Prefix{netip.MustParsePrefix("10.0.8.0/24")}
	for from, want := range map[string]string{"10.0.0.1:999": "10.0.8.1", "192.0.2.1:999": "192.0.2.1"} {
		r := httptest.NewRequest(http.MethodGet, "/page", nil)
		r.RemoteAddr = from
		r.Header.Set("X-Forwarded-For", "10.0.8.1")
		r.Header.Set("X-Road-Client", "ZZ/GOV/1/land")
		if got := s.callerAddress(r).String(); got != want {
			t.Errorf("a request from %s is logged as from %s, want %s", from, got, want)
		}
		if client := s.credentials(r, public).xroad; client != "" {
			t.Errorf("a request from %s passes for %s", from, client)
		}
	}
}
