package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/ops"
	"github.com/xrcat/xrcat/internal/settings"
	"github.com/xrcat/xrcat/persistence"
)

type changesCmd struct {
	databaseFlag
	Since      string `placeholder:"WHEN" help:"A cursor, a time, a date, an age such as 24h, or now. Default: the beginning."`
	Follow     bool   `help:"Go on printing changes as they come."`
	CursorFile string `placeholder:"FILE" help:"Start where this file says, if it exists, and keep it up to date: each call prints only what is new."`
	Kind       string `enum:",member,subsystem,service,server,organization" default:"" placeholder:"KIND" help:"Only member, subsystem, service, server or organization."`
	Under      string `placeholder:"ID" help:"Only this identifier and all below it."`
	Breaking   bool   `help:"Only what can break a service's clients."`
	JSON       bool   `help:"Print JSON, an entry a line."`
}

func (c *changesCmd) Run(a *app) error {
	filter := ops.Filter{Kind: catalog.Kind(c.Kind), Breaking: c.Breaking}
	if c.Under != "" {
		var err error
		if filter.Under, err = catalog.ParseID(c.Under); err != nil {
			return wrongCall(fmt.Errorf("--under: %w", err))
		}
	}
	store, err := c.openExisting(a)
	if err != nil {
		return err
	}
	defer store.Close()
	cursor, err := c.start(a, store)
	for more := true; err == nil && (more || c.Follow); {
		if !more {
			store.Await(a.ctx, cursor)
		}
		var page ops.Page
		if page, err = store.Changes(a.ctx, cursor, filter, 1000); err == nil {
			cursor, more, err = page.Cursor, page.More, c.deliver(a, store, page)
		}
	}
	if c.Follow && a.ctx.Err() != nil {
		return nil // the way to end it
	}
	return err
}

func (c *changesCmd) start(a *app, store *persistence.Store) (ops.Cursor, error) {
	since, source := c.Since, "--since"
	if age, err := time.ParseDuration(since); err == nil {
		since = store.Now().Add(-age).Format(time.RFC3339Nano)
	}
	if text, err := settings.ReadText(c.CursorFile); err == nil && strings.TrimSpace(text) != "" {
		since, source = strings.TrimSpace(text), c.CursorFile
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return ops.Cursor{}, fmt.Errorf("--cursor-file: %w", err)
	}
	cursor, err := store.Since(a.ctx, since)
	if errors.Is(err, ops.ErrBadCursor) {
		return cursor, wrongCall(fmt.Errorf("%s: %w", source, err))
	} else if err != nil {
		return cursor, fmt.Errorf("%s: %w", source, err)
	}
	return cursor, nil
}

// deliver saves the cursor only after printing, so that a crash repeats entries and loses none.
func (c *changesCmd) deliver(a *app, store *persistence.Store, page ops.Page) (err error) {
	for _, change := range page.Changes {
		if c.JSON {
			err = a.printJSON(change)
		} else {
			err = printChange(a, store, change)
		}
		if err != nil {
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

func printChange(a *app, _ *persistence.Store, c catalog.Change) error {
	line := fmt.Sprintf("%s  %-8s %-12s %s", c.Time.Format(time.RFC3339), c.Op, c.Kind, c.ID)
	if c.Data.Name != "" {
		line += fmt.Sprintf(" %q", c.Data.Name)
	}
	if len(c.Fields) > 0 {
		line += " (" + strings.Join(c.Fields, ", ") + ")"
	}
	if c.Breaking {
		line += "  BREAKING"
	}
	_, err := fmt.Fprintln(a.stdout, line)
	return err
}
