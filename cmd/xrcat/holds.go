package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/persistence"
)

type holdsCmd struct {
	List    holdsListCmd    `cmd:"" default:"withargs" help:"List the removals that are held back."`
	Confirm holdsConfirmCmd `cmd:"" help:"Carry one out in the next run that still sees it, and ask for that run."`
	Reject  holdsRejectCmd  `cmd:"" help:"Keep its records for as long as the same removal is seen, until it is confirmed."`
}

type holdsListCmd struct {
	databaseFlag
	jsonFlag
}

func (c *holdsListCmd) Run(a *app) error {
	return c.withStore(a, func(store *persistence.Store) error {
		holds, err := store.Holds(a.ctx)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printItems(a, holds)
		case len(holds) == 0:
			fmt.Fprintln(a.stdout, "Nothing is held back.")
		}
		for _, hold := range holds {
			fmt.Fprintln(a.stdout, describeHold(hold))
		}
		return nil
	})
}

// A holdDecision is the arguments of confirm and reject.
type holdDecision struct {
	databaseFlag
	jsonFlag
	Token string `arg:"" help:"The hold's token, as xrcat holds lists it."`
}

type (
	holdsConfirmCmd struct{ holdDecision }
	holdsRejectCmd  struct{ holdDecision }
)

func (c *holdsConfirmCmd) Run(a *app) error { return c.decide(a, "confirm", (*manage.Desk).Confirm) }
func (c *holdsRejectCmd) Run(a *app) error  { return c.decide(a, "reject", (*manage.Desk).Reject) }

func (c *holdDecision) decide(a *app, verb string, order func(*manage.Desk, context.Context, string) (runstate.Hold, error)) error {
	return c.withDesk(a, "holds "+verb, func(ctx context.Context, desk *manage.Desk) error {
		hold, err := order(desk, ctx, strings.ToLower(strings.TrimSpace(c.Token)))
		if err != nil {
			return err
		}
		if c.JSON {
			return a.printJSON(hold)
		}
		_, err = fmt.Fprintln(a.stdout, describeHold(hold))
		return err
	})
}

func describeHold(h runstate.Hold) string {
	inUTC := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	return fmt.Sprintf("%s %s (%s, token %s) would %s. %s", h.Call, h.Subject, h.Reason, h.Token, h.Effect(), h.Outlook(inUTC))
}
