package persistence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

type noticeRow struct {
	ID     catalog.ID     `gorm:"primaryKey"`
	Digest catalog.Digest `gorm:"primaryKey"`
	Time   micros
	Notice annotation.Notice `gorm:"serializer:json"`
}

func (noticeRow) TableName() string { return "notices" }

// Annotations gives a record's annotations, with their last author and their notices, to a
// caller who may edit them.
func (s *Store) Annotations(ctx context.Context, id catalog.ID) (annotation.Sheet, error) {
	record, err := annotatable(ctx, s.read(ctx), id)
	if err != nil {
		return annotation.Sheet{}, err
	}
	return sheetOf(s.read(ctx), record)
}

// Annotate edits a record's annotations, and logs the edit unless it changes nothing. It can return the errors of
// package annotation, and errkind.ErrNotFound.
func (s *Store) Annotate(ctx context.Context, id catalog.ID, edit annotation.Edit) (sheet annotation.Sheet, err error) {
	err = s.write(ctx, func(w *writer) error {
		record, err := annotatable(ctx, w.DB, id)
		switch {
		case err != nil:
			return err
		case !record.Active():
			return annotation.ErrRemoved
		case !edit.Matches(record.Annotations):
			return annotation.ErrStale
		}
		edited, err := edit.Apply(record.Annotations)
		if err != nil {
			return err
		}
		if edited.Successor == id {
			return annotation.Refusal{"successor": "a service cannot succeed itself: name the one that takes its place"}
		}
		bans, err := loadBans(w.DB)
		if err != nil {
			return err
		}
		refusal := bans.Refusal(edit, catalog.Record{ID: id, Annotations: edited})
		if len(refusal) > 0 {
			return refusal
		}
		if err := w.log(w.annotate(&record, edited, edit.By(access.From(ctx).Client))); err != nil {
			return err
		}
		sheet, err = sheetOf(w.DB, record)
		return err
	})
	return sheet, err
}

// annotate sets a record's annotations. It returns the entry to log, or none if nothing differs. The record's own
// stamps do not move.
func (w *writer) annotate(record *catalog.Record, edited catalog.Annotations, author string) []catalog.Change {
	fields := annotation.Differences(record.Annotations, edited)
	if len(fields) == 0 {
		return nil
	}
	edited.Changed = w.now
	record.Annotations = edited
	return []catalog.Change{{Time: w.now, Kind: record.Kind, Op: catalog.Changed, ID: record.ID, Fields: fields, Author: author, Data: *record}}
}

// annotatable loads a record that the caller may edit. The scope is checked first, so that
// the answer does not tell what exists outside it.
func annotatable(ctx context.Context, db *gorm.DB, id catalog.ID) (catalog.Record, error) {
	switch {
	case !access.From(ctx).Covers(access.Annotate, id):
		return catalog.Record{}, annotation.ErrForbidden
	case !annotation.Takes(id.Kind()):
		return catalog.Record{}, annotation.ErrKind
	}
	records, err := findRecords(db, queries.Query{IDs: []catalog.ID{id}, Removed: true})
	if err == nil && len(records) == 0 {
		err = errkind.ErrNotFound
	}
	if err != nil {
		return catalog.Record{}, fmt.Errorf("%s: %w", id, err)
	}
	return records[0], nil
}

func sheetOf(db *gorm.DB, record catalog.Record) (annotation.Sheet, error) {
	var rows []noticeRow
	err1 := db.Where("id = ?", record.ID).Order("time DESC, digest").Find(&rows).Error
	authors, err2 := lastAuthors(db, []catalog.Record{record})
	notices := convert(rows, func(r noticeRow) annotation.Notice {
		r.Notice.Time = r.Time.time()
		return r.Notice
	})
	return annotation.Sheet{ID: record.ID, Annotations: record.Annotations, Author: authors[record.ID], Notices: notices},
		failed("read annotations", errors.Join(err1, err2))
}

// lastAuthors returns who last edited each record's annotations.
func lastAuthors(db *gorm.DB, records []catalog.Record) (map[catalog.ID]string, error) {
	var (
		edited  []catalog.ID
		id      catalog.ID
		author  string
		authors = map[catalog.ID]string{}
	)
	for _, r := range records {
		if !r.Annotations.Changed.IsZero() {
			edited = append(edited, r.ID)
		}
	}
	return authors, inBatches(edited, func(batch []catalog.ID) error {
		entries := db.Table("changes").Select("id, author").Where("id IN ? AND author <> '' AND fields LIKE '%annotations%'", batch).Order("seq")
		return eachRow(entries, func() { authors[id] = author }, &id, &author)
	})
}

// notify stores notices for the authors of a record's annotations. It blanks every text that secret matches.
func (w *writer) notify(id catalog.ID, notices []annotation.Notice, secret func(string) bool) error {
	rows := convert(notices, func(n annotation.Notice) noticeRow {
		n = blankNotice(n, secret)
		n.Time = time.Time{}
		text, _ := json.Marshal(n) // plain data cannot fail to encode
		return noticeRow{id, catalog.DigestOf(text), microsOf(w.now), n}
	})
	return upsert(w.DB, lastOfEach(rows, func(r noticeRow) catalog.Digest { return r.Digest }))
}

func blankNotice(n annotation.Notice, secret func(string) bool) annotation.Notice {
	for _, text := range []*string{&n.Value, &n.Reason} {
		if *text != "" && secret(*text) {
			*text = redaction.Placeholder
		}
	}
	n.Author = redaction.BlankAuthor(n.Author, secret)
	return n
}

// eraseNotices blanks the secret texts in the notices that a query selects, and counts those notices. Each is deleted
// and stored again, because the secret could be guessed from the old row's digest.
func (w *writer) eraseNotices(among *gorm.DB, secret func(string) bool) (erased int, err error) {
	var rows []noticeRow
	if err := among.Find(&rows).Error; err != nil {
		return 0, err
	}
	for _, row := range rows {
		if blankNotice(row.Notice, secret) == row.Notice {
			continue
		}
		if err := w.Delete(&row).Error; err != nil {
			return 0, err
		}
		if err := w.notify(row.ID, []annotation.Notice{row.Notice}, secret); err != nil {
			return 0, err
		}
		erased++
	}
	return erased, nil
}
