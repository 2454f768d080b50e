package persistence

import (
	"context"
	"errors"
	"slices"

	"gorm.io/gorm/clause"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type instanceRow struct {
	Instance         catalog.ID `gorm:"primaryKey"`
	Environment      catalog.ID
	LastRun, GoodRun int64
	SetAside         bool
}

func (instanceRow) TableName() string { return "instances" }

// noteInstances records, as a full run begins and as it ends, which instances it asked for and which it refreshed.
func (w *writer) noteInstances(run runstate.Run) error {
	if !run.Full() {
		return nil
	}
	for _, instance := range run.Instances {
		row := instanceRow{Instance: instance, Environment: run.Environment, LastRun: run.ID}
		columns := []string{"environment", "last_run"}
		if run.Good() && slices.Contains(run.Refreshed, instance) {
			row.GoodRun = run.ID
			columns = append(columns, "good_run", "set_aside")
			if err := upsert(w.DB, []snapshotRow{{Instance: instance, Time: microsOf(w.now)}}); err != nil {
				return err
			}
		}
		onConflict := clause.OnConflict{Columns: []clause.Column{{Name: "instance"}}, DoUpdates: clause.AssignmentColumns(columns)}
		if err := w.Clauses(onConflict).Create(&row).Error; err != nil {
			return err
		}
	}
	if !run.Good() {
		return nil
	}
	// An instance that was never collected, and that its environment no longer names, was a mistake in the settings.
	var mistakes []instanceRow
	err := w.Where("environment = ? AND good_run = 0 AND instance NOT IN ?", run.Environment, run.Instances).Find(&mistakes).Error
	for _, row := range mistakes {
		err = errors.Join(err, w.closeTroubleOf(row.Instance), w.Delete(&row).Error)
	}
	return err
}

// closeTroubleOf closes an instance's failures, and drops its holds and breakers. Its records stay.
func (w *writer) closeTroubleOf(instance catalog.ID) error {
	if err := w.Model(&failureRow{}).Where("open").Where(under("subject", instance)).Update("open", false).Error; err != nil {
		return err
	}
	if err := w.Where(under("subject", instance)).Delete(&holdRow{}).Error; err != nil {
		return err
	}
	prefix := string(instance) + "/"
	return w.Where("substr(key, 1, ?) = ?", len([]rune(prefix)), prefix).Delete(&breakerRow{}).Error
}

// KnownInstances gives the instances that full runs have asked for.
func (s *Store) KnownInstances(ctx context.Context) ([]runstate.KnownInstance, error) {
	var rows []instanceRow
	err := s.read(ctx).Order("instance").Find(&rows).Error
	return convert(rows, func(r instanceRow) runstate.KnownInstance {
		return runstate.KnownInstance{Instance: r.Instance, Environment: r.Environment, SetAside: r.SetAside}
	}), failed("read the instances", err)
}

// allInstances gives the known instances, and those whose members came only from an import or a replicator.
func (s *Store) allInstances(ctx context.Context) ([]instanceRow, error) {
	var rows []instanceRow
	if err := s.read(ctx).Find(&rows).Error; err != nil {
		return nil, err
	}
	// Each query leaps to the first member of the next instance.
	for after := catalog.ID(""); ; {
		var first []catalog.ID
		err := s.read(ctx).Table("records").Where("kind = ? AND id > ? AND active", catalog.KindMember, after).
			Order("id").Limit(1).Pluck("id", &first).Error
		if err != nil || len(first) == 0 {
			return rows, err
		}
		instance := runstate.InstanceOf(first[0])
		if !slices.ContainsFunc(rows, func(r instanceRow) bool { return r.Instance == instance }) {
			rows = append(rows, instanceRow{Instance: instance})
		}
		after = instance + "0" // "/" is followed by "0"
	}
}

// SetAside says that an instance is no longer collected, or takes that back. Its next good run also takes it back.
func (s *Store) SetAside(ctx context.Context, instance catalog.ID, aside bool) error {
	rows, err := s.allInstances(ctx)
	if err != nil {
		return failed("set an instance aside", err)
	}
	if !slices.ContainsFunc(rows, func(r instanceRow) bool { return r.Instance == instance }) {
		return errkind.New(errkind.ErrNotFound, "there is no instance %q in this catalogue: xrcat instances lists them", instance)
	}
	return failed("set an instance aside", s.write(ctx, func(w *writer) error {
		onConflict := clause.OnConflict{Columns: []clause.Column{{Name: "instance"}}, DoUpdates: clause.AssignmentColumns([]string{"set_aside"})}
		if err := w.Clauses(onConflict).Create(&instanceRow{Instance: instance, SetAside: aside}).Error; err != nil || !aside {
			return err
		}
		return w.closeTroubleOf(instance)
	}))
}
