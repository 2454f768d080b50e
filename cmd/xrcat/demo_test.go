package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestARestartedDemoGoesOnWhereItWas(t *testing.T) {
	t.Parallel()
	db := filepath.Join(t.TempDir(), "demo.db")
	args := []string{"demo", "--db", db, "--every", "1h", "--listen", "127.0.0.1:0", "--log-level", "debug", "--admin-token", apptest.AdminToken}
	first := shell{}.start(t, args...)
	before := len(apptest.Get[struct{ Items []runstate.Run }](first.lister(), "/v1/runs").Items)
	first.stop(os.Interrupt)

	again := shell{}.start(t, args...).lister()
	again.Admin("POST", "/admin/runs", "")
	var runs []runstate.Run
	apptest.Eventually(t, "a run has ended", func() bool {
		runs = apptest.Get[struct{ Items []runstate.Run }](again, "/v1/runs").Items
		return len(runs) > before && runs[0].Status != runstate.Running
	})
	if len(runs) != before+1 || runs[0].Changes != 0 {
		t.Errorf("%d runs became %d, and the last made %d changes", before, len(runs), runs[0].Changes)
	}
	for _, run := range runs {
		if run.Finished.Before(run.Started) {
			t.Errorf("run %d ended before it began", run.ID)
		}
	}
}

func TestTheDemoLeavesARealCatalogueAlone(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build("ZZ/GOV/1/land/getParcel")))
	s.Collect()
	if got := (shell{}).xrcat(t, "demo", "--db", s.DB, "--listen", "127.0.0.1:0"); got.status != 2 || !strings.Contains(got.stderr, "not the demo's") {
		t.Errorf("%+v", got)
	}
	s.Exact()
}
