package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/persistence"
)

type cutoverCmd struct {
	Show   cutoverShowCmd   `cmd:"" default:"withargs" help:"Print the routes."`
	Set    cutoverSetCmd    `cmd:"" help:"Route a client. It holds at once, in every lister on the database."`
	Unset  cutoverUnsetCmd  `cmd:"" help:"Delete a row, so that the next wider one applies."`
	Report cutoverReportCmd `cmd:"" help:"Print what each client uses, and how the two systems' answers compared."`
	Reset  cutoverResetCmd  `cmd:"" help:"Start the report afresh."`
}

type cutoverShowCmd struct {
	databaseFlag
	jsonFlag
}

func (c *cutoverShowCmd) Run(a *app) error {
	return c.withStore(a, func(store *persistence.Store) error {
		table, err := store.Routing(a.ctx)
		if err != nil {
			return err
		}
		return c.print(a, table)
	})
}

func (c *cutoverShowCmd) print(a *app, table cutoverplan.Table) error {
	if c.JSON {
		return printItems(a, table.Rows())
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "CLIENT\tROUTE\tSINCE")
	for _, row := range table.Rows() {
		since := "-"
		if !row.Since.IsZero() {
			since = row.Since.Format(time.RFC3339)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", row.Client, row.Route, since)
	}
	return w.Flush()
}

type cutoverSetCmd struct {
	Client string `arg:"" help:"INSTANCE/CLASS/MEMBER[/SUBSYSTEM], an IP address, a network such as 10.1.0.0/16, or default."`
	Route  string `arg:"" help:"old, shadow or new."`
	cutoverShowCmd
}

func (c *cutoverSetCmd) Run(a *app) error {
	return c.withDesk(a, "cutover set", func(ctx context.Context, desk *manage.Desk) error {
		table, err := desk.SetRoute(ctx, c.Client, c.Route)
		if err != nil {
			return err
		}
		return c.print(a, table)
	})
}

type cutoverUnsetCmd struct {
	Client string `arg:"" help:"The row's client."`
	cutoverShowCmd
}

func (c *cutoverUnsetCmd) Run(a *app) error {
	return c.withDesk(a, "cutover unset", func(ctx context.Context, desk *manage.Desk) error {
		table, err := desk.UnsetRoute(ctx, c.Client)
		if errors.Is(err, errkind.ErrNotFound) {
			return fmt.Errorf("%w; xrcat cutover lists the rows", err)
		}
		if err != nil {
			return err
		}
		return c.print(a, table)
	})
}

type cutoverReportCmd struct {
	databaseFlag
	jsonFlag
}

func (c *cutoverReportCmd) Run(a *app) error {
	store, err := c.openExisting(a)
	if err != nil {
		return err
	}
	defer store.Close()
	report, err := store.CutoverReport(a.ctx)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printItems(a, report)
	case len(report) == 0:
		fmt.Fprintln(a.stdout, "No call has been counted. Calls are counted while xrcat serve has --legacy-upstream.")
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, s := range report {
		verdict := "not all that it uses has been compared"
		if s.Ready {
			verdict = "ready"
		} else if s.Differed > 0 {
			verdict = "answers differ"
		}
		fmt.Fprintf(w, "%s (%s): %s\n  OPERATION\tCALLS\tAGREED\tEXPLAINED\tDIFFERED\tSKIPPED\tLAST CALL\n", s.Client, s.Route, verdict)
		for _, t := range s.Operations {
			fmt.Fprintf(w, "  %s\t%d\t%d\t%d\t%d\t%d\t%s\n",
				t.Operation, t.Calls, t.Agreed, t.Explained, t.Differed, t.Skipped, t.LastCall.Format(time.RFC3339))
		}
		for _, t := range s.Operations {
			for _, e := range t.Examples {
				fmt.Fprintf(w, "  [%s] %s %s: old %s, new %s\n",
					cmp.Or(e.Label, "unexplained"), t.Operation, printable(e.Path), printable(e.Old), printable(e.New))
			}
		}
		fmt.Fprintln(w)
	}
	return w.Flush()
}

type cutoverResetCmd struct {
	Client string `arg:"" optional:"" help:"As the report names it. Without it, all are forgotten."`
	databaseFlag
}

func (c *cutoverResetCmd) Run(a *app) error {
	return c.withDesk(a, "cutover reset", func(ctx context.Context, desk *manage.Desk) error {
		return desk.ResetCutoverReport(ctx, c.Client)
	})
}
