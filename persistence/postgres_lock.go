package persistence

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

// An advisory lock belongs to a session, so it means nothing if a pooler passes sessions between clients.
var errSharedSessions = errors.New("a pooler such as PgBouncer runs in transaction or statement mode, which cannot hold xrcat's locks: " +
	"set pool_mode = session for this database, or connect to PostgreSQL itself")

// setToLease sets a timeout on each new connection. It is a statement because PgBouncer refuses most start-up parameters.
// It also turns off compiling queries, which takes longer than any of ours does to run.
func setToLease(timeout string) pgconn.AfterConnectFunc {
	return func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, fmt.Sprintf("SET jit = off; SET %s = %d", timeout, lease.Milliseconds())).Close()
	}
}

// sessionOf names the server process that answers on a connection just now.
func sessionOf(ctx context.Context, conn *pgx.Conn) (pid uint32, err error) {
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()").Scan(&pid)
	return pid, err
}

// refuseSharedSessions checks that each of two connections keeps a session of its own.
// A busy pooler can pass this check by chance, so tryLock and keepAlive check their session too.
func (e postgresEngine) refuseSharedSessions() error {
	ctx, cancel := context.WithTimeout(context.Background(), lease)
	defer cancel()
	config := e.config.Copy()
	config.AfterConnect = nil // a setting would stay behind in a session that others share
	var owned uint32
	for range 2 {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		first, err := sessionOf(ctx, conn)
		if err != nil || first == conn.PgConn().PID() { // a pooler would have made up the number in its greeting
			return err
		}
		second, err := sessionOf(ctx, conn)
		if err != nil {
			return err
		}
		if first != second || first == owned {
			return errSharedSessions
		}
		owned = first
	}
	return nil
}

// takeLock gives NULL in a session that already holds a lock. That is someone else's session, where any lock would succeed.
const takeLock = `SELECT pg_backend_pid(), CASE
	WHEN NOT EXISTS (SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())
	THEN pg_try_advisory_lock(hashtext('xrcat ' || coalesce(current_schema(), '')), hashtext($1)) END`

// tryLock holds an advisory lock on a connection of its own, which PostgreSQL ends if it
// hears nothing on it for a lease.
func (e postgresEngine) tryLock(ctx context.Context, name string) (context.Context, func(), error) {
	config := e.config.Copy()
	config.AfterConnect = setToLease("idle_session_timeout")
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, nil, fmt.Errorf("lock the database: %w", err)
	}
	session, err := lockOn(ctx, conn, name)
	if err != nil {
		_ = conn.Close(ctx)
		return nil, nil, err
	}
	held, lose := context.WithCancelCause(context.WithValue(ctx, holderKey{}, session))
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		lose(keepAlive(conn, session, stop))
	}()
	release := func() {
		close(stop)
		<-stopped
	}
	return held, release, nil
}

func lockOn(ctx context.Context, conn *pgx.Conn, name string) (session uint32, err error) {
	var locked *bool
	err = conn.QueryRow(ctx, takeLock, name).Scan(&session, &locked)
	switch {
	case err != nil:
		return 0, fmt.Errorf("lock the database: %w", err)
	case locked == nil:
		return 0, errSharedSessions
	case !*locked:
		return 0, runstate.ErrBusy
	}
	return session, nil
}

// keepAlive renews the lease of a lock until stop is closed, and then frees the lock.
func keepAlive(conn *pgx.Conn, session uint32, stop <-chan struct{}) error {
	defer conn.Close(context.Background())
	for {
		select {
		case <-stop:
			// Closing alone frees the lock a moment later, when the next run may have found it taken.
			return inSession(conn, session, "pg_advisory_unlock_all()")
		case <-time.After(lease / 10):
			if err := inSession(conn, session, "1"); err != nil {
				return fmt.Errorf("%w: %w", runstate.ErrLockLost, err)
			}
		}
	}
}

// inSession evaluates an SQL expression, unless the connection has been moved to another session.
func inSession(conn *pgx.Conn, session uint32, expression string) error {
	ctx, cancel := context.WithTimeout(context.Background(), lease/2)
	defer cancel()
	result, err := conn.Exec(ctx, "SELECT "+expression+" WHERE pg_backend_pid() = $1", session)
	if err == nil && result.RowsAffected() == 0 {
		return errSharedSessions
	}
	return err
}

// holderKey finds, in the context of a lock, the server process that holds it.
type holderKey struct{}

// checkLock refuses a write on behalf of a lock that has been lost, as by a process that was
// frozen past its lease. It is called with the head held, so no successor can write in between.
func checkLock(ctx context.Context, tx *gorm.DB) error {
	holder, locked := ctx.Value(holderKey{}).(uint32)
	if !locked {
		return nil
	}
	var held bool
	err := tx.Raw("SELECT EXISTS (SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND pid = ?)", holder).Scan(&held).Error
	if err == nil && !held {
		return runstate.ErrLockLost
	}
	return err
}
