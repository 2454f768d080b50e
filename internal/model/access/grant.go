// Package access says what a caller may see and do. The lister puts a Grant in each
// request's context, and the store limits every read to it, so no route filters for itself.
package access

import (
	"context"
	"slices"

	"github.com/xrcat/xrcat/catalog"
)

// A Scope is a right: to read one part of the data, or to do one kind of thing.
type Scope string

// The scopes.
const (
	Catalog      Scope = "catalog"
	Descriptions Scope = "descriptions"
	Operations   Scope = "operations"
	Usage        Scope = "usage"
	Overview     Scope = "overview"
	Annotate     Scope = "annotate"
	Replicate    Scope = "replicate"
	Watch        Scope = "watch"
)

// Everything is the root that covers the whole catalogue.
const Everything catalog.ID = ""

// Nobody is an anonymous caller's name in logs.
const Nobody = "anonymous"

// A Grant is one caller's rights.
type Grant struct {
	// Client is the caller's name. It is empty for an anonymous one.
	Client string
	// Person is zero unless the caller signed in through OpenID Connect.
	Person Person
	Admin  bool
	// Roots holds, for each scope, the members and subsystems that it covers, or Everything.
	Roots map[Scope][]catalog.ID
}

// Administrator may do everything.
func Administrator() Grant { return Grant{Client: "administrator", Admin: true} }

// Anonymous has the scopes over the whole catalogue.
func Anonymous(scopes ...Scope) Grant {
	roots := map[Scope][]catalog.ID{}
	for _, scope := range scopes {
		roots[scope] = []catalog.ID{Everything}
	}
	return Grant{Roots: roots}
}

// Has reports whether the scope covers anything.
func (g Grant) Has(scope Scope) bool { return g.Admin || len(g.Roots[scope]) > 0 }

// Whole reports whether the scope covers the whole catalogue.
func (g Grant) Whole(scope Scope) bool { return g.Admin || slices.Contains(g.Roots[scope], Everything) }

// Covers reports whether the scope covers id.
func (g Grant) Covers(scope Scope, id catalog.ID) bool {
	return g.Whole(scope) || slices.ContainsFunc(g.Roots[scope], id.Under)
}

// Sees reports whether the caller may know of a member or a subsystem. Whoever may see a subsystem may see its member.
func (g Grant) Sees(id catalog.ID) bool {
	return g.Covers(Catalog, id) || g.Covers(Operations, id) ||
		slices.ContainsFunc(g.Roots[Catalog], func(root catalog.ID) bool { return root.Parent() == id })
}

type key struct{}

// With attaches a grant to ctx.
func With(ctx context.Context, g Grant) context.Context { return context.WithValue(ctx, key{}, g) }

// AsAdministrator gives ctx every right. It is for commands, runs and background work, which act for no caller.
func AsAdministrator(ctx context.Context) context.Context { return With(ctx, Administrator()) }

// From gives the grant of ctx. A context without a grant has no rights, so a lost context shows nothing.
func From(ctx context.Context) Grant {
	grant, _ := ctx.Value(key{}).(Grant)
	return grant
}
