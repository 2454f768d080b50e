package importer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/xrcat/xrcat/catalog"
)

// A Source is X-Road Catalog's database as it was at one moment. It cannot be written.
type Source struct {
	conn *pgx.Conn
	// columns are those of each table. Installations differ, so none is taken for granted.
	columns map[string][]string
}

// errNotOld says that a database answered, and is not X-Road Catalog's.
var errNotOld = errors.New("it is not X-Road Catalog's, having no tables member, subsystem and service; that one is usually named xroad_catalog")

// Open begins the one read-only transaction of an import.
func Open(ctx context.Context, url string) (*Source, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !IsPostgres(url) { // the error's text can hold the password
		return nil, errors.New("the URL cannot be read: want postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	config.RuntimeParams["application_name"], config.RuntimeParams["client_encoding"] = "xrcat import", "UTF8"
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("%w; check the URL and the password, and that PostgreSQL is running", err)
	}
	s := &Source{conn, map[string][]string{}}
	if err := s.begin(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// IsPostgres tells a URL from the name of a file.
func IsPostgres(db string) bool {
	return strings.HasPrefix(db, "postgres://") || strings.HasPrefix(db, "postgresql://")
}

func (s *Source) begin(ctx context.Context) error {
	if _, err := s.conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
		SET LOCAL TIME ZONE 'UTC'; SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
		return err
	}
	rows, _ := s.conn.Query(ctx, `SELECT c.relname::text, a.attname::text FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.relkind IN ('r', 'p') AND pg_table_is_visible(c.oid) AND a.attnum > 0 AND NOT a.attisdropped`)
	var table, column string
	_, err := pgx.ForEachRow(rows, []any{&table, &column}, func() error {
		s.columns[table] = append(s.columns[table], column)
		return nil
	})
	if err == nil && (!slices.Contains(s.columns["member"], "x_road_instance") || !s.has("subsystem") || !s.has("service")) {
		return errNotOld
	}
	return err
}

// Close ends the transaction.
func (s *Source) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx)
}

func (s *Source) has(table string) bool { return s.columns[table] != nil }

func (s *Source) count(ctx context.Context, table string) (n int, err error) {
	if s.has(table) {
		err = s.conn.QueryRow(ctx, "SELECT count(*) FROM "+table).Scan(&n)
	}
	return n, unreadable(table, err)
}

func unreadable(table string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("read the old table %s: %w", table, err)
}

// A row is what every table but the error log has.
type row struct {
	ID     int64 `json:"id"`
	Parent int64 `json:"parent"`
	catalog.Stamps
}

func (r row) base() row { return r }

// scan streams a table's rows by id, without descriptions' text. Rows come as JSON, so that a
// column that is missing or null is zero and an extra one is ignored. A missing table is empty.
func scan[T any](ctx context.Context, s *Source, table, parent string, yield func(T) error) error {
	if !s.has(table) {
		return nil
	}
	var columns []string
	for _, column := range s.columns[table] {
		if parent != "" && column == parent+"_id" {
			columns = append(columns, column+" AS parent")
		} else if column != "data" {
			columns = append(columns, pgx.Identifier{column}.Sanitize())
		}
	}
	rows, _ := s.conn.Query(ctx, fmt.Sprintf("SELECT id, to_json(r)::text FROM (SELECT %s FROM %s) r ORDER BY id", strings.Join(columns, ", "), table))
	defer rows.Close()
	for rows.Next() {
		var (
			id    int64
			text  []byte
			value T
		)
		if err := rows.Scan(&id, &text); err != nil {
			return unreadable(table, err)
		}
		if err := json.Unmarshal(text, &value); err != nil {
			return unreadable(table, fmt.Errorf("row %d: %w; correct it in a copy of the database, and import that", id, err))
		}
		if err := yield(value); err != nil {
			return err
		}
	}
	return unreadable(table, rows.Err())
}

// texts streams the descriptions of a table.
func (s *Source) texts(ctx context.Context, table string, yield func(id int64, text []byte) error) error {
	if !s.has(table) {
		return nil
	}
	rows, _ := s.conn.Query(ctx, "SELECT id, data FROM "+table)
	defer rows.Close()
	for rows.Next() {
		var (
			id   int64
			text []byte
		)
		if err := rows.Scan(&id, &text); err != nil {
			return unreadable(table, err)
		}
		if err := yield(id, text); err != nil {
			return err
		}
	}
	return unreadable(table, rows.Err())
}
