package persistence

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/search"
)

type searchRecordRow struct {
	ID          catalog.ID `gorm:"primaryKey"`
	Kind        catalog.Kind
	Type        catalog.ServiceType
	Description catalog.Digest
	Folded      string
}

func (searchRecordRow) TableName() string { return "search_records" }

type termRow struct {
	Number       int `gorm:"primaryKey;autoIncrement:false"`
	Hash         int64
	Place        search.Where
	Text, Folded string
}

func (termRow) TableName() string { return "search_terms" }

type postingRow struct {
	Digest  catalog.Digest `gorm:"primaryKey"`
	Posting []byte
}

func (postingRow) TableName() string { return "search_postings" }

// index updates the search index for records that have changed. It keeps nothing of their earlier texts.
func (w *writer) index(records []*catalog.Record) error {
	var (
		rows []searchRecordRow
		gone []catalog.ID
	)
	for _, r := range lastOfEach(records, func(r *catalog.Record) catalog.ID { return r.ID }) {
		if r.Active() {
			rows = append(rows, searchRecordRow{r.ID, r.Kind, r.Type, r.Description, search.Line(r)})
		} else {
			gone = append(gone, r.ID)
		}
	}
	if err := upsert(w.DB, rows); err != nil {
		return err
	}
	return inBatches(gone, func(ids []catalog.ID) error { return w.Where("id IN ?", ids).Delete(&searchRecordRow{}).Error })
}

// indexServers adds the Security Servers to the index of a database of format 1, which left them out.
func (*Store) indexServers(ctx context.Context, tx *sql.Tx) error {
	lines, err := serverLines(ctx, tx)
	if err != nil {
		return err
	}
	for id, line := range lines {
		const insert = "INSERT INTO search_records (id, kind, type, description, folded) VALUES ($1, 'server', '', '', $2)"
		if _, err := tx.ExecContext(ctx, insert, id, line); err != nil {
			return err
		}
	}
	return nil
}

func serverLines(ctx context.Context, tx *sql.Tx) (map[catalog.ID]string, error) {
	rows, err := tx.QueryContext(ctx, "SELECT c.data FROM records r JOIN changes c ON c.seq = r.seq WHERE r.kind = 'server' AND r.active")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	lines := map[catalog.ID]string{}
	for rows.Next() {
		var (
			data   []byte
			server catalog.Record
		)
		if err := rows.Scan(&data); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, &server); err != nil {
			return nil, err
		}
		lines[server.ID] = search.Line(&server)
	}
	return lines, rows.Err()
}

// indexDescriptions stores which terms each new description holds, and adds the terms that are not yet known. The head
// of the log must be locked, since new terms get their numbers here.
func indexDescriptions(tx *gorm.DB, rows []descriptionRow) error {
	numbers := map[int64]int{}
	for _, row := range rows {
		for _, key := range row.index.Keys {
			numbers[key] = 0
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(numbers)), 5000) {
		var (
			key    int64
			number int
		)
		known := tx.Raw("SELECT hash, number FROM search_terms WHERE hash IN " + literals(keys))
		if err := eachRow(known, func() { numbers[key] = number }, &key, &number); err != nil {
			return err
		}
	}
	var last int
	if err := tx.Raw("SELECT coalesce(max(number), 0) FROM search_terms").Row().Scan(&last); err != nil {
		return err
	}
	var terms []termRow
	add := func(key int64, term search.Term) {
		last++
		numbers[key] = last
		terms = append(terms, termRow{last, key, term.Where, term.Text, search.Fold(term.Text)})
	}
	postings := convert(rows, func(row descriptionRow) postingRow { return postingRow{row.Digest, row.index.Posting(numbers, add)} })
	if len(terms) > 0 {
		if err := tx.Create(terms).Error; err != nil {
			return err
		}
	}
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(postings).Error
}

// unindexDescription erases a description from the search index, along with every term that no other description holds.
func (w *writer) unindexDescription(digest catalog.Digest) error {
	var (
		own     = map[int]bool{}
		posting sql.RawBytes
	)
	each := func(condition string, do func(number int)) error {
		return eachRow(w.Model(&postingRow{}).Select("posting").Where(condition, digest), func() {
			for _, number := range search.Posting(posting).Terms() {
				do(number)
			}
		}, &posting)
	}
	if err := each("digest = ?", func(number int) { own[number] = true }); err != nil {
		return err
	}
	if err := each("digest <> ?", func(number int) { delete(own, number) }); err != nil {
		return err
	}
	if err := w.Where("digest = ?", digest).Delete(&postingRow{}).Error; err != nil {
		return err
	}
	return inBatches(slices.Sorted(maps.Keys(own)), func(numbers []int) error {
		return w.Where("number IN ?", numbers).Delete(&termRow{}).Error
	})
}

// literals writes a list of numbers as SQL, which is much quicker than binding thousands.
func literals[N int | int64](numbers []N) string {
	return "(" + strings.Join(convert(numbers, func(n N) string { return strconv.FormatInt(int64(n), 10) }), ",") + ")"
}

// eachRow scans each row of a query into the columns, and then calls do.
func eachRow(query *gorm.DB, do func(), columns ...any) error {
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		do()
	}
	return rows.Err()
}
