package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/persistence"
)

type clientsCmd struct {
	databaseFlag
	jsonFlag
	List   listClientsCmd  `cmd:"" default:"1" help:"List the clients, with their tokens and agreements."`
	Add    addClientCmd    `cmd:"" help:"Register a client."`
	Set    setClientCmd    `cmd:"" help:"Change how a client is known, or its rate limit."`
	Remove removeClientCmd `cmd:"" help:"Remove a client, with its tokens and agreements."`
	Token  issueTokenCmd   `cmd:"" help:"Issue a token and print it, this once."`
	Revoke revokeTokenCmd  `cmd:"" help:"Revoke a token."`
	Agree  agreeCmd        `cmd:"" help:"Give a client scopes."`
	End    endAgreementCmd `cmd:"" help:"End an agreement."`
	Audit  auditCmd        `cmd:"" help:"List the changes that administrators have made, newest first."`
}

// order gives an order about a client, and prints the client as it then is.
func (c *clientsCmd) order(a *app, command string, do func(context.Context, *manage.Desk) (access.Client, error)) error {
	return c.withDesk(a, "clients "+command, func(ctx context.Context, desk *manage.Desk) error {
		client, err := do(ctx, desk)
		if err != nil {
			return err
		}
		return c.show(a, client)
	})
}

func (c *clientsCmd) show(a *app, client access.Client) error {
	if c.JSON {
		return a.printJSON(client)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, client.Name)
	if client.Note != "" {
		fmt.Fprintf(table, "  note\t%q\n", client.Note)
	}
	if client.XRoad != "" {
		fmt.Fprintf(table, "  X-Road\t%s\n", client.XRoad)
	}
	for _, sum := range client.Certificates {
		fmt.Fprintf(table, "  certificate\t%s\n", sum)
	}
	if client.RateLimit > 0 {
		fmt.Fprintf(table, "  rate limit\t%d a minute\n", client.RateLimit)
	}
	for _, token := range client.Tokens {
		fmt.Fprintf(table, "  token %s\tissued %s\n", token.ID, token.Created.Format(time.RFC3339))
	}
	for _, agreement := range client.Agreements {
		end := ""
		if agreement.Expired(time.Now()) {
			end = "; expired " + agreement.Expires.Format(time.RFC3339)
		} else if !agreement.Expires.IsZero() {
			end = "; until " + agreement.Expires.Format(time.RFC3339)
		}
		fmt.Fprintf(table, "  agreement %s\t%s%s\n", agreement.ID, agreement.Gives(), end)
	}
	return table.Flush()
}

type listClientsCmd struct{}

func (listClientsCmd) Run(a *app, c *clientsCmd) error {
	return c.withStore(a, func(store *persistence.Store) error {
		clients, err := store.Clients(a.ctx)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printItems(a, clients)
		case len(clients) == 0:
			fmt.Fprintln(a.stderr, "No client is registered. Add one with xrcat clients add NAME.")
		}
		for _, client := range clients {
			err = errors.Join(err, c.show(a, client))
		}
		return err
	})
}

type clientArg struct {
	Name string `arg:"" help:"The client's name."`
}

// profileFlags change a client's profile. A flag that is not given leaves its field alone.
type profileFlags struct {
	Note        *string  `local:"" placeholder:"TEXT" help:"For the administrator, such as whom to contact."`
	XRoadID     *string  `local:"" name:"xroad-id" placeholder:"ID" help:"Its X-Road member or subsystem, believed only from a --trusted-server; or none."`
	Certificate []string `local:"" sep:"none" placeholder:"FILE" help:"Its TLS client certificate, as a PEM file or a SHA-256; or none. Repeatable, and replaces those it had."`
	RateLimit   *int     `local:"" placeholder:"N" help:"Most requests a minute, or 0 for no limit."`
}

func (f profileFlags) apply(p *access.Profile) error {
	if f.Note != nil {
		p.Note = *f.Note
	}
	if f.XRoadID != nil {
		p.XRoad = catalog.ID(*f.XRoadID)
		if p.XRoad == "none" {
			p.XRoad = ""
		}
	}
	if f.RateLimit != nil {
		p.RateLimit = *f.RateLimit
	}
	if len(f.Certificate) > 0 {
		p.Certificates = nil
	}
	for _, text := range f.Certificate {
		if text == "none" {
			continue
		}
		sum, err := readCertificate(text)
		if err != nil {
			return wrongCall(fmt.Errorf("--certificate: %w", err))
		}
		p.Certificates = append(p.Certificates, sum)
	}
	return nil
}

type addClientCmd struct {
	clientArg
	profileFlags
}

func (cmd *addClientCmd) Run(a *app, c *clientsCmd) error {
	registration := manage.Registration{Name: cmd.Name}
	if err := cmd.apply(&registration.Profile); err != nil {
		return err
	}
	return c.order(a, "add", func(ctx context.Context, desk *manage.Desk) (access.Client, error) {
		client, _, err := desk.AddClient(ctx, registration)
		return client, err
	})
}

type setClientCmd struct {
	clientArg
	profileFlags
}

func (cmd *setClientCmd) Run(a *app, c *clientsCmd) error {
	return c.order(a, "set", func(ctx context.Context, desk *manage.Desk) (access.Client, error) {
		return desk.SetProfile(ctx, cmd.Name, cmd.apply)
	})
}

type removeClientCmd struct{ clientArg }

func (cmd *removeClientCmd) Run(a *app, c *clientsCmd) error {
	return c.withDesk(a, "clients remove", func(ctx context.Context, desk *manage.Desk) error {
		_, err := desk.RemoveClient(ctx, cmd.Name)
		return err
	})
}

type issueTokenCmd struct{ clientArg }

func (cmd *issueTokenCmd) Run(a *app, c *clientsCmd) error {
	var issued access.IssuedToken
	err := c.withDesk(a, "clients token", func(ctx context.Context, desk *manage.Desk) (err error) {
		issued, err = desk.IssueToken(ctx, cmd.Name)
		return err
	})
	switch {
	case err != nil:
		return err
	case c.JSON:
		return a.printJSON(issued)
	}
	fmt.Fprintln(a.stdout, issued.Text)
	fmt.Fprintf(a.stderr, "This token cannot be shown again. To end it: xrcat clients revoke %s %s\n", access.TidyName(cmd.Name), issued.ID)
	return nil
}

type revokeTokenCmd struct {
	clientArg
	ID string `arg:"" help:"The token's id, as xrcat clients lists it."`
}

func (cmd *revokeTokenCmd) Run(a *app, c *clientsCmd) error {
	return c.order(a, "revoke", func(ctx context.Context, desk *manage.Desk) (access.Client, error) {
		return desk.RevokeToken(ctx, cmd.Name, cmd.ID)
	})
}

type agreeCmd struct {
	clientArg
	Scopes  []string     `arg:"" name:"scope" help:"catalog, descriptions, operations, usage, overview, annotate, replicate or watch."`
	Under   []catalog.ID `local:"" sep:"none" placeholder:"ID" help:"A member or subsystem that it covers. Repeatable. Without one, the whole catalogue."`
	Expires string       `local:"" placeholder:"TIME" help:"When it ends: a time, or a date as it begins in UTC. Without one, never."`
}

func (cmd *agreeCmd) Run(a *app, c *clientsCmd) (err error) {
	terms := access.Terms{Under: cmd.Under}
	terms.Scopes, err = access.ParseScopes(strings.Split(strings.Join(cmd.Scopes, ","), ","))
	if err != nil {
		return wrongCall(err)
	}
	if cmd.Expires != "" {
		terms.Expires, err = queries.ParseTime(cmd.Expires)
		if err != nil {
			return wrongCall(fmt.Errorf("--expires: %w", err))
		}
	}
	return c.order(a, "agree", func(ctx context.Context, desk *manage.Desk) (access.Client, error) {
		client, _, err := desk.Agree(ctx, cmd.Name, terms)
		return client, err
	})
}

type endAgreementCmd struct {
	clientArg
	ID string `arg:"" help:"The agreement's id, as xrcat clients lists it."`
}

func (cmd *endAgreementCmd) Run(a *app, c *clientsCmd) error {
	return c.order(a, "end", func(ctx context.Context, desk *manage.Desk) (access.Client, error) {
		return desk.EndAgreement(ctx, cmd.Name, cmd.ID)
	})
}

type auditCmd struct {
	Limit int `local:"" default:"100" help:"How many to list."`
}

func (cmd *auditCmd) Run(a *app, c *clientsCmd) error {
	if err := atLeast("--limit", cmd.Limit, 1); err != nil {
		return wrongCall(err)
	}
	return c.withStore(a, func(store *persistence.Store) error {
		acts, err := store.Acts(a.ctx, 0, cmd.Limit)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printItems(a, acts)
		}
		table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "TIME\tWHO\tFROM\tWHAT\tOBJECT\tCHANGES")
		for _, act := range acts {
			who := act.Who
			if act.Person != "" {
				who += " (" + printable(act.Person) + ")"
			}
			var changes []string
			for _, change := range act.Changes {
				changes = append(changes, fmt.Sprintf("%s: %q to %q", change.Field, change.From, change.To))
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%q\t%s\n",
				act.Time.Format(time.RFC3339), who, act.From, act.What, act.Object, strings.Join(changes, "; "))
		}
		return table.Flush()
	})
}
