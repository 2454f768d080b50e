package main

import (
	"fmt"
	"time"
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
	store, err := c.openExisting(a)
	if err != nil {
		return err
	}
	defer store.Close()
	status, err := store.Freshness(a.ctx, c.StaleAfter)
	if err != nil {
		return err
	}
	if c.JSON {
		err = a.printJSON(status)
	} else {
		age, n := (time.Duration(status.AgeSeconds) * time.Second).String(), status.Counts
		switch {
		case status.LastGoodRun == nil:
			fmt.Fprintln(a.stdout, "Stale: no run has succeeded yet.")
		case status.Stale:
			fmt.Fprintf(a.stdout, "Stale: the last good run ended %s ago, and --stale-after is %v.\n", age, c.StaleAfter)
		default:
			fmt.Fprintf(a.stdout, "Fresh: the last good run ended %s ago.\n", age)
		}
		fmt.Fprintf(a.stdout, "Members: %d, subsystems: %d, services: %d, servers: %d, organisations: %d.\n",
			n.Members, n.Subsystems, n.Services, n.Servers, n.Organizations)
		if status.Paused {
			fmt.Fprintln(a.stdout, "The schedule is paused.")
		}
		if run := status.LastRun; run != nil {
			if fmt.Fprintln(a.stdout, describeRun(*run)); run.Error != "" {
				fmt.Fprintln(a.stdout, "  "+run.Error)
			}
		}
		err = printTrouble(a.ctx, a, store)
	}
	if err == nil && status.Stale {
		return exitError{code: 1}
	}
	return err
}
