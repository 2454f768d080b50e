package persistence

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// Freshness says how old the catalogue is. An instance is stale once its last good run is older than maxAge.
func (s *Store) Freshness(ctx context.Context, maxAge time.Duration) (runstate.Freshness, error) {
	var f runstate.Freshness
	err := errors.Join(s.readWhole(ctx, &f), s.readInstances(ctx, &f, maxAge), s.countTrouble(ctx, &f))
	if err != nil {
		return f, failed("read the status", err)
	}
	// The whole is as old as the instance that has waited longest.
	var goodRuns []*runstate.Run
	for _, instance := range f.Instances {
		if instance.SetAside {
			continue
		}
		f.Stale = f.Stale || instance.Stale
		if instance.LastGoodRun != nil {
			goodRuns = append(goodRuns, instance.LastGoodRun)
		}
		if !instance.NextRun.IsZero() && (f.NextRun.IsZero() || instance.NextRun.Before(f.NextRun)) {
			f.NextRun = instance.NextRun
		}
	}
	if len(goodRuns) > 0 {
		f.LastGoodRun = slices.MinFunc(goodRuns, func(a, b *runstate.Run) int { return cmp.Compare(a.ID, b.ID) })
	}
	age, stale := s.ageOf(f.LastGoodRun, maxAge)
	f.AgeSeconds, f.Stale = age, f.Stale || stale
	return f, nil
}

// ageOf gives the seconds since a run ended. A run that ended in the future was timed by a wrong clock, and proves nothing.
func (s *Store) ageOf(run *runstate.Run, maxAge time.Duration) (seconds float64, stale bool) {
	if run == nil {
		return 0, true
	}
	age := s.Now().Sub(run.Finished)
	return age.Round(time.Millisecond).Seconds(), age > maxAge || age < -runstate.ClockTolerance
}

// readWhole fills in what does not depend on the instance.
func (s *Store) readWhole(ctx context.Context, f *runstate.Freshness) error {
	var errs [5]error
	f.LastRun, errs[0] = s.findRun(ctx, s.read(ctx).Where("began_by <> ?", runstate.Recheck))
	f.LastRecheck, errs[1] = s.findRun(ctx, s.read(ctx).Where("began_by = ?", runstate.Recheck))
	f.LastGoodRun, errs[2] = s.findRun(ctx, goodRuns(s.read(ctx)))
	f.Counts, errs[3] = s.Counts(ctx)
	f.LogAheadUntil, errs[4] = s.LogAheadUntil(ctx)
	control, err := s.Control(ctx)
	f.Paused = control.Paused
	return errors.Join(err, errors.Join(errs[:]...))
}

// readInstances lists the instances that the caller may know of, with their runs.
func (s *Store) readInstances(ctx context.Context, f *runstate.Freshness, maxAge time.Duration) error {
	rows, err := s.allInstances(ctx)
	if err != nil {
		return err
	}
	upcoming, err := s.upcomingRuns(ctx)
	if err != nil {
		return err
	}
	for instance := range upcoming { // which a collector has yet to ask for
		if !slices.ContainsFunc(rows, func(r instanceRow) bool { return r.Instance == instance || r.Environment == instance }) {
			rows = append(rows, instanceRow{Instance: instance})
		}
	}
	slices.SortFunc(rows, func(a, b instanceRow) int { return cmp.Compare(a.Instance, b.Instance) })
	f.Instances = []runstate.InstanceStatus{}
	grant := access.From(ctx)
	for _, row := range rows {
		inside := func(root catalog.ID) bool { return root.Under(row.Instance) }
		if !grant.Whole(access.Operations) && !slices.ContainsFunc(grant.Roots[access.Operations], inside) {
			continue
		}
		status := runstate.InstanceStatus{Instance: row.Instance, SetAside: row.SetAside}
		status.LastRun, err = s.findRun(ctx, s.read(ctx).Where("id = ?", row.LastRun))
		if err != nil {
			return err
		}
		good := goodRuns(s.read(ctx)).Where("id = ?", row.GoodRun)
		if row.LastRun == 0 { // a mirror's runs name no environment, and stand for every instance
			good = goodRuns(s.read(ctx)).Where("environment = ''")
		}
		status.LastGoodRun, err = s.findRun(ctx, good)
		if err != nil {
			return err
		}
		status.AgeSeconds, status.Stale = s.ageOf(status.LastGoodRun, maxAge)
		if times := upcoming[row.Instance]; len(times) > 0 {
			status.NextRun = times[0]
		}
		f.Instances = append(f.Instances, status)
	}
	return nil
}

// countTrouble counts the failures, holds and open breakers, in all and for each instance.
func (s *Store) countTrouble(ctx context.Context, f *runstate.Freshness) error {
	var failing, held, open []catalog.ID
	allowed := covered(ctx, access.Operations, "subject")
	err := errors.Join(
		s.read(ctx).Model(&failureRow{}).Where("open").Where(allowed).Pluck("subject", &failing).Error,
		s.read(ctx).Model(&holdRow{}).Where(allowed).Pluck("subject", &held).Error,
		s.read(ctx).Model(&breakerRow{}).Where("opened > 0").Where(covered(ctx, access.Operations, "key")).Pluck("key", &open).Error)
	f.Failures, f.Held = len(failing), len(held)
	for i := range f.Instances {
		status := &f.Instances[i]
		count := func(subjects []catalog.ID) (n int) {
			for _, subject := range subjects {
				if runstate.InstanceOf(subject) == status.Instance {
					n++
				}
			}
			return n
		}
		status.Failures, status.Held, status.BreakersOpen = count(failing), count(held), count(open)
	}
	return err
}
