package persistence

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// LogAheadUntil gives the time of the log's last entry if that lies in the future, as after a clock ran fast.
// Times never fall along the log, so until then every new entry gets that time.
func (s *Store) LogAheadUntil(ctx context.Context) (time.Time, error) {
	var head headRow
	err := s.read(ctx).Take(&head).Error
	if err != nil || head.Time.time().Sub(s.Now()) <= runstate.ClockTolerance {
		return time.Time{}, failed("read the log's time", err)
	}
	return head.Time.time(), nil
}

// timeColumns lists, by table, the times that say when something happened and that decide what xrcat does or shows next.
var timeColumns = map[string][]string{
	"changes":  {"time"},
	"answers":  {"time", "first_time"},
	"runs":     {"started", "finished", "last_write"},
	"failures": {"first_seen", "last_seen", "last_success"},
	"holds":    {"since"},
	"breakers": {"opened"},
}

// RepairClock moves every time that lies in the future back to now, and gives the number of entries that moved.
// The entries keep their order, their seq and their cursors.
func (s *Store) RepairClock(ctx context.Context) (entries int, err error) {
	err = s.write(ctx, func(w *writer) error {
		now := s.Now()
		entries, err = w.restampEntries(now)
		if err != nil {
			return err
		}
		for table, columns := range timeColumns {
			for _, column := range columns {
				if err := w.Table(table).Where(column+" > ?", microsOf(now)).Update(column, microsOf(now)).Error; err != nil {
					return err
				}
			}
		}
		if err := w.Where("time > ?", microsOf(now)).Delete(&snapshotRow{}).Error; err != nil { // moved, they would be one
			return err
		}
		w.head.Time = min(w.head.Time, microsOf(now))
		return nil
	})
	return entries, failed("repair the times", err)
}

// restampEntries moves back the stamps inside the records of the entries that lie after now.
func (w *writer) restampEntries(now time.Time) (entries int, err error) {
	for after := int64(0); ; {
		var rows []changeRow
		err := w.Select("seq, data").Where("time > ? AND seq > ?", microsOf(now), after).Order("seq").Limit(batchSize).Find(&rows).Error
		if err != nil || len(rows) == 0 {
			return entries, err
		}
		for _, row := range rows {
			data, err := restamped(row.Data, now)
			if err != nil {
				return entries, fmt.Errorf("entry %d: %w", row.Seq, err)
			}
			if err := w.Table("changes").Where("seq = ?", row.Seq).Update("data", string(data)).Error; err != nil {
				return entries, err
			}
			after = row.Seq
			entries++
		}
	}
}

func restamped(data string, now time.Time) ([]byte, error) {
	var r catalog.Record
	if err := json.Unmarshal([]byte(data), &r); err != nil {
		return nil, err
	}
	stamps := []*time.Time{&r.Created, &r.Changed, &r.Fetched, &r.Removed, &r.DescriptionCreated, &r.DescriptionChanged, &r.Annotations.Changed}
	for i := range r.Redacted {
		stamps = append(stamps, &r.Redacted[i].Time)
	}
	for _, stamp := range stamps {
		if stamp.After(now) {
			*stamp = now
		}
	}
	return json.Marshal(r)
}
