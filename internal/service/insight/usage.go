package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
)

// UsageStore holds the counts of calls. It gives only those that the caller's scope for usage covers.
type UsageStore interface {
	Now() time.Time
	Records(context.Context, queries.Query) ([]catalog.Record, error)
	Health(context.Context, []catalog.Record) (map[catalog.ID]runstate.Health, error)

	KnowsOfUsage(context.Context, catalog.ID) (bool, error)
	UsageKnowledge(context.Context) (usage.Knowledge, error)
	Uses(context.Context, usage.Query) ([]usage.Use, error)
	UsageByDay(context.Context, usage.Query) (map[usage.Day]usage.Count, error)
	Affected(ctx context.Context, service catalog.ID, window usage.Window, spared func(operation string) bool) ([]usage.Affected, error)
	Standings(ctx context.Context, from usage.Day) ([]usage.Standing, error)
}

// Usage answers one caller's questions about who calls what. It serves one request, for which it remembers what has been read.
type Usage struct {
	store     UsageStore
	grant     access.Grant
	knowledge usage.Knowledge
	// Days is the default length of a window.
	Days int

	calendars sync.Map // of *usage.Calendar, by window
}

// NewUsage refuses a caller without the scope for usage. With days 0, the default window is that of the collector's --usage-days.
func NewUsage(ctx context.Context, store UsageStore, days int) (*Usage, error) {
	grant := access.From(ctx)
	if !grant.Has(access.Usage) {
		return nil, errkind.New(errkind.ErrForbidden, "this needs the scope %s: ask the catalogue's administrator for it", access.Usage)
	}
	knowledge, err := store.UsageKnowledge(ctx)
	return &Usage{store: store, grant: grant, knowledge: knowledge, Days: cmp.Or(days, knowledge.Reader.Days, usage.DefaultDays)}, err
}

// Read reports whether any usage has ever been read.
func (u *Usage) Read() bool { return len(u.knowledge.Spans) > 0 }

// Recent is today and so many whole days before it. With 0 that is the default number.
func (u *Usage) Recent(days int) usage.Window {
	return usage.Before(u.store.Now(), cmp.Or(days, u.Days))
}

func (u *Usage) calendar(window usage.Window) *usage.Calendar {
	calendar, made := u.calendars.Load(window)
	if !made {
		calendar = u.knowledge.Calendar(window, usage.DayOf(u.store.Now()))
		u.calendars.Store(window, calendar)
	}
	return calendar.(*usage.Calendar)
}

// Coverage says what is known of the calls that a member, subsystem or service makes or receives. With "" it speaks of all calls.
func (u *Usage) Coverage(subject catalog.ID, window usage.Window) usage.Coverage {
	return u.calendar(window).Coverage(subject, u.grant)
}

// CoverageOfAll is the recent Coverage of the one consumer of a list, or of all calls if it has several.
func (u *Usage) CoverageOfAll(consumers []catalog.ID) usage.Coverage {
	if len(consumers) == 1 {
		return u.Coverage(consumers[0], u.Recent(0))
	}
	return u.Coverage("", u.Recent(0))
}

// Uses gives the calls that q selects. An identifier that nobody knows is errkind.ErrNotFound, and never an empty list.
func (u *Usage) Uses(ctx context.Context, q usage.Query) ([]usage.Use, error) {
	uses, err := u.store.Uses(ctx, q)
	subject := cmp.Or(q.Provider, q.Consumer)
	if err != nil || len(uses) > 0 || subject == "" {
		return uses, err
	}
	known, err := u.store.KnowsOfUsage(ctx, subject)
	if err == nil && !known {
		err = fmt.Errorf("%s: %w", subject, errkind.ErrNotFound)
	}
	return uses, err
}

// A Dependency is a use, with how its service stands now.
type Dependency struct {
	usage.Use
	State     ServiceState     `json:"state" enum:"active,removed,unlisted" doc:"unlisted: not in the catalogue, as far as you may see it"`
	ListedAs  catalog.ID       `json:"listed_as,omitempty" doc:"The catalogue's service, if the calls named no version"`
	Health    *runstate.Health `json:"health,omitempty" doc:"Absent while the service answers the collector"`
	Lifecycle string           `json:"lifecycle,omitempty" doc:"As annotated on the service, or else on its subsystem"`
}

// A ServiceState says whether a called service is in the catalogue.
type ServiceState string

// The states.
const (
	ServiceActive   ServiceState = "active"
	ServiceRemoved  ServiceState = "removed"
	ServiceUnlisted ServiceState = "unlisted"
)

// Dependencies is Uses, with each service's health and lifecycle.
func (u *Usage) Dependencies(ctx context.Context, q usage.Query) ([]Dependency, error) {
	uses, err := u.Uses(ctx, q)
	if err != nil {
		return nil, err
	}
	listed, err := u.listed(ctx, uses)
	if err != nil {
		return nil, err
	}
	var services []catalog.Record
	for _, use := range uses {
		services = append(services, listed[use.Service])
	}
	health, err := u.store.Health(ctx, services)
	dependencies := make([]Dependency, len(uses))
	for i, service := range services {
		d := Dependency{Use: uses[i], State: ServiceActive}
		d.Lifecycle = cmp.Or(service.Annotations.Lifecycle, listed[service.ID.Parent()].Annotations.Lifecycle)
		switch {
		case service.ID == "":
			d.State = ServiceUnlisted
		case !service.Active():
			d.State = ServiceRemoved
		}
		if service.ID != d.Service {
			d.ListedAs = service.ID
		}
		if trouble, ok := health[service.ID]; ok {
			d.Health = &trouble
		}
		dependencies[i] = d
	}
	return dependencies, err
}

// listed gives the records of the called services and of their subsystems.
// A service that was called without a version, and is listed only with versions, is given the last of them that is active.
func (u *Usage) listed(ctx context.Context, uses []usage.Use) (map[catalog.ID]catalog.Record, error) {
	listed := map[catalog.ID]catalog.Record{}
	for batch := range slices.Chunk(uses, 1000) {
		var ids, unmatched []catalog.ID
		for _, use := range batch {
			ids = append(ids, use.Service, use.Service.Parent())
		}
		records, err := u.store.Records(ctx, queries.Query{IDs: ids, Removed: true})
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			listed[r.ID] = r
		}
		for _, use := range batch {
			if _, found := listed[use.Service]; !found {
				unmatched = append(unmatched, use.Service.Parent())
			}
		}
		if len(unmatched) == 0 {
			continue
		}
		versions, err := u.store.Records(ctx, queries.Query{Subjects: unmatched, Removed: true})
		if err != nil {
			return nil, err
		}
		for _, r := range versions {
			plain := usage.Unversioned(r.ID)
			chosen := listed[plain]
			if chosen.ID == "" || chosen.ID != plain && r.Active() {
				listed[plain] = r
			}
		}
	}
	return listed, nil
}

// A DayOfCalls is one day of a chart.
type DayOfCalls struct {
	Day   usage.Day
	State usage.State
	usage.Count
}

// Daily gives every day of q's window, with the calls that q selects.
func (u *Usage) Daily(ctx context.Context, q usage.Query) ([]DayOfCalls, error) {
	counts, err := u.store.UsageByDay(ctx, q)
	var days []DayOfCalls
	for i, state := range u.calendar(q.Window).States(cmp.Or(q.Provider, q.Consumer)) {
		day := q.Window.From + usage.Day(i)
		days = append(days, DayOfCalls{Day: day, State: state, Count: counts[day]})
	}
	return days, err
}

// A Review lists the services that an operator may want to act on.
type Review struct {
	// Unused are the active services without a call, of which at least one day is known in full.
	Unused []Unused
	// Unjudged counts the other services without a call. Whether anyone calls them is unknown.
	Unjudged int
	// Deprecated are deprecated or retired and still called. Gone are called, but removed or never listed. The most used come first.
	Deprecated, Gone []usage.Standing
}

// Unused is a service that nobody called on the days that are known.
type Unused struct {
	Service   catalog.ID
	KnownDays int
}

// Review sorts the services that the caller may see by how they were used in a window that ends today.
func (u *Usage) Review(ctx context.Context, window usage.Window) (Review, error) {
	standings, err := u.store.Standings(ctx, window.From)
	var review Review
	for _, s := range standings {
		switch {
		case s.Consumers == 0:
			known := u.calendar(window).KnownDays(s.Service)
			if known == 0 {
				review.Unjudged++
			} else {
				review.Unused = append(review.Unused, Unused{s.Service, known})
			}
		case !s.Active:
			review.Gone = append(review.Gone, s)
		case s.Deprecated:
			review.Deprecated = append(review.Deprecated, s)
		}
	}
	mostUsed := func(a, b usage.Standing) int { return cmp.Compare(b.Consumers, a.Consumers) }
	slices.SortStableFunc(review.Gone, mostUsed)
	slices.SortStableFunc(review.Deprecated, mostUsed)
	return review, err
}
