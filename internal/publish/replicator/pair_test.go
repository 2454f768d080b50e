package replicator_test

import (
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
)

var seeds int

func init() { flag.IntVar(&seeds, "seeds", 16, "histories for the property test") }

func open(t *testing.T, db string) *persistence.Store {
	store, err := persistence.Open(t.Context(), db)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

// A scene is a collector on the left, which has a member, a subsystem and a service, and an empty copy.
type scene struct {
	replicator.Pair
	t            *testing.T
	source, copy *memory
}

func (s *scene) poll() replicator.Report {
	s.t.Helper()
	s.source.applied, s.copy.applied, s.source.requests, s.copy.requests = nil, nil, 0, 0
	report, err := s.Poll(testdb.Admin(s.t))
	if err != nil {
		s.t.Fatal(err)
	}
	return report
}

func (s *scene) same(what string, got, want any) {
	if s.t.Helper(); !cmp.Equal(got, want) {
		s.t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (s *scene) written() (keys []key) {
	for _, w := range s.copy.applied {
		keys = append(keys, w.Key)
	}
	return keys
}

// crash makes one poll fail just after its first write to the copy.
func (s *scene) crash() {
	s.copy.applied = nil
	s.copy.step = func() error { return map[bool]error{true: errDown}[len(s.copy.applied) > 0] }
	if _, err := s.Poll(testdb.Admin(s.t)); err == nil || err.Error() != "right end: down" {
		s.t.Fatalf("got %v, want the outage", err)
	}
	s.copy.step = s.source.step
}

var stories = map[string]func(*scene){
	"parents come first and go last, and an idle poll costs one request": func(s *scene) {
		s.poll()
		s.same("created", s.written(), []key{"m", "m/s", "m/s/x"})
		s.same("echoes read", s.poll().Compared, 0)
		s.same("requests", []int{s.source.requests, s.copy.requests}, []int{1, 1})
		s.source.put("m/s", true, nil)
		s.source.put("m/s/x", true, nil)
		s.source.put("n", false, nil)
		s.poll()
		s.same("written", s.written(), []key{"n", "m/s/x", "m/s"})
	},
	"different fields merge, and the preferred side wins the same one": func(s *scene) {
		s.poll()
		s.Prefer = replicator.Right
		s.source.put("m", false, values{"title": "left", "fact": "2", "tag": "t"})
		s.copy.put("m", false, values{"title": "right", "fact": "3"})
		report := s.poll()
		s.same("merged", s.source.state()["m"], values{"title": "right", "fact": "2", "tag": "t"})
		s.same("copy", s.copy.state(), s.source.state())
		s.same("lost", s.source.notices["m"][0].Value, "left")
		s.same("refused", s.copy.notices["m"], []replicator.Notice{{Field: "fact", Value: "3", Refused: true, Reason: "only a collector can say so"}})
		metrics, page := replicator.NewMetrics(), httptest.NewRecorder()
		metrics.Watch("p")(report)
		metrics.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		for _, line := range []string{`refusals_total{end="right",pair="p"} 1`, `conflicts_total{end="left",pair="p"} 1`, `lag_seconds{pair="p"}`} {
			s.same(line, strings.Contains(page.Body.String(), "xrcat_replication_"+line), true)
		}
	},
	"a bad record blocks no other, waits longer each time, and keeps its verdict": func(s *scene) {
		s.poll()
		s.copy.broken = func(k key) bool { return k == "m" }
		s.source.put("m", false, values{"fact": "breaking"})
		s.source.put("n", false, nil)
		s.same("failures", s.poll().Failures, []replicator.Failure{{Key: "m", Error: "right end: cannot store it"}})
		s.same("written", s.written(), []key{"n"})
		s.same("tried", []int{s.poll().Compared, s.poll().Compared}, []int{1, 0})
		s.copy.broken = s.source.broken
		s.Pair = replicator.Pair{ID: s.ID, Ends: s.Ends, Store: s.Store, Log: s.Log}
		s.same("waiting", s.poll().Waiting, 0)
		s.same("verdict", s.copy.applied[0].Breaking, true)
	},
	"a source that is rebuilt from nothing gets its titles back": func(s *scene) {
		s.source.put("m", false, values{"title": "kept"})
		s.poll()
		clear(s.source.items)
		s.source.epoch++
		s.poll()
		s.same("emptied", len(s.copy.state()), 0)
		s.source.put("m", false, values{"fact": "new"})
		s.poll()
		s.same("source", s.source.state()["m"], values{"title": "kept", "fact": "new"})
		s.same("copy", s.copy.state(), s.source.state())
	},
	"from now takes only what changes, with its parents": func(s *scene) {
		s.FromNow = true
		s.same("compared", s.poll().Compared, 0)
		s.source.put("m/s/y", false, nil)
		s.poll()
		s.same("written", s.written(), []key{"m", "m/s", "m/s/y"})
	},
	"a dry run leaves no trace": func(s *scene) {
		s.DryRun = true
		s.same("plan", s.poll().Planned[2], replicator.Step{To: replicator.Right, Key: "m/s/x", Op: "create", Fields: []string{"fact"}})
		s.same("copy", len(s.copy.items), 0)
		s.DryRun = false
		s.same("written", s.poll().Right.Written, 3)
	},
	"a source with a new history loses what it no longer has": func(s *scene) {
		s.poll()
		delete(s.source.items, "m/s/x")
		s.source.epoch++
		s.poll()
		s.same("copy", slices.Sorted(maps.Keys(s.copy.state())), []key{"m", "m/s"})
	},
	"a copy restored from a backup does not pass its old values off as edits": func(s *scene) {
		s.source.put("m", false, values{"title": "old"})
		s.poll()
		backup := maps.Clone(s.copy.items)
		s.source.put("m", false, values{"title": "new"})
		s.source.put("n", false, nil)
		s.poll()
		s.copy.items, s.copy.epoch = backup, 1
		s.poll()
		s.same("title", s.source.state()["m"]["title"], "new")
		s.same("copy", s.copy.state(), s.source.state())
	},
	"a write whose answer was lost is not taken for an edit": func(s *scene) {
		s.poll()
		s.source.put("m", false, values{"title": "mistake"})
		s.crash()
		s.source.put("m", false, values{"title": ""})
		s.poll()
		s.same("copy", s.copy.state()["m"], values{"fact": "1"})
		s.same("notices", len(s.copy.notices["m"]), 0)
	},
	"nor is it lost unseen if someone took it back": func(s *scene) {
		s.poll()
		s.source.put("m", false, values{"title": "mistake"})
		s.crash()
		s.copy.put("m", false, values{"title": ""})
		s.same("conflicts", s.poll().Right.Conflicts, 1)
	},
	"two collectors cannot overrule each other": func(s *scene) {
		s.copy.collector = true
		s.same("waiting", s.poll().Waiting, 3)
		s.same("source", len(s.source.state()), 3)
	},
	"a second process keeps off": func(s *scene) {
		_, release, err := s.Store.Lock(testdb.Admin(s.t), "replicate-"+s.ID)
		s.same("lock", err, nil)
		defer release()
		report, _ := s.Poll(testdb.Admin(s.t))
		s.same(report.Error, strings.HasPrefix(report.Error, "only one process"), true)
	},
}

func TestStories(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		store := open(t, db)
		for i, name := range slices.Sorted(maps.Keys(stories)) {
			t.Run(name, func(t *testing.T) {
				s := &scene{t: t, source: newMemory(true), copy: newMemory(false)}
				s.Pair = replicator.Pair{ID: fmt.Sprint(i), Ends: [2]replicator.End{s.source, s.copy}, Store: store, Log: slog.New(slog.DiscardHandler)}
				for _, k := range []key{"m/s/x", "m", "m/s"} {
					s.source.put(k, false, values{"fact": "1"})
				}
				stories[name](s)
			})
		}
	})
}
