// Package usage models who calls what: counts of calls for each consumer, service and day, and what those counts cover.
// Usage is no part of the change log. The package does no I/O.
package usage

import (
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

const (
	// DefaultDays is the default of --usage-days.
	DefaultDays = 30
	// MaxDays bounds every window, and the time that counts are kept.
	MaxDays = 3660

	// maxName keeps a consumer and a service, with an operation, within what an entry of a PostgreSQL index can hold.
	maxName = 1000

	secondsPerDay = 24 * 60 * 60
)

// A Day is a day in UTC, counted from 1970. In JSON it is a date.
type Day int

// DayOf gives the day of a time.
func DayOf(t time.Time) Day { return Day(t.Unix() / secondsPerDay) }

// Start is the day's first moment.
func (d Day) Start() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

func (d Day) String() string { return d.Start().Format(time.DateOnly) }

// MarshalText writes the day as a date.
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a date.
func (d *Day) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	*d = DayOf(t)
	return err
}

// A Window is the days from From to To, both included.
type Window struct{ From, To Day }

// Before gives the day of a moment and so many whole days before it.
func Before(moment time.Time, days int) Window {
	last := DayOf(moment)
	return Window{From: last - Day(days), To: last}
}

// A Count is a number of calls, and how many of them failed.
type Count struct {
	Calls  int64 `json:"calls"`
	Failed int64 `json:"failed"`
}

// A Use is one consumer's calls to one service in a window.
type Use struct {
	Consumer catalog.ID `json:"consumer" doc:"The member or subsystem that calls"`
	Service  catalog.ID `json:"service" doc:"The service as the calls named it, which may be without its version"`
	Count
	Last Day `json:"last" doc:"The last day with a call, in UTC"`
}

// A Query selects uses, in the order of their services and then of their consumers.
type Query struct {
	// Consumer selects the calls that a member or subsystem makes.
	Consumer catalog.ID
	// Provider selects the calls to a service, or to the services under a member or subsystem.
	Provider catalog.ID
	Window   Window
	// AfterService and AfterConsumer are those of the last use on the page before.
	AfterService, AfterConsumer catalog.ID
	Limit                       int
}

// An Affected is a consumer that a change may hurt.
type Affected struct {
	Consumer catalog.ID `json:"consumer"`
	Calls    int64      `json:"calls" doc:"Its calls to what changed, and its calls whose operation is not known"`
	Last     Day        `json:"last" doc:"The last day with such a call, in UTC"`
}

// LateDays bounds what a follower is told late: no entry that is more than so many days older than its first known call.
const LateDays = 30

// Used is a service of the catalogue that a consumer calls.
type Used struct {
	Service catalog.ID
	// Learnt is when xrcat first stored such a call. It rises with every commit that learns something, in commit order.
	Learnt time.Time
	// From is the time of the oldest entry that is worth telling a follower who passed it before Learnt.
	From time.Time
}

// Services gives the identifiers of what is used.
func Services(used []Used) []catalog.ID {
	ids := make([]catalog.ID, len(used))
	for i, u := range used {
		ids[i] = u.Service
	}
	return ids
}

// A Standing says how a service stands in the catalogue, and how much it is used.
type Standing struct {
	Service catalog.ID
	// Listed is false for a service that the catalogue has never had.
	Listed, Active bool
	// Deprecated is true if the service's lifecycle is deprecated or retired.
	Deprecated bool
	// Consumers counts those who call it in the window, and Last is the last day on which one did.
	Consumers int
	Last      Day
}

// Unversioned gives a service's identifier without its version.
func Unversioned(service catalog.ID) catalog.ID {
	plain, _, _ := strings.Cut(string(service), ":")
	return catalog.ID(plain)
}

// WellFormed reports whether a call names a consumer and a service that can be stored. A refused request can name anything.
func WellFormed(consumer, service catalog.ID) bool {
	// An old service can belong to a member directly, which the catalogue's identifiers do not allow for.
	withSubsystem := strings.Replace(string(service), "//", "/-/", 1)
	_, badConsumer := catalog.ParseID(string(consumer))
	_, badService := catalog.ParseID(withSubsystem)
	hasMember := service.Member().Class != "" && service.Member().Code != ""
	return badConsumer == nil && badService == nil && hasMember && max(len(consumer), len(service)) <= maxName
}
