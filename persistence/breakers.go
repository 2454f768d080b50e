package persistence

import (
	"context"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

type breakerRow struct {
	Key      string `gorm:"primaryKey"`
	Failures int
	Opened   micros
	Tried    []catalog.ID `gorm:"serializer:json"`
}

func (breakerRow) TableName() string { return "breakers" }

func (r breakerRow) breaker() faults.Breaker {
	return faults.Breaker{Key: r.Key, Failures: r.Failures, Opened: r.Opened.time(), Tried: r.Tried}
}

// Breakers gives those that have counted a failure.
func (s *Store) Breakers(ctx context.Context) ([]faults.Breaker, error) {
	var rows []breakerRow
	err := s.read(ctx).Order("key").Find(&rows).Error
	return convert(rows, breakerRow.breaker), failed("read breakers", err)
}

// CountCalls applies to the stored breakers what calls outside any run have learnt.
func (s *Store) CountCalls(ctx context.Context, events []faults.BreakerEvent) error {
	if len(events) == 0 {
		return nil
	}
	return failed("count a call", s.write(ctx, func(w *writer) error { return w.applyBreakerEvents(events, s.Now()) }))
}

// SaveBreaker replaces a stored breaker, and so discards what others have counted meanwhile. CountCalls does not.
func (s *Store) SaveBreaker(ctx context.Context, b faults.Breaker) error {
	return failed("save a breaker", s.write(ctx, func(w *writer) error { return w.saveBreaker(b) }))
}

func (w *writer) applyBreakerEvents(events []faults.BreakerEvent, now time.Time) error {
	return inBatches(events, func(batch []faults.BreakerEvent) error {
		var rows []breakerRow
		keys := convert(batch, func(e faults.BreakerEvent) string { return e.Key })
		if err := w.Where("key IN ?", keys).Find(&rows).Error; err != nil {
			return err
		}
		breakers := map[string]faults.Breaker{}
		for _, row := range rows {
			breakers[row.Key] = row.breaker()
		}
		for _, event := range batch {
			breaker, stored := breakers[event.Key]
			if stored || event.Kind == faults.CallFailed { // a healthy server has no row, and needs no write
				breaker.Apply(event, now)
				breakers[event.Key] = breaker
			}
		}
		for _, breaker := range breakers {
			if err := w.saveBreaker(breaker); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *writer) saveBreaker(b faults.Breaker) error {
	if b.Failures == 0 {
		return w.Where("key = ?", b.Key).Delete(&breakerRow{}).Error
	}
	return upsert(w.DB, []breakerRow{{b.Key, b.Failures, microsOf(b.Opened), append([]catalog.ID{}, b.Tried...)}})
}
