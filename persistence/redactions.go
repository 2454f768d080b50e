package persistence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

type redactionRow struct {
	Number int64          `gorm:"primaryKey;autoIncrement:false"`
	Act    redaction.Act  `gorm:"serializer:json"`
	Ban    *redaction.Ban `gorm:"serializer:json"`
}

func (redactionRow) TableName() string { return "redactions" }

// Redact erases a description or a name from the present records, from history and from search. It logs the fact for
// those who keep copies, and keeps later runs from storing the content again. Its errors include errkind.ErrNotFound
// and redaction.ErrRefused.
func (s *Store) Redact(ctx context.Context, reader *description.Reader, request redaction.Request) (act redaction.Act, err error) {
	act = redaction.Act{
		Author: access.From(ctx).Client, Description: catalog.Digest(strings.ToLower(string(request.Description))),
		ID: request.ID, Reason: request.Reason,
	}
	var ban *redaction.Ban
	switch {
	case !access.From(ctx).Admin:
		err = fmt.Errorf("%w: only the administrator may", redaction.ErrRefused)
	case act.Description != "" && request.ID == "" && request.Text == "":
		act.Field = redaction.Description
		ban, err = s.banDescription(ctx, reader, act.Description)
	case act.Description == "" && request.ID != "":
		act.Field = redaction.Name
		ban, err = s.banName(ctx, request)
	default:
		err = fmt.Errorf("%w: give either description, or id with an optional text", redaction.ErrRefused)
	}
	if err != nil {
		return act, err
	}
	if ban.Phrase.In(act.Reason) {
		act.Reason = "(left out, since it quoted the name)"
	}
	if err := s.write(ctx, func(w *writer) error { return w.redact(&act, ban) }); err != nil {
		return act, err
	}
	if !s.scrub(context.WithoutCancel(ctx)) {
		act.Warning = "A long read kept SQLite's write-ahead log in use, so the files may still hold the content: " +
			"stop and start every xrcat on this database."
	}
	return act, nil
}

// banDescription makes a ban on a document and on all stored ones of the same meaning. It may have to read every
// document that was stored under other noise rules, so it runs before the head of the log is locked.
func (s *Store) banDescription(ctx context.Context, reader *description.Reader, digest catalog.Digest) (*redaction.Ban, error) {
	doc, err := s.Description(ctx, digest)
	if errors.Is(err, errkind.ErrNotFound) {
		return nil, fmt.Errorf("%w; it was never stored, or is redacted already", err)
	}
	if err != nil {
		return nil, err
	}
	if doc.ImportedBy != "" {
		return nil, fmt.Errorf("%w: that is the copy of a description's imports; redact %s, which erases both", redaction.ErrRefused, doc.ImportedBy)
	}
	ban := redaction.OfDescription(doc, reader)
	return ban, failed("find descriptions of the same meaning", extendBan(s.read(ctx), ban, true))
}

func (s *Store) banName(ctx context.Context, request redaction.Request) (*redaction.Ban, error) {
	r, err := s.Record(ctx, request.ID)
	if err != nil {
		return nil, err
	}
	ban := redaction.OfName(r, cmp.Or(request.Text, r.Name))
	switch {
	case r.Kind == catalog.KindService && request.Text == "" || r.Kind == catalog.KindServer:
		err = fmt.Errorf("%w: a %s has no name; give a member, a subsystem or an organisation", redaction.ErrRefused, r.Kind)
	case ban.Phrase.Words == 0:
		err = fmt.Errorf("%w: there is no name with a letter or a digit; give an earlier name as text", redaction.ErrRefused)
	}
	return ban, err
}

// redact carries out a ban, and fills in the act with what was erased.
func (w *writer) redact(act *redaction.Act, ban *redaction.Ban) error {
	act.Time, ban.Time = w.now, w.now
	erase := w.eraseMeaning
	if act.Field == redaction.Name {
		erase = w.eraseName
	}
	suspects, erased, err := erase(ban)
	if err != nil {
		return err
	}
	if act.Field == redaction.Description {
		act.Documents = erased
	}
	changes, err := w.blankRecords(act, ban, suspects)
	if err != nil {
		return err
	}
	if act.Entries+erased == 0 {
		return fmt.Errorf("%w: that is nowhere in the record's history, or is redacted already; a text must be whole words", redaction.ErrRefused)
	}
	if err := w.log(changes); err != nil {
		return err
	}
	if err := w.Raw("SELECT coalesce(max(number), 0) + 1 FROM redactions").Row().Scan(&act.Number); err != nil {
		return err
	}
	if err := w.audit(act.Audit()); err != nil {
		return err
	}
	return w.Create(&redactionRow{act.Number, *act, ban}).Error
}

// eraseMeaning deletes the documents that a ban covers. It returns the records that have had one, and the number
// deleted.
func (w *writer) eraseMeaning(ban *redaction.Ban) (suspects []catalog.ID, erased int, err error) {
	if err := extendBan(w.DB, ban, false); err != nil { // a run may have stored more since banDescription
		return nil, 0, err
	}
	err = w.Model(&changeRow{}).Where("description IN ? AND description <> ''", ban.Digests).Distinct().Pluck("id", &suspects).Error
	if err != nil {
		return nil, 0, err
	}
	erased, err = w.eraseDescriptions(ban.Digests)
	return suspects, erased, err
}

// blankRecords rewrites the history of each suspect that has had the banned content, and counts it in the act. It
// returns the log entries that announce the redaction.
func (w *writer) blankRecords(act *redaction.Act, ban *redaction.Ban, suspects []catalog.ID) (changes []catalog.Change, err error) {
	slices.Sort(suspects)
	act.Records = []catalog.ID{}
	blank := func(r catalog.Record, author string) (catalog.Record, string, bool) {
		r, had := ban.Blank(r)
		blankedAuthor := redaction.BlankAuthor(author, ban.Phrase.In)
		if blankedAuthor != author {
			return redaction.Marked(r, catalog.Redaction{Field: redaction.Name, Time: ban.Time}), blankedAuthor, true
		}
		return r, author, had
	}
	err = inBatches(slices.Compact(suspects), func(batch []catalog.ID) error {
		records, err := findRecords(w.DB, queries.Query{IDs: batch, Removed: true})
		if err != nil {
			return err
		}
		for _, r := range records {
			marks, entries, err := w.blankHistory(r.ID, blank)
			if err != nil {
				return err
			}
			if entries > 0 {
				act.Records = append(act.Records, r.ID)
				act.Entries += entries
				changes = append(changes, w.announce(r, ban, marks, act.Author))
			}
		}
		return nil
	})
	return changes, err
}

// announce makes the log entry that tells readers of a redaction. The record's stamps move only if its present version
// changes.
func (w *writer) announce(old catalog.Record, ban *redaction.Ban, marks []catalog.Redaction, author string) catalog.Change {
	r, _ := ban.Blank(old)
	r = redaction.Marked(r, slices.DeleteFunc(marks, func(m catalog.Redaction) bool { return !m.Time.Equal(ban.Time) })...)
	fields := catalog.Differences(old, r)
	if len(fields) > 0 {
		r.Changed = w.now
	}
	if r.Description != old.Description {
		r.DescriptionChanged = w.now
	}
	if len(annotation.Differences(old.Annotations, r.Annotations)) > 0 {
		fields = append(fields, "annotations")
		r.Annotations.Changed = w.now
	}
	fields = append(fields, redaction.Field)
	return catalog.Change{Time: w.now, Kind: r.Kind, ID: r.ID, Op: catalog.Changed, Fields: fields, Author: author, Data: r}
}

// Redactions returns up to limit redactions, newest first. They start below the number before, or at the latest if that
// is 0. Only an administrator sees any.
func (s *Store) Redactions(ctx context.Context, before int64, limit int) ([]redaction.Act, error) {
	if !access.From(ctx).Admin {
		return nil, nil
	}
	var rows []redactionRow
	err := s.read(ctx).Omit("ban").Where("number < ?", cmp.Or(before, 1<<62)).Order("number DESC").Limit(limit).Find(&rows).Error
	return convert(rows, func(r redactionRow) redaction.Act { return r.Act }), failed("read redactions", err)
}
