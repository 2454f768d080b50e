package persistence

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// MoveTo copies everything into an empty database of either kind, and compares the copy with its source row by row.
// The copy commits whole or not at all, and is then brought to the present format. The source is only read, so a
// source of an older format can be opened WithoutUpgrade. copied is told of each table once it is verified.
func (s *Store) MoveTo(ctx context.Context, db string, copied func(table string, rows int64)) error {
	format, err := s.knownFormat(ctx)
	if err != nil {
		return fmt.Errorf("--db: %w", err)
	}
	if format == 0 {
		return errors.New("--db: it holds no catalogue: name the database to move from")
	}
	target, err := Open(ctx, db, WithoutUpgrade(), WithLog(s.log))
	if err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	defer target.Close()
	if err := target.prepareFor(ctx, format); err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	if err := s.copyTo(ctx, target, copied); err != nil {
		return fmt.Errorf("nothing was moved: %w", err)
	}
	if err := target.migrate(ctx, formatVersion); err != nil {
		return fmt.Errorf("the copy is whole, but is not upgraded yet: %w", err)
	}
	return target.writer.WithContext(ctx).Exec("ANALYZE").Error
}

var errTargetInUse = errors.New("it already holds a catalogue: name a new file, or an empty database")

// prepareFor gives an empty database the tables of a format.
func (s *Store) prepareFor(ctx context.Context, format int64) error {
	found, err := s.storedFormat(ctx)
	if err != nil {
		return fmt.Errorf("%w; name a new file, or an empty database", err)
	}
	if found != 0 && found != format {
		return errTargetInUse
	}
	return s.migrate(ctx, format)
}

func (s *Store) copyTo(ctx context.Context, target *Store, copied func(table string, rows int64)) error {
	from, err := beginCopying(ctx, s.reader, s.engine, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer from.close()
	to, err := beginCopying(ctx, target.writer, target.engine, nil)
	if err != nil {
		return err
	}
	defer to.close()

	var seq int64
	if err := from.QueryRowContext(ctx, "SELECT seq FROM head").Scan(&seq); err != nil {
		return err
	}
	tables, err := commonTables(ctx, from, to)
	if err != nil {
		return err
	}
	if err := to.clear(ctx, tables); err != nil {
		return err
	}
	for _, t := range tables {
		rows, err := copyTable(ctx, from, to, t)
		if err != nil {
			return fmt.Errorf("copy the table %s: %w", t.name, err)
		}
		copied(t.name, rows)
	}
	var seqNow int64
	if err := s.reader.WithContext(ctx).Raw("SELECT seq FROM head").Scan(&seqNow).Error; err != nil {
		return err
	}
	if seqNow != seq {
		return errors.New("the source changed meanwhile: stop every xrcat that uses it, and move again")
	}
	return to.Commit()
}

// commonTables lists our tables with the columns that both kinds of database have.
// What only one of them has, such as SQLite's trigram tables, is derived from the rest as rows arrive.
func commonTables(ctx context.Context, from, to *copying) ([]table, error) {
	source, err := from.columns(ctx)
	if err != nil {
		return nil, err
	}
	target, err := to.columns(ctx)
	if err != nil {
		return nil, err
	}
	var tables []table
	for _, name := range slices.Sorted(maps.Keys(target)) {
		columns := slices.DeleteFunc(target[name], func(c column) bool {
			return !slices.ContainsFunc(source[name], func(other column) bool { return other.name == c.name })
		})
		if name != versionTable && len(columns) > 0 {
			tables = append(tables, table{name, columns})
		}
	}
	return tables, nil
}

// clear deletes the rows that a new database starts with, and refuses a database that has any others.
func (c *copying) clear(ctx context.Context, tables []table) error {
	for _, t := range tables {
		if t.name == "head" || t.name == "settings" {
			if _, err := c.ExecContext(ctx, "DELETE FROM "+t.name); err != nil {
				return err
			}
			continue
		}
		var used bool
		if err := c.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM "+t.name+")").Scan(&used); err != nil {
			return err
		}
		if used {
			return fmt.Errorf("--to: %w", errTargetInUse)
		}
	}
	return nil
}

func copyTable(ctx context.Context, from, to *copying, t table) (rows int64, err error) {
	source, err := from.scan(ctx, t)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	if err := to.insert(ctx, t, source); err != nil {
		return 0, err
	}
	written, err := to.scan(ctx, t)
	if err != nil {
		return 0, err
	}
	defer written.Close()
	for written.Next() {
	}
	if err := written.Err(); err != nil {
		return 0, err
	}
	if written.sum != source.sum {
		return 0, fmt.Errorf("the copy's %d rows differ from the source's %d", written.sum.rows, source.sum.rows)
	}
	return source.sum.rows, nil
}
