package persistence

import (
	"cmp"
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// CheckUsedBy refuses a caller without the scope for usage, and a consumer that neither the catalogue nor the counts know.
// A mistyped consumer would otherwise look like one whose services never change.
func (s *Store) CheckUsedBy(ctx context.Context, consumers []catalog.ID) error {
	if len(consumers) > 0 && !access.From(ctx).Has(access.Usage) {
		return errkind.New(errkind.ErrForbidden, "used_by needs the scope %s: ask the catalogue's administrator for it", access.Usage)
	}
	for _, consumer := range consumers {
		if err := queries.CheckConsumer(consumer); err != nil {
			return errkind.New(errkind.ErrInvalid, "used_by: %w", err)
		}
		known, err := s.KnowsOfUsage(ctx, consumer)
		if err != nil {
			return err
		}
		if !known {
			return errkind.New(errkind.ErrInvalid,
				"used_by: %s is not in the catalogue and has made no calls: check its spelling and letter case", consumer)
		}
	}
	return nil
}

// KnowsOfUsage reports whether the caller can see an identifier in the catalogue, or at either end of a call.
func (s *Store) KnowsOfUsage(ctx context.Context, id catalog.ID) (known bool, err error) {
	err = s.read(ctx).Raw(`SELECT EXISTS (SELECT 1 FROM records r WHERE ? AND ?)
		OR EXISTS (SELECT 1 FROM usage_series s WHERE ? AND ?) OR EXISTS (SELECT 1 FROM usage_series s WHERE ? AND ?)`,
		under("r.id", id), visible(ctx, "r"), under("s.consumer", id), visibleSeries(ctx), under("s.service", id), visibleSeries(ctx),
	).Scan(&known).Error
	return known, failed("look for an identifier", err)
}

// usedBy selects the id of each service that consumers call, when that was first learnt, and the first day of the calls.
func usedBy(ctx context.Context, consumers []catalog.ID) clause.Expr {
	return gorm.Expr(`SELECT r.id, min(s.learnt) AS learnt, min(s.first_day) AS first_day FROM usage_series s CROSS JOIN records r
		WHERE s.operation = '' AND ? AND ? AND `+namesRecord+` GROUP BY r.id`, under("s.consumer", consumers...), visibleSeries(ctx))
}

// UsedServices gives the catalogue's services that any of the consumers calls, as far as the caller may see, in order.
func (s *Store) UsedServices(ctx context.Context, consumers []catalog.ID) ([]usage.Used, error) {
	var rows []struct {
		ID       catalog.ID
		Learnt   micros
		FirstDay usage.Day
	}
	err := s.read(ctx).Raw("? ORDER BY r.id", usedBy(ctx, consumers)).Scan(&rows).Error
	used := make([]usage.Used, len(rows))
	for i, row := range rows {
		used[i] = usage.Used{Service: row.ID, Learnt: row.Learnt.time(), From: (row.FirstDay - usage.LateDays).Start()}
	}
	return used, failed("read usage", err)
}

// changesUsedBy is Changes for a filter with UsedBy.
// Usage can be read long after a change. So the entries that the reader has passed come first, if their service is newly learnt.
func (s *Store) changesUsedBy(ctx context.Context, after queries.Cursor, filter queries.Filter, limit int) (queries.Page, error) {
	page := queries.Page{Changes: []catalog.Change{}, Cursor: after}
	if err := s.CheckUsedBy(ctx, filter.UsedBy); err != nil {
		return page, err
	}
	head, err1 := s.Head(ctx)
	learnt, err2 := lastLearnt(s.read(ctx))
	if err := cmp.Or(err1, err2); err != nil {
		return page, err
	}
	if head.Seq <= after.Seq && head != after.Entry() {
		return page, queries.ErrGone
	}
	unlearnt := int64(learnt) + 1
	if after.Learnt == 0 { // the reader begins to follow here
		page.Cursor.Start = after.Seq
	} else if after.Learnt < unlearnt {
		late, err := s.lateEntries(ctx, after, filter, learnt, limit+1)
		if err != nil {
			return page, failed("read the log", err)
		}
		for _, e := range late[:min(len(late), limit)] {
			page.Changes = append(page.Changes, e.Change)
			page.Cursor.Learnt, page.Cursor.Late = e.learnt, e.Seq
		}
		if len(late) > limit {
			page.More = true
			return page, nil
		}
	}
	page.Cursor.Learnt, page.Cursor.Late = unlearnt, 0

	// A service that is learnt while this page is read waits for the next, which gives all its entries as late ones.
	room := limit - len(page.Changes)
	used := gorm.Expr("c.id IN (SELECT id FROM (?) used WHERE learnt <= ?)", usedBy(ctx, filter.UsedBy), learnt)
	others := filter
	others.UsedBy = nil
	db := s.selectChanges(ctx, unnamed(filter)).Where(anyOf(append(namedBy(ctx, others), used)))
	rows, err := scanChanges(ctx, db.Where("c.seq > ? AND c.seq <= ?", after.Seq, head.Seq).Order("c.seq").Limit(room+1))
	for _, e := range rows[:min(len(rows), room)] {
		page.Changes = append(page.Changes, e.Change)
		page.Cursor.Seq, page.Cursor.Nonce = e.Seq, e.nonce
	}
	page.More = len(rows) > room
	if !page.More {
		page.Cursor.Seq, page.Cursor.Nonce = head.Seq, head.Nonce
	}
	return page, failed("read the log", err)
}

// unnamed gives a filter without the fields that name records.
func unnamed(filter queries.Filter) queries.Filter {
	filter.ID = ""
	filter.IDs, filter.Under, filter.UsedBy = nil, nil, nil
	return filter
}

type lateEntry struct {
	catalog.Change
	learnt int64
}

// lateEntries gives the entries that a reader passed before their service was learnt, in the order of that and then of their seq.
func (s *Store) lateEntries(ctx context.Context, after queries.Cursor, filter queries.Filter, until micros, limit int) ([]lateEntry, error) {
	const microsPerDay = int64(24 * time.Hour / time.Microsecond)
	db := s.selectChanges(ctx, unnamed(filter)).Joins("JOIN (?) used ON used.id = c.id", usedBy(ctx, filter.UsedBy)).
		Where("used.learnt BETWEEN ? AND ? AND (used.learnt > ? OR c.seq > ?)", after.Learnt, until, after.Learnt, after.Late).
		Where("c.seq > ? AND c.seq <= ?", after.Start, after.Seq).
		Where("c.time >= (used.first_day - ?) * ?", usage.LateDays, microsPerDay)
	filter.UsedBy = nil
	if named := namedBy(ctx, filter); len(named) > 0 { // the reader has had these already
		db = db.Where("NOT ?", anyOf(named))
	}
	var found []struct{ Seq, Learnt int64 }
	if err := db.Select("c.seq, used.learnt").Order("used.learnt, c.seq").Limit(limit).Scan(&found).Error; err != nil {
		return nil, err
	}
	late := make([]lateEntry, len(found))
	places := map[int64]int{}
	seqs := make([]int64, len(found))
	for i, f := range found {
		places[f.Seq] = i
		seqs[i] = f.Seq
	}
	err := inBatches(seqs, func(batch []int64) error {
		rows, err := scanChanges(ctx, s.selectChanges(ctx, queries.Filter{}).Where("c.seq IN ?", batch))
		for _, row := range rows {
			late[places[row.Seq]] = lateEntry{row.Change, found[places[row.Seq]].Learnt}
		}
		return err
	})
	return late, err
}
