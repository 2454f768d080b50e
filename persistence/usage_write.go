package persistence

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// usageSetting names the stored usage.Reader.
const usageSetting = "usage"

type seriesRow struct {
	ID                int64
	Service, Consumer catalog.ID
	Operation         string
	Learnt            micros
	FirstDay, LastDay usage.Day
}

func (seriesRow) TableName() string { return "usage_series" }

type usageDayRow struct {
	Series                        int64
	Day                           usage.Day
	Calls, Failed                 int64
	ClientCalls, ClientFailed     int64
	ProducerCalls, ProducerFailed int64
}

func (usageDayRow) TableName() string { return "usage_days" }

type spanRow struct {
	ID            int64
	Server, Asker catalog.ID
	Sight         usage.Sight
	Since, Until  micros
}

func (spanRow) TableName() string { return "usage_spans" }

func (r spanRow) span() usage.Span {
	return usage.Span{Server: r.Server, Asker: r.Asker, Sight: r.Sight, From: r.Since.time(), To: r.Until.time()}
}

type usageCursorRow struct {
	Server catalog.ID `gorm:"primaryKey"`
	Next   micros
}

func (usageCursorRow) TableName() string { return "usage_cursors" }

// BeginUsage stores how a run reads usage, and gives where earlier readings stopped.
// Another source or asker may see other calls, so it reads from the start. What it reads again is not counted twice.
func (s *Store) BeginUsage(ctx context.Context, run int64, reader usage.Reader) (usage.Progress, error) {
	var (
		cursors   []usageCursorRow
		published []spanRow
	)
	err := s.writeUsage(ctx, run, func(w *writer, stored *usage.Reader) error {
		if stored.Source != reader.Source || stored.Asker != reader.Asker {
			*stored = reader
			if err := w.restartUsage(); err != nil {
				return err
			}
		}
		stored.Days = reader.Days
		return cmp.Or(w.Find(&cursors).Error, w.Where("server = ''").Find(&published).Error)
	})
	progress := usage.Progress{Next: map[catalog.ID]time.Time{}, Published: map[usage.Day]bool{}}
	for _, cursor := range cursors {
		progress.Next[cursor.Server] = cursor.Next.time()
	}
	for _, span := range published {
		for day := usage.DayOf(span.Since.time()); day < usage.DayOf(span.Until.time()); day++ {
			progress.Published[day] = true
		}
	}
	return progress, failed("begin to read usage", err)
}

// restartUsage sets the sums of both sides back to zero. The counts stay, and rise only where a new sum passes them.
func (w *writer) restartUsage() error {
	forgotten := w.Exec("DELETE FROM usage_cursors")
	if forgotten.Error != nil || forgotten.RowsAffected == 0 {
		return forgotten.Error
	}
	return w.Exec(`UPDATE usage_days SET client_calls = 0, client_failed = 0, producer_calls = 0, producer_failed = 0
		WHERE client_calls > 0 OR producer_calls > 0`).Error
}

// CommitUsage stores a reading's counts together with how far it went. It adds nothing to the log.
func (s *Store) CommitUsage(ctx context.Context, run int64, reading usage.Reading) error {
	return failed("store usage", s.writeUsage(ctx, run, func(w *writer, reader *usage.Reader) error {
		reader.FailuresHidden = reading.FailuresHidden
		ids, err := s.saveSeries(w, reading.Tally)
		if err != nil {
			return err
		}
		if err := s.saveUsageDays(w, reading, ids); err != nil {
			return err
		}
		span := reading.Span
		if span.Server != "" {
			span.Sight, err = w.settleSight(reader, span)
			if err != nil {
				return err
			}
			if err := upsert(w.DB, []usageCursorRow{{span.Server, microsOf(span.To)}}); err != nil {
				return err
			}
		}
		return w.saveSpan(span)
	}))
}

// writeUsage runs a transaction of the present run, in which edit may change the stored reader.
func (s *Store) writeUsage(ctx context.Context, run int64, edit func(*writer, *usage.Reader) error) error {
	return s.write(ctx, func(w *writer) error {
		if w.head.Run != run {
			return runstate.ErrFenced
		}
		before, err := setting[usage.Reader](w.DB, usageSetting)
		if err != nil {
			return err
		}
		reader := before
		if err := edit(w, &reader); err != nil || reader == before {
			return err
		}
		return upsert(w.DB, []settingRow[usage.Reader]{{usageSetting, reader}})
	})
}

// extremes names the SQL functions that give the least and the greatest of their arguments.
func (s *Store) extremes() (least, greatest string) {
	if s.engine.types().Postgres {
		return "least", "greatest"
	}
	return "min", "max"
}

// saveSeries adds the series of a tally that are new, widens the days of the others, and gives the ids of all.
func (s *Store) saveSeries(w *writer, tally usage.Tally) (map[usage.Series]int64, error) {
	last, err := lastLearnt(w.DB)
	if err != nil {
		return nil, err
	}
	learnt := max(microsOf(w.now), last+1)
	rows := map[usage.Series]seriesRow{}
	for key := range tally {
		row, seen := rows[key.Series]
		if !seen {
			row = seriesRow{Service: key.Service, Consumer: key.Consumer, Operation: key.Operation, Learnt: learnt, FirstDay: key.Day}
		}
		row.FirstDay = min(row.FirstDay, key.Day)
		row.LastDay = max(row.LastDay, key.Day)
		rows[key.Series] = row
	}
	least, greatest := s.extremes()
	widen := clause.OnConflict{
		Columns: []clause.Column{{Name: "service"}, {Name: "consumer"}, {Name: "operation"}},
		DoUpdates: clause.Set{
			{Column: clause.Column{Name: "first_day"}, Value: gorm.Expr(least + "(usage_series.first_day, excluded.first_day)")},
			{Column: clause.Column{Name: "last_day"}, Value: gorm.Expr(greatest + "(usage_series.last_day, excluded.last_day)")},
		},
	}
	// In this order the series of one service lie side by side on disk, where the answers read them together.
	sorted := slices.SortedFunc(maps.Values(rows), func(a, b seriesRow) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Consumer, b.Consumer))
	})
	ids := make(map[usage.Series]int64, len(rows))
	news := false
	err = inBatches(sorted, func(batch []seriesRow) error {
		// Every column is read back, because neither database promises the order of the rows that it returns.
		columns := []clause.Column{{Name: "id"}, {Name: "service"}, {Name: "consumer"}, {Name: "operation"}, {Name: "learnt"}}
		if err := w.Clauses(widen, clause.Returning{Columns: columns}).Create(&batch).Error; err != nil {
			return err
		}
		for _, row := range batch {
			ids[usage.Series{Consumer: row.Consumer, Service: row.Service, Operation: row.Operation}] = row.ID
			news = news || row.Learnt == learnt
		}
		return nil
	})
	if err == nil && news {
		err = w.Exec("UPDATE head SET learnt = ?", learnt).Error
	}
	return ids, err
}

// lastLearnt is when a series was last added. It rises in commit order, whatever the clock does.
func lastLearnt(db *gorm.DB) (learnt micros, err error) {
	err = db.Raw("SELECT learnt FROM head").Row().Scan(&learnt)
	return learnt, failed("read the head of the log", err)
}

// saveUsageDays adds a server's page to the sums of its sides. A day of open data is whole, so it is added to no sum.
func (s *Store) saveUsageDays(w *writer, reading usage.Reading, ids map[usage.Series]int64) error {
	rows := make([]usageDayRow, 0, len(reading.Tally))
	for key, sides := range reading.Tally {
		once := sides.Once()
		row := usageDayRow{Series: ids[key.Series], Day: key.Day, Calls: once.Calls, Failed: once.Failed}
		if reading.Span.Server != "" {
			row.ClientCalls, row.ClientFailed = sides.Client.Calls, sides.Client.Failed
			row.ProducerCalls, row.ProducerFailed = sides.Producer.Calls, sides.Producer.Failed
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b usageDayRow) int { return cmp.Compare(a.Series, b.Series) })
	_, greatest := s.extremes()
	add := clause.OnConflict{Columns: []clause.Column{{Name: "series"}, {Name: "day"}}}
	set := func(column, value string) {
		add.DoUpdates = append(add.DoUpdates, clause.Assignment{Column: clause.Column{Name: column}, Value: gorm.Expr(value)})
	}
	sum := func(column string) string { return fmt.Sprintf("usage_days.%[1]s + excluded.%[1]s", column) }
	for _, count := range []string{"calls", "failed"} {
		client, producer := "client_"+count, "producer_"+count
		set(client, sum(client))
		set(producer, sum(producer))
		set(count, fmt.Sprintf("%[1]s(usage_days.%[2]s, excluded.%[2]s, %[3]s, %[4]s)", greatest, count, sum(client), sum(producer)))
	}
	return inBatches(rows, func(batch []usageDayRow) error { return w.Clauses(add).Create(&batch).Error })
}

// settleSight gives what a server's span shows. An empty page cannot tell, so it takes the word of the asker's other pages.
func (w *writer) settleSight(reader *usage.Reader, span usage.Span) (usage.Sight, error) {
	switch {
	case usage.Owns(span.Asker, span.Server):
		return usage.AllCalls, nil
	case span.Sight == usage.Untold || span.Sight == reader.Sight:
		return reader.Sight, nil
	}
	reader.Sight = span.Sight
	untold := w.Model(&spanRow{}).Where("sight = ? AND asker = ?", usage.Untold, span.Asker)
	return span.Sight, untold.Update("sight", span.Sight).Error
}

// saveSpan lengthens the span that this one follows, or else adds it.
func (w *writer) saveSpan(span usage.Span) error {
	if !span.From.Before(span.To) {
		return nil
	}
	before := w.Model(&spanRow{}).Where("server = ? AND until = ?", span.Server, microsOf(span.From))
	lengthened := before.Where("asker = ? AND sight = ?", span.Asker, span.Sight).Update("until", microsOf(span.To))
	if lengthened.Error != nil || lengthened.RowsAffected > 0 {
		return lengthened.Error
	}
	row := spanRow{Server: span.Server, Asker: span.Asker, Sight: span.Sight, Since: microsOf(span.From), Until: microsOf(span.To)}
	return w.Create(&row).Error
}

// ExpireUsage deletes the counts of the days before first. Those days are unknown from then on.
func (s *Store) ExpireUsage(ctx context.Context, first usage.Day) error {
	start := microsOf(first.Start())
	var old bool
	err := s.read(ctx).Raw(`SELECT EXISTS (SELECT 1 FROM usage_series WHERE first_day < ?)
		OR EXISTS (SELECT 1 FROM usage_spans WHERE since < ?)`, first, start).Scan(&old).Error
	if err != nil || !old {
		return failed("expire usage", err)
	}
	return failed("expire usage", s.write(ctx, func(w *writer) error {
		return cmp.Or(
			w.Exec("DELETE FROM usage_days WHERE day < ? AND series IN (SELECT id FROM usage_series WHERE first_day < ?)", first, first).Error,
			w.Exec("DELETE FROM usage_series WHERE last_day < ?", first).Error,
			w.Exec("UPDATE usage_series SET first_day = ? WHERE first_day < ?", first, first).Error,
			w.Exec("DELETE FROM usage_spans WHERE until <= ?", start).Error,
			w.Exec("UPDATE usage_spans SET since = ? WHERE since < ?", start, start).Error,
		)
	}))
}
