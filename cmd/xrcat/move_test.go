package main

import (
	"os"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func wantOutcome(t *testing.T, got outcome, status int, text string) {
	t.Helper()
	if got.status != status || !strings.Contains(got.stdout+got.stderr, text) {
		t.Fatalf("want exit %d and %q, got %+v", status, text, got)
	}
}

func TestADatabaseOfTheLastReleaseMovesThereAndBack(t *testing.T) {
	t.Parallel()
	released, postgres, back := testdb.SQLite(t), testdb.Postgres(t), testdb.SQLite(t)
	testdb.FillFormat1(t, released)
	before, _ := os.ReadFile(released)
	wantOutcome(t, shell{}.xrcat(t, "backup", "--db", released, testdb.SQLite(t)), 0, "Wrote")
	wantOutcome(t, shell{}.xrcat(t, "move", "--db", released, "--to", postgres), 0, "27 entries")
	if after, _ := os.ReadFile(released); string(after) != string(before) {
		t.Error("the source was changed")
	}
	wantOutcome(t, shell{}.xrcat(t, "move", "--db", postgres, "--to", postgres), 1, "already holds a catalogue")
	wantOutcome(t, shell{}.xrcat(t, "move", "--db", postgres, "--to", released), 1, "already holds a catalogue")

	// The catalogue goes on in PostgreSQL, where new rows must get new numbers.
	sim := simulator.New(simulator.Build("ZZ/GOV/42/land/getParcel:v1", "ZZ/COM/7/sea/tides"))
	sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/COM/7"})
	there := apptest.New(t, postgres, sim)
	var follower apptest.Replica
	follower.Follow(there)
	if run, changes := there.Collect(); run.Status != runstate.Partial || len(changes) == 0 {
		t.Fatalf("a run after the move: %+v", run)
	}
	token := there.Register("late")

	wantOutcome(t, shell{}.xrcat(t, "move", "--db", postgres, "--to", back, "--json"), 0, `"webhooks":1`)
	home := apptest.New(t, back, sim)
	follower.Follow(home)
	home.Matches(&follower)
	for _, path := range []string{"/v1/search?q=parcel", "/v1/services", "/v1/failures"} {
		got, want := home.As(token, path), there.As(token, path)
		if got.Status != 200 || got.Body != want.Body {
			t.Errorf("%s answers %d %s\nwant %s", path, got.Status, got.Body, want.Body)
		}
	}
}

func TestAFlagThatIsGivenTwiceIsWarnedOf(t *testing.T) {
	t.Parallel()
	got := shell{}.xrcat(t, "collect", "--server", "http://first.example", "--server", "second", "--exclude", "a", "--exclude", "b")
	wantOutcome(t, got, 2, "--server is given more than once")
	if strings.Contains(got.stderr, "--exclude is given") || strings.Contains(got.stderr, "first.example") {
		t.Errorf("stderr = %s", got.stderr)
	}
}
