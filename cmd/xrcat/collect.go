package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/persistence"
)

type collectCmd struct {
	databaseFlag
	jsonFlag
	Only string `local:"" placeholder:"ID" help:"Ask only this member or subsystem."`
	collectorFlags
}

func (c *collectCmd) Run(a *app) error {
	config, caller, err := c.wire(a)
	if err != nil {
		return err
	}
	defer caller.XRoad.Close()
	var scope catalog.ID
	if c.Only != "" {
		if scope, err = memberOrSubsystem("--only", c.Only); err != nil {
			return wrongCall(err)
		}
	}
	store, err := c.open(a)
	if err != nil {
		return err
	}
	defer store.Close()
	if config.Store = store; a.interactive() && a.level.Level() == slog.LevelInfo {
		a.level.Set(slog.LevelError + 1) // the bar and the summary say it all
		config.Progress = progressBar(a)
	}
	collector := actors.New(config)
	defer collector.Close()
	run, err := collector.Run(a.ctx, scope)
	if err != nil {
		return err
	}
	if c.JSON {
		err = a.printJSON(run)
	} else if fmt.Fprintln(a.stdout, describeRun(run)); run.Good() {
		err = printTrouble(context.WithoutCancel(a.ctx), a, store)
	}
	if !run.Good() {
		return fmt.Errorf("run %s: %s", run.Status, run.Error)
	}
	return err
}

func progressBar(a *app) func(runstate.Run) {
	var bar *progressbar.ProgressBar
	return func(run runstate.Run) {
		if bar == nil && run.Measures.Subsystems > 0 {
			bar = progressbar.NewOptions(run.Measures.Subsystems, progressbar.OptionSetWriter(a.stderr),
				progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionSetWidth(30))
		}
		if bar != nil && run.Status != runstate.Running {
			_ = bar.Finish()
		} else if bar != nil { // the last step is left for the end, since registries may still be at work
			bar.Describe(fmt.Sprintf("%d calls, %d changes, %d failures", run.Calls, run.Changes, run.Failures))
			_ = bar.Set(min(run.Measures.Done, run.Measures.Subsystems-1))
		}
	}
}

func describeRun(r runstate.Run) string {
	took := cmp.Or(r.Finished, time.Now()).Sub(r.Started).Round(10 * time.Millisecond)
	return fmt.Sprintf("Run %d: %s after %v. Calls: %d, changes: %d, failures: %d, held back: %d.", r.ID, r.Status, took, r.Calls, r.Changes, r.Failures, r.Held)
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
	for _, h := range holds {
		if h.Reason != runstate.Unhosted {
			fmt.Fprintf(a.stdout, "  held back: %s %s (%s) would take away %d; %d of 3 runs agree\n", h.Call, h.Subject, h.Reason, len(h.Records), h.Runs)
		}
	}
	return err
}
