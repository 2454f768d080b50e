package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"
)

type unresolvedCmd struct {
	databaseFlag
	jsonFlag
}

func (c *unresolvedCmd) Help() string {
	return `What is behind such a location is not judged. Say where to read it with --schemas PREFIX=DIR or PREFIX=URL when collecting.`
}

func (c *unresolvedCmd) Run(a *app) error {
	store, err := c.openExisting(a)
	if err != nil {
		return err
	}
	defer store.Close()
	list, err := store.Unresolved(a.ctx)
	if err != nil {
		return err
	}
	if c.JSON {
		return a.printJSON(list)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	if len(list.Items) > 0 {
		fmt.Fprintln(table, "SERVICES\tLOCATION\tWHY\tSUCH AS")
	}
	for _, item := range list.Items {
		reason := item.Reason
		if item.Kept {
			reason += "; the last good copy is used"
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\n", item.Services, printable(item.Location), reason, printable(string(item.Examples[0])))
	}
	switch {
	case list.Unexamined > 0:
		fmt.Fprintf(table, "No run has looked at the imports of %s yet.\n", english.Plural(list.Unexamined, "service", ""))
	case len(list.Items) == 0:
		fmt.Fprintln(table, "Every import of the present descriptions is read or known.")
	}
	return table.Flush()
}
