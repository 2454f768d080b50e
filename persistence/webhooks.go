package persistence

import (
	"context"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

type webhookRow struct {
	ID       string `gorm:"primaryKey"`
	Name     string
	URL      string
	Filters  queries.Filter `gorm:"serializer:json"`
	Created  micros
	Secrets  []webhookstate.Secret `gorm:"serializer:json"`
	Position string
	Progress webhookstate.Progress `gorm:"serializer:json"`
}

func (webhookRow) TableName() string { return "webhooks" }

func webhookRowOf(h webhookstate.Hook) *webhookRow {
	return &webhookRow{h.ID, h.Name, h.URL, h.Filter, microsOf(h.Created), h.Secrets, h.Cursor, h.Progress}
}

func (r webhookRow) hook() webhookstate.Hook {
	return webhookstate.Hook{
		ID: r.ID, Name: r.Name, URL: r.URL, Filter: r.Filters, Created: r.Created.time(),
		Secrets: r.Secrets, Cursor: r.Position, Progress: r.Progress,
	}
}

// Webhooks gives those with the ids, or all, oldest first. Only an administrator sees any.
func (s *Store) Webhooks(ctx context.Context, ids ...string) ([]webhookstate.Hook, error) {
	if !access.From(ctx).Admin {
		return nil, nil
	}
	db := s.read(ctx).Order("created, id")
	if len(ids) > 0 {
		db = db.Where("id IN ?", ids)
	}
	var rows []webhookRow
	err := db.Find(&rows).Error
	return convert(rows, webhookRow.hook), failed("read the webhooks", err)
}

// AddWebhook stores a new one.
func (s *Store) AddWebhook(ctx context.Context, h webhookstate.Hook) error {
	return failed("add a webhook", s.write(ctx, func(w *writer) error { return w.Create(webhookRowOf(h)).Error }))
}

// EditWebhook changes one, with no other writer between the reading and the writing.
func (s *Store) EditWebhook(ctx context.Context, id string, edit func(*webhookstate.Hook)) (h webhookstate.Hook, err error) {
	err = s.write(ctx, func(w *writer) error {
		var row webhookRow
		if err := w.Where("id = ?", id).Take(&row).Error; err != nil {
			return err
		}
		h = row.hook()
		edit(&h)
		return w.Save(webhookRowOf(h)).Error
	})
	return h, failed("change webhook "+id, err)
}

// DeleteWebhook forgets one, or gives errkind.ErrNotFound.
func (s *Store) DeleteWebhook(ctx context.Context, id string) error {
	return failed("delete webhook "+id, s.write(ctx, func(w *writer) error {
		result := w.Where("id = ?", id).Delete(&webhookRow{})
		if result.Error == nil && result.RowsAffected == 0 {
			return errkind.ErrNotFound
		}
		return result.Error
	}))
}
