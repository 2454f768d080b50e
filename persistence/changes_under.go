package persistence

import (
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/internal/model/queries"
)

// The log's index is by identifier and then by seq, so a search under a member would pass all of that member's
// history. Its records know their latest entries, and so can say where the search needs to look.

// isUnderMembers reports whether a filter asks for all that is under some members or subsystems.
func isUnderMembers(f queries.Filter) bool { return len(f.Under) > 0 && isNarrow(f) }

// laterThan is the condition that an entry (c) of a filter comes after a seq.
func laterThan(ctx context.Context, f queries.Filter, seq int64) clause.Expr {
	if !isUnderMembers(f) {
		return gorm.Expr("c.seq > ?", seq)
	}
	// Adding 0 keeps the database from reading every record that has changed since.
	return gorm.Expr("c.seq > ? AND c.id IN (SELECT c.id FROM records c WHERE ? AND c.seq + 0 > ?)", seq, anyOf(namedBy(ctx, f)), seq)
}

// latestFloor gives a seq after which a filter's records have at least n entries, or else 0.
func (s *Store) latestFloor(ctx context.Context, f queries.Filter, n int) (floor int64, err error) {
	if !isUnderMembers(f) {
		return 0, nil
	}
	records := s.read(ctx).Table("records c").Select("c.seq - 1").Where(anyOf(namedBy(ctx, f)))
	err = records.Order("c.seq + 0 DESC").Offset(n - 1).Limit(1).Scan(&floor).Error
	return floor, err
}
