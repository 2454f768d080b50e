package xrcatapi_test

import (
	"context"
	"testing"

	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// An overtaken end lets something happen once, just after its feed has been read.
type overtaken struct {
	replicator.End
	meanwhile func()
}

func (o *overtaken) Changes(ctx context.Context, since replicator.Position) (replicator.Changes, error) {
	defer func() { o.meanwhile(); o.meanwhile = func() {} }()
	return o.End.Changes(ctx, since)
}

func TestAVerdictArrivesWithItsChangeThoughTheFeedWasReadBefore(t *testing.T) {
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(parcels)))
	c := newCouple(s)
	publish := func(paths ...string) { serve(s, parcels, "Land", paths...); s.Collect() }
	publish("/plots", "/easements")
	c.poll()

	publish("/plots", "/easements", "/maps")
	// The mirror's feed is read after the source's, and before either is looked up.
	c.Ends[replicator.Right] = &overtaken{c.Ends[replicator.Right], func() { publish("/plots") }}
	c.poll()
	if change := history(c.mirror, parcels)[0]; !change.Breaking {
		t.Errorf("the verdict was lost: %+v", change)
	}
	publish("/plots", "/maps")
	c.poll()
	if change := history(c.mirror, parcels)[0]; change.Breaking {
		t.Errorf("the verdict came twice: %+v", change)
	}
}
