package persistence

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"
)

// A table is described by the database itself, so that a move needs no list that a new format could outdate.
type table struct {
	name    string
	columns []column
}

type column struct {
	name, sqlType string
	// numbered is true for a PostgreSQL column that a sequence fills.
	numbered bool
}

func (t table) columnNames() []string {
	return convert(t.columns, func(c column) string { return c.name })
}

// columnList is the columns as SQL lists them.
func (t table) columnList() string { return `"` + strings.Join(t.columnNames(), `", "`) + `"` }

// A copying is the transaction on one side of a move.
type copying struct {
	*sql.Tx
	conn     *sql.Conn
	postgres bool
}

func beginCopying(ctx context.Context, db *gorm.DB, engine engine, options *sql.TxOptions) (*copying, error) {
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	c := &copying{postgres: engine.types().Postgres}
	c.conn, err = pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	c.Tx, err = c.conn.BeginTx(ctx, options)
	if err != nil {
		_ = c.conn.Close()
		return nil, err
	}
	if c.postgres { // each side waits while the other works
		if _, err := c.ExecContext(ctx, "SET LOCAL idle_in_transaction_session_timeout = 0"); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *copying) close() {
	_ = c.Rollback()
	_ = c.conn.Close()
}

// columns gives the columns of each ordinary table.
func (c *copying) columns(ctx context.Context) (map[string][]column, error) {
	query := `SELECT t.name, c.name, c.type, false FROM pragma_table_list t JOIN pragma_table_info(t.name) c
		WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY c.cid`
	if c.postgres {
		query = `SELECT table_name, column_name, data_type, is_identity = 'YES'
			FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
			WHERE table_schema = current_schema() AND table_type = 'BASE TABLE' ORDER BY ordinal_position`
	}
	rows, err := c.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	tables := map[string][]column{}
	for rows.Next() {
		var table string
		var col column
		if err := rows.Scan(&table, &col.name, &col.sqlType, &col.numbered); err != nil {
			return nil, err
		}
		tables[table] = append(tables[table], col)
	}
	return tables, rows.Err()
}

// insert writes all the rows of a stream.
func (c *copying) insert(ctx context.Context, t table, rows *rowStream) error {
	if c.postgres {
		return c.insertByCopy(ctx, t, rows)
	}
	placeholders := strings.Repeat(", ?", len(t.columns))[2:]
	statement, err := c.PrepareContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", t.name, t.columnList(), placeholders))
	if err != nil {
		return err
	}
	defer statement.Close()
	for rows.Next() {
		if _, err := statement.ExecContext(ctx, rows.values...); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (c *copying) insertByCopy(ctx context.Context, t table, rows *rowStream) error {
	err := c.conn.Raw(func(conn any) error {
		_, err := conn.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{t.name}, t.columnNames(), rows)
		return err
	})
	if err != nil {
		return err
	}
	for _, col := range t.columns {
		if !col.numbered {
			continue
		}
		// The sequence knows nothing of the numbers that were copied.
		_, err := c.ExecContext(ctx, fmt.Sprintf("SELECT setval(pg_get_serial_sequence($1, $2), max(%s)) FROM %s", col.name, t.name), t.name, col.name)
		if err != nil {
			return err
		}
	}
	return nil
}

// A rowStream reads a table a row at a time, as the same Go values from either database, and sums up what it has read.
type rowStream struct {
	*sql.Rows
	cells, values []any
	sum           checksum
	err           error
}

func (c *copying) scan(ctx context.Context, t table) (*rowStream, error) {
	rows, err := c.QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s", t.columnList(), t.name))
	if err != nil {
		return nil, err
	}
	return &rowStream{Rows: rows, cells: convert(t.columns, cellFor), values: make([]any, len(t.columns))}, nil
}

// cellFor gives a place to scan a column into. SQLite keeps a boolean as a number, which PostgreSQL would refuse.
func cellFor(c column) any {
	switch strings.ToLower(c.sqlType) {
	case "boolean":
		return new(sql.NullBool)
	case "bigint", "integer", "smallint":
		return new(sql.NullInt64)
	case "real", "double precision":
		return new(sql.NullFloat64)
	case "blob", "bytea":
		return new(sql.Null[[]byte])
	}
	return new(sql.NullString)
}

func (r *rowStream) Next() bool {
	if r.err != nil || !r.Rows.Next() {
		return false
	}
	r.err = r.Scan(r.cells...)
	for i := 0; i < len(r.cells) && r.err == nil; i++ {
		r.values[i], r.err = r.cells[i].(driver.Valuer).Value()
	}
	r.sum.add(r.values)
	return r.err == nil
}

// Values is part of pgx.CopyFromSource.
func (r *rowStream) Values() ([]any, error) { return r.values, nil }

func (r *rowStream) Err() error { return cmp.Or(r.err, r.Rows.Err()) }

// A checksum adds up the hashes of rows, so that it is the same in whatever order a database gives them.
type checksum struct {
	rows  int64
	words [4]uint64
}

func (c *checksum) add(values []any) {
	hash := sha256.New()
	for _, value := range values {
		switch value := value.(type) {
		case []byte:
			fmt.Fprintf(hash, "%d:%s", len(value), value)
		case string:
			fmt.Fprintf(hash, "%d:%s", len(value), value)
		default:
			fmt.Fprintf(hash, "=%v;", value)
		}
	}
	digest := hash.Sum(nil)
	for i := range c.words {
		c.words[i] += binary.BigEndian.Uint64(digest[8*i:])
	}
	c.rows++
}
