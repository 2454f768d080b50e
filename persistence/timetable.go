package persistence

import (
	"context"
	"net/url"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

const timetablesSetting = "timetables"

// timetables holds each serving collector's timetable, by its first environment.
type timetables map[catalog.ID]runstate.Timetable

func timetableLock(environment catalog.ID) string {
	return "schedule-" + url.QueryEscape(string(environment))
}

// OwnTimetable makes the caller the one process that publishes an environment's timetable, or gives runstate.ErrBusy.
// A timetable is shown only while it has an owner, so a collector that has died promises no run.
func (s *Store) OwnTimetable(ctx context.Context, environment catalog.ID) (owned context.Context, release func(), err error) {
	return s.Lock(ctx, timetableLock(environment))
}

// PublishTimetable stores the times of an environment's next runs.
func (s *Store) PublishTimetable(ctx context.Context, environment catalog.ID, timetable runstate.Timetable) error {
	_, err := editSetting(ctx, s, timetablesSetting, func(all *timetables) error {
		if *all == nil {
			*all = timetables{}
		}
		(*all)[environment] = timetable
		return nil
	})
	return failed("store the time of the next run", err)
}

// upcomingRuns gives the times of the next scheduled runs, by instance. There are none while the schedule is paused.
func (s *Store) upcomingRuns(ctx context.Context) (map[catalog.ID][]time.Time, error) {
	control, err := s.Control(ctx)
	if err != nil || control.Paused {
		return nil, err
	}
	all, err := setting[timetables](s.read(ctx), timetablesSetting)
	if err != nil {
		return nil, err
	}
	upcoming := map[catalog.ID][]time.Time{}
	for environment, timetable := range all {
		owned, err := s.locked(ctx, timetableLock(environment))
		if err != nil {
			return nil, err
		}
		if owned && len(timetable.Times) > 0 {
			for _, instance := range timetable.Instances {
				upcoming[instance] = timetable.Times
			}
		}
	}
	return upcoming, nil
}
