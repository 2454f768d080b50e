package scheduler

import (
	"time"

	"github.com/robfig/cron/v3"
)

// everyHour has the bits of all 24 hours, as a cron.SpecSchedule holds them.
const everyHour = 1<<24 - 1

// A wallSchedule fires once for each time on the wall clock, also on the nights when the clocks change.
// The cron library alone skips a time that a change removes, and fires twice at one that it repeats.
type wallSchedule struct {
	// times is the schedule in UTC, where every day has each time exactly once.
	times cron.SpecSchedule
	zone  *time.Location
}

// acrossClockChanges mends a schedule that names hours. One that fires in every hour keeps its even pace as it is.
func acrossClockChanges(schedule cron.Schedule) cron.Schedule {
	spec, ok := schedule.(*cron.SpecSchedule)
	if !ok || spec.Hour&everyHour == everyHour {
		return schedule
	}
	wall := wallSchedule{times: *spec, zone: spec.Location}
	wall.times.Location = time.UTC
	return wall
}

func (s wallSchedule) Next(after time.Time) time.Time {
	reading := after.Add(s.offset(after)).UTC()
	for {
		reading = s.times.Next(reading)
		if reading.IsZero() {
			return reading
		}
		moment := s.firstMoment(reading)
		if moment.After(after) {
			return moment.In(after.Location())
		}
	}
}

// firstMoment is when the zone's clocks first show a reading, or jump past it.
func (s wallSchedule) firstMoment(reading time.Time) time.Time {
	const day = 24 * time.Hour
	before, after := s.offset(reading.Add(-day)), s.offset(reading.Add(day))
	for _, offset := range []time.Duration{before, after} {
		moment := reading.Add(-offset)
		if s.offset(moment) == offset {
			return moment
		}
	}
	jump, _ := reading.Add(-before).In(s.zone).ZoneBounds()
	return jump
}

// offset is how far the zone's clocks are ahead of UTC at a moment.
func (s wallSchedule) offset(moment time.Time) time.Duration {
	_, seconds := moment.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}
