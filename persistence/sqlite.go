package persistence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/libtnb/sqlite" // gorm over modernc's SQLite; gorm's own driver would have an unused C library compiled
	"gorm.io/gorm"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

type sqliteEngine struct{ path string }

func newSQLite(path string) (engine, error) {
	// Create the file and resolve its links first, so that all its names share one lock. An existing file is not
	// opened, because closing it can drop this process's SQLite locks.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("%w; give --db a file in a folder that exists and can be written", err)
	}
	path, err := filepath.EvalSymlinks(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	return sqliteEngine{path}, err
}

func (e sqliteEngine) open(config gorm.Config) (p pools, err error) {
	const readOnly = "&_pragma=query_only(1)"
	// Without _txlock, transactions that read and then write fail in spite of the timeout.
	// secure_delete keeps redacted text out of free pages.
	p.writer, err = e.pool(config, 1, "&_pragma=synchronous(FULL)&_pragma=secure_delete(1)&_txlock=immediate")
	if err == nil {
		p.reader, err = e.pool(config, ownConnections, readOnly)
	}
	if err == nil {
		p.public, err = e.pool(config, publicConnections, readOnly)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w; give --db a file that xrcat made, or a new one", e.path, err)
	}
	return p, err
}

func (e sqliteEngine) pool(config gorm.Config, size int, options string) (*gorm.DB, error) {
	// Without _texttotime=0, the driver turns any computed text that looks like a time into a time.
	dsn := "file:" + (&url.URL{Path: filepath.ToSlash(e.path)}).EscapedPath() + "?_pragma=busy_timeout(30000)&_texttotime=0" + options
	db, err := gorm.Open(sqlite.Open(dsn), &config)
	if err != nil {
		return nil, err
	}
	pool, err := db.DB()
	if err == nil {
		pool.SetMaxOpenConns(size)
		pool.SetMaxIdleConns(size)
	}
	return db, err
}

func (sqliteEngine) types() columnTypes {
	return columnTypes{
		Key: "text", Bytes: "blob", Integer: "integer", Serial: "integer PRIMARY KEY AUTOINCREMENT",
		Clustered: "WITHOUT ROWID", Rewritten: "WITHOUT ROWID",
	}
}

func (e sqliteEngine) lockFile(name string) string { return e.path + "-" + name + ".lock" }

func (e sqliteEngine) tryLock(ctx context.Context, name string) (context.Context, func(), error) {
	lock := flock.New(e.lockFile(name))
	for {
		taken, err := lock.TryLock()
		if taken {
			return ctx, func() { _ = lock.Unlock() }, nil
		}
		// Someone who only looks whether the lock is held has it for a moment, and that is no reason to refuse.
		held := false
		if err == nil {
			held, err = e.locked(name)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, fmt.Errorf("lock the database: %w", err)
		}
		if held {
			return nil, nil, runstate.ErrBusy
		}
		time.Sleep(time.Millisecond)
	}
}

// Backup writes a consistent copy of a live SQLite database to a new file.
func (s *Store) Backup(ctx context.Context, file string) error {
	source, ok := s.engine.(sqliteEngine)
	if !ok {
		return errors.New("only a SQLite database is copied this way: use pg_dump for PostgreSQL")
	}
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists: name a new file", file)
	}
	// The copy gets a connection of its own: readers may not write any file, and the writer must stay free for commits.
	db, err := source.pool(gorm.Config{Logger: s.reader.Logger}, 1, "")
	if err != nil {
		return err
	}
	if pool, err := db.DB(); err == nil {
		defer pool.Close()
	}
	partial := file + ".partial"
	_ = os.Remove(partial)
	if err := db.WithContext(ctx).Exec("VACUUM INTO ?", partial).Error; err != nil {
		_ = os.Remove(partial)
		return fmt.Errorf("write %s: %w; check that its folder exists and has room", file, err)
	}
	written, err := os.OpenFile(partial, os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(written.Sync(), written.Close())
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", file, err)
	}
	return os.Rename(partial, file)
}
