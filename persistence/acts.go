package persistence

import (
	"context"
	"strings"

	"github.com/xrcat/xrcat/internal/model/access"
)

type actRow struct {
	ID                                 int64 `gorm:"primaryKey;autoIncrement:false"`
	Time                               micros
	Who, Origin, What, Object, Request string
}

func (actRow) TableName() string { return "acts" }

// RecordAct numbers, stamps and keeps a change that an administrator has made. It must hold no secret.
func (s *Store) RecordAct(ctx context.Context, act access.Act) error {
	object := strings.ToValidUTF8(strings.ReplaceAll(act.Object, "\x00", "\uFFFD"), "\uFFFD") // as PostgreSQL needs
	return failed("record an act", s.write(ctx, func(w *writer) error {
		row := actRow{Time: microsOf(w.now), Who: act.Who, Origin: act.From, What: act.What, Object: object, Request: act.Request}
		if err := w.Raw("SELECT coalesce(max(id), 0) + 1 FROM acts").Scan(&row.ID).Error; err != nil {
			return err
		}
		return w.Create(&row).Error
	}))
}

// Acts gives the administrator up to limit of them, newest first, from before an id or, with 0, from the latest.
func (s *Store) Acts(ctx context.Context, before int64, limit int) ([]access.Act, error) {
	db := s.read(ctx).Where("?", access.From(ctx).Admin).Order("id DESC").Limit(limit)
	if before > 0 {
		db = db.Where("id < ?", before)
	}
	var rows []actRow
	err := db.Find(&rows).Error
	return convert(rows, func(r actRow) access.Act {
		return access.Act{ID: r.ID, Time: r.Time.time(), Who: r.Who, From: r.Origin, What: r.What, Object: r.Object, Request: r.Request}
	}), failed("read the administrator's acts", err)
}
