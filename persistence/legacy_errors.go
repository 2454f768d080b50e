package persistence

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// errorBatch is the rows of the error log that are held at a time.
const errorBatch = 1000

// providerCalls are those whose subject is an identifier that the error log shows.
var providerCalls = []catalog.Call{importedCall, catalog.ListSOAP, catalog.ListREST, catalog.GetWSDL, catalog.GetOpenAPI}

// selectErrors gives a query that can be used more than once. A failed look-up in a registry names only a
// member's code, so it also gives the member of each such code.
func (s *Store) selectErrors(ctx context.Context, q legacydata.ErrorQuery) (db *gorm.DB, members map[catalog.ID]catalog.ID, err error) {
	db = s.read(ctx).Model(&errorRow{}).Where(within("last_seen", q.Window)).
		Where(covered(ctx, access.Operations, "subject")).Session(&gorm.Session{})
	lookUp := gorm.Expr("call NOT IN ? AND call <> ?", providerCalls, catalog.ListClients)
	var codes, ids, wanted []catalog.ID
	err = db.Where(lookUp).Distinct().Pluck("subject", &codes).Error
	if err == nil && len(codes) > 0 {
		err = s.read(ctx).Table("records r").Where("kind = 'member'").Where(visible(ctx, "r")).
			Order("active, id DESC").Pluck("id", &ids).Error
	}
	members = map[catalog.ID]catalog.ID{}
	for _, id := range ids { // if members share a code, the order makes the first active one win
		members[catalog.ID(id.Member().Code)] = id
	}
	if q.Under != "" {
		for _, code := range codes {
			member, known := members[code]
			if known && member.Under(q.Under) {
				wanted = append(wanted, code)
			}
		}
		db = db.Where("(? AND call IN ? OR ? AND subject IN ?)", under("subject", q.Under), providerCalls, lookUp, wanted).
			Session(&gorm.Session{})
	}
	return db, members, err
}

// CountErrors counts the rows of the error log that q selects, whatever its offset and limit.
func (s *Store) CountErrors(ctx context.Context, q legacydata.ErrorQuery) (rows int64, err error) {
	db, _, err := s.selectErrors(ctx, q)
	if err == nil {
		err = db.Count(&rows).Error
	}
	return rows, failed("count errors", err)
}

// Errors streams the error log. No connection is held while yield runs, so it may be slow.
func (s *Store) Errors(ctx context.Context, q legacydata.ErrorQuery, yield func(legacydata.Logged) error) error {
	selected, members, err := s.selectErrors(ctx, q)
	if err != nil {
		return failed("read errors", err)
	}
	var last errorRow
	for sent := int64(0); q.Limit == 0 || sent < q.Limit; sent += errorBatch {
		db := selected.Order("last_seen, id").Limit(errorBatch)
		if q.Limit > 0 {
			db = db.Limit(int(min(q.Limit-sent, errorBatch)))
		}
		if sent == 0 {
			db = db.Offset(int(q.Offset))
		} else {
			db = db.Where("last_seen >= ? AND (last_seen > ? OR id > ?)", last.LastSeen, last.LastSeen, last.ID)
		}
		var rows []errorRow
		if err := db.Find(&rows).Error; err != nil {
			return failed("read errors", err)
		}
		for _, last = range rows {
			question := runstate.Question{Source: catalog.Source{Call: last.Call, Subject: last.Subject}, Server: last.Server}
			row := legacydata.Logged{
				ID: last.ID, Created: last.LastSeen.time(), Question: question, Cause: last.Fault.Cause, Imported: last.Fault.Imported,
			}
			if slices.Contains(providerCalls, last.Call) {
				row.About = last.Subject
			} else if last.Call != catalog.ListClients {
				row.About = members[last.Subject]
			}
			if err := yield(row); err != nil {
				return err
			}
		}
		if len(rows) < errorBatch {
			break
		}
	}
	return nil
}
