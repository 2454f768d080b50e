package persistence

import (
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
)

// covered is the condition that the caller's scope covers the identifier in column.
func covered(ctx context.Context, scope access.Scope, column string) clause.Expr {
	grant := access.From(ctx)
	if grant.Whole(scope) {
		return gorm.Expr("1 = 1")
	}
	return under(column, grant.Roots[scope]...)
}

// visible is the condition that the caller may see a row of records or changes, aliased as
// table. Servers need the scope for operations. Whoever may see a subsystem may see its
// member, and that member's organisations.
func visible(ctx context.Context, table string) clause.Expr {
	grant := access.From(ctx)
	id := table + ".id"
	if grant.Whole(access.Catalog) && grant.Whole(access.Operations) {
		return gorm.Expr("1 = 1")
	}
	others := covered(ctx, access.Catalog, id)
	roots := grant.Roots[access.Catalog]
	if len(roots) > 0 && !grant.Whole(access.Catalog) {
		members := convert(roots, func(root catalog.ID) catalog.ID { return root.Member().ID() })
		codes := convert(roots, func(root catalog.ID) string { return root.Member().Code })
		others = gorm.Expr("(? OR "+id+" IN ? OR "+id+" IN (SELECT id FROM records WHERE subject IN ? AND kind = 'organization'))",
			others, members, codes)
	}
	return gorm.Expr("("+table+".kind = 'server' AND ? OR "+table+".kind <> 'server' AND ?)", covered(ctx, access.Operations, id), others)
}

// hideClients leaves in a server's record only the clients that the caller may know of.
func hideClients(ctx context.Context, r *catalog.Record) {
	if len(r.Clients) > 0 {
		grant := access.From(ctx)
		r.Clients = slices.DeleteFunc(r.Clients, func(id catalog.ID) bool { return !grant.Sees(id) })
	}
}
