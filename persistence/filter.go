package persistence

import (
	"context"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// deprecating is annotation.Deprecates in SQL. Quotation marks inside JSON strings are escaped, so no text can pass for a key.
const deprecating = `(c.fields LIKE '%annotations.sunset%' OR c.fields LIKE '%annotations.successor%'
	OR c.fields LIKE '%annotations.lifecycle%' AND (c.data LIKE '%"lifecycle":"deprecated"%' OR c.data LIKE '%"lifecycle":"retired"%'))`

// selectedBy is the condition that a filter selects an entry, aliased as c.
func selectedBy(ctx context.Context, f queries.Filter) clause.Expr {
	var all []clause.Expr
	if f.Kind != "" {
		all = append(all, gorm.Expr("c.kind = ?", f.Kind))
	}
	if named := namedBy(ctx, f); len(named) > 0 {
		all = append(all, anyOf(named))
	}
	switch {
	case f.Breaking || f.Level == catalog.LevelBreaking:
		all = append(all, gorm.Expr("c.breaking"))
	case f.Level == catalog.LevelWarning:
		all = append(all, gorm.Expr("c.level IN ('warning', 'breaking')")) // written as in the index changes_grave
	case f.Level == catalog.LevelInfo:
		all = append(all, gorm.Expr("c.level <> 'none'"))
	}
	if f.Deprecating {
		all = append(all, gorm.Expr(deprecating))
	}
	if f.AnyOf != nil {
		parts := convert(f.AnyOf, func(part queries.Filter) clause.Expr { return selectedBy(ctx, part) })
		all = append(all, anyOf(parts))
	}
	return joinConditions(all, " AND ", "1 = 1")
}

// namedBy gives a condition for each way in which a filter names records. An entry needs to meet one of them.
func namedBy(ctx context.Context, f queries.Filter) []clause.Expr {
	var named []clause.Expr
	if f.ID != "" {
		named = append(named, gorm.Expr("c.id = ?", f.ID))
	}
	if len(f.IDs) > 0 {
		named = append(named, gorm.Expr("c.id IN ?", f.IDs))
	}
	if len(f.Under) > 0 {
		named = append(named, under("c.id", f.Under...))
	}
	if len(f.UsedBy) > 0 {
		named = append(named, gorm.Expr("c.id IN (SELECT id FROM (?) used)", usedBy(ctx, f.UsedBy)))
	}
	return named
}

func anyOf(conditions []clause.Expr) clause.Expr { return joinConditions(conditions, " OR ", "1 = 0") }

func joinConditions(conditions []clause.Expr, operator, ifNone string) clause.Expr {
	if len(conditions) == 0 {
		return gorm.Expr(ifNone)
	}
	placeholders := slices.Repeat([]string{"?"}, len(conditions))
	return gorm.Expr("("+strings.Join(placeholders, operator)+")", convert(conditions, func(c clause.Expr) any { return c })...)
}

// isNarrow reports whether a filter names records, and nothing wider than a member.
func isNarrow(f queries.Filter) bool {
	if len(f.AnyOf) > 0 && !slices.ContainsFunc(f.AnyOf, func(part queries.Filter) bool { return !isNarrow(part) }) {
		return true
	}
	wide := slices.ContainsFunc(f.Under, func(root catalog.ID) bool { return root.Kind() == "" })
	return (f.ID != "" || len(f.IDs)+len(f.Under)+len(f.UsedBy) > 0) && !wide
}
