package main

import (
	"fmt"
	"log/slog"
	"time"
)

type moveCmd struct {
	databaseFlag
	jsonFlag
	To string `required:"" secret:"" placeholder:"DB" help:"Where to: a new SQLite file, or an empty postgres://USER@HOST/DATABASE."`
}

// A moveReport counts the rows that were copied and verified.
type moveReport struct {
	Entries int64            `json:"entries"`
	Rows    int64            `json:"rows"`
	Tables  map[string]int64 `json:"tables"`
}

func (c *moveCmd) Run(a *app) error {
	began := time.Now()
	source, err := c.openToCopy(a)
	if err != nil {
		return err
	}
	defer source.Close()
	progress := slog.LevelDebug
	if a.interactive() {
		progress = slog.LevelInfo
	}
	report := moveReport{Tables: map[string]int64{}}
	err = source.MoveTo(a.ctx, c.To, func(table string, rows int64) {
		a.log.Log(a.ctx, progress, "table copied and verified", "table", table, "rows", rows)
		report.Tables[table] = rows
		report.Rows += rows
	})
	if err != nil {
		return err
	}
	target, err := databaseFlag{DB: c.To}.open(a) // which finishes an upgrade, so that the first start is quick
	if err != nil {
		return err
	}
	defer target.Close()
	report.Entries = report.Tables["changes"]
	if c.JSON {
		return a.printJSON(report)
	}
	fmt.Fprintf(a.stdout, "Moved and verified %d entries of the log, and %d rows in all, in %v.\n",
		report.Entries, report.Rows, time.Since(began).Round(100*time.Millisecond))
	fmt.Fprintln(a.stdout, "The source is as it was. Start xrcat with the new --db: cursors, tokens and webhooks go on.")
	return nil
}
