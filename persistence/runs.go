package persistence

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type runRow struct {
	ID                             int64 `gorm:"primaryKey;autoIncrement:false"`
	Status                         runstate.Status
	Scope                          catalog.ID
	Started, Finished              micros
	Calls, Failures, Held, Changes int
	Error                          string
	Measures                       runstate.Measures `gorm:"serializer:json"`
}

func (runRow) TableName() string { return "runs" }

func rowOfRun(r runstate.Run) *runRow {
	return &runRow{r.ID, r.Status, r.Scope, microsOf(r.Started), microsOf(r.Finished), r.Calls, r.Failures, r.Held, r.Changes, r.Error, r.Measures}
}

func (r runRow) run() runstate.Run {
	return runstate.Run{
		ID: r.ID, Status: r.Status, Scope: r.Scope, Started: r.Started.time(), Finished: r.Finished.time(),
		Calls: r.Calls, Failures: r.Failures, Held: r.Held, Changes: r.Changes, Error: r.Error, Measures: r.Measures,
	}
}

// BeginRun records a new run, which from now on is the only one that may commit. The caller
// holds the lock of runs, so one that is still marked as running is dead.
func (s *Store) BeginRun(ctx context.Context, scope catalog.ID) (run runstate.Run, err error) {
	err = s.write(ctx, func(w *writer) error {
		w.head.Run++
		run = runstate.Run{ID: w.head.Run, Status: runstate.Running, Scope: scope, Started: w.now}
		err := w.Where("status = ?", runstate.Running).Updates(&runRow{
			Status: runstate.Interrupted, Finished: microsOf(w.now), Error: "its process ended, or lost the database, in mid-run",
		}).Error
		if err != nil {
			return err
		}
		return w.Create(rowOfRun(run)).Error
	})
	return run, failed("begin a run", err)
}

// Commit stores an update and the run's figures in one transaction, and gives the number of
// changes. A run that another has followed gets runstate.ErrFenced and writes nothing.
func (s *Store) Commit(ctx context.Context, run runstate.Run, u runstate.Update) (changes int, err error) {
	descriptions := pack(u.Documents)
	comparisons := packComparisons(u.Comparisons)
	err = s.write(ctx, func(w *writer) error {
		if w.head.Run != run.ID {
			return runstate.ErrFenced
		}
		seen, allowed, err := w.withhold(u.Seen, descriptions)
		if err != nil {
			return err
		}
		if err := saveDescriptions(w.DB, allowed, u.Reread); err != nil {
			return err
		}
		if err := w.saveComparisons(comparisons); err != nil {
			return err
		}
		logged, err := w.compare(seen)
		if err != nil {
			return err
		}
		if err := w.remember(run.ID, u); err != nil {
			return err
		}
		changes = len(logged)
		run.Changes += changes
		return w.Save(rowOfRun(run)).Error
	})
	if err != nil {
		return 0, failed("commit to the database", err)
	}
	return changes, nil
}

// Runs gives up to limit runs, newest first, from before an id or, with 0, from the latest.
func (s *Store) Runs(ctx context.Context, before int64, limit int) ([]runstate.Run, error) {
	db := s.read(ctx)
	if before > 0 {
		db = db.Where("id < ?", before)
	}
	return findRuns(ctx, db, limit)
}

func findRuns(ctx context.Context, db *gorm.DB, limit int) ([]runstate.Run, error) {
	grant := access.From(ctx)
	if !grant.Whole(access.Operations) {
		db = db.Where("scope = '' OR ?", covered(ctx, access.Operations, "scope"))
	}
	var rows []runRow
	err := db.Order("id DESC").Limit(limit).Find(&rows).Error
	return convert(rows, func(r runRow) runstate.Run {
		if !grant.Whole(access.Operations) { // the figures speak of everyone
			r = runRow{ID: r.ID, Status: r.Status, Scope: r.Scope, Started: r.Started, Finished: r.Finished}
		}
		return r.run()
	}), failed("read runs", err)
}

// goodRuns are those that refreshed the whole catalogue.
func goodRuns(db *gorm.DB) *gorm.DB {
	return db.Model(&runRow{}).Where("scope = '' AND status IN ?", []runstate.Status{runstate.OK, runstate.Partial})
}

// Freshness says how old the catalogue is. It is stale once the last good run is older than maxAge.
func (s *Store) Freshness(ctx context.Context, maxAge time.Duration) (f runstate.Freshness, err error) {
	last, err1 := s.Runs(ctx, 0, 1)
	good, err2 := findRuns(ctx, goodRuns(s.read(ctx)), 1)
	control, err3 := s.Control(ctx)
	counts, err4 := s.Counts(ctx)
	var failures, held int64
	err5 := s.read(ctx).Model(&failureRow{}).Where("open").Where(covered(ctx, access.Operations, "subject")).Count(&failures).Error
	err6 := s.read(ctx).Model(&holdRow{}).Where("reason <> ?", runstate.Unhosted).Where(covered(ctx, access.Operations, "subject")).Count(&held).Error
	f = runstate.Freshness{Stale: true, Paused: control.Paused, Failures: int(failures), Held: int(held), Counts: counts}
	if len(last) > 0 {
		f.LastRun = &last[0]
	}
	if len(good) > 0 {
		age := s.Now().Sub(good[0].Finished)
		f.LastGoodRun, f.AgeSeconds, f.Stale = &good[0], age.Round(time.Millisecond).Seconds(), age > maxAge
	}
	return f, failed("read the status", errors.Join(err1, err2, err3, err4, err5, err6))
}

// Expire deletes the runs and the closed failures from before a time. The last good run stays.
func (s *Store) Expire(ctx context.Context, before time.Time) error {
	return failed("expire old runs", s.write(ctx, func(w *writer) error {
		if err := w.Where("last_seen < ? AND NOT open", microsOf(before)).Delete(&failureRow{}).Error; err != nil {
			return err
		}
		lastGood := goodRuns(w.DB).Select("coalesce(max(id), 0)")
		return w.Where("started < ? AND id <> ? AND id <> (?)", microsOf(before), w.head.Run, lastGood).Delete(&runRow{}).Error
	}))
}
