package persistence

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type runRow struct {
	ID                             int64 `gorm:"primaryKey;autoIncrement:false"`
	Status                         runstate.Status
	BeganBy                        runstate.Trigger
	Scope, Environment             catalog.ID
	Instances                      []catalog.ID `gorm:"serializer:json"`
	Started, Finished, LastWrite   micros
	Calls, Failures, Held, Changes int
	Error, Server, Fallback        string
	Measures                       runstate.Measures `gorm:"serializer:json"`
}

func (runRow) TableName() string { return "runs" }

func (w *writer) saveRun(r runstate.Run) error {
	return upsert(w.DB, []runRow{{
		ID: r.ID, Status: r.Status, BeganBy: r.Trigger, Scope: r.Scope, Environment: r.Environment, Instances: r.Instances,
		Started: microsOf(r.Started), Finished: microsOf(r.Finished), LastWrite: microsOf(w.now),
		Calls: r.Calls, Failures: r.Failures, Held: r.Held, Changes: r.Changes,
		Error: r.Error, Server: r.Server, Fallback: r.Fallback, Measures: r.Measures,
	}})
}

func (r runRow) run() runstate.Run {
	return runstate.Run{
		ID: r.ID, Status: r.Status, Trigger: r.BeganBy, Scope: r.Scope, Environment: r.Environment, Instances: r.Instances,
		Started: r.Started.time(), Finished: r.finished().time(),
		Calls: r.Calls, Failures: r.Failures, Held: r.Held, Changes: r.Changes,
		Error: r.Error, Server: r.Server, Fallback: r.Fallback, Measures: r.Measures,
	}
}

// abandoned gives a run as it is shown once no process holds it any more.
func (r runRow) abandoned() runRow {
	r.Status, r.Error = runstate.Interrupted, runstate.Abandoned
	r.Finished = cmp.Or(r.LastWrite, r.Started)
	return r
}

// BeginRun is Begin for a run of xrcat collect that names no instances.
func (s *Store) BeginRun(ctx context.Context, scope catalog.ID) (runstate.Run, error) {
	return s.Begin(ctx, runstate.Order{Trigger: runstate.Command, Scope: scope})
}

// Begin records a new run, which from now on is the only one that may commit. The caller must hold
// runstate.RunLock. A requested run whose request has been cancelled or taken gets errkind.ErrNotFound.
func (s *Store) Begin(ctx context.Context, order runstate.Order) (run runstate.Run, err error) {
	err = s.write(ctx, func(w *writer) error {
		if err := w.takeRequests(order); err != nil {
			return err
		}
		if err := w.closeEarlierRuns(order.Trigger); err != nil {
			return err
		}
		w.head.Run++
		run = runstate.Run{
			ID: w.head.Run, Status: runstate.Running, Trigger: order.Trigger, Scope: order.Scope, Started: s.Now(),
			Environment: order.Environment.Own, Instances: order.Environment.Instances,
		}
		if err := w.saveRun(run); err != nil {
			return err
		}
		return w.noteInstances(run)
	})
	return run, failed("begin a run", err)
}

// takeRequests changes the queue of requests as the order says.
func (w *writer) takeRequests(order runstate.Order) error {
	if len(order.Takes) == 0 {
		return nil
	}
	control, err := setting[runstate.Control](w.DB, controlSetting)
	if err != nil {
		return err
	}
	waiting := len(control.Requests)
	control.Requests = slices.DeleteFunc(control.Requests, func(scope catalog.ID) bool { return slices.Contains(order.Takes, scope) })
	if order.Trigger == runstate.Requested && len(control.Requests) == waiting {
		return errkind.ErrNotFound
	}
	for _, scope := range order.Adds {
		control.Request(scope)
	}
	return upsert(w.DB, []settingRow[runstate.Control]{{controlSetting, control}})
}

// closeEarlierRuns marks the runs that are still stored as running: the caller holds the lock, so they are dead.
// A recheck also deletes the one before it, since only the latest is kept.
func (w *writer) closeEarlierRuns(next runstate.Trigger) error {
	if next == runstate.Recheck {
		if err := w.Where("began_by = ?", runstate.Recheck).Delete(&runRow{}).Error; err != nil {
			return err
		}
	}
	var dead []runRow
	if err := w.Where("status = ?", runstate.Running).Find(&dead).Error; err != nil {
		return err
	}
	return upsert(w.DB, convert(dead, runRow.abandoned))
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
		if err := w.remember(run, u); err != nil {
			return err
		}
		if err := w.applyBreakerEvents(u.Breakers, s.Now()); err != nil {
			return err
		}
		changes = len(logged)
		run.Changes += changes
		if err := w.saveRun(run); err != nil || run.Status == runstate.Running {
			return err
		}
		return w.noteInstances(run)
	})
	if err != nil {
		return 0, failed("commit to the database", err)
	}
	return changes, nil
}

// Runs returns up to limit runs, newest first. They start below the id before, or at the latest if that is 0. Rechecks
// are left out.
func (s *Store) Runs(ctx context.Context, before int64, limit int) ([]runstate.Run, error) {
	db := s.read(ctx).Where("began_by <> ?", runstate.Recheck)
	if before > 0 {
		db = db.Where("id < ?", before)
	}
	return s.findRuns(ctx, db, limit)
}

// Running gives the run or recheck that is going on, or nil.
func (s *Store) Running(ctx context.Context) (*runstate.Run, error) {
	run, err := s.findRun(ctx, s.read(ctx))
	if run == nil || run.Status != runstate.Running {
		return nil, err
	}
	return run, nil
}

// findRun gives the newest run that db selects, or nil.
func (s *Store) findRun(ctx context.Context, db *gorm.DB) (*runstate.Run, error) {
	runs, err := s.findRuns(ctx, db, 1)
	if len(runs) == 0 {
		return nil, err
	}
	return &runs[0], nil
}

// findRuns gives runs as the caller may see them, newest first.
func (s *Store) findRuns(ctx context.Context, db *gorm.DB, limit int) ([]runstate.Run, error) {
	whole := access.From(ctx).Whole(access.Operations)
	if !whole {
		db = db.Where("scope = '' OR ?", covered(ctx, access.Operations, "scope"))
	}
	var rows []runRow
	if err := db.Order("id DESC").Limit(limit).Find(&rows).Error; err != nil {
		return nil, failed("read runs", err)
	}
	runs := make([]runstate.Run, len(rows))
	for i, row := range rows {
		row, err := s.unlessAbandoned(ctx, row)
		if err != nil {
			return nil, failed("read runs", err)
		}
		if !whole { // a run's figures tell of all members
			row = runRow{ID: row.ID, Status: row.Status, BeganBy: row.BeganBy, Scope: row.Scope, Started: row.Started, Finished: row.Finished}
		}
		runs[i] = row.run()
	}
	return runs, nil
}

// unlessAbandoned shows a run that nobody holds as interrupted. It writes nothing, so it works on a full disk too.
func (s *Store) unlessAbandoned(ctx context.Context, row runRow) (runRow, error) {
	if row.Status != runstate.Running {
		return row, nil
	}
	held, err := s.locked(ctx, runstate.RunLock)
	if err != nil || held {
		return row, err
	}
	// The run may have ended in good order since the row was read.
	if err := s.read(ctx).Where("id = ?", row.ID).Find(&row).Error; err != nil || row.Status != runstate.Running {
		return row, err
	}
	return row.abandoned(), nil
}

// goodRuns are the full runs that succeeded.
func goodRuns(db *gorm.DB) *gorm.DB {
	return db.Model(&runRow{}).
		Where("scope = '' AND began_by <> ? AND status IN ?", runstate.Recheck, []runstate.Status{runstate.OK, runstate.Partial})
}

// Expire deletes the runs and the closed failures from before a time. Each instance's last run and last good run stay.
func (s *Store) Expire(ctx context.Context, before time.Time) error {
	return failed("expire old runs", s.write(ctx, func(w *writer) error {
		if err := w.Where("last_seen < ? AND NOT open", microsOf(before)).Delete(&failureRow{}).Error; err != nil {
			return err
		}
		if err := w.thinSnapshots(before); err != nil {
			return err
		}
		lastGood := goodRuns(w.DB).Select("coalesce(max(id), 0)")
		return w.Where("started < ? AND id <> ? AND id <> (?)", microsOf(before), w.head.Run, lastGood).
			Where("id NOT IN (SELECT good_run FROM instances UNION SELECT last_run FROM instances)").Delete(&runRow{}).Error
	}))
}

// finished is never before the start, though the clock may have been set back while the run went on, or before it.
func (r runRow) finished() micros {
	if r.Finished == 0 {
		return 0
	}
	return max(r.Finished, r.Started)
}
