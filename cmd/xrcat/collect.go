package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/schollz/progressbar/v3"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/runner"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type collectCmd struct {
	databaseFlag
	jsonFlag
	Only string `local:"" placeholder:"ID" help:"Ask only this member or subsystem."`
	collectorFlags
}

func (c *collectCmd) Run(a *app) error {
	w, err := c.wire(a)
	if err != nil {
		return err
	}
	defer w.close()
	var scope catalog.ID
	if c.Only != "" {
		scope, err = memberOrSubsystem("--only", c.Only)
		if err != nil {
			return wrongCall(err)
		}
	}
	store, err := c.open(a)
	if err != nil {
		return err
	}
	defer store.Close()
	w.Store = store
	if a.interactive() && a.level.Level() == slog.LevelInfo {
		a.level.Set(slog.LevelError + 1) // the progress bar and the summary replace the log
		w.Progress = progressBar(a)
	}
	collector := actors.New(w.Config)
	defer collector.Close()
	var errs []error
	anyGood := false
	err = w.runner(runner.Runner{}, store, collector).Once(a.ctx, scope, func(run runstate.Run) {
		anyGood = anyGood || run.Good()
		errs = append(errs, c.report(a, run))
	})
	if anyGood && !c.JSON {
		errs = append(errs, printTrouble(context.WithoutCancel(a.ctx), a, store))
	}
	return errors.Join(append(errs, err)...)
}

// report prints a run that has ended, and gives an error unless it was good.
func (c *collectCmd) report(a *app, run runstate.Run) (err error) {
	if c.JSON {
		err = a.printJSON(run)
	} else {
		fmt.Fprintln(a.stdout, describeRun(run))
		printFallback(a, run)
	}
	if !run.Good() {
		return fmt.Errorf("run %s: %s", run.Status, errorOf(run))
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
			bar = nil // the next environment's run gets its own
		} else if bar != nil { // the last step is left for the end, since registries may still be at work
			bar.Describe(fmt.Sprintf("%d calls, %d changes, %d failures", run.Calls, run.Changes, run.Failures))
			_ = bar.Set(min(run.Measures.Done, run.Measures.Subsystems-1))
		}
	}
}
