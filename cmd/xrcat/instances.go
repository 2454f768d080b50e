package main

import (
	"context"
	"fmt"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/persistence"
)

type instancesCmd struct {
	List     instancesListCmd    `cmd:"" default:"withargs" help:"List the X-Road instances in the catalogue, and how fresh each is."`
	SetAside instancesAsideCmd   `cmd:"" help:"Say that one is no longer collected. Its records stay, and it no longer makes the catalogue stale."`
	Restore  instancesRestoreCmd `cmd:"" help:"Take that back, as its next good run also does."`
}

type instancesListCmd struct {
	databaseFlag
	staleFlag
	jsonFlag
}

func (c *instancesListCmd) Run(a *app) error {
	return c.withStore(a, func(store *persistence.Store) error {
		status, err := store.Freshness(a.ctx, c.StaleAfter)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printItems(a, status.Instances)
		case len(status.Instances) == 0:
			fmt.Fprintln(a.stdout, "No instance has been collected yet.")
		}
		for _, instance := range status.Instances {
			printInstance(a, instance)
		}
		return nil
	})
}

// An instanceOrder is the arguments of set-aside and restore.
type instanceOrder struct {
	databaseFlag
	Code string `arg:"" help:"The instance's code, such as FI-TEST."`
}

type (
	instancesAsideCmd   struct{ instanceOrder }
	instancesRestoreCmd struct{ instanceOrder }
)

func (c *instancesAsideCmd) Run(a *app) error {
	return c.setAside(a, "set-aside", true, "is set aside")
}
func (c *instancesRestoreCmd) Run(a *app) error {
	return c.setAside(a, "restore", false, "counts again")
}

func (c *instanceOrder) setAside(a *app, verb string, aside bool, done string) error {
	return c.withDesk(a, "instances "+verb, func(ctx context.Context, desk *manage.Desk) error {
		if err := desk.SetAside(ctx, catalog.ID(c.Code), aside); err != nil {
			return err
		}
		_, err := fmt.Fprintf(a.stdout, "%s %s.\n", c.Code, done)
		return err
	})
}
