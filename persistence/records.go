package persistence

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"gorm.io/gorm"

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
	Seq     int64
	Active  bool
}

func (recordRow) TableName() string { return "records" }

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
		db = asOf(db.Select("r.call, r.subject, c.data, 0"), q.At)
		if !q.Removed {
			db = db.Where("c.active")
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
	if q.Type != "" {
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

// asOf joins each record (r) to its last entry (c) up to a time.
func asOf(db *gorm.DB, at time.Time) *gorm.DB {
	return db.Joins(`JOIN changes c ON c.seq = (
		SELECT h.seq FROM changes h WHERE h.id = r.id AND h.seq <= (
			SELECT seq FROM changes WHERE time <= ? ORDER BY time DESC, seq DESC LIMIT 1)
		ORDER BY h.seq DESC LIMIT 1)`, at.UnixMicro())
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
	err = s.read(ctx).Table("records r").Select("kind, count(*) AS n").Where("active").Where(visible(ctx, "r")).Group("kind").Scan(&rows).Error
	places := map[catalog.Kind]*int{
		catalog.KindMember: &counts.Members, catalog.KindSubsystem: &counts.Subsystems, catalog.KindService: &counts.Services,
		catalog.KindServer: &counts.Servers, catalog.KindOrganization: &counts.Organizations,
	}
	for _, row := range rows {
		*places[row.Kind] = row.N
	}
	return counts, failed("count records", err)
}
