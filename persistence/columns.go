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

// batchSize is the rows in one INSERT and the values in one IN list, well within both databases' limits.
const batchSize = 250

// micros is a time as it is stored: an integer compares and keeps its precision alike on both databases.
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

// upsert writes rows over those with the same primary key. No key may be there twice.
func upsert[T any](tx *gorm.DB, rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(rows).Error
}

// inBatches calls do with as many values as one statement takes.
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

// under is the condition of catalog.ID.Under for any of roots, in a form that can use an index.
func under(column string, roots ...catalog.ID) clause.Expr {
	if len(roots) == 0 {
		return gorm.Expr("1 = 0")
	}
	// "/" is followed by "0", and ":" by ";".
	one := strings.ReplaceAll("(# >= ? AND # < ? AND (# = ? OR # >= ? AND # < ? OR # >= ?))", "#", column)
	var values []any
	for _, root := range roots {
		values = append(values, root, root+";", root, root+"/", root+"0", root+":")
	}
	return gorm.Expr("("+strings.Join(slices.Repeat([]string{one}, len(roots)), " OR ")+")", values...)
}

// failed names the act in an error, and turns gorm's missing row into ours.
func failed(act string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = errkind.ErrNotFound
	}
	return fmt.Errorf("%s: %w", act, markOutage(err))
}
