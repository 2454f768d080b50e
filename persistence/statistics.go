package persistence

import (
	"context"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/internal/model/queries"
)

// Steps streams a span of the log in order. yield must not use the store.
func (s *Store) Steps(ctx context.Context, span queries.Span, yield func(queries.Step)) error {
	scan := func(db *gorm.DB) error {
		if db = db.Select("c.time, c.id, c.op, c.type, c.active, c.breaking").Where(visible(ctx, "c")); span.Under != "" {
			db = db.Where(under("c.id", span.Under))
		}
		rows, err := db.Rows()
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var (
				step queries.Step
				at   micros
			)
			if err := rows.Scan(&at, &step.ID, &step.Op, &step.Type, &step.Active, &step.Breaking); err != nil {
				return err
			}
			step.Time = at.time()
			yield(step)
		}
		return rows.Err()
	}
	if span.Opening {
		if err := scan(asOf(s.read(ctx).Table("records r"), span.After)); err != nil {
			return failed("read the log", err)
		}
	}
	after, until := span.After.UnixMicro(), span.Until.UnixMicro()
	return failed("read the log", scan(s.read(ctx).Table("changes c").Where("c.time > ? AND c.time <= ?", after, until).Order("c.time, c.seq")))
}
