package persistence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
)

type changeRow struct {
	Seq         int64 `gorm:"primaryKey;autoIncrement:false"`
	Nonce       int64
	Time        micros
	Kind        catalog.Kind
	ID          catalog.ID
	Op          catalog.Op
	Fields      string
	Breaking    bool
	Level       catalog.Level
	Author      string
	Active      bool
	Type        catalog.ServiceType
	Description catalog.Digest
	Data        string
}

func (changeRow) TableName() string { return "changes" }

// Head is the cursor of the latest entry. A read that follows shows at least that much.
func (s *Store) Head(ctx context.Context) (queries.Cursor, error) {
	var head queries.Cursor
	err := s.read(ctx).Raw("SELECT seq, nonce FROM head").Row().Scan(&head.Seq, &head.Nonce)
	return head, failed("read the head of the log", err)
}

// Since finds where a reader starts: after a cursor, at a time, "now", or at the beginning
// for "". It gives queries.ErrBadCursor for other text, and queries.ErrGone for a cursor that does
// not name an entry of this log.
func (s *Store) Since(ctx context.Context, since string) (queries.Cursor, error) {
	if since == "" {
		return s.cursorAt(ctx, 0)
	}
	if since == "now" {
		return s.Head(ctx)
	}
	t, err := queries.ParseTime(since)
	if err == nil {
		return s.cursorBefore(ctx, t)
	}
	given, err := queries.ParseCursor(since)
	if err != nil {
		return given, err
	}
	stored, err := s.cursorAt(ctx, given.Seq)
	if errors.Is(err, errkind.ErrNotFound) || err == nil && stored != given.Entry() {
		return given, queries.ErrGone
	}
	return given, err
}

func (s *Store) cursorAt(ctx context.Context, seq int64) (cursor queries.Cursor, err error) {
	if seq == 0 {
		err = s.read(ctx).Table("head").Select("0 AS seq, origin AS nonce").Take(&cursor).Error
	} else {
		err = s.read(ctx).Table("changes").Select("seq, nonce").Where("seq = ?", seq).Take(&cursor).Error
	}
	return cursor, failed("read a cursor", err)
}

// cursorBefore first waits for any commit in progress, so that a client that polls by time cannot miss it.
func (s *Store) cursorBefore(ctx context.Context, t time.Time) (cursor queries.Cursor, err error) {
	if err := s.Settle(ctx); err != nil {
		return cursor, err
	}
	earlier := s.read(ctx).Table("changes").Select("seq, nonce").Where("time < ?", t.UnixMicro())
	err = earlier.Order("time DESC, seq DESC").Take(&cursor).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return s.cursorAt(ctx, 0)
	}
	return cursor, failed("find a time in the log", err)
}

// Changes gives up to limit entries after a cursor that Since or an earlier page gave.
func (s *Store) Changes(ctx context.Context, after queries.Cursor, filter queries.Filter, limit int) (queries.Page, error) {
	if len(filter.UsedBy) > 0 {
		return s.changesUsedBy(ctx, after, filter, limit)
	}
	after = after.Entry()
	// Entries up to the head are committed and stay, so no snapshot is needed.
	head, err := s.Head(ctx)
	page := queries.Page{Changes: []catalog.Change{}, Cursor: head}
	if err != nil || head == after {
		return page, err
	}
	if head.Seq <= after.Seq {
		return page, queries.ErrGone
	}
	return s.pages.share(ctx, head, pageKey{after, filter.Key(), limit}, func(ctx context.Context) (queries.Page, error) {
		selected := s.selectChanges(ctx, filter).Where(laterThan(ctx, filter, after.Seq)).Where("c.seq <= ?", head.Seq)
		rows, err := scanChanges(ctx, selected.Order("c.seq").Limit(limit+1))
		page.More = len(rows) > limit
		if page.More {
			rows = rows[:limit]
			page.Cursor = queries.Cursor{Seq: rows[limit-1].Seq, Nonce: rows[limit-1].nonce}
		}
		page.Changes = convert(rows, func(e entry) catalog.Change { return e.Change })
		return page, failed("read the log", err)
	})
}

// Latest gives up to limit entries, newest first, from before a seq or, with 0, from the end.
func (s *Store) Latest(ctx context.Context, before int64, filter queries.Filter, limit int) ([]catalog.Change, error) {
	if err := s.CheckUsedBy(ctx, filter.UsedBy); err != nil {
		return nil, err
	}
	floor, err := s.latestFloor(ctx, filter, limit)
	if err != nil {
		return nil, failed("read records", err)
	}
	latest := func() *gorm.DB {
		db := s.selectChanges(ctx, filter).Order("c.seq DESC").Limit(limit)
		if before > 0 {
			db = db.Where("c.seq < ?", before)
		}
		return db
	}
	var rows []entry
	if floor > 0 {
		rows, err = scanChanges(ctx, latest().Where(laterThan(ctx, filter, floor)))
	}
	if err == nil && len(rows) < limit { // the filter's other conditions can leave too few above the floor
		rows, err = scanChanges(ctx, latest())
	}
	return convert(rows, func(e entry) catalog.Change { return e.Change }), failed("read the log", err)
}

// Change gives one entry, and the record as it was before, which is zero for a creation.
func (s *Store) Change(ctx context.Context, seq int64) (change catalog.Change, before catalog.Record, err error) {
	rows, err := scanChanges(ctx, s.selectChanges(ctx, queries.Filter{}).Where("c.seq = ?", seq))
	if err == nil && len(rows) == 0 {
		err = errkind.ErrNotFound
	}
	if err != nil {
		return change, before, failed(fmt.Sprintf("read entry %d", seq), err)
	}
	earlier, err := s.Latest(ctx, seq, queries.History(rows[0].ID), 1)
	if len(earlier) > 0 {
		before = earlier[0].Data
	}
	return rows[0].Change, before, err
}

func (s *Store) selectChanges(ctx context.Context, f queries.Filter) *gorm.DB {
	table := "changes c"
	if isNarrow(f) && !s.engine.types().Postgres {
		table += " INDEXED BY changes_id" // SQLite does not know how few entries a member has
	}
	return s.read(ctx).Table(table).
		Select("c.seq, c.nonce, c.time, c.kind, c.id, c.op, c.fields, c.breaking, c.level, c.author, c.data").
		Where(visible(ctx, "c")).Where(selectedBy(ctx, f))
}

type entry struct {
	catalog.Change
	nonce int64
}

func scanChanges(ctx context.Context, db *gorm.DB) ([]entry, error) {
	rows, err := db.Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var entries []entry
	for rows.Next() {
		var (
			e      entry
			at     micros
			fields string
			data   []byte
		)
		if err := rows.Scan(&e.Seq, &e.nonce, &at, &e.Kind, &e.ID, &e.Op, &fields, &e.Breaking, &e.Level, &e.Author, &data); err != nil {
			return nil, err
		}
		e.Time = at.time()
		if fields != "" {
			e.Fields = strings.Split(fields, ",")
		}
		if err := json.Unmarshal(data, &e.Data); err != nil {
			return nil, err
		}
		hideClients(ctx, &e.Data)
		entries = append(entries, e)
	}
	return entries, rows.Err()
}
