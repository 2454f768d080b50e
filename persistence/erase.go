package persistence

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

// blankHistory rewrites the entries of a record that blank changes, and gives their marks and their number.
func (w *writer) blankHistory(id catalog.ID, blank func(catalog.Record) (catalog.Record, bool)) (marks []catalog.Redaction, entries int, err error) {
	var rows []changeRow
	if err := w.Select("seq, data").Where("id = ?", id).Order("seq").Find(&rows).Error; err != nil {
		return nil, 0, err
	}
	for _, row := range rows {
		var r catalog.Record
		if err := json.Unmarshal([]byte(row.Data), &r); err != nil {
			return nil, 0, err
		}
		r, had := blank(r)
		if !had {
			continue
		}
		data, err := json.Marshal(r)
		if err == nil {
			err = w.Exec("UPDATE changes SET description = ?, data = ? WHERE seq = ?", r.Description, string(data), row.Seq).Error
		}
		if err != nil {
			return nil, 0, err
		}
		marks, entries = append(marks, r.Redacted...), entries+1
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
	if err := w.eraseDerived(digests); err != nil {
		return 0, err
	}
	deleted := w.Where("digest IN ?", digests).Delete(&descriptionRow{})
	return int(deleted.RowsAffected), deleted.Error
}

// eraseExamples blanks the cut-over's examples that are secret, or were cut short and so may be.
func (w *writer) eraseExamples(secret func(string) bool) error {
	var rows []tallyRow
	if err := w.Find(&rows).Error; err != nil {
		return err
	}
	return upsert(w.DB, slices.DeleteFunc(rows, func(row tallyRow) bool {
		return !blankExamples(row.Tally.Examples, func(text string) bool { return secret(text) || strings.HasSuffix(text, "…") })
	}))
}

func blankExamples(examples []cutoverplan.Example, secret func(string) bool) (had bool) {
	for i := range examples {
		for _, text := range []*string{&examples[i].Path, &examples[i].Old, &examples[i].New} {
			if secret(*text) {
				*text, had = "(redacted)", true
			}
		}
	}
	return had
}

// followRedactions is a mirror's part: once it has logged a record, it erases from its own history
// what the record's new marks name. It reports whether there were any, and then scrub should follow the commit.
func (w *writer) followRedactions(old, r catalog.Record) (followed bool, err error) {
	for _, mark := range r.Redacted {
		if slices.ContainsFunc(old.Redacted, mark.Same) {
			continue
		}
		followed = true
		blank := func(past catalog.Record) (catalog.Record, bool) {
			past, had := redaction.BlankTexts(past, redaction.Lacks(r))
			return redaction.Marked(past, mark), had
		}
		if mark.Field == redaction.Description {
			ban := redaction.Ban{Time: mark.Time, Digests: []catalog.Digest{mark.Description}}
			if mark.Description == "" {
				continue
			}
			if _, err := w.eraseDescriptions(ban.Digests); err != nil {
				return false, err
			}
			blank = ban.Blank
		} else if err := w.eraseActs(r.ID); err != nil {
			return false, err
		}
		if _, _, err := w.blankHistory(r.ID, blank); err != nil {
			return false, err
		}
	}
	return followed, nil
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
