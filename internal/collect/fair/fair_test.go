package fair_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xrcat/xrcat/internal/collect/fair"
)

func TestASlowKeyGetsNoMoreThanItsShare(t *testing.T) {
	var q fair.Queue[string, string]
	for _, key := range []string{"slow", "slow", "slow", "quick", "quick", "quick"} {
		q.Push(key, key)
	}
	var order []string
	for key, ok := q.Pop(nil); ok; key, ok = q.Pop(nil) {
		if order = append(order, key); key == "quick" {
			q.Done(key)
		}
	}
	if want := []string{"slow", "quick", "quick", "quick", "slow", "slow"}; !slices.Equal(order, want) {
		t.Errorf("order = %v, want %v", order, want)
	}
}

func TestTheGateKeepsItsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var gate fair.Gate
		gate.Set(0, 10)
		start := time.Now()
		for range 21 {
			_ = gate.Enter(t.Context(), false)
		}
		if took := time.Since(start); took != 2*time.Second {
			t.Errorf("21 calls at 10 a second took %v", took)
		}
	})
}

func TestUrgentCallsGoFirstAndOneThatGivesUpTakesNoPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var gate fair.Gate
		gate.Set(1, 0)
		_ = gate.Enter(t.Context(), false)
		entered := make(chan string, 3)
		brief, stop := context.WithCancel(t.Context())
		for _, name := range []string{"gives up", "plain", "urgent"} {
			ctx := map[bool]context.Context{true: brief, false: t.Context()}[name == "gives up"]
			go func() {
				if gate.Enter(ctx, name == "urgent") == nil {
					entered <- name
					gate.Leave()
				}
			}()
			synctest.Wait()
		}
		stop()
		synctest.Wait()
		gate.Leave()
		if first, second := <-entered, <-entered; first != "urgent" || second != "plain" {
			t.Errorf("%s entered, then %s", first, second)
		}
	})
}
