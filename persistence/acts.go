package persistence

import (
	"context"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/redaction"
)

type actRow struct {
	ID                                                 int64 `gorm:"primaryKey;autoIncrement:false"`
	Time                                               micros
	Who, Person, Origin, What, Action, Object, Request string
	Changes                                            []access.ValueChange `gorm:"serializer:json"`
}

func (actRow) TableName() string { return "acts" }

// transactionKey finds, in the context that Audited hands out, the writer whose transaction is open.
type transactionKey struct{}

// Audited makes a change and its entry in the audit log in one transaction, so that neither
// exists without the other. Every call to the store with the context that change is given joins
// the transaction. All other writers wait meanwhile, so change must not wait for anything outside.
func (s *Store) Audited(ctx context.Context, change func(context.Context) (access.Act, error)) error {
	defer s.roster.outdate() // a change to a client shows only once it is committed
	return s.write(ctx, func(w *writer) error {
		act, err := change(context.WithValue(ctx, transactionKey{}, w))
		if err != nil {
			return err
		}
		return w.audit(act)
	})
}

// audit records an act as that of the transaction's caller.
func (w *writer) audit(act access.Act) error {
	act, ordered := act.Attributed(w.Statement.Context)
	if !ordered {
		return nil
	}
	return w.addAct(act)
}

// RecordAct adds an act to the audit log. It sets the act's number and time, and stores the rest as given.
func (s *Store) RecordAct(ctx context.Context, act access.Act) error {
	return s.write(ctx, func(w *writer) error { return w.addAct(act) })
}

func (w *writer) addAct(act access.Act) error {
	bans, err := loadBans(w.DB)
	if err != nil {
		return failed("add to the audit log", err)
	}
	act.Person = bans.Blank(act.Person)
	act.Changes = convert(act.Changes, func(change access.ValueChange) access.ValueChange {
		return access.ValueChange{Field: change.Field, From: bans.Blank(change.From), To: bans.Blank(change.To)}
	})
	row := actRow{
		Time: microsOf(w.now), Who: act.Who, Person: storable(act.Person), Origin: act.From, What: act.What,
		Action: act.Action, Object: storable(act.Object), Changes: act.Changes, Request: act.Request,
	}
	err = w.Raw("SELECT coalesce(max(id), 0) + 1 FROM acts").Scan(&row.ID).Error
	if err == nil {
		err = w.Create(&row).Error
	}
	return failed("add to the audit log", err)
}

// storable replaces the bytes that PostgreSQL refuses in text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// eraseActs blanks the annotations of a record in a mirror's audit log, since a mirror cannot tell which were redacted.
func (w *writer) eraseActs(id catalog.ID) error {
	var rows []actRow
	if err := w.Where("action = ? AND object = ?", access.ActionAnnotate, id).Find(&rows).Error; err != nil {
		return err
	}
	for _, row := range rows {
		for i, change := range row.Changes {
			row.Changes[i] = access.ValueChange{Field: change.Field, From: redaction.Placeholder, To: redaction.Placeholder}
		}
	}
	return upsert(w.DB, rows)
}

// Acts returns up to limit entries of the audit log, newest first. They start below the id before, or at the latest if
// that is 0. Only an administrator sees any.
func (s *Store) Acts(ctx context.Context, before int64, limit int) ([]access.Act, error) {
	db := s.read(ctx).Where("?", access.From(ctx).Admin).Order("id DESC").Limit(limit)
	if before > 0 {
		db = db.Where("id < ?", before)
	}
	var rows []actRow
	err := db.Find(&rows).Error
	return convert(rows, func(r actRow) access.Act {
		return access.Act{
			ID: r.ID, Time: r.Time.time(), Who: r.Who, Person: r.Person, From: r.Origin, What: r.What,
			Action: r.Action, Object: r.Object, Changes: r.Changes, Request: r.Request,
		}
	}), failed("read the administrator's acts", err)
}
