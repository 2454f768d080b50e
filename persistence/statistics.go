package persistence

import (
	"context"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// Steps calls yield for each log entry in a span, in order. yield must not use the store.
func (s *Store) Steps(ctx context.Context, span queries.Span, yield func(queries.Step)) error {
	var first, last int64
	err := s.read(ctx).Raw("SELECT ?, ?", seqAt(span.After), seqAt(span.Until)).Row().Scan(&first, &last)
	if err != nil {
		return failed("find a time in the log", err)
	}
	// from begins a query of the rows that the caller asked for and may see.
	from := func(table, alias string) *gorm.DB {
		db := s.read(ctx).Table(table + " " + alias).Where(visible(ctx, alias))
		if span.Under != "" {
			db = db.Where(under(alias+".id", span.Under))
		}
		return db
	}
	if span.Opening {
		// Only a record that has changed since needs the log. One statement reads both kinds, so no commit falls between.
		unchanged := from("records", "r").Select("0, r.id, '', r.type, r.active, false").Where("r.active AND r.seq + 0 <= ?", first)
		changed := from("records", "r").Select("0, r.id, '', c.type, c.active, false").
			Joins("JOIN changes c ON c.seq = ?", entryUpTo(gorm.Expr("?", first))).Where("r.seq > ? AND r.born <= ?", first, first)
		if err := scanSteps(s.read(ctx).Raw("? UNION ALL ?", unchanged, changed), yield); err != nil {
			return failed("read the log", err)
		}
	}
	entries := from("changes", "c").Select("c.time, c.id, c.op, c.type, c.active, c.breaking").
		Where("c.seq > ? AND c.seq <= ?", first, last).Order("c.seq")
	return failed("read the log", scanSteps(entries, yield))
}

// scanSteps scans into plain types, which database/sql fills without reflection.
func scanSteps(query *gorm.DB, yield func(queries.Step)) error {
	var (
		at                  int64
		id, op, serviceType string
		active, breaking    bool
	)
	return eachRow(query, func() {
		yield(queries.Step{
			Time: micros(at).time(), ID: catalog.ID(id), Op: catalog.Op(op), Type: catalog.ServiceType(serviceType),
			Active: active, Breaking: breaking,
		})
	}, &at, &id, &op, &serviceType, &active, &breaking)
}
