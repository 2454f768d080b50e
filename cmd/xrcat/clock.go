package main

import (
	"context"
	"fmt"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/persistence"
)

type clockCmd struct {
	databaseFlag
	Repair bool `local:"" help:"Move every time that lies in the future back to now. Check this machine's clock and stop xrcat first."`
}

func (c *clockCmd) Run(a *app) error {
	if c.Repair {
		return c.withDesk(a, "clock --repair", func(ctx context.Context, desk *manage.Desk) error {
			entries, err := desk.RepairClock(ctx)
			if err == nil {
				fmt.Fprintf(a.stdout, "Entries moved back to now: %d. Every cursor stays valid.\n", entries)
			}
			return err
		})
	}
	return c.withStore(a, func(store *persistence.Store) error {
		ahead, err := store.LogAheadUntil(a.ctx)
		switch {
		case err != nil:
			return err
		case ahead.IsZero():
			fmt.Fprintln(a.stdout, "The change log is not ahead of this machine's clock.")
			return nil
		}
		fmt.Fprintf(a.stdout, "%s. %s\n", describeAhead(ahead), runstate.ClockRemedy)
		return exitError{code: 1}
	})
}

func describeAhead(until time.Time) string {
	return "The change log is ahead of this machine's clock, so every new entry is stamped " + until.Format(time.RFC3339)
}
