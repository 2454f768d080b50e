package lister_test

import (
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

type logbook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logbook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logbook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func TestACallIsLoggedWithoutItsSecrets(t *testing.T) {
	var log logbook
	s := closedStory(t, func(setup *apptest.Setup) { setup.Lister.Log = slog.New(slog.NewTextHandler(&log, nil)) })
	token := s.Register("reader", access.Terms{Scopes: access.Public})
	s.Do("GET", "/healthz", "")
	session := signIn(s, token)
	reply := s.As(token, "/v1/search?q=needle")
	line := regexp.MustCompile(`id=` + reply.Header.Get("X-Request-Id") + ` client=reader from=127.0.0.1 route="GET /v1/search" status=200 ms.access=\S+ ms.total=`)
	apptest.Eventually(t, "the call is logged", func() bool { return line.MatchString(log.String()) })
	for _, secret := range []string{token, session, "needle", "healthz"} {
		if strings.Contains(log.String(), secret) {
			t.Errorf("the log holds %q:\n%s", secret, &log)
		}
	}
	if h := reply.Header; !regexp.MustCompile(`^access;dur=[\d.]+, total;dur=[\d.]+$`).MatchString(h.Get("Server-Timing")) ||
		!strings.Contains(h.Get("Cache-Control"), "private") || !strings.Contains(strings.Join(h.Values("Vary"), ","), "Authorization") {
		t.Errorf("headers = %v", h)
	}
}

func TestOnlyFormsThatChangeSomethingAreRecorded(t *testing.T) {
	s := closedStory(t)
	session := signIn(s, apptest.AdminToken)
	for _, form := range []string{"scope=ZZ//", "scope=ZZ/GOV/1&other=hush"} {
		s.Do("POST", "/manage/collect", form, "Cookie", session, "Content-Type", "application/x-www-form-urlencoded")
	}
	if acts, err := s.Store.Acts(testdb.Admin(t), 0, 10); err != nil || len(acts) != 2 || acts[1].Action != "sign-in" ||
		acts[0].What != "POST /manage/collect" || acts[0].Object != "ZZ/GOV/1" {
		t.Errorf("acts = %+v, %v", acts, err)
	}
}
