package persistence

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/documents"
)

// exampleServices is how many of the services that need a location are named.
const exampleServices = 5

// Unresolved lists the locations that the present descriptions import, and that the latest runs could not read.
// It counts the services whose descriptions the caller may read.
func (s *Store) Unresolved(ctx context.Context) (documents.UnresolvedList, error) {
	list := documents.UnresolvedList{Items: []documents.Unresolved{}}
	query := s.read(ctx).Table("records r").Select("r.id, d.unread").
		Joins("JOIN changes c ON c.seq = r.seq JOIN descriptions d ON d.digest = c.description").
		Where("r.kind = ? AND r.active AND (d.unread IS NULL OR d.unread <> '[]')", catalog.KindService).
		Where(covered(ctx, access.Descriptions, "r.id")).Order("r.id")
	var (
		id        catalog.ID
		text      sql.NullString
		malformed error
	)
	index := map[documents.Unread]int{}
	err := eachRow(query, func() {
		var unread []documents.Unread
		if !text.Valid {
			list.Unexamined++
			return
		}
		malformed = cmp.Or(malformed, json.Unmarshal([]byte(text.String), &unread))
		for _, location := range unread {
			if _, listed := index[location]; !listed {
				index[location] = len(list.Items)
				list.Items = append(list.Items, documents.Unresolved{Unread: location})
			}
			item := &list.Items[index[location]]
			item.Services++
			if len(item.Examples) < exampleServices {
				item.Examples = append(item.Examples, id)
			}
		}
	}, &id, &text)
	slices.SortStableFunc(list.Items, func(a, b documents.Unresolved) int {
		return cmp.Or(cmp.Compare(b.Services, a.Services), cmp.Compare(a.Location, b.Location))
	})
	return list, failed("list unresolved locations", errors.Join(err, malformed))
}
