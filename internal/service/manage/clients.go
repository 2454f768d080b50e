package manage

import (
	"context"
	"strconv"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
)

type clientStore interface {
	Clients(context.Context) ([]access.Client, error)
	Client(ctx context.Context, name string) (access.Client, error)
	AddClient(context.Context, access.Client) (access.Client, error)
	EditClient(ctx context.Context, name string, edit func(*access.Client) error) (access.Client, error)
	RemoveClient(ctx context.Context, name string) error
}

// A Registration is a client to add.
type Registration struct {
	Name       string
	Profile    access.Profile
	Agreements []access.Terms
	// WithToken also issues its first token.
	WithToken bool
}

// AddClient registers a client. The token is empty unless one was asked for.
func (d *Desk) AddClient(ctx context.Context, r Registration) (client access.Client, token string, err error) {
	client = access.Client{Name: r.Name, Profile: r.Profile}
	for _, terms := range r.Agreements {
		if _, err := client.Agree(terms, d.Store.Now()); err != nil {
			return access.Client{}, "", err
		}
	}
	if r.WithToken {
		token, _ = client.IssueToken(d.Store.Now())
	}
	err = d.administer(ctx, "add-client", access.TidyName(r.Name), func(ctx context.Context, act *access.Act) error {
		client, err = d.Store.AddClient(ctx, client)
		noteChanges(act, nil, fieldsOfClient(client))
		return err
	})
	return client, token, err
}

// SetProfile changes how a client is known and how often it may call, unless edit fails.
func (d *Desk) SetProfile(ctx context.Context, name string, edit func(*access.Profile) error) (access.Client, error) {
	return d.editClient(ctx, "set-client", name, func(c *access.Client) (string, error) { return "", edit(&c.Profile) })
}

// RemoveClient forgets a client with its tokens and agreements, and gives it as it was.
func (d *Desk) RemoveClient(ctx context.Context, name string) (client access.Client, err error) {
	err = d.administer(ctx, "remove-client", access.TidyName(name), func(ctx context.Context, act *access.Act) error {
		client, err = d.Store.Client(ctx, name)
		if err != nil {
			return err
		}
		noteChanges(act, fieldsOfClient(client), nil)
		return d.Store.RemoveClient(ctx, name)
	})
	return client, err
}

// IssueToken gives a client another token, which cannot be shown again.
func (d *Desk) IssueToken(ctx context.Context, name string) (issued access.IssuedToken, err error) {
	_, err = d.editClient(ctx, "issue-token", name, func(c *access.Client) (string, error) {
		issued.Text, issued.Token = c.IssueToken(d.Store.Now())
		return issued.ID, nil
	})
	return issued, err
}

// RevokeToken ends the token with that id, and its sessions.
func (d *Desk) RevokeToken(ctx context.Context, name, id string) (access.Client, error) {
	return d.editClient(ctx, "revoke-token", name, func(c *access.Client) (string, error) { return id, c.RevokeToken(id) })
}

// Agree gives a client scopes.
func (d *Desk) Agree(ctx context.Context, name string, terms access.Terms) (client access.Client, agreement access.Agreement, err error) {
	client, err = d.editClient(ctx, "add-agreement", name, func(c *access.Client) (string, error) {
		agreement, err = c.Agree(terms, d.Store.Now())
		return agreement.ID, err
	})
	return client, agreement, err
}

// EndAgreement takes away the agreement with that id.
func (d *Desk) EndAgreement(ctx context.Context, name, id string) (access.Client, error) {
	return d.editClient(ctx, "end-agreement", name, func(c *access.Client) (string, error) { return id, c.EndAgreement(id) })
}

// editClient changes a client. edit gives the id of the token or the agreement that it concerned, if any.
func (d *Desk) editClient(ctx context.Context, action, name string, edit func(*access.Client) (string, error)) (access.Client, error) {
	var client access.Client
	err := d.administer(ctx, action, access.TidyName(name), func(ctx context.Context, act *access.Act) (err error) {
		var before []field
		client, err = d.Store.EditClient(ctx, name, func(c *access.Client) error {
			before = fieldsOfClient(*c)
			id, err := edit(c)
			if id != "" {
				act.Object += " " + id
			}
			return err
		})
		noteChanges(act, before, fieldsOfClient(client))
		return err
	})
	return client, err
}

func fieldsOfClient(c access.Client) []field {
	fields := []field{{"note", c.Note}, {"xroad_id", string(c.XRoad)}, {"certificates", access.Join(c.Certificates)}}
	if c.RateLimit > 0 {
		fields = append(fields, field{"rate_limit", strconv.Itoa(c.RateLimit)})
	}
	fields = append(fields, fieldsOfPerson(c.Person)...)
	for _, token := range c.Tokens {
		fields = append(fields, field{"token " + token.ID, "issued " + token.Created.Format(time.RFC3339)})
	}
	for _, agreement := range c.Agreements {
		terms := agreement.Gives()
		if !agreement.Expires.IsZero() {
			terms += " until " + agreement.Expires.Format(time.RFC3339)
		}
		fields = append(fields, field{"agreement " + agreement.ID, terms})
	}
	return fields
}
