package snapshots

import (
	"regexp"
	"slices"
	"time"
)

// nameLayout is the time in a snapshot's name.
const nameLayout = "20060102150405"

var snapshotName = regexp.MustCompile(`^index_(\d{14})\.json$`)

// ReportOf names the snapshot of a moment, by the clock of a zone.
func ReportOf(moment time.Time, zone *time.Location) Report {
	local := moment.In(zone)
	return Report{Time: local.Format(time.DateTime), Path: "index_" + local.Format(nameLayout) + ".json"}
}

// Moments gives the moments that a snapshot's name can stand for, the earliest first. There are two in the hour
// that autumn repeats, and none if the name is no snapshot's. A time in the hour that spring skips gives the hour after.
func Moments(name string, zone *time.Location) []time.Time {
	match := snapshotName.FindStringSubmatch(name)
	if match == nil {
		return nil
	}
	clock, err := time.Parse(nameLayout, match[1])
	if err != nil {
		return nil
	}
	byOffsetOf := func(near time.Time) time.Time {
		_, offset := near.In(zone).Zone()
		return clock.Add(-time.Duration(offset) * time.Second)
	}
	before, after := byOffsetOf(clock.AddDate(0, 0, -1)), byOffsetOf(clock.AddDate(0, 0, 1))
	moments := slices.DeleteFunc([]time.Time{before, after}, func(moment time.Time) bool { return ReportOf(moment, zone).Path != name })
	if len(moments) == 0 {
		return []time.Time{before}
	}
	return slices.CompactFunc(moments, time.Time.Equal)
}

// Thin keeps of a history, which is oldest first, what filtered_history.json lists: the latest, and the first of each of the
// last 24 hours, 30 days and 12 months, and of every year. They are counted back from the latest, as the collector does.
func Thin(history []time.Time, zone *time.Location) []time.Time {
	if len(history) == 0 {
		return nil
	}
	latest := periodsOf(history[len(history)-1], zone)
	earliest := periods{latest[0].Add(-24 * time.Hour), latest[1].AddDate(0, 0, -30), latest[2].AddDate(0, -12, 0), {}}
	var (
		kept     []time.Time
		previous periods
	)
	for i, moment := range history {
		keep := i == len(history)-1
		current := periodsOf(moment, zone)
		for unit, start := range current {
			keep = keep || start.After(previous[unit]) && !start.Before(earliest[unit])
		}
		if keep {
			kept = append(kept, moment)
		}
		previous = current
	}
	return kept
}

// periods holds the starts of a moment's hour, day, month and year, as the zone's clock shows them.
type periods [4]time.Time

func periodsOf(moment time.Time, zone *time.Location) periods {
	local := moment.In(zone)
	year, month, day := local.Date()
	return periods{
		time.Date(year, month, day, local.Hour(), 0, 0, 0, time.UTC), time.Date(year, month, day, 0, 0, 0, 0, time.UTC),
		time.Date(year, month, 1, 0, 0, 0, 0, time.UTC), time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC),
	}
}
