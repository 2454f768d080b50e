package persistence

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// namesRecord is the condition that the calls of a series (s) name a record (r).
// Calls without a version name every version of the service, unless the catalogue has it without one too.
// With OR in place of CASE, PostgreSQL reads half the index for each series.
const namesRecord = `r.id >= s.service AND r.id < s.service || ';' AND CASE WHEN r.id = s.service THEN true
	ELSE r.id > s.service || ':' AND NOT EXISTS (SELECT 1 FROM records plain WHERE plain.id = s.service) END`

// visibleSeries is the condition that the caller may see a series (s): its scope covers the consumer or the service.
func visibleSeries(ctx context.Context) clause.Expr {
	return gorm.Expr("(? OR ?)", covered(ctx, access.Usage, "s.consumer"), covered(ctx, access.Usage, "s.service"))
}

// selectSeries selects the series (s) of a query that the caller may see, those of single operations included.
func (s *Store) selectSeries(ctx context.Context, q usage.Query) *gorm.DB {
	db := s.read(ctx).Table("usage_series s").Where(visibleSeries(ctx))
	db = db.Where("s.last_day >= ? AND s.first_day <= ?", q.Window.From, q.Window.To)
	if q.Consumer != "" {
		db = db.Where(under("s.consumer", q.Consumer))
	}
	plain := usage.Unversioned(q.Provider)
	switch {
	case q.Provider.Kind() == catalog.KindService && plain != q.Provider:
		db = db.Where("s.service IN (?, ?) AND (s.service = ? OR NOT EXISTS (SELECT 1 FROM records WHERE id = ?))",
			q.Provider, plain, q.Provider, plain)
	case q.Provider.Kind() == catalog.KindService:
		// A code that the catalogue has only with versions stands for all of them.
		db = db.Where(under("s.service", plain)).Where("s.service = ? OR NOT EXISTS (SELECT 1 FROM records WHERE id = ?)", plain, plain)
	case q.Provider != "":
		db = db.Where(under("s.service", q.Provider))
	}
	return db
}

// withDays joins series (s) to their days (d) in a window.
func withDays(db *gorm.DB, window usage.Window) *gorm.DB {
	return db.Joins("CROSS JOIN usage_days d").Where("d.series = s.id AND d.day BETWEEN ? AND ?", window.From, window.To)
}

// Uses gives the calls that q selects and the caller may see, summed for each consumer and service.
func (s *Store) Uses(ctx context.Context, q usage.Query) ([]usage.Use, error) {
	// The page is chosen first, so that only its own days are summed.
	page := s.selectSeries(ctx, q).Select("s.id, s.service, s.consumer").Where("s.operation = ''").Order("s.service, s.consumer")
	page = page.Where("EXISTS (SELECT 1 FROM usage_days d WHERE d.series = s.id AND d.day BETWEEN ? AND ?)", q.Window.From, q.Window.To)
	if q.AfterService != "" {
		page = page.Where("(s.service, s.consumer) > (?, ?)", q.AfterService, q.AfterConsumer)
	}
	if q.Limit > 0 {
		page = page.Limit(q.Limit)
	}
	sums := withDays(s.read(ctx).Table("(?) s", page), q.Window).Group("s.service, s.consumer").Order("s.service, s.consumer")
	uses := []usage.Use{}
	err := sums.Select("s.service, s.consumer, sum(d.calls) AS calls, sum(d.failed) AS failed, max(d.day) AS last").Scan(&uses).Error
	return uses, failed("read usage", err)
}

// UsageByDay sums the same calls for each day that has any.
func (s *Store) UsageByDay(ctx context.Context, q usage.Query) (map[usage.Day]usage.Count, error) {
	var rows []usageDayRow
	sums := withDays(s.selectSeries(ctx, q).Where("s.operation = ''"), q.Window).Group("d.day")
	err := sums.Select("d.day, sum(d.calls) AS calls, sum(d.failed) AS failed").Scan(&rows).Error
	days := make(map[usage.Day]usage.Count, len(rows))
	for _, row := range rows {
		days[row.Day] = usage.Count{Calls: row.Calls, Failed: row.Failed}
	}
	return days, failed("read usage", err)
}

// Affected gives the consumers of a service that the caller may see, those with the most calls first.
// It leaves out the calls that are known to have gone to an operation for which spared is true. With a nil spared, all count.
func (s *Store) Affected(ctx context.Context, service catalog.ID, window usage.Window, spared func(string) bool) ([]usage.Affected, error) {
	q := usage.Query{Provider: service, Window: window}
	var operations []string
	if spared != nil {
		if err := s.selectSeries(ctx, q).Where("s.operation <> ''").Distinct().Pluck("s.operation", &operations).Error; err != nil {
			return nil, failed("read usage", err)
		}
	}
	operations = slices.DeleteFunc(operations, func(operation string) bool { return !spared(operation) })
	days := withDays(s.selectSeries(ctx, q).Where("s.operation IN ?", append(operations, "")), window)
	if len(operations) == 0 {
		days = days.Select("s.consumer, d.day, d.calls")
	} else {
		// An operation's calls are part of the service's, so taking them away leaves the rest.
		days = days.Select("s.consumer, d.day, sum(CASE WHEN s.operation = '' THEN d.calls ELSE -d.calls END) AS calls")
		days = days.Group("s.consumer, d.day")
	}
	affected := []usage.Affected{}
	err := s.read(ctx).Table("(?) hurt", days).Select("consumer, sum(calls) AS calls, max(day) AS last").
		Where("calls > 0").Group("consumer").Order("2 DESC, 1").Scan(&affected).Error
	return affected, failed("read usage", err)
}

// Standings gives every active service whose calls the caller may see, and every other that was called from a day on.
func (s *Store) Standings(ctx context.Context, from usage.Day) ([]usage.Standing, error) {
	var called, active []usage.Standing
	series := s.selectSeries(ctx, usage.Query{Window: usage.Window{From: from, To: usage.DayOf(s.Now()) + 1}}).Where("s.operation = ''")
	err1 := series.Joins("LEFT JOIN records r ON "+namesRecord).Joins("LEFT JOIN changes c ON c.seq = r.seq").
		Where("r.id IS NULL OR ?", visible(ctx, "r")).Group("coalesce(r.id, s.service), r.id, r.active, c.seq").
		Select(`coalesce(r.id, s.service) AS service, r.id IS NOT NULL AS listed, coalesce(r.active, false) AS active,
			coalesce(c.data LIKE '%"lifecycle":"deprecated"%' OR c.data LIKE '%"lifecycle":"retired"%', false) AS deprecated,
			count(DISTINCT s.consumer) AS consumers, max(s.last_day) AS last`).Scan(&called).Error
	err2 := s.read(ctx).Table("records r").Select("r.id AS service, true AS listed, true AS active").
		Where("r.kind = 'service' AND r.active").Where(visible(ctx, "r")).Where(covered(ctx, access.Usage, "r.id")).Scan(&active).Error
	standings := lastOfEach(append(active, called...), func(s usage.Standing) catalog.ID { return s.Service })
	slices.SortFunc(standings, func(a, b usage.Standing) int { return cmp.Compare(a.Service, b.Service) })
	return standings, failed("read usage", cmp.Or(err1, err2))
}

// UsageKnowledge gives what has been read, from which Coverage is worked out. It holds every server, whoever asks.
func (s *Store) UsageKnowledge(ctx context.Context) (usage.Knowledge, error) {
	var spans []spanRow
	reader, err1 := setting[usage.Reader](s.read(ctx), usageSetting)
	err2 := s.read(ctx).Find(&spans).Error
	knowledge := usage.Knowledge{Reader: reader, Spans: convert(spans, spanRow.span)}
	err := cmp.Or(err1, err2)
	if err == nil && (reader.Source == usage.Monitoring || slices.ContainsFunc(spans, func(s spanRow) bool { return s.Server != "" })) {
		knowledge.Servers, err = s.Records(access.AsAdministrator(ctx), queries.Query{Kind: catalog.KindServer})
	}
	return knowledge, failed("read what usage covers", err)
}
