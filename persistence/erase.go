package persistence

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

// A blanker gives an entry's record and author without what is redacted, and reports whether they had any of it.
type blanker func(r catalog.Record, author string) (blanked catalog.Record, blankedAuthor string, had bool)

// blankHistory rewrites the entries of a record that blank changes, and gives their marks and their number.
func (w *writer) blankHistory(id catalog.ID, blank blanker) (marks []catalog.Redaction, entries int, err error) {
	var rows []changeRow
	if err := w.Select("seq, author, data").Where("id = ?", id).Order("seq").Find(&rows).Error; err != nil {
		return nil, 0, err
	}
	for _, row := range rows {
		var r catalog.Record
		if err := json.Unmarshal([]byte(row.Data), &r); err != nil {
			return nil, 0, err
		}
		r, author, had := blank(r, row.Author)
		if !had {
			continue
		}
		data, err := json.Marshal(r)
		if err != nil {
			return nil, 0, err
		}
		err = w.Exec("UPDATE changes SET description = ?, author = ?, data = ? WHERE seq = ?", r.Description, author, string(data), row.Seq).Error
		if err != nil {
			return nil, 0, err
		}
		marks = append(marks, r.Redacted...)
		entries++
	}
	return marks, entries, nil
}

// eraseDescriptions deletes documents with all that was derived from them, and counts those that there were.
func (w *writer) eraseDescriptions(digests []catalog.Digest) (int, error) {
	for _, digest := range digests {
		if err := w.unindexDescription(digest); err != nil {
			return 0, err
		}
	}
	if err := w.Exec("UPDATE external_ids SET digest = '' WHERE digest IN ?", digests).Error; err != nil {
		return 0, err
	}
	if err := w.Exec("DELETE FROM links WHERE digest IN ?", digests).Error; err != nil {
		return 0, err
	}
	if err := w.eraseDerived(digests); err != nil {
		return 0, err
	}
	deleted := w.Where("digest IN ?", digests).Delete(&descriptionRow{})
	return int(deleted.RowsAffected), deleted.Error
}

// followRedactions is a mirror's part: once it has logged a record, it erases from its own history what the record's new marks name.
func (w *writer) followRedactions(old, r catalog.Record) error {
	for _, mark := range r.Redacted {
		var err error
		switch {
		case slices.ContainsFunc(old.Redacted, mark.Same):
		case mark.Field == redaction.Name:
			err = w.followName(r, mark)
		case mark.Description != "":
			err = w.followDescription(r.ID, mark)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// followName erases every earlier text and author of a record, since a mirror is never told which name was redacted.
func (w *writer) followName(r catalog.Record, mark catalog.Redaction) error {
	earlier := redaction.Lacks(r)
	_, _, err := w.blankHistory(r.ID, func(past catalog.Record, author string) (catalog.Record, string, bool) {
		past, had := redaction.BlankTexts(past, earlier)
		blankedAuthor := redaction.OnlyLastClient(author)
		return redaction.Marked(past, mark), blankedAuthor, had || blankedAuthor != author
	})
	if err != nil {
		return err
	}
	if err := w.eraseActs(r.ID); err != nil {
		return err
	}
	_, err = w.eraseNotices(w.Where("id = ?", r.ID), earlier)
	return err
}

func (w *writer) followDescription(id catalog.ID, mark catalog.Redaction) error {
	ban := redaction.Ban{Time: mark.Time, Digests: []catalog.Digest{mark.Description}}
	if _, err := w.eraseDescriptions(ban.Digests); err != nil {
		return err
	}
	_, _, err := w.blankHistory(id, func(past catalog.Record, author string) (catalog.Record, string, bool) {
		past, had := ban.Blank(past)
		return past, author, had
	})
	return err
}

// scrub takes what was erased out of SQLite's files: the log of writes holds the old pages, and
// the database does until the new ones are copied in. It reports whether readers let it finish.
func (s *Store) scrub(ctx context.Context) bool {
	if s.engine.types().Postgres {
		return true
	}
	var busy, pages, copied int
	err := s.writer.WithContext(ctx).Raw("PRAGMA wal_checkpoint(TRUNCATE)").Row().Scan(&busy, &pages, &copied)
	return err == nil && busy == 0
}
