package manage

import (
	"math"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

// measured is a run of 3,600 listings and 1,500 fetches, against a server that slows down in
// step with the calls in flight past its capacity.
func measured(t runstate.Tuning, capacity float64) runstate.Run {
	t = runstate.DefaultTuning().With(t)
	calls := map[runstate.Pool]float64{runstate.ListMethods: 3600, runstate.FetchWSDL: 1000, runstate.FetchOpenAPI: 500}
	rounds := 0.0
	for pool, n := range calls {
		rounds = max(rounds, n/float64(t.Sizes[pool]))
	}
	if *t.MaxCalls > 0 {
		rounds = max(rounds, 5100/float64(*t.MaxCalls))
	}
	latency := 0.04 * max(1, 5100/rounds/capacity)
	run := runstate.Run{ID: 1, Status: runstate.OK, Measures: runstate.Measures{Limits: t.Limits()}}
	run.Finished = run.Started.Add(time.Duration(rounds * latency * float64(time.Second)))
	for pool, n := range calls {
		run.Measures.Pools = append(run.Measures.Pools, runstate.PoolMeasures{
			Name: pool, Size: t.Sizes[pool], Calls: int(n), CallSeconds: n * latency, Latency: runstate.Latency{P50: latency * 1000, P99: latency * 1000},
		})
	}
	return run
}

func poolsOf(n int) runstate.Tuning {
	return runstate.Tuning{Sizes: map[runstate.Pool]int{runstate.ListMethods: n, runstate.FetchWSDL: n, runstate.FetchOpenAPI: n}}
}

func TestFollowingTheAdviceTakesTheTimeThatItExpects(t *testing.T) {
	for bottleneck, tuning := range map[string]runstate.Tuning{
		"list-methods": poolsOf(1), "fetch-wsdl": {Sizes: map[runstate.Pool]int{runstate.FetchWSDL: 1}}, "max-calls": {MaxCalls: new(2)},
	} {
		advice := advise([]runstate.Run{{Status: runstate.Running}, measured(tuning, 1000)})
		if advice.Bottleneck != bottleneck || advice.Suggested == nil {
			t.Fatalf("%s: %+v", bottleneck, advice)
		}
		took := workloadOf(measured(tuning.With(*advice.Suggested), 1000)).took
		if math.Abs(took/advice.ExpectedSeconds-1) > 0.15 || took > advice.TookSeconds/2 {
			t.Errorf("it took %.1f s after %q", took, advice.Text)
		}
	}
}

func TestWhenLatencyRisesWithLoadFewerCallsAreAdvised(t *testing.T) {
	runs := []runstate.Run{measured(poolsOf(32), 8), measured(poolsOf(1), 8)}
	advice := advise(runs)
	if !advice.Saturated || advice.Suggested == nil || *advice.Suggested.MaxCalls < 8 || *advice.Suggested.MaxCalls > 9 {
		t.Fatalf("advice = %+v", advice)
	}
	next := advise(append([]runstate.Run{measured(*advice.Suggested, 8)}, runs...))
	if !next.Saturated || next.Suggested != nil || next.TookSeconds > 1.1*advice.ExpectedSeconds {
		t.Errorf("after following %q: %q", advice.Text, next.Text)
	}
}

func TestNoSizesAreAdvisedWithoutGrounds(t *testing.T) {
	waiting, scoped := measured(poolsOf(16), 1000), measured(poolsOf(1), 1000)
	waiting.Finished, scoped.Scope = waiting.Finished.Add(75*time.Second), "ZZ/GOV/1"
	for _, runs := range [][]runstate.Run{nil, {scoped}, {waiting}, {measured(poolsOf(64), 1000)}} {
		if advice := advise(runs); advice.Suggested != nil || len(advice.Text) == 0 {
			t.Errorf("advice = %+v", advice)
		}
	}
}
