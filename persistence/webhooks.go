package persistence

import (
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

type webhookRow struct {
	ID           string `gorm:"primaryKey"`
	Name, URL    string
	Filters      queries.Filter `gorm:"serializer:json"`
	Format       webhookstate.Format
	Created      micros
	Secrets      []webhookstate.Secret `gorm:"serializer:json"`
	Watch, Owner string
	Mailbox      webhookstate.Mailbox `gorm:"serializer:json"`
	Matched      int64
	Progress     webhookstate.Progress `gorm:"serializer:json"`
}

func (webhookRow) TableName() string { return "webhooks" }

func webhookRowOf(h webhookstate.Hook) *webhookRow {
	return &webhookRow{
		ID: h.ID, Name: h.Name, URL: h.URL, Filters: h.Filter, Format: h.Format, Created: microsOf(h.Created),
		Secrets: append([]webhookstate.Secret{}, h.Secrets...),
		Watch:   h.Watch, Owner: h.Owner, Mailbox: h.Mailbox, Matched: h.Matched, Progress: h.Progress,
	}
}

// hook leaves out Cursor and Next, which findHooks works out from the queue.
func (r webhookRow) hook() webhookstate.Hook {
	return webhookstate.Hook{
		ID: r.ID, Name: r.Name, URL: r.URL, Filter: r.Filters, Format: r.Format, Created: r.Created.time(), Secrets: r.Secrets,
		Watch: r.Watch, Owner: r.Owner, Mailbox: r.Mailbox, Matched: r.Matched, Progress: r.Progress,
	}
}

// Webhooks gives those with the ids, or all, oldest first. Watches' webhooks are among them. Only an administrator sees any.
func (s *Store) Webhooks(ctx context.Context, ids ...string) ([]webhookstate.Hook, error) {
	if !access.From(ctx).Admin {
		return nil, nil
	}
	condition := gorm.Expr("format <> ?", webhookstate.Mail)
	if len(ids) > 0 {
		condition = gorm.Expr("? AND id IN ?", condition, ids)
	}
	hooks, err := findHooks(s.read(ctx), condition)
	return hooks, failed("read the webhooks", err)
}

// findHooks reads the hooks that meet a condition, each with its place in the log and its next message.
func findHooks(db *gorm.DB, condition clause.Expr) ([]webhookstate.Hook, error) {
	// The position is read before the queues. The other way round, a hook could seem to have passed what was queued in between.
	position, err := setting[deliverySetting](db, deliveryName)
	if err != nil {
		return nil, err
	}
	var rows []webhookRow
	if err := db.Where(condition).Order("created, id").Find(&rows).Error; err != nil {
		return nil, err
	}
	var hooks []webhookstate.Hook
	err = inBatches(rows, func(batch []webhookRow) error {
		placed, err := placeHooks(db, convert(batch, webhookRow.hook), position.Seq)
		hooks = append(hooks, placed...)
		return err
	})
	return hooks, err
}

// placeHooks fills in Next and Cursor. A hook has come as far as the first entry that waits for it, or else as far as matching has.
func placeHooks(db *gorm.DB, hooks []webhookstate.Hook, matched int64) ([]webhookstate.Hook, error) {
	ids := convert(hooks, func(h webhookstate.Hook) string { return h.ID })
	next, err := firstMessages(db, ids, 0)
	if err != nil {
		return nil, err
	}
	nextEntry, err := firstMessages(db, ids, 1)
	if err != nil {
		return nil, err
	}
	seqs := convert(hooks, func(h webhookstate.Hook) int64 {
		if waiting, ok := nextEntry[h.ID]; ok {
			return waiting.Seq - 1
		}
		return max(h.Matched, matched)
	})
	var cursors []queries.Cursor
	err = db.Raw("SELECT seq, nonce FROM changes WHERE seq IN ? UNION ALL SELECT 0, origin FROM head", seqs).Scan(&cursors).Error
	nonces := map[int64]int64{}
	for _, cursor := range cursors {
		nonces[cursor.Seq] = cursor.Nonce
	}
	for i, seq := range seqs {
		hooks[i].Next = next[hooks[i].ID]
		hooks[i].Cursor = queries.Cursor{Seq: seq, Nonce: nonces[seq]}.String()
	}
	return hooks, err
}

// AddWebhook stores a new one, which is sent the entries after its cursor.
func (s *Store) AddWebhook(ctx context.Context, h webhookstate.Hook) error {
	return failed("add a webhook", s.write(ctx, func(w *writer) error { return w.startHook(h) }))
}

// EditWebhook changes one, with no other writer between the reading and the writing.
func (s *Store) EditWebhook(ctx context.Context, id string, edit func(*webhookstate.Hook)) (h webhookstate.Hook, err error) {
	err = s.write(ctx, func(w *writer) error {
		before, err := findHook(w.DB, id)
		if err != nil {
			return err
		}
		edited := before
		edit(&edited)
		if err := w.saveHook(before, edited); err != nil {
			return err
		}
		h, err = findHook(w.DB, id)
		return err
	})
	return h, failed("change webhook "+id, err)
}

func findHook(db *gorm.DB, id string) (webhookstate.Hook, error) {
	hooks, err := findHooks(db, gorm.Expr("id = ?", id))
	if err != nil {
		return webhookstate.Hook{}, err
	}
	if len(hooks) == 0 {
		return webhookstate.Hook{}, errkind.ErrNotFound
	}
	return hooks[0], nil
}

// DeleteWebhook forgets one with its queue, or gives errkind.ErrNotFound.
func (s *Store) DeleteWebhook(ctx context.Context, id string) error {
	return failed("delete webhook "+id, s.write(ctx, func(w *writer) error {
		if _, err := findHook(w.DB, id); err != nil {
			return err
		}
		return w.deleteHooks(gorm.Expr("id = ?", id))
	}))
}

// saveHook stores an edit. A new cursor moves the hook, and a cleared Next gives up that message.
func (w *writer) saveHook(before, edited webhookstate.Hook) error {
	if edited.Cursor != before.Cursor {
		return w.startHook(edited)
	}
	if edited.Next != before.Next {
		if err := w.Delete(&messageRow{Number: before.Next.Number}).Error; err != nil {
			return err
		}
	}
	if err := w.Save(webhookRowOf(edited)).Error; err != nil {
		return err
	}
	return w.reviseHooks()
}

// startHook stores a hook so that it is next sent the entries after its cursor, or after the head if it has none.
// If matching has passed that place, it goes back there, and the other hooks sit out what they have had.
func (w *writer) startHook(h webhookstate.Hook) error {
	h.Matched = w.head.Seq
	if h.Cursor != "" {
		cursor, err := queries.ParseCursor(h.Cursor)
		if err != nil {
			return err
		}
		h.Matched = cursor.Seq
	}
	position, err := setting[deliverySetting](w.DB, deliveryName)
	if err != nil {
		return err
	}
	var others bool
	if err := w.Raw("SELECT EXISTS (SELECT 1 FROM webhooks WHERE id <> ?)", h.ID).Scan(&others).Error; err != nil {
		return err
	}
	if h.Matched < position.Seq {
		if err := w.Exec("UPDATE webhooks SET matched = ? WHERE matched < ?", position.Seq, position.Seq).Error; err != nil {
			return err
		}
	}
	if err := w.Where("hook = ? AND seq > 0", h.ID).Delete(&messageRow{}).Error; err != nil {
		return err
	}
	if err := upsert(w.DB, []*webhookRow{webhookRowOf(h)}); err != nil {
		return err
	}
	return w.editDelivery(func(d *deliverySetting) {
		if h.Matched < d.Seq || !others {
			d.Seq = h.Matched
		}
		if h.Cursor != "" || !others {
			d.Moves++
		}
	})
}

// deleteHooks forgets the hooks that meet a condition, with all that waits for them.
func (w *writer) deleteHooks(condition clause.Expr) error {
	for _, statement := range []string{
		"DELETE FROM outbox WHERE hook IN (SELECT id FROM webhooks WHERE ?)",
		"DELETE FROM told WHERE hook IN (SELECT id FROM webhooks WHERE ?)",
		"DELETE FROM webhooks WHERE ?",
	} {
		if err := w.Exec(statement, condition).Error; err != nil {
			return err
		}
	}
	return w.reviseHooks()
}
