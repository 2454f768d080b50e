package persistence

import (
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// million fills the log with a hundred entries, a second apart, for each of 10,000 services.
const million = `
INSERT INTO changes (seq, nonce, time, kind, id, op, fields, breaking, author, active, type, description, data) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
	SELECT i, 1, CAST(i AS bigint) * 1000000, CASE WHEN i % 10000 = 0 THEN 'server' ELSE 'service' END,
		'ZZ/GOV/' || (i % 10000 / 10) || '/land/s' || (i % 10), 'changed', 'description', i % 1000 = 7, '', true, 'SOAP', '', '{}' FROM n;
INSERT INTO records (id, kind, call, subject, seq, active) SELECT id, min(kind), 'soap.listMethods', '', max(seq), true FROM changes GROUP BY id;
UPDATE head SET seq = 1000000, nonce = 1`

// BenchmarkMillionEntries times the reads that must not slow down as the log grows, and fails
// if the plan of one reads the whole log.
func BenchmarkMillionEntries(b *testing.B) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			s, explain := mustOpen(b, database(b)), "EXPLAIN QUERY PLAN "
			statements := strings.Split(million, ";")
			if name == "postgres" {
				statements, explain = append(statements, "ANALYZE"), "EXPLAIN " // as autovacuum would
			}
			for _, statement := range statements {
				if err := s.writer.Exec(statement).Error; err != nil {
					b.Fatal(err)
				}
			}
			var sql string
			var values []any
			if err := s.reader.Callback().Row().After("gorm:row").Register("read", func(db *gorm.DB) {
				sql, values = db.Statement.SQL.String(), db.Statement.Vars
			}); err != nil {
				b.Fatal(err)
			}
			ctx, halfway, service := testdb.Admin(b), time.Unix(500_000, 0), catalog.ID("ZZ/GOV/77/land/s3")
			page := func(f queries.Filter) func() error {
				return func() error {
					s.pages.read = nil
					_, err := s.Changes(ctx, queries.Cursor{Seq: 1}, f, 100)
					return err
				}
			}
			records := func(q queries.Query) func() error { return func() error { _, err := s.Records(ctx, q); return err } }
			for _, read := range []struct {
				name string
				do   func() error
			}{
				{"page", page(queries.Filter{})},
				{"kind", page(queries.Filter{Kind: catalog.KindServer})},
				{"breaking", page(queries.Filter{Breaking: true})},
				{"under-member", page(queries.Filter{Under: queries.Roots{"ZZ/GOV/77"}})},
				{"under-instance", page(queries.Filter{Under: queries.Roots{"ZZ"}})},
				{"kind-and-under", page(queries.Filter{Kind: catalog.KindService, Under: queries.Roots{"ZZ/GOV/77"}})},
				{"history", page(queries.History(service))},
				{"list-at", records(queries.Query{Kind: catalog.KindService, At: halfway, Limit: 100})},
				{"record-at", records(queries.Query{IDs: []catalog.ID{service}, At: halfway})},
			} {
				b.Run(read.name, func(b *testing.B) {
					for b.Loop() {
						if err := read.do(); err != nil {
							b.Fatal(err)
						}
					}
					if plan := planOf(b, s, explain+sql, values); strings.Contains(plan, "Seq Scan on changes") || strings.Contains(plan, "SCAN c") {
						b.Error(plan)
					} else if testing.Verbose() {
						b.Log(plan)
					}
				})
			}
		})
	}
}

func planOf(b *testing.B, s *Store, explain string, values []any) (plan string) {
	pool, _ := s.reader.DB()
	rows, err := pool.QueryContext(b.Context(), explain, values...)
	if err != nil {
		b.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var line string
		if rows.Scan(&line) != nil { // SQLite numbers its steps
			_ = rows.Scan(new(int), new(int), new(int), &line)
		}
		plan += line + "\n"
	}
	return plan
}
