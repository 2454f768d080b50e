package access

import (
	"context"
	"time"
)

// An Act is an entry of the audit log: who did what to which object. It holds no secret.
type Act struct {
	ID      int64         `json:"id"`
	Time    time.Time     `json:"time"`
	Who     string        `json:"who" doc:"administrator, a client's name, or the system's user who ran a command"`
	Person  string        `json:"person,omitempty" doc:"The full name of a person who signed in through OpenID Connect"`
	From    string        `json:"from" doc:"The connection's address, or command"`
	What    string        `json:"what" doc:"The route or the command"`
	Action  string        `json:"action,omitempty" doc:"The operation, such as issue-token, by whichever route or command"`
	Object  string        `json:"object,omitempty"`
	Changes []ValueChange `json:"changes,omitempty"`
	Request string        `json:"request_id,omitempty" doc:"Its line in the call log"`
}

// A ValueChange is one value that an act changed.
type ValueChange struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty" doc:"Absent if there was no value"`
	To    string `json:"to,omitempty" doc:"Absent if there is none any more"`
}

// ActionAnnotate is the one action whose values are a record's own text, which a redaction must reach.
const ActionAnnotate = "annotate"

// Changed notes a field's old and new value, unless they are the same.
func (a *Act) Changed(field, from, to string) {
	if from != to {
		a.Changes = append(a.Changes, ValueChange{field, from, to})
	}
}

// An Origin is the request or the command that gives an order. Its fields are those of an Act.
type Origin struct {
	// User is the system's user who runs a command. A request has none, since its grant names the caller.
	User                string
	From, What, Request string
}

type originKey struct{}

// Through tells the audit log how the orders of ctx arrived.
func Through(ctx context.Context, origin Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// Attributed adds who gave the order of ctx, and how. It reports false for xrcat's own background
// work, which has no origin and stays out of the audit log.
func (a Act) Attributed(ctx context.Context) (Act, bool) {
	origin, ok := ctx.Value(originKey{}).(Origin)
	grant := From(ctx)
	a.Who = grant.Client
	switch {
	case origin.User != "":
		a.Who = origin.User
	case a.Who == "":
		a.Who = Nobody
	}
	a.Person = grant.Person.Name
	a.From, a.What, a.Request = origin.From, origin.What, origin.Request
	return a, ok
}
