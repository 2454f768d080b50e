package persistence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/snapshots"
)

type snapshotRow struct {
	Instance catalog.ID `gorm:"primaryKey"`
	Time     micros     `gorm:"primaryKey;autoIncrement:false"`
	Imported bool
}

func (snapshotRow) TableName() string { return "snapshots" }

type absenceRow struct {
	Subsystem    catalog.ID
	Began, Ended micros
}

func (absenceRow) TableName() string { return "absences" }

// archive stores what imported snapshots say beyond the log.
func (w *writer) archive(archive snapshots.Archive) error {
	var times []snapshotRow
	for instance, moments := range archive.Times {
		for _, moment := range slices.CompactFunc(moments, time.Time.Equal) {
			times = append(times, snapshotRow{instance, microsOf(moment), true})
		}
	}
	var answers []answerRow
	for source, answered := range archive.Answered {
		answers = append(answers, answerRow{
			Subject: source.Subject, Call: source.Call, Time: microsOf(answered.Last), FirstTime: microsOf(answered.First),
		})
	}
	absences := convert(archive.Absences, func(a snapshots.Absence) absenceRow {
		return absenceRow{a.Subsystem, microsOf(a.Since), microsOf(a.Until)}
	})
	return errors.Join(
		upsert(w.DB, times), upsert(w.DB, answers),
		inBatches(absences, func(rows []absenceRow) error { return w.Create(rows).Error }),
		inBatches(archive.Links, func(rows []snapshots.Link) error { return w.Table("links").Create(rows).Error }))
}

// thinSnapshots keeps, of the runs before a time, only the first of each day in history.json.
func (w *writer) thinSnapshots(before time.Time) error {
	const earlierThatDay = `SELECT 1 FROM snapshots e
		WHERE e.instance = snapshots.instance AND e.time < snapshots.time AND e.time >= snapshots.time - snapshots.time % 86400000000`
	const later = "SELECT 1 FROM snapshots l WHERE l.instance = snapshots.instance AND l.time > snapshots.time"
	return w.Exec("DELETE FROM snapshots WHERE NOT imported AND time < ? AND EXISTS ("+earlierThatDay+") AND EXISTS ("+later+")",
		microsOf(before)).Error
}

// SnapshotTimes gives the moments of an instance's imported snapshots and good runs, oldest first.
func (s *Store) SnapshotTimes(ctx context.Context, instance catalog.ID) ([]time.Time, error) {
	// The runs of a mirror and of the first release name no environment, and stand for every instance.
	unnamed := goodRuns(s.read(ctx)).Where("environment = ''").Select("finished")
	var times []micros
	err := s.read(ctx).Raw("SELECT time FROM snapshots WHERE instance = ? UNION ? ORDER BY 1", instance, unnamed).Scan(&times).Error
	return convert(times, micros.time), failed("read the times of snapshots", err)
}

// Coverage says how far the subsystems of an instance had been asked at a moment, or with the zero time now.
// It needs only the scope catalog, so it must be used to show no more than which subsystems answer.
func (s *Store) Coverage(ctx context.Context, instance catalog.ID, at time.Time) (snapshots.Coverage, error) {
	var (
		imported micros
		err      error
	)
	c := snapshots.Coverage{At: cmp.Or(at, endOfTime)}
	const summary = `SELECT coalesce((SELECT max(time) FROM snapshots WHERE instance = ? AND imported), 0), EXISTS (SELECT 1 FROM answers WHERE ?)`
	err = s.read(ctx).Raw(summary, instance, under("subject", instance)).Row().Scan(&imported, &c.Collected)
	if err == nil {
		c.Imported = imported.time()
		err = errors.Join(s.readHosted(ctx, instance, at, &c), s.readAbsent(ctx, instance, &c), s.readOutcomes(ctx, instance, &c))
	}
	return c, failed("read which subsystems were asked", err)
}

// endOfTime is later than anything that is stored.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *Store) readHosted(ctx context.Context, instance catalog.ID, at time.Time, c *snapshots.Coverage) error {
	grant := access.From(ctx)
	servers := selectRecords(s.read(ctx), queries.Query{Kind: catalog.KindServer, Under: instance, At: at})
	return scanRecords(servers, func(server catalog.Record) error {
		if c.Hosted == nil {
			c.Hosted = map[catalog.ID]bool{}
		}
		for _, client := range server.Clients {
			if grant.Covers(access.Catalog, client) {
				c.Hosted[client] = true
			}
		}
		return nil
	})
}

func (s *Store) readAbsent(ctx context.Context, instance catalog.ID, c *snapshots.Coverage) error {
	var subsystem catalog.ID
	c.Absent = map[catalog.ID]bool{}
	absent := s.read(ctx).Model(&absenceRow{}).Select("subsystem").
		Where(under("subsystem", instance)).Where(covered(ctx, access.Catalog, "subsystem")).
		Where("began <= ? AND (ended = 0 OR ended > ?)", microsOf(c.At), microsOf(c.At))
	return eachRow(absent, func() { c.Absent[subsystem] = true }, &subsystem)
}

// readOutcomes fills in the calls that have succeeded, and those that fail.
func (s *Store) readOutcomes(ctx context.Context, instance catalog.ID, c *snapshots.Coverage) error {
	var (
		source      catalog.Source
		first, last micros
		failing     []failureRow
	)
	c.Answered, c.Failing = map[catalog.Source]snapshots.Answered{}, map[catalog.Source]faults.Reason{}
	inside, allowed := under("subject", instance), covered(ctx, access.Catalog, "subject")
	answers := s.read(ctx).Model(&answerRow{}).Select("call, subject, first_time, time").Where(inside).Where(allowed)
	note := func() { c.Answered[source] = snapshots.Answered{First: first.time(), Last: last.time()} }
	if err := eachRow(answers, note, &source.Call, &source.Subject, &first, &last); err != nil {
		return err
	}
	err := s.read(ctx).Select("call, subject, fault").Where("open AND server = ''").Where(inside).Where(allowed).Find(&failing).Error
	for _, row := range failing {
		c.Failing[catalog.Source{Call: row.Call, Subject: row.Subject}] = row.Fault.Reason
	}
	return err
}

// LinkedDescription gives the file that Estonia's collector published under a path, or errkind.ErrNotFound.
func (s *Store) LinkedDescription(ctx context.Context, path string) (documents.Document, error) {
	var row descriptionRow
	linked := s.read(ctx).Table("links").Select("digest").Where("path = ?", path).Where(covered(ctx, access.Descriptions, "subsystem"))
	err := s.read(ctx).Where("digest IN (?)", linked).Take(&row).Error
	doc := row.document()
	if err == nil {
		doc.Body, err = decompressor().DecodeAll(row.Body, nil)
	}
	return doc, failed(fmt.Sprintf("read the file %s", path), err)
}
