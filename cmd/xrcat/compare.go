package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/service/insight"
)

type compareCmd struct {
	From string `arg:"" help:"A date or a time; or an instance, a member or a subsystem."`
	To   string `arg:"" optional:"" help:"Another of the same. Default: now."`
	databaseFlag
	Kind     string `local:"" enum:",member,subsystem,service,server,organization" default:"" placeholder:"KIND" help:"Only member, subsystem, service, server or organization."`
	Under    string `local:"" placeholder:"ID" help:"Only this identifier and all below it."`
	Breaking bool   `local:"" help:"Only what can break a client that was written against FROM."`
	jsonFlag
	readerFlags
}

func (c *compareCmd) Help() string {
	return `What only TO has is "created", and what only FROM has is "removed". A date is its beginning in UTC.

  xrcat compare 2031-01-01 2031-04-01
  xrcat compare EE ee-test`
}

func (c *compareCmd) Run(a *app) error {
	under, err := underID(c.Under)
	if err != nil {
		return err
	}
	reader, err := c.reader()
	if err != nil {
		return err
	}
	store, err := c.openExisting(a)
	if err != nil {
		return err
	}
	defer store.Close()
	differences, err := insight.New(store, reader).Compare(a.ctx, insight.Comparison{
		From: c.From, To: c.To, Kind: catalog.Kind(c.Kind), Under: under, Breaking: c.Breaking,
	})
	switch {
	case errors.Is(err, insight.ErrBadQuestion):
		return wrongCall(err)
	case err != nil:
		return err
	case c.JSON:
		return printItems(a, differences)
	case len(differences) == 0:
		fmt.Fprintln(a.stderr, "No difference.")
	}
	for _, d := range differences {
		if _, err := fmt.Fprint(a.stdout, changeText(d.Op, *cmp.Or(d.To, d.From), d.Fields, d.Findings, d.Level)); err != nil {
			return err
		}
	}
	return nil
}
