package harvest_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// Each visit here holds its first description while it fetches its second, and is larger than the whole budget.
func TestVisitsInFlightShareOneByteBudgetAndOneAlwaysFinishes(t *testing.T) {
	t.Parallel()
	const size, visits = 4 << 10, 60
	ecosystem := simulator.Build()
	for i := range visits {
		for _, code := range []string{"first", "second"} {
			id := fmt.Sprintf("ZZ/COM/%03d/shop/%s", i, code)
			ecosystem.Add(id)
			wsdl := simulator.WSDL("urn:"+id, simulator.Operation{Name: code})
			ecosystem.Service(id).Description = append(wsdl, bytes.Repeat([]byte(" "), size)...)
		}
	}
	var (
		mu            sync.Mutex
		halfway, peak int
	)
	s := apptest.New(t, testdb.SQLite(t), simulator.New(ecosystem), func(setup *apptest.Setup) {
		setup.Collector.Harvest.MaxBytes = 2 * size
		setup.Collector.Tuning.Sizes = map[runstate.Pool]int{runstate.FetchWSDL: 1} // so that visits queue up between their fetches
		setup.Around = func(ctx context.Context, job harvest.Job, call func(context.Context, harvest.Job) harvest.Reply) harvest.Reply {
			mu.Lock()
			if job.Call == catalog.GetWSDL && strings.HasSuffix(string(job.Subject), "first") {
				halfway++
			} else if job.Call == catalog.GetWSDL {
				halfway--
			}
			peak = max(peak, halfway)
			mu.Unlock()
			return call(ctx, job)
		}
	})
	s.Collect()
	s.Exact()
	if peak > 18 { // 16 start before any size is known
		t.Errorf("%d visits held a description at once", peak)
	}
}
