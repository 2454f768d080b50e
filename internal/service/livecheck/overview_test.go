package livecheck_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/service/livecheck"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	member  = "ZZ/GOV/42"
	land    = member + "/land"
	permits = member + "/permits"
	parcel  = land + "/getParcel:v1"
)

// live tells a story of two subsystems on one server, and one on none. calls counts the live calls to permits.
func live(t *testing.T, tell func(t *testing.T, s *apptest.Story, calls *atomic.Int32)) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		e := simulator.Build(parcel, permits+"/apply:v1", member+"/idle")
		e.Subsystem(permits).Servers, e.Subsystem(member+"/idle").Servers = e.Subsystem(land).Servers, nil
		var (
			s     *apptest.Story
			calls atomic.Int32
		)
		s = apptest.New(t, db, simulator.New(e), func(setup *apptest.Setup) {
			setup.Lister.Overview = livecheck.Config{
				Breaker: setup.Collector.Harvest.Breaker, Timeout: time.Minute,
				Do: func(ctx context.Context, job harvest.Job) harvest.Reply {
					if job.Subject == permits {
						calls.Add(1)
					}
					return s.Collector.Do(ctx, job)
				},
			}
		})
		s.Collect()
		tell(t, s, &calls)
	})
}

func summary(o livecheck.Overview) string {
	var parts []string
	for _, source := range o.Sources {
		part := fmt.Sprint(source.Source.Subsystem().Code, " ", source.Status, " ", len(source.Services))
		if source.Differs != nil && *source.Differs {
			part += " differs"
		}
		if (source.Error == nil) != (source.Status == livecheck.OK) {
			part += " with the wrong error"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func ask(s *apptest.Story, query string) string {
	s.T.Helper()
	return summary(apptest.Decode[livecheck.Overview](s, s.Admin(http.MethodGet, "/v1/overview/"+member+query, "")))
}

func expect(s *apptest.Story, want string) {
	s.T.Helper()
	if got := ask(s, ""); got != want {
		s.T.Fatalf("the overview is %q, want %q", got, want)
	}
}

func TestAHangingSubsystemHoldsUpNobodyEvenDuringARun(t *testing.T) {
	live(t, func(t *testing.T, s *apptest.Story, calls *atomic.Int32) {
		expect(s, "land ok 1, permits ok 1")
		s.Sim.Fail(simulator.Rule{Fault: simulator.Hang, Under: permits})
		ctx, stop := context.WithCancel(testdb.Admin(t))
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			_, _ = s.Collector.Run(ctx, permits)
		}()
		defer func() { stop(); <-ended }()
		calls.Store(0)
		for range 3 {
			apptest.Eventually(t, "land answers within the limit", func() bool { return ask(s, "?timeout=150ms") == "land ok 1, permits timeout 0" })
		}
		breakers, err := s.Store.Breakers(testdb.Admin(t))
		if err != nil || len(breakers) > 0 || calls.Load() != 2 {
			t.Errorf("after three short waits: breakers %v, %d calls, error %v; want none, and each listing once", breakers, calls.Load(), err)
		}
	})
}

func TestRealFailuresOpenTheBreakerUntilItHasRested(t *testing.T) {
	live(t, func(t *testing.T, s *apptest.Story, calls *atomic.Int32) {
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: permits})
		expect(s, "land ok 1, permits error 0")
		expect(s, "land ok 1, permits error 0")
		calls.Store(0)
		expect(s, "land ok 1, permits circuit_open 0")
		s.Pass(11 * time.Minute)
		expect(s, "land ok 1, permits error 0")
		expect(s, "land ok 1, permits circuit_open 0")
		if calls.Load() != 1 {
			t.Errorf("%d calls, want one probe", calls.Load())
		}
		s.Sim.Heal()
		s.Pass(11 * time.Minute)
		expect(s, "land ok 1, permits ok 1")

		// What a run has learnt of the server holds for the overview.
		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: member})
		s.Collect()
		expect(s, "land circuit_open 0, permits circuit_open 0")
	})
}

func TestTheOverviewShowsDifferencesAndChangesNothing(t *testing.T) {
	live(t, func(t *testing.T, s *apptest.Story, _ *atomic.Int32) {
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Add(land + "/getOwner:v1") })
		s.Sim.Fail(simulator.Rule{Fault: simulator.HTML, Under: permits, Call: catalog.ListREST})
		expect(s, "land ok 2 differs, permits invalid 1")
		if _, err := s.Store.Record(testdb.Admin(t), land+"/getOwner:v1"); !errors.Is(err, errkind.ErrNotFound) {
			t.Errorf("the new service was stored: %v", err)
		}

		service := livecheck.New(testdb.Admin(t), livecheck.Config{Do: s.Collector.Do, Timeout: time.Minute}, s.Store, nil)
		limited := access.With(t.Context(), access.Grant{Client: "a", Roots: map[access.Scope][]catalog.ID{access.Overview: {land}}})
		if o, err := service.Overview(limited, member, 0); err != nil || summary(o) != "land ok 2 differs" {
			t.Errorf("a limited client gets %q, error %v", summary(o), err)
		}
		_, other := service.Overview(limited, permits, 0)
		if _, detail := service.Detail(limited, parcel, 0); !errors.Is(other, errkind.ErrNotFound) || !errors.Is(detail, errkind.ErrNotFound) {
			t.Errorf("outside its agreement it gets %v and %v", other, detail)
		}
	})
}

func TestDetailServesOnlyADescriptionThatIsNotRedacted(t *testing.T) {
	live(t, func(t *testing.T, s *apptest.Story, _ *atomic.Int32) {
		check := func(path string, status int, text string) apptest.Response {
			t.Helper()
			reply := s.Admin(http.MethodGet, path, "")
			if reply.Status != status || !strings.Contains(reply.Body, text) {
				t.Errorf("%s: %d %.300s; want %d with %s", path, reply.Status, reply.Body, status, text)
			}
			return reply
		}
		if reply := check("/v1/detail/"+parcel, 200, "getParcel"); !strings.Contains(reply.Header.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("it is served with %v", reply.Header)
		}
		check("/v1/detail/"+land+"/none", 404, "")
		check("/v1/overview/ZZ/GOV/7", 404, "")
		check("/v1/overview/"+member+"?timeout=soon", 422, "timeout")
		s.Sim.Fail(simulator.Rule{Fault: simulator.HTML, Call: catalog.GetWSDL, Times: 1})
		check("/v1/detail/"+parcel, 502, `"code":"invalid_reply"`)

		stored, err := s.Store.Record(testdb.Admin(t), parcel)
		s.Must(err)
		apptest.Decode[struct{}](s, s.Admin(http.MethodPost, "/admin/redactions", fmt.Sprintf(`{"description":%q}`, stored.Description)))
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Service(parcel).Description = []byte(string(e.Service(parcel).Body()) + "<!-- other bytes -->")
		})
		check("/v1/detail/"+parcel, 404, `"code":"redacted"`)
		s.Sim.Fail(simulator.Rule{Fault: simulator.Hang, Call: catalog.GetWSDL})
		check("/v1/detail/"+parcel+"?timeout=20ms", 504, `"code":"timeout"`)
	})
}

func TestAListerAloneSaysThatItCannotAsk(t *testing.T) {
	if _, err := livecheck.New(testdb.Admin(t), livecheck.Config{}, nil, nil).Overview(testdb.Admin(t), member, 0); !errors.Is(err, livecheck.ErrNoCollector) {
		t.Errorf("the error is %v", err)
	}
}
