package main

import (
	"fmt"
	"os"
)

type operatingCommands struct {
	Pools      poolsCmd      `cmd:"" help:"Show the pools with advice on their sizes, or resize them, also in mid-run."`
	Doctor     doctorCmd     `cmd:"" help:"Check the set-up with a few calls, and say how to mend it. Exit 1 if a check fails."`
	Backup     backupCmd     `cmd:"" help:"Copy a SQLite database, also while it is in use."`
	Completion completionCmd `cmd:"" help:"Print the completion script for bash, zsh or fish."`
}

type backupCmd struct {
	databaseFlag
	File string `arg:"" help:"A new file to write."`
}

func (c *backupCmd) Run(a *app) error {
	store, err := c.openExisting(a)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := store.Backup(a.ctx, c.File); err != nil {
		return err
	}
	info, err := os.Stat(c.File)
	if err == nil {
		fmt.Fprintf(a.stdout, "Wrote %s (%.1f MB).\n", c.File, float64(info.Size())/1e6)
	}
	return err
}
