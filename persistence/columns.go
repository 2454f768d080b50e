package persistence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
)

// batchSize is the number of rows in one INSERT, and of values in one IN list. It is well within both databases'
// limits.
const batchSize = 250

// micros is a time as it is stored, in microseconds. An integer compares and rounds alike on both databases.
type micros int64

func microsOf(t time.Time) micros {
	if t.IsZero() {
		return 0
	}
	return micros(t.UnixMicro())
}

func (m micros) time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(m)).UTC()
}

// upsert inserts rows, replacing those with the same primary key. No key may occur twice in rows.
func upsert[T any](tx *gorm.DB, rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(rows).Error
}

// inBatches calls do for each batch of up to batchSize values, and stops at the first error.
func inBatches[T any](values []T, do func([]T) error) error {
	for batch := range slices.Chunk(values, batchSize) {
		if err := do(batch); err != nil {
			return err
		}
	}
	return nil
}

func convert[From, To any](values []From, f func(From) To) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}

// lastOfEach drops all but the last value of each key.
func lastOfEach[T any, K comparable](values []T, key func(T) K) []T {
	last := make(map[K]int, len(values))
	for i, v := range values {
		last[key(v)] = i
	}
	out := make([]T, 0, len(last))
	for i, v := range values {
		if last[key(v)] == i {
			out = append(out, v)
		}
	}
	return out
}

// under is the SQL condition that a column is one of roots or lies below one, as in catalog.ID.Under. It compares
// ranges, so that an index can be used.
func under(column string, roots ...catalog.ID) clause.Expr {
	if len(roots) == 0 {
		return gorm.Expr("1 = 0")
	}
	// In byte order "0" follows "/" and ";" follows ":", so they end the ranges.
	one := strings.ReplaceAll("(# >= ? AND # < ? AND (# = ? OR # >= ? AND # < ? OR # >= ?))", "#", column)
	var values []any
	for _, root := range roots {
		values = append(values, root, root+";", root, root+"/", root+"0", root+":")
	}
	return gorm.Expr("("+strings.Join(slices.Repeat([]string{one}, len(roots)), " OR ")+")", values...)
}

// failed adds to an error what was being done. It marks an outage as such, and turns gorm's missing row into
// errkind.ErrNotFound. It returns nil for nil.
func failed(act string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = errkind.ErrNotFound
	}
	return fmt.Errorf("%s: %w", act, markOutage(err))
}
