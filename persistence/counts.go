package persistence

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// Below returns the identifiers of some members' active subsystems and services, now or as of a time. It serves to
// count them, and reads none of their data.
func (s *Store) Below(ctx context.Context, members []catalog.ID, at time.Time) (ids []catalog.ID, err error) {
	err = inBatches(members, func(batch []catalog.ID) error {
		db := s.read(ctx).Table("records r").Where("r.active = ?", true) // a bare r.active has SQLite scan the index of all active records
		if !at.IsZero() {
			db = selectRecords(s.read(ctx), queries.Query{At: at})
		}
		var bounds []any
		for _, member := range batch {
			bounds = append(bounds, member+"/", member+"0") // in byte order "0" follows "/"
		}
		ranges := strings.Join(slices.Repeat([]string{"r.id > ? AND r.id < ?"}, len(batch)), " OR ")
		var id catalog.ID
		return eachRow(db.Select("r.id").Where("("+ranges+")", bounds...).Where(visible(ctx, "r")), func() { ids = append(ids, id) }, &id)
	})
	return ids, failed("count records", err)
}
