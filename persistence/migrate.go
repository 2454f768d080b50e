package persistence

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"text/template"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

// schema holds a folder of SQL for each format version. A released folder is never edited.
//
//go:embed schema
var schema embed.FS

const (
	formatVersion = 2
	versionTable  = "xrcat_versions"
)

// columnTypes holds the pieces of SQL in which the two databases differ. The schema's templates use them.
type columnTypes struct {
	Postgres                    bool
	Key, Bytes, Integer, Serial string
	// Clustered ends the definition of a table that is read by its key, and Rewritten that of one written in every run.
	Clustered, Rewritten string
}

// migrate brings the database to a format. Each format is one transaction, so a kill leaves the one before it whole.
func (s *Store) migrate(ctx context.Context, format int64) error {
	found, err := s.knownFormat(ctx)
	if err != nil {
		return err
	}
	if found < format {
		if found > 0 {
			s.log.Info("upgrading the database; earlier releases cannot open it afterwards", "from_format", found, "to_format", format)
		}
		release, err := s.awaitLock(ctx, "migrate")
		if err != nil {
			return err
		}
		defer release()
		if err := s.applyMigrations(ctx, format); err != nil {
			return fmt.Errorf("bring it to format %d: %w", format, err)
		}
	}
	if s.engine.types().Postgres {
		return nil
	}
	// The journal mode is stored in the file, but a backup lacks it, so it is set at every opening.
	return s.writer.WithContext(ctx).Exec("PRAGMA journal_mode = WAL").Error
}

// knownFormat reads the database's format, and refuses one that this release does not know.
func (s *Store) knownFormat(ctx context.Context) (int64, error) {
	found, err := s.storedFormat(ctx)
	if err != nil {
		return 0, fmt.Errorf("read its format: %w; name a database that xrcat made, or a new one", err)
	}
	if found > formatVersion {
		return 0, fmt.Errorf("it has format %d, from a newer xrcat, and this one reads up to %d: upgrade xrcat, or restore an older backup",
			found, formatVersion)
	}
	return found, nil
}

// storedFormat reads the database's format. Only a database without the version table is new, and has format 0.
func (s *Store) storedFormat(ctx context.Context) (int64, error) {
	findTable := "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = ?)"
	if s.engine.types().Postgres {
		findTable = "SELECT to_regclass(?) IS NOT NULL"
	}
	var exists bool
	if err := s.reader.WithContext(ctx).Raw(findTable, versionTable).Scan(&exists).Error; err != nil || !exists {
		return 0, err
	}
	var version int64
	err := s.reader.WithContext(ctx).Raw("SELECT coalesce(max(version_id), 0) FROM " + versionTable).Scan(&version).Error
	return version, err
}

func (s *Store) awaitLock(ctx context.Context, name string) (release func(), err error) {
	for {
		_, release, err = s.Lock(ctx, name)
		if !errors.Is(err, runstate.ErrBusy) {
			return release, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (s *Store) applyMigrations(ctx context.Context, format int64) error {
	db, err := s.writer.DB()
	if err != nil {
		return err
	}
	dialect := goose.DialectPostgres
	if !s.engine.types().Postgres {
		dialect = goose.DialectSQLite3
		if _, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
			return fmt.Errorf("%w; give --db a file that xrcat made, or a new one", err)
		}
	}
	var migrations []*goose.Migration
	for version := int64(1); version <= format; version++ {
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error { return s.applyFormat(ctx, tx, version) }}
		migrations = append(migrations, goose.NewGoMigration(version, up, nil))
	}
	provider, err := goose.NewProvider(dialect, db, nil,
		goose.WithGoMigrations(migrations...), goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

func (s *Store) applyFormat(ctx context.Context, tx *sql.Tx, version int64) error {
	files, err := fs.Glob(schema, fmt.Sprintf("schema/%d/*.sql", version))
	if err != nil {
		return err
	}
	for _, file := range files {
		var statements strings.Builder
		if err := template.Must(template.ParseFS(schema, file)).Execute(&statements, s.engine.types()); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, statements.String()); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	for _, step := range goSteps[version] {
		if err := step(s, ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// goSteps holds the parts of each format's migration that SQL cannot do. They run after its SQL, in the same transaction.
var goSteps = map[int64][]func(*Store, context.Context, *sql.Tx) error{
	1: {(*Store).startLog},
	2: {(*Store).indexServers},
}

// startLog writes the head of an empty log. Its random nonce tells this database from all others.
func (*Store) startLog(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO head VALUES (1, $1, 0, $1, 0, 0)", rand.Int64())
	return err
}
