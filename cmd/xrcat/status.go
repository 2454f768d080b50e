package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/persistence"
)

type staleFlag struct {
	StaleAfter time.Duration `default:"30h" help:"Age of the last good run at which the catalogue counts as stale."`
}

type statusCmd struct {
	databaseFlag
	staleFlag
	jsonFlag
}

func (c *statusCmd) Run(a *app) error {
	return c.withStore(a, func(store *persistence.Store) error {
		status, err := store.Freshness(a.ctx, c.StaleAfter)
		if err != nil {
			return err
		}
		if c.JSON {
			err = a.printJSON(status)
		} else {
			c.print(a, status)
			err = printTrouble(a.ctx, a, store)
		}
		if err == nil && status.Stale {
			return exitError{code: 1}
		}
		return err
	})
}

func (c *statusCmd) print(a *app, status runstate.Freshness) {
	age := seconds(status.AgeSeconds)
	switch {
	case status.LastGoodRun == nil:
		fmt.Fprintln(a.stdout, "Stale: no run has succeeded yet.")
	case !status.Stale:
		fmt.Fprintf(a.stdout, "Fresh: the last good run ended %s ago.\n", age)
	case age < 0:
		fmt.Fprintln(a.stdout, "Stale: the last good run was timed by a clock that ran fast, so its age is unknown.")
	case len(status.Instances) > 1:
		fmt.Fprintf(a.stdout, "Stale: not every instance has had a good run within --stale-after, which is %v.\n", c.StaleAfter)
	default:
		fmt.Fprintf(a.stdout, "Stale: the last good run ended %s ago, and --stale-after is %v.\n", age, c.StaleAfter)
	}
	n := status.Counts
	fmt.Fprintf(a.stdout, "Members: %d, subsystems: %d, services: %d, servers: %d, organisations: %d.\n",
		n.Members, n.Subsystems, n.Services, n.Servers, n.Organizations)
	if !status.LogAheadUntil.IsZero() {
		fmt.Fprintf(a.stdout, "%s. %s\n", describeAhead(status.LogAheadUntil), runstate.ClockRemedy)
	}
	switch {
	case status.Paused:
		fmt.Fprintln(a.stdout, "The schedule is paused.")
	case status.NextRun.IsZero():
		fmt.Fprintln(a.stdout, "No run is scheduled.")
	default:
		fmt.Fprintf(a.stdout, "The next run is due at %s.\n", status.NextRun.Format(time.RFC3339))
	}
	if len(status.Instances) > 1 {
		for _, instance := range status.Instances {
			printInstance(a, instance)
		}
	}
	if status.LastRun != nil {
		fmt.Fprintln(a.stdout, describeRun(*status.LastRun))
		printCause(a, *status.LastRun)
	}
	if recheck := status.LastRecheck; recheck != nil {
		fmt.Fprintf(a.stdout, "Last recheck, at %s: %s.\n", recheck.Started.Format(time.RFC3339), recheck.Status)
		printCause(a, *recheck)
	}
}

func seconds(n float64) time.Duration { return time.Duration(n) * time.Second }

func printInstance(a *app, s runstate.InstanceStatus) {
	state, last := "fresh", "no run has succeeded yet"
	if s.SetAside {
		state = "set aside"
	} else if s.Stale {
		state = "stale"
	}
	if s.LastGoodRun != nil {
		last = fmt.Sprintf("the last good run ended %s ago", seconds(s.AgeSeconds))
	}
	fmt.Fprintf(a.stdout, "Instance %s is %s: %s. Failures: %d, held back: %d, open breakers: %d.\n",
		s.Instance, state, last, s.Failures, s.Held, s.BreakersOpen)
	if s.LastRun != nil && !s.SetAside {
		printCause(a, *s.LastRun)
	}
}

func describeRun(r runstate.Run) string {
	took := cmp.Or(r.Finished, time.Now()).Sub(r.Started).Round(10 * time.Millisecond)
	return fmt.Sprintf("Run %d: %s after %v. Calls: %d, changes: %d, failures: %d, held back: %d.",
		r.ID, r.Status, took, r.Calls, r.Changes, r.Failures, r.Held)
}

// printCause says why a run failed or stopped, and whether it had to use a fallback.
func printCause(a *app, r runstate.Run) {
	if r.Error != "" {
		fmt.Fprintln(a.stdout, "  "+errorOf(r))
	}
	printFallback(a, r)
}

func printFallback(a *app, r runstate.Run) {
	if r.Fallback != "" {
		fmt.Fprintf(a.stdout, "  through the fallback server %s, because %s\n", r.Server, r.Fallback)
	}
}

// errorOf gives a run's error, and for a failed run the Security Server that it called.
func errorOf(r runstate.Run) string {
	if r.Status != runstate.Failed || r.Server == "" {
		return r.Error
	}
	return fmt.Sprintf("%s (our server: %s)", r.Error, r.Server)
}

// printTrouble lists the commonest causes of failure, and the removals that are held back.
func printTrouble(ctx context.Context, a *app, store *persistence.Store) error {
	const shown = 10
	failures, err := store.Failures(ctx, queries.FailureQuery{})
	if err != nil {
		return err
	}
	byCause := map[string][]runstate.Failure{}
	for _, f := range failures {
		byCause[f.Cause] = append(byCause[f.Cause], f)
	}
	causes := slices.SortedFunc(maps.Keys(byCause), func(x, y string) int {
		return cmp.Or(len(byCause[y])-len(byCause[x]), cmp.Compare(x, y))
	})
	for _, cause := range causes[:min(len(causes), shown)] {
		first, others := byCause[cause][0], ""
		if n := len(byCause[cause]) - 1; n > 0 {
			others = fmt.Sprintf(" and %d more", n)
		}
		fmt.Fprintf(a.stdout, "  failing: %s %s%s: %s\n", first.Call, first.Subject, others, cause)
	}
	if len(causes) > shown {
		fmt.Fprintf(a.stdout, "  and %d other causes: see /v1/failures\n", len(causes)-shown)
	}
	holds, err := store.Holds(ctx)
	unhosted := 0
	for _, h := range holds {
		if h.Reason == runstate.Unhosted {
			unhosted++
		} else {
			fmt.Fprintln(a.stdout, "  held back: "+describeHold(h))
		}
	}
	if unhosted > 0 {
		fmt.Fprintf(a.stdout, "  held back: the services of subsystems that are on no server (%d): see xrcat holds\n", unhosted)
	}
	return err
}
