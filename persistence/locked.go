package persistence

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

// locked reports whether any process holds a named lock, without keeping anyone from taking it.
func (s *Store) locked(ctx context.Context, name string) (bool, error) {
	if file, ok := s.engine.(sqliteEngine); ok {
		return file.locked(name)
	}
	const query = `SELECT EXISTS (SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 2
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
		AND classid = hashtext('xrcat ' || coalesce(current_schema(), ''))::oid AND objid = hashtext(?)::oid)`
	var held bool
	err := s.read(ctx).Raw(query, name).Scan(&held).Error
	return held, err
}

// locked takes a shared lock for a moment, which tryLock waits out.
func (e sqliteEngine) locked(name string) (bool, error) {
	lock := flock.New(e.lockFile(name), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case errors.Is(err, fs.ErrPermission): // another user's lock, which may well be held
		return true, nil
	case err != nil || !free:
		return true, err
	}
	return false, lock.Unlock()
}
