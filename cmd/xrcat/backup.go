package main

import (
	"fmt"
	"os"
)

type backupCmd struct {
	databaseFlag
	File string `arg:"" help:"A new file to write."`
}

func (c *backupCmd) Run(a *app) error {
	store, err := c.openToCopy(a)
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
