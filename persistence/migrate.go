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
	formatVersion = 1
	versionTable  = "xrcat_versions"
)

// columnTypes fills the places where the two dialects differ.
type columnTypes struct {
	Postgres                    bool
	Key, Bytes, Integer, Serial string
	// Clustered and Rewritten end the definition of a table that is read by its key, or written in every run.
	Clustered, Rewritten string
}

func (s *Store) migrate(ctx context.Context) error {
	var version int64
	// The table is missing in a new database, which leaves the version at 0.
	s.read(ctx).Raw("SELECT max(version_id) FROM " + versionTable).Scan(&version)
	if version > formatVersion {
		return fmt.Errorf("it has format %d, from a newer xrcat, and this one reads up to %d: upgrade xrcat, or restore an older backup", version, formatVersion)
	}
	if version < formatVersion {
		release, err := s.awaitLock(ctx, "migrate")
		if err != nil {
			return err
		}
		defer release()
		if err := s.applyMigrations(ctx); err != nil {
			return fmt.Errorf("bring it to format %d: %w", formatVersion, err)
		}
	}
	if s.engine.types().Postgres {
		return nil
	}
	// This lasts in the file, but a backup is made without it.
	return s.writer.WithContext(ctx).Exec("PRAGMA journal_mode = WAL").Error
}

func (s *Store) awaitLock(ctx context.Context, name string) (release func(), err error) {
	for {
		if _, release, err = s.Lock(ctx, name); !errors.Is(err, runstate.ErrBusy) {
			return release, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (s *Store) applyMigrations(ctx context.Context) error {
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
	for version := int64(1); version <= formatVersion; version++ {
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
	if version == 1 {
		_, err = tx.ExecContext(ctx, "INSERT INTO head VALUES (1, $1, 0, $1, 0, 0)", rand.Int64())
	}
	return err
}
