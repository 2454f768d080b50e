package web

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// Paging is the parameters of every list.
type Paging struct {
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	After string `query:"after" doc:"The next of the page before"`
}

// ErrBadAfter is the problem of an after that no page gave.
var ErrBadAfter = Bad("after", errors.New("want the next of an earlier page, or nothing for the first"))

// AfterNumber reads the after of a list that is paged by number. It is 0 for the first page.
func (p Paging) AfterNumber() (int64, error) {
	n, err := strconv.ParseInt(p.After, 10, 64)
	if p.After != "" && (err != nil || n < 1) {
		return 0, ErrBadAfter
	}
	return n, nil
}

// A List is one page.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty" doc:"The after of the next page; absent on the last"`
}

// PageOf makes a page of items, of which one more than limit was asked for.
func PageOf[T any](items []T, limit int, next func(last T) string) List[T] {
	if len(items) <= limit {
		return List[T]{Items: append([]T{}, items...)}
	}
	return List[T]{items[:limit], next(items[limit-1])}
}

// Filters is the parameters that select entries of the log.
type Filters struct {
	Kind     catalog.Kind  `query:"kind" enum:"member,subsystem,service,server,organization"`
	IDs      []string      `query:"id,explode" doc:"Exactly this record. Repeatable, and adds to under"`
	Under    []string      `query:"under,explode" doc:"An identifier, and all below it. Repeatable"`
	UsedBy   []string      `query:"used_by,explode" doc:"The services that this member or subsystem calls. Repeatable, and needs the scope usage"`
	Breaking bool          `query:"breaking" doc:"Only what can break a service's clients"`
	Watch    string        `query:"watch" doc:"Only what concerns this watch of yours"`
	Level    catalog.Level `query:"level" enum:"breaking,warning,info,none" doc:"Only this level and graver ones"`
}

// Filter checks them. It leaves Watch to Site.Watched.
func (f Filters) Filter() (queries.Filter, error) {
	ids, err := queries.ParseRecordIDs(f.IDs)
	if err != nil {
		return queries.Filter{}, Bad("id", err)
	}
	under, err := queries.ParseIDs(f.Under)
	if err != nil {
		return queries.Filter{}, Bad("under", err)
	}
	usedBy, err := queries.ParseConsumers(f.UsedBy)
	if err != nil {
		return queries.Filter{}, Bad("used_by", err)
	}
	return queries.Filter{Kind: f.Kind, IDs: ids, Under: under, UsedBy: usedBy, Breaking: f.Breaking, Level: f.Level}, nil
}

// Watched limits a filter to what concerns one of the caller's watches, if an id is given.
func (s *Site) Watched(ctx context.Context, id string, filter queries.Filter) (queries.Filter, error) {
	if id == "" {
		return filter, nil
	}
	return s.Watches.Narrow(ctx, id, filter)
}

// FilterQuery writes a filter as the parameters that Filters reads.
func FilterQuery(filter queries.Filter) url.Values {
	query := url.Values{}
	if filter.Kind != "" {
		query.Set("kind", string(filter.Kind))
	}
	for _, id := range filter.IDs {
		query.Add("id", string(id))
	}
	for _, root := range filter.Under {
		query.Add("under", string(root))
	}
	for _, consumer := range filter.UsedBy {
		query.Add("used_by", string(consumer))
	}
	if filter.Breaking {
		query.Set("breaking", "true")
	}
	if filter.Level != "" {
		query.Set("level", string(filter.Level))
	}
	return query
}

// OptionalID reads a parameter that holds an identifier, or the beginning of one, or nothing.
func OptionalID(parameter, text string) (catalog.ID, error) {
	if text == "" {
		return "", nil
	}
	id, err := catalog.ParseID(text)
	if err != nil {
		return "", Bad(parameter, err)
	}
	return id, nil
}

// OptionalTime reads a parameter that holds a time, a date or nothing.
func OptionalTime(parameter, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := queries.ParseTime(text)
	if err != nil {
		return t, Bad(parameter, err)
	}
	return t, nil
}
