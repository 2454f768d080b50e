package wire

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	soapTime = "2006-01-02T15:04:05.000Z07:00"
	restTime = "2006-01-02T15:04:05.999999999"
)

// CSVTime gives a time as Java prints one without a zone.
func CSVTime(t time.Time) string {
	layout := "2006-01-02T15:04"
	nanos := t.Nanosecond()
	switch {
	case nanos%1e3 != 0:
		layout += ":05.000000000"
	case nanos%1e6 != 0:
		layout += ":05.000000"
	case nanos != 0:
		layout += ":05.000"
	case t.Second() != 0:
		layout += ":05"
	}
	return t.Format(layout)
}

// ParseTime reads a time of a SOAP request, cut to milliseconds. One without an offset can
// stand for several instants, in several zones or as clocks go back: it gives the first and the last.
func ParseTime(text string, zones ...*time.Location) (first, last time.Time, ok bool) {
	// In a query, the plus of an offset that was not escaped arrives as a space.
	text = strings.TrimSpace(text)
	i := len(text) - len("+00:00")
	if i >= len("2006-01-02T15:04:05") && text[i] == ' ' {
		text = text[:i] + "+" + text[i+1:]
	}
	for _, layout := range []string{"2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout+"Z07:00", text); err == nil {
			return t.Truncate(time.Millisecond), t.Truncate(time.Millisecond), true
		}
		wall, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		var all []time.Time
		for _, zone := range zones {
			all = append(all, instants(wall.Truncate(time.Millisecond), zone)...)
		}
		return slices.MinFunc(all, time.Time.Compare), slices.MaxFunc(all, time.Time.Compare), true
	}
	return first, last, false
}

// instants returns the moments at which a zone's clocks show the time wall. If the clocks skip that time, it reads wall
// with the offsets from before and after the change.
func instants(wall time.Time, zone *time.Location) []time.Time {
	var exact, near []time.Time
	for _, shift := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(shift).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		_, actual := t.Zone()
		if actual == offset {
			exact = append(exact, t)
		}
		near = append(near, t)
	}
	if exact == nil {
		return near
	}
	return exact
}

// A Day is a date of the calendar, held as its midnight in UTC so that days add up evenly.
type Day struct{ midnight time.Time }

// DayOf gives the date of t in its own zone.
func DayOf(t time.Time) Day {
	year, month, day := t.Date()
	return Day{time.Date(year, month, day, 0, 0, 0, 0, time.UTC)}
}

var dayForm = regexp.MustCompile(`^([0-9]{4})-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$`)

// ParseDay reads a date of a REST request. A day past the end of the month counts as its last day.
func ParseDay(text string) (Day, bool) {
	match := dayForm.FindStringSubmatch(text)
	if match == nil {
		return Day{}, false
	}
	year, _ := strconv.Atoi(match[1]) // the pattern bounds all three
	month, _ := strconv.Atoi(match[2])
	day, _ := strconv.Atoi(match[3])
	end := time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC)
	return Day{end.AddDate(0, 0, min(day-end.Day(), 0))}, true
}

// Add gives the date so many days later.
func (d Day) Add(days int) Day { return Day{d.midnight.AddDate(0, 0, days)} }

// Until counts the days from d to other.
func (d Day) Until(other Day) int {
	return int((other.midnight.Unix() - d.midnight.Unix()) / (24 * 3600))
}

// Start is the day's first moment in zone, which is not 00:00 where the clocks skip that.
func (d Day) Start(zone *time.Location) time.Time { return instants(d.midnight, zone)[0] }
