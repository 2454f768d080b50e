package persistence

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/xrcat/xrcat/internal/model/errkind"
)

var (
	// postgresOutages are the beginnings of SQLSTATEs: a lost connection, a read-only standby, a transaction
	// ended for idling, no room, a shutdown and a failing disk.
	postgresOutages = []string{"08", "25006", "25P03", "53", "57", "58"}
	sqliteOutages   = []int{
		sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR,
		sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_NOTADB,
	}
	lostConnections = []error{driver.ErrBadConn, sql.ErrConnDone, pgconn.ErrConnClosed, io.ErrUnexpectedEOF, context.DeadlineExceeded}
)

// markOutage gives errkind.ErrOutage to an error which says that the database cannot be used,
// as against one which says that a statement or a stored value is wrong.
func markOutage(err error) error {
	if err != nil && isOutage(err) {
		return errkind.Mark(errkind.ErrOutage, err)
	}
	return err
}

func isOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.ContainsFunc(postgresOutages, func(class string) bool { return strings.HasPrefix(refusal.Code, class) })
	}
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok {
		return slices.Contains(sqliteOutages, refusal.Code()&0xff) // the low byte is the primary code
	}
	lost := slices.ContainsFunc(lostConnections, func(cause error) bool { return errors.Is(err, cause) })
	return lost || strings.HasSuffix(err.Error(), "sql: database is closed") // database/sql exports no value for it
}
