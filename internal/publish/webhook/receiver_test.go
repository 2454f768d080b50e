package webhook_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/webhook"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
)

type delivery struct {
	header   http.Header
	body     []byte
	accepted bool
	Type     string
	Data     catalog.Change
}

// verify asks the Standard Webhooks library.
func (d delivery) verify(secret string) error {
	verifier, err := standard.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.Verify(d.body, d.header)
}

// A receiver keeps what it is sent, and answers as it is told to.
type receiver struct {
	url     string
	mu      sync.Mutex
	status  int
	headers []string
	got     []delivery
}

func newReceiver(t *testing.T, status int, headers ...string) *receiver {
	r := &receiver{status: status, headers: headers}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		body, err := io.ReadAll(request.Body)
		d := delivery{header: request.Header, body: body, accepted: r.status/100 == 2}
		if err != nil || json.Unmarshal(body, &d) != nil {
			d.Type = "unreadable"
		}
		r.got = append(r.got, d)
		for pair := range slices.Chunk(r.headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(r.status)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) accept() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = http.StatusNoContent
}

func (r *receiver) deliveries() []delivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

// expect checks that exactly these entries were accepted, in order and signed.
func (r *receiver) expect(t *testing.T, secret string, changes []catalog.Change) {
	t.Helper()
	var got, want []string
	for _, d := range r.deliveries() {
		if err := d.verify(secret); err != nil {
			t.Errorf("entry %d: %v", d.Data.Seq, err)
		}
		if d.accepted {
			got = append(got, fmt.Sprint(d.Data.Seq, d.Type, d.Data.ID, d.Data.Data.Name))
		}
	}
	for _, c := range changes {
		want = append(want, fmt.Sprint(c.Seq, string(c.Kind)+"."+string(c.Op), c.ID, c.Data.Name))
	}
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("accepted %q, want %q", got, want)
	}
}

var services = []string{"ZZ/GOV/2/land/getParcel:v1", "ZZ/COM/3/bank/pay"}

var quick = webhook.Options{AllowPrivate: true, Timeout: time.Hour, Poll: 50 * time.Millisecond}

func local(setup *apptest.Setup) { setup.Lister.Feeds.Webhooks = quick }

func create(s *apptest.Story, request webhook.Request) webhook.Issued {
	s.T.Helper()
	body, err := json.Marshal(request)
	s.Must(err)
	return apptest.Decode[webhook.Issued](s, s.Admin(http.MethodPost, "/admin/webhooks", string(body)))
}

func order[T any](s *apptest.Story, id, verb, body string) T {
	s.T.Helper()
	return apptest.Decode[T](s, s.Admin(http.MethodPost, "/admin/webhooks/"+id+"/"+verb, body))
}

func await(s *apptest.Story, id string, done func(webhook.Status) bool) (status webhook.Status) {
	s.T.Helper()
	apptest.Eventually(s.T, "the webhook has got there", func() bool {
		status = apptest.Decode[webhook.Status](s, s.Admin(http.MethodGet, "/admin/webhooks/"+id, ""))
		return done(status)
	})
	return status
}

func caughtUp(status webhook.Status) bool { return status.Behind == 0 }
func troubled(status webhook.Status) bool { return status.State != webhook.Active }
