package persistence

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type recordRow struct {
	ID      catalog.ID `gorm:"primaryKey"`
	Kind    catalog.Kind
	Call    catalog.Call
	Subject catalog.ID
	// Born is the seq of the record's first entry, and Seq that of its latest.
	Born, Seq int64
	Active    bool
	Type      catalog.ServiceType
}

func (recordRow) TableName() string { return "records" }

// saveRecords points each record at its latest entry. A new record also keeps the seq of its first entry, as Born.
func saveRecords(tx *gorm.DB, rows []recordRow) error {
	born := map[catalog.ID]int64{}
	for i, row := range rows {
		born[row.ID] = cmp.Or(born[row.ID], row.Born)
		rows[i].Born = born[row.ID]
	}
	keepBorn := clause.OnConflict{
		Columns:   []clause.Column{{Name: "id"}},
		DoUpdates: clause.AssignmentColumns([]string{"kind", "call", "subject", "seq", "active", "type"}),
	}
	return tx.Clauses(keepBorn).Create(lastOfEach(rows, func(r recordRow) catalog.ID { return r.ID })).Error
}

// Records gives the records that q selects.
func (s *Store) Records(ctx context.Context, q queries.Query) ([]catalog.Record, error) {
	records, err := findRecords(s.read(ctx).Where(visible(ctx, "r")), q)
	return records, failed("read records", err)
}

// Record gives one record, removed or not, or errkind.ErrNotFound.
func (s *Store) Record(ctx context.Context, id catalog.ID) (catalog.Record, error) {
	records, err := s.Records(ctx, queries.Query{IDs: []catalog.ID{id}, Removed: true})
	if err != nil {
		return catalog.Record{}, err
	}
	if len(records) == 0 {
		return catalog.Record{}, fmt.Errorf("%s: %w", id, errkind.ErrNotFound)
	}
	return records[0], nil
}

func findRecords(db *gorm.DB, q queries.Query) ([]catalog.Record, error) {
	records := []catalog.Record{}
	err := scanRecords(selectRecords(db, q).Order("r.id"), func(r catalog.Record) error {
		hideClients(db.Statement.Context, &r)
		records = append(records, r)
		return nil
	})
	return records, err
}

// selectRecords joins records (r) to the entries (c) that hold their data.
func selectRecords(db *gorm.DB, q queries.Query) *gorm.DB {
	db = db.Table("records r")
	if q.At.IsZero() {
		db = db.Select("r.call, r.subject, c.data, coalesce(a.time, 0)").
			Joins("JOIN changes c ON c.seq = r.seq").
			Joins("LEFT JOIN answers a ON a.subject = r.subject AND a.call = r.call")
		if !q.Removed {
			db = db.Where("r.active")
		}
	} else {
		then := seqAt(q.At)
		db = db.Select("r.call, r.subject, c.data, 0").Where("r.born <= ?", then).
			Joins("JOIN changes c ON c.seq = CASE WHEN r.seq <= ? THEN r.seq ELSE ? END", then, entryUpTo(then))
		if !q.Removed {
			// The first condition skips the records that were removed long ago, without reading their entries.
			db = db.Where("(r.active OR r.seq > ?) AND c.active", then)
		}
	}
	switch {
	case q.Kind != "" && (q.IDs != nil || q.Subjects != nil):
		db = db.Where("r.kind || '' = ?", q.Kind) // keeps SQLite from preferring the index of kinds
	case q.Kind != "":
		db = db.Where("r.kind = ?", q.Kind)
	}
	if q.IDs != nil {
		db = db.Where("r.id IN ?", q.IDs)
	}
	if q.Subjects != nil {
		db = db.Where("r.subject IN ?", q.Subjects)
	}
	if q.Under != "" {
		db = db.Where(under("r.id", q.Under))
	}
	switch {
	case q.Type != "" && q.At.IsZero():
		db = db.Where("r.type = ?", q.Type)
	case q.Type != "":
		db = db.Where("c.type = ?", q.Type)
	}
	if q.After != "" {
		db = db.Where("r.id > ?", q.After)
	}
	if q.Limit > 0 {
		db = db.Limit(q.Limit)
	}
	return db
}

// seqAt is the SQL for the seq of the last entry up to a time, or 0.
func seqAt(at time.Time) clause.Expr {
	return gorm.Expr("coalesce((SELECT seq FROM changes WHERE time <= ? ORDER BY time DESC, seq DESC LIMIT 1), 0)", at.UnixMicro())
}

// entryUpTo is the SQL for the seq of a record's (r) last entry up to a seq.
func entryUpTo(seq clause.Expr) clause.Expr {
	return gorm.Expr("(SELECT h.seq FROM changes h WHERE h.id = r.id AND h.seq <= ? ORDER BY h.seq DESC LIMIT 1)", seq)
}

// scanRecords streams the rows of selectRecords.
func scanRecords(db *gorm.DB, yield func(catalog.Record) error) error {
	rows, err := db.Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var (
			record   catalog.Record
			data     []byte
			answered micros
		)
		if err := rows.Scan(&record.Source.Call, &record.Source.Subject, &data, &answered); err != nil {
			return err
		}
		if err := json.Unmarshal(data, &record); err != nil {
			return err
		}
		if record.Active() && answered > microsOf(record.Fetched) {
			record.Fetched = answered.time()
		}
		if err := yield(record); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Counts gives the numbers of active records.
func (s *Store) Counts(ctx context.Context) (counts runstate.Counts, err error) {
	var rows []struct {
		Kind catalog.Kind
		N    int
	}
	err = s.read(ctx).Table("records r").Select("kind, count(*) AS n").Where("active").Where(visible(ctx, "r")).
		Group("kind").Scan(&rows).Error
	places := map[catalog.Kind]*int{
		catalog.KindMember: &counts.Members, catalog.KindSubsystem: &counts.Subsystems, catalog.KindService: &counts.Services,
		catalog.KindServer: &counts.Servers, catalog.KindOrganization: &counts.Organizations,
	}
	for _, row := range rows {
		*places[row.Kind] = row.N
	}
	return counts, failed("count records", err)
}
