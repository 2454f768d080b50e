package persistence

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

const deliveryName = "delivery"

// A deliverySetting is the stored part of a webhookstate.Position.
type deliverySetting struct {
	Seq      int64  `json:"seq"`
	Learnt   micros `json:"learnt"`
	Moves    int64  `json:"moves"`
	Revision int64  `json:"revision"`
}

type messageRow struct {
	Number int64 `gorm:"primaryKey"`
	webhookstate.Topic
	Seq    int64
	Level  catalog.Level
	ByUse  bool
	Run    int64
	Queued micros
}

func (messageRow) TableName() string { return "outbox" }

func (r messageRow) message() webhookstate.Message {
	return webhookstate.Message{
		Number: r.Number, Topic: r.Topic, Seq: r.Seq, Level: r.Level, ByUse: r.ByUse, Run: r.Run, Queued: r.Queued.time(),
	}
}

// editDelivery changes the position on behalf of a change to the hooks, and so raises the revision.
func (w *writer) editDelivery(edit func(*deliverySetting)) error {
	position, err := setting[deliverySetting](w.DB, deliveryName)
	if err != nil {
		return err
	}
	edit(&position)
	position.Revision++
	return upsert(w.DB, []settingRow[deliverySetting]{{deliveryName, position}})
}

// reviseHooks makes the process that delivers read the hooks and the watches again.
func (w *writer) reviseHooks() error { return w.editDelivery(func(*deliverySetting) {}) }

// DeliveryPosition says how far the log has been matched against the hooks.
func (s *Store) DeliveryPosition(ctx context.Context) (webhookstate.Position, error) {
	stored, err := setting[deliverySetting](s.read(ctx), deliveryName)
	if err != nil {
		return webhookstate.Position{}, failed("read how far the log is delivered", err)
	}
	position := webhookstate.Position{Learnt: stored.Learnt.time(), Moves: stored.Moves, Revision: stored.Revision}
	if err := s.read(ctx).Raw("SELECT last_run FROM head").Scan(&position.Run).Error; err != nil {
		return position, failed("read the latest run", err)
	}
	running, err := s.Running(ctx)
	if err != nil {
		return position, err
	}
	if running != nil { // it may have begun since the head was read
		position.Run = running.ID
		position.Running = true
	}
	learnt, err := lastLearnt(s.read(ctx))
	if err != nil {
		return position, failed("read usage", err)
	}
	position.LastLearnt = learnt.time()
	position.Cursor, err = s.cursorAt(ctx, stored.Seq)
	return position, err
}

// Enqueue stores what a round of matching found, and moves the position. It gives errkind.ErrStale
// if the position has been moved since the round began.
func (s *Store) Enqueue(ctx context.Context, batch webhookstate.Batch) error {
	return failed("queue messages", s.write(ctx, func(w *writer) error {
		position, err := setting[deliverySetting](w.DB, deliveryName)
		if err != nil {
			return err
		}
		if position.Seq != batch.From.Cursor.Seq || position.Moves != batch.From.Moves {
			return errkind.ErrStale
		}
		if position.Revision != batch.From.Revision {
			if err := w.dropOrphans(&batch); err != nil {
				return err
			}
		}
		if err := w.queue(batch.Messages...); err != nil {
			return err
		}
		if err := w.noteTold(batch.Told, batch.Ended); err != nil {
			return err
		}
		position.Seq = batch.To
		position.Learnt = microsOf(batch.Learnt)
		return upsert(w.DB, []settingRow[deliverySetting]{{deliveryName, position}})
	}))
}

// dropOrphans takes out of a batch what is for hooks that were deleted while it was matched.
func (w *writer) dropOrphans(batch *webhookstate.Batch) error {
	var ids []string
	if err := w.Model(&webhookRow{}).Pluck("id", &ids).Error; err != nil {
		return err
	}
	exists := make(map[string]bool, len(ids))
	for _, id := range ids {
		exists[id] = true
	}
	batch.Messages = slices.DeleteFunc(slices.Clone(batch.Messages), func(m webhookstate.Message) bool { return !exists[m.Hook] })
	batch.Told = slices.DeleteFunc(slices.Clone(batch.Told), func(t webhookstate.Topic) bool { return !exists[t.Hook] })
	return nil
}

func (w *writer) queue(messages ...webhookstate.Message) error {
	if len(messages) == 0 {
		return nil
	}
	return w.Create(convert(messages, func(m webhookstate.Message) messageRow {
		return messageRow{Topic: m.Topic, Seq: m.Seq, Level: m.Level, ByUse: m.ByUse, Run: m.Run, Queued: microsOf(w.now)}
	})).Error
}

func (w *writer) noteTold(told, ended []webhookstate.Topic) error {
	for _, topic := range ended {
		err := w.Exec("DELETE FROM told WHERE hook = ? AND kind = ? AND subject = ? AND detail = ?",
			topic.Hook, topic.Kind, topic.Subject, topic.Detail).Error
		if err != nil {
			return err
		}
	}
	if len(told) == 0 {
		return nil
	}
	return w.Table("told").Create(told).Error
}

// Told gives the lasting conditions that receivers have been told of. Only an administrator sees any.
func (s *Store) Told(ctx context.Context) (told []webhookstate.Topic, err error) {
	err = s.read(ctx).Table("told").Where("?", access.From(ctx).Admin).Order("hook, kind, subject, detail").Find(&told).Error
	return told, failed("read what receivers have been told", err)
}

// Backlog says for every hook whether messages wait for it. Only an administrator sees any.
func (s *Store) Backlog(ctx context.Context) (map[string]bool, error) {
	var (
		id      string
		waiting bool
		backlog = map[string]bool{}
	)
	hooks := s.read(ctx).Table("webhooks w").Select("w.id, EXISTS (SELECT 1 FROM outbox o WHERE o.hook = w.id)")
	err := eachRow(hooks.Where("?", access.From(ctx).Admin), func() { backlog[id] = waiting }, &id, &waiting)
	return backlog, failed("read the queues", err)
}

// Queued gives the first messages that wait for a hook, in order. Only an administrator sees any.
func (s *Store) Queued(ctx context.Context, hook string, limit int) ([]webhookstate.Message, error) {
	var rows []messageRow
	err := s.read(ctx).Where("? AND hook = ?", access.From(ctx).Admin, hook).Order("number").Limit(limit).Find(&rows).Error
	return convert(rows, messageRow.message), failed("read a queue", err)
}

// firstMessages gives, for each hook that has one, its first message whose seq is at least minSeq.
func firstMessages(db *gorm.DB, hooks []string, minSeq int64) (map[string]webhookstate.Message, error) {
	var rows []messageRow
	err := db.Where(`number IN (
		SELECT (SELECT o.number FROM outbox o WHERE o.hook = w.id AND o.seq >= ? ORDER BY o.number LIMIT 1)
		FROM webhooks w WHERE w.id IN ?)`, minSeq, hooks).Find(&rows).Error
	first := map[string]webhookstate.Message{}
	for _, row := range rows {
		first[row.Hook] = row.message()
	}
	return first, err
}

// NoteAttempt stores how the sending of a hook's first messages went, and takes them off its queue if they are done with.
// It does nothing if they have left the queue meanwhile, as when someone has skipped them or moved the hook.
func (s *Store) NoteAttempt(ctx context.Context, messages []webhookstate.Message, done bool, edit func(*webhookstate.Progress)) error {
	first, last := messages[0], messages[len(messages)-1]
	return failed("note a delivery", s.write(ctx, func(w *writer) error {
		var rows []webhookRow
		err := w.Select("id, progress").Where("id IN (SELECT hook FROM outbox WHERE number = ?)", first.Number).Find(&rows).Error
		if err != nil || len(rows) == 0 {
			return err
		}
		edit(&rows[0].Progress)
		if err := w.Select("progress").Updates(&rows[0]).Error; err != nil {
			return err
		}
		if !done {
			return nil
		}
		return w.Where("hook = ? AND number <= ?", first.Hook, last.Number).Delete(&messageRow{}).Error
	}))
}
