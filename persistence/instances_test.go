package persistence

import (
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestAnInstanceOfFormat1KeepsItsLastGoodRun(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		testdb.FillFormat1(t, db)
		s, ctx := mustOpen(t, db), testdb.Admin(t)
		known, err := s.KnownInstances(ctx)
		if err != nil || len(known) != 1 {
			t.Fatalf("instances = %+v, %v", known, err)
		}
		latest, err1 := s.findRun(ctx, goodRuns(s.read(ctx)))
		status, err2 := s.Freshness(ctx, time.Hour)
		if err1 != nil || err2 != nil || status.Instances[0].LastGoodRun.ID != latest.ID {
			t.Errorf("status = %+v, want run %+v; %v, %v", status, latest, err1, err2)
		}
	})
}
