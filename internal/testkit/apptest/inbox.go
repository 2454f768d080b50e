package apptest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// An Inbox is a webhook's receiver, which keeps the bodies that it accepts.
type Inbox struct {
	URL string
	// Down makes it answer 503.
	Down atomic.Bool

	t      testing.TB
	mu     sync.Mutex
	bodies []string
}

// NewInbox starts one, which ends with the test.
func NewInbox(t testing.TB) *Inbox {
	in := &Inbox{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || in.Down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		in.bodies = append(in.bodies, string(body))
	}))
	t.Cleanup(server.Close)
	in.URL = server.URL
	return in
}

// Bodies gives those so far, oldest first.
func (in *Inbox) Bodies() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.bodies)
}

// Await gives the bodies once there are at least n.
func (in *Inbox) Await(n int) []string {
	in.t.Helper()
	Eventually(in.t, "the webhook has its deliveries", func() bool { return len(in.Bodies()) >= n })
	return in.Bodies()
}
