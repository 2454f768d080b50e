package persistence

import (
	"context"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/syncstate"
)

type pairRow struct {
	Pair                        string `gorm:"primaryKey"`
	LeftPosition, RightPosition string
}

func (pairRow) TableName() string { return "replication_pairs" }

type pairItemRow struct {
	Pair       string `gorm:"primaryKey"`
	Item       string `gorm:"primaryKey"`
	Unfinished bool
	Entry      syncstate.Entry `gorm:"serializer:json"`
}

func (pairItemRow) TableName() string { return "replication_items" }

// ReplicationPlace says how far a pair of catalogues has been read.
func (s *Store) ReplicationPlace(ctx context.Context, pair string) (syncstate.Place, error) {
	var row pairRow
	err := s.read(ctx).Where("pair = ?", pair).Limit(1).Find(&row).Error
	place := syncstate.Place{Started: row.Pair != "", Positions: [2]string{row.LeftPosition, row.RightPosition}}
	return place, failed("read the replicator's position", err)
}

// ReplicationEntries gives what the replicator knows of a pair's items. Only an administrator sees any.
func (s *Store) ReplicationEntries(ctx context.Context, pair string, q syncstate.Query) (entries []syncstate.Entry, err error) {
	if !access.From(ctx).Admin {
		return nil, nil
	}
	find := func(db *gorm.DB) error {
		var rows []pairItemRow
		err := db.Where("pair = ?", pair).Find(&rows).Error
		for _, row := range rows {
			row.Entry.Key = row.Item
			entries = append(entries, row.Entry)
		}
		return err
	}
	switch {
	case q.Keys != nil:
		err = inBatches(q.Keys, func(keys []string) error { return find(s.read(ctx).Where("item IN ?", keys)) })
	case q.Open:
		err = find(s.read(ctx).Where("unfinished"))
	default:
		err = find(s.read(ctx))
	}
	return entries, failed("read the replicator's items", err)
}

// SaveReplication stores one step of the replicator's progress, in one transaction.
func (s *Store) SaveReplication(ctx context.Context, pair string, u syncstate.Update) error {
	return failed("save the replicator's progress", s.write(ctx, func(w *writer) error {
		if err := checkLock(ctx, w.DB); err != nil {
			return err
		}
		if u.Place != nil {
			if err := upsert(w.DB, []pairRow{{pair, u.Place.Positions[0], u.Place.Positions[1]}}); err != nil {
				return err
			}
		}
		rows := convert(u.Entries, func(e syncstate.Entry) pairItemRow { return pairItemRow{pair, e.Key, e.Open != nil, e} })
		if err := upsert(w.DB, rows); err != nil {
			return err
		}
		return inBatches(u.Forget, func(keys []string) error {
			return w.Where("pair = ? AND item IN ?", pair, keys).Delete(&pairItemRow{}).Error
		})
	}))
}
