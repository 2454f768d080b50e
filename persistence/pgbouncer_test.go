//go:build unix

package persistence_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
)

func TestTheCollectorWorksThroughPgBouncerInSessionMode(t *testing.T) {
	t.Parallel()
	db := testdb.BehindPgBouncer(t, testdb.Postgres(t), "session")
	s := apptest.New(t, db, simulator.New(simulator.Build("ZZ/GOV/42/land/getParcel:v1")))
	if run, changes := s.Collect(); run.Status != runstate.OK || len(changes) == 0 {
		t.Fatalf("run = %+v, with %d changes", run, len(changes))
	}
	_, release, err := s.Store.Lock(t.Context(), "test")
	s.Must(err)
	defer release()
	if _, _, err := s.Store.Lock(t.Context(), "test"); !errors.Is(err, runstate.ErrBusy) {
		t.Errorf("a second holder of the lock got %v", err)
	}
}

func TestPgBouncerInAnotherModeIsRefusedByName(t *testing.T) {
	t.Parallel()
	direct := testdb.Postgres(t)
	for _, mode := range []string{"transaction", "statement"} {
		_, err := persistence.Open(t.Context(), testdb.BehindPgBouncer(t, direct, mode))
		if err == nil || !strings.Contains(err.Error(), "pool_mode = session") {
			t.Errorf("%s mode: %v", mode, err)
		}
	}
}
