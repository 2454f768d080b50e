package manage

import (
	"context"
	"slices"

	"github.com/xrcat/xrcat/internal/model/access"
)

type sessionStore interface {
	AddSession(context.Context, access.Session) error
	EndSession(ctx context.Context, key string) error
}

// SignIn begins a session for the caller of ctx, whom the lister has identified. how says by what.
func (d *Desk) SignIn(ctx context.Context, session access.Session, how string) error {
	return d.audited(ctx, "sign-in", how, func(ctx context.Context, _ *access.Act) error { return d.Store.AddSession(ctx, session) })
}

// SignOut ends the caller's session.
func (d *Desk) SignOut(ctx context.Context, key string) error {
	return d.audited(ctx, "sign-out", "", func(ctx context.Context, _ *access.Act) error { return d.Store.EndSession(ctx, key) })
}

// RefuseSignIn records an attempt to sign in that failed. how says by what, and never what was typed.
func (d *Desk) RefuseSignIn(ctx context.Context, how string) error {
	return d.audited(ctx, "refuse-sign-in", how, func(context.Context, *access.Act) error { return nil })
}

// AdmitPerson keeps what the provider says of a person who is signing in, and gives them as a
// client. At their first sign-in it registers them, under a name made of what they are called.
func (d *Desk) AdmitPerson(ctx context.Context, person access.Person, called string) (access.Client, error) {
	ctx = access.With(ctx, access.Grant{Client: "identity provider", Admin: true})
	client, _, err := d.findPerson(ctx, person)
	if err != nil || client.Name != "" && slices.Equal(fieldsOfPerson(client.Person), fieldsOfPerson(person)) {
		return client, err
	}
	err = d.audited(ctx, "update-person", "", func(ctx context.Context, act *access.Act) error {
		known, taken, err := d.findPerson(ctx, person) // again, now that no other sign-in can write
		if err != nil {
			return err
		}
		if known.Name == "" {
			act.Action = "add-person"
			client, err = d.Store.AddClient(ctx, access.Client{Name: access.NameFor(called, taken), Person: person})
		} else {
			client, err = d.Store.EditClient(ctx, known.Name, func(c *access.Client) error {
				c.Person = person
				return nil
			})
		}
		act.Object = client.Name
		noteChanges(act, fieldsOfPerson(known.Person), fieldsOfPerson(person))
		return err
	})
	return client, err
}

// findPerson gives the client that a person is, or a zero one, and a test of whether a name is taken.
func (d *Desk) findPerson(ctx context.Context, person access.Person) (known access.Client, taken func(string) bool, err error) {
	clients, err := d.Store.Clients(ctx)
	names := map[string]bool{}
	for _, client := range clients {
		names[client.Name] = true
		if client.Person.Same(person) {
			known = client
		}
	}
	return known, func(name string) bool { return names[name] }, err
}

func fieldsOfPerson(p access.Person) []field {
	return []field{{"name", p.Name}, {"email", p.Email}, {"roles", access.Join(p.Roles)}}
}
