// Package persistence keeps the catalogue and its change log in SQLite or PostgreSQL, and behaves alike on both.
// Records and their log entries commit together, in the order of their seq, whichever process writes. Every read is
// limited to the access.Grant of its context.
//
// It knows nothing of HTTP or actors.
package persistence

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/xrcat/xrcat/internal/model/access"
)

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	pools
	engine engine
	clock  func() time.Time
	watch  watch
	pages  pages
	roster heldRoster
	// settled holds the time at which the last Settle began. It is empty while one is going on.
	settled chan time.Time
	log     *slog.Logger
	// keepFormat leaves the schema as it is found.
	keepFormat bool
}

// The sizes of the pools.
const (
	ownConnections    = 8
	publicConnections = 12
)

// pools keeps the callers' connections apart from xrcat's own, so that many callers cannot hold up a run or the
// administrator.
type pools struct {
	// reader serves the administrator's grant, which runs and health checks also use. On PostgreSQL it is the same pool
	// as writer.
	reader, writer *gorm.DB
	// public reads for every other grant.
	public *gorm.DB
}

// An engine is what differs between the two databases.
type engine interface {
	open(config gorm.Config) (pools, error)
	types() columnTypes
	// tryLock takes a lock that is released when its process ends, or returns runstate.ErrBusy. The returned context
	// ends if the lock is lost.
	tryLock(ctx context.Context, name string) (held context.Context, release func(), err error)
}

// An Option changes how a Store works.
type Option func(*Store)

// WithClock replaces the time of day, so that a history of weeks can be written in a moment.
func WithClock(now func() time.Time) Option { return func(s *Store) { s.clock = now } }

// WithLog has the store tell when it upgrades a database, which can take minutes.
func WithLog(log *slog.Logger) Option { return func(s *Store) { s.log = log } }

// WithoutUpgrade leaves a database of an earlier release as it is. Such a store serves only for Backup and MoveTo.
func WithoutUpgrade() Option { return func(s *Store) { s.keepFormat = true } }

// Open opens a SQLite file or a postgres:// URL, and brings its schema up to date.
// A database from a newer release is refused untouched.
func Open(ctx context.Context, db string, options ...Option) (*Store, error) {
	s := &Store{clock: time.Now, log: slog.New(slog.DiscardHandler), settled: make(chan time.Time, 1)}
	s.settled <- time.Time{}
	for _, option := range options {
		option(s)
	}
	var err error
	scheme, _, isURL := strings.Cut(db, "://")
	switch {
	case scheme == "postgres" || scheme == "postgresql":
		s.engine, err = newPostgres(db)
	case isURL || db == "" || strings.Contains(db, "dbname="):
		err = errors.New("want the name of a SQLite file, or postgres://USER@HOST/DATABASE")
	default:
		s.engine, err = newSQLite(db)
	}
	if err == nil {
		s.pools, err = s.engine.open(gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, CreateBatchSize: batchSize})
	}
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if s.keepFormat {
		return s, nil
	}
	if err := s.migrate(ctx, formatVersion); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), s.Close())
	}
	return s, nil
}

// Close ends all connections.
func (s *Store) Close() error {
	var errs []error
	for _, db := range []*gorm.DB{s.public, s.reader, s.writer} {
		pool, err := db.DB()
		if err == nil {
			err = pool.Close()
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Now returns the store's time, at the precision that is stored.
func (s *Store) Now() time.Time { return s.clock().UTC().Truncate(time.Microsecond) }

// Lock takes a named lock among all processes on this database, or returns runstate.ErrBusy. The lock is released if
// its process dies. The returned context ends if the lock is lost.
func (s *Store) Lock(ctx context.Context, name string) (held context.Context, release func(), err error) {
	return s.engine.tryLock(ctx, name)
}

// read begins a query. Inside Audited it joins that transaction.
func (s *Store) read(ctx context.Context) *gorm.DB {
	if w, ok := ctx.Value(transactionKey{}).(*writer); ok {
		return w.WithContext(ctx)
	}
	if access.From(ctx).Admin {
		return s.reader.WithContext(ctx)
	}
	return s.public.WithContext(ctx)
}
