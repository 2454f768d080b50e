package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/persistence"
)

type changesCmd struct {
	databaseFlag
	readerFlags
	Since      string   `placeholder:"WHEN" help:"A cursor, a time, a date, an age such as 24h, or now. Default: the beginning."`
	Follow     bool     `help:"Go on printing changes as they come."`
	CursorFile string   `placeholder:"FILE" help:"Start where this file says, and keep it up to date, so that each call prints what is new."`
	Kind       string   `enum:",member,subsystem,service,server,organization" default:"" placeholder:"KIND" help:"Only member, subsystem, service, server or organization."`
	Under      []string `sep:"none" placeholder:"ID" help:"Only this identifier and all below it. Repeatable."`
	ID         []string `local:"" sep:"none" placeholder:"ID" help:"Only exactly this record. Repeatable, and adds to --under."`
	UsedBy     []string `local:"" sep:"none" placeholder:"ID" help:"Only the services that this member or subsystem calls. Repeatable, and adds to --under."`
	Breaking   bool     `help:"Only what can break a service's clients."`
	Level      string   `placeholder:"LEVEL" help:"Only this level and graver ones: info, warning or breaking."`
	JSON       bool     `help:"Print JSON, an entry a line."`
}

func (c *changesCmd) Run(a *app) error {
	under, err := queries.ParseIDs(c.Under)
	if err != nil {
		return wrongCall(fmt.Errorf("--under: %w", err))
	}
	ids, err := queries.ParseRecordIDs(c.ID)
	if err != nil {
		return wrongCall(fmt.Errorf("--id: %w", err))
	}
	usedBy, err := queries.ParseConsumers(c.UsedBy)
	if err != nil {
		return wrongCall(fmt.Errorf("--used-by: %w", err))
	}
	level, err := catalog.ParseLevel(c.Level)
	if err != nil {
		return wrongCall(fmt.Errorf("--level: %w", err))
	}
	filter := queries.Filter{Kind: catalog.Kind(c.Kind), IDs: ids, Under: under, UsedBy: usedBy, Breaking: c.Breaking, Level: level}
	reader, err := c.reader()
	if err != nil {
		return err
	}
	store, err := c.openExisting(a)
	if err != nil {
		return err
	}
	defer store.Close()
	err = c.print(a, store, insight.New(store, reader), filter)
	if c.Follow && a.ctx.Err() != nil {
		return nil // --follow is meant to be ended by a signal
	}
	return err
}

// print prints the log page by page. With --follow it then waits for more.
func (c *changesCmd) print(a *app, store *persistence.Store, in *insight.Insight, filter queries.Filter) error {
	cursor, err := c.start(a, store)
	if err != nil {
		return err
	}
	for {
		page, err := store.Changes(a.ctx, cursor, filter, 1000)
		if err != nil {
			return err
		}
		if err := c.deliver(a, in, page); err != nil {
			return err
		}
		cursor = page.Cursor
		if page.More {
			continue
		}
		if !c.Follow {
			return nil
		}
		store.Await(a.ctx, cursor)
	}
}

func (c *changesCmd) start(a *app, store *persistence.Store) (queries.Cursor, error) {
	since, source := c.Since, "--since"
	age, err := time.ParseDuration(since)
	if err == nil && age > 0 {
		since = store.Now().Add(-age).Format(time.RFC3339Nano)
	}
	text, err := settings.ReadText(c.CursorFile)
	if err == nil && strings.TrimSpace(text) != "" {
		since, source = strings.TrimSpace(text), c.CursorFile
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return queries.Cursor{}, fmt.Errorf("--cursor-file: %w", err)
	}
	cursor, err := store.Since(a.ctx, since)
	if errors.Is(err, queries.ErrBadCursor) {
		return cursor, wrongCall(fmt.Errorf("%s: %w", source, err))
	}
	if err != nil {
		return cursor, fmt.Errorf("%s: %w", source, err)
	}
	return cursor, nil
}

// deliver saves the cursor only after printing, so that a crash repeats entries and loses none.
func (c *changesCmd) deliver(a *app, in *insight.Insight, page queries.Page) error {
	for _, change := range page.Changes {
		if err := c.printEntry(a, in, change); err != nil {
			return err
		}
	}
	if c.CursorFile == "" {
		return nil
	}
	if err := os.WriteFile(c.CursorFile+".new", []byte(page.Cursor.String()+"\n"), 0o644); err != nil {
		return fmt.Errorf("--cursor-file: %w", err)
	}
	return os.Rename(c.CursorFile+".new", c.CursorFile)
}

// printEntry explains only the entries that can trouble a client.
func (c *changesCmd) printEntry(a *app, in *insight.Insight, change catalog.Change) (err error) {
	var findings verdict.Findings
	if change.Level.AtLeast(catalog.LevelWarning) {
		findings, err = in.Explain(a.ctx, change)
		if err != nil {
			return err
		}
	}
	switch {
	case c.JSON && len(findings) > 0:
		return a.printJSON(insight.Explained{Change: change, Report: findings.Report()})
	case c.JSON:
		return a.printJSON(change)
	}
	text := changeText(change.Op, change.Data, change.Fields, findings, change.Level)
	_, err = fmt.Fprint(a.stdout, change.Time.Format(time.RFC3339), "  ", text)
	return err
}

// levelMarks end the line of a record. The level info has none.
var levelMarks = map[catalog.Level]string{
	catalog.LevelBreaking: "  BREAKING", catalog.LevelWarning: "  WARNING", catalog.LevelNone: "  no effect on this service",
}

// changeText is a line about a record, and below it the causes that can trouble a client.
func changeText(op catalog.Op, r catalog.Record, fields []string, findings verdict.Findings, level catalog.Level) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%-8s %-12s %s", op, r.Kind, r.ID)
	if r.Name != "" {
		fmt.Fprintf(&text, " %q", r.Name)
	}
	if len(fields) > 0 {
		text.WriteString(" (" + strings.Join(fields, ", ") + ")")
	}
	text.WriteString(levelMarks[level] + "\n")
	for _, cause := range findings.Causes() {
		if cause.Level.AtLeast(catalog.LevelWarning) {
			fmt.Fprintf(&text, "    %-9s %s [%s]\n", cause.Level, printable(spaced(": ", cause.Place(), cause.Message)), cause.Rule)
		}
	}
	return text.String()
}
