package persistence

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Revision gives a number that is different after every write, by any process. Like Settle, it first waits for any
// commit in progress.
func (s *Store) Revision(ctx context.Context) (revision int64, err error) {
	if err := s.Settle(ctx); err != nil {
		return 0, err
	}
	err = s.read(ctx).Raw("SELECT revision FROM head").Row().Scan(&revision)
	return revision, failed("read the revision", err)
}

// Settle waits for any commit in progress, in any process. Whatever a read that follows does
// not show will be stamped with a time after Settle was called.
func (s *Store) Settle(ctx context.Context) error {
	if ctx.Value(transactionKey{}) != nil { // the caller holds the head, so no other commit is in progress
		return nil
	}
	// Callers go one at a time, so that a crowd of them cannot keep a writer from the head.
	called := time.Now()
	var last time.Time
	select {
	case last = <-s.settled:
	case <-ctx.Done():
		return failed("wait for commits", ctx.Err())
	}
	defer func() { s.settled <- last }()
	if last.After(called) { // another caller has done the waiting since this one came
		return nil
	}
	began := time.Now()
	if err := s.awaitHead(ctx); err != nil {
		return failed("wait for commits", err)
	}
	last = began
	return nil
}

// awaitHead returns when no writer holds the head of the log.
func (s *Store) awaitHead(ctx context.Context) error {
	db := s.writer.WithContext(ctx)
	if s.engine.types().Postgres {
		return db.Clauses(clause.Locking{Strength: "SHARE"}).Take(&headRow{}).Error
	}
	return db.Transaction(func(*gorm.DB) error { return nil })
}
