package api

import (
	"context"
	"errors"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const maxWait = 5 * time.Minute

// Feed is a stretch of the change log.
type Feed struct {
	Changes  []catalog.Change `json:"changes"`
	Cursor   string           `json:"cursor" doc:"The since of the next request. It advances even where a filter matches nothing"`
	More     bool             `json:"more" doc:"Whether more entries are there already"`
	Previews []int64          `json:"previews,omitempty" doc:"With watch, the seq of each break that is in a test environment, and not in production"`
	// Coverage is set only for a feed with used_by.
	Coverage *usage.Coverage `json:"coverage,omitempty" doc:"With used_by, what is known of the calls"`
}

type feedInput struct {
	Since string `query:"since" doc:"A cursor, a time, now, or nothing for the beginning"`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Wait  string `query:"wait" example:"30s" doc:"How long to hold an empty reply until something changes; at most 5m"`
	web.Filters
}

func (a *api) mountChanges() {
	web.Get(a.Site, web.Needs(access.Catalog).Unqueued(), "/v1/changes", "Changes", "Read what has changed since the last time", a.changes)
}

func (a *api) changes(ctx context.Context, in *feedInput) (Feed, error) {
	filter, err := in.Filter()
	if err != nil {
		return Feed{}, err
	}
	filter, err = a.Watched(ctx, in.Watch, filter)
	if err != nil {
		return Feed{}, err
	}
	wait, err := time.ParseDuration(in.Wait)
	if in.Wait != "" && (err != nil || wait < 0 || wait > maxWait) {
		return Feed{}, web.Bad("wait", errors.New("want a time with its unit, such as 30s, of at most 5m"))
	}
	since, err := access.From(ctx).Resume(in.Since)
	if err != nil {
		return Feed{}, err
	}
	cursor, err := a.Store.Since(ctx, since)
	if err != nil {
		return Feed{}, err
	}
	page, err := a.Store.Changes(ctx, cursor, filter, in.Limit)
	feed := feedOf(ctx, page)
	if err == nil && len(page.Changes) == 0 && wait > 0 {
		feed, err = a.await(ctx, page, filter, in.Limit, wait)
	}
	if err == nil {
		feed.Coverage, err = a.usedByCoverage(ctx, filter.UsedBy)
	}
	for _, change := range feed.Changes {
		if in.Watch != "" && a.Previews.Foretells(change) {
			feed.Previews = append(feed.Previews, change.Seq)
		}
	}
	return feed, err
}

func feedOf(ctx context.Context, page queries.Page) Feed {
	return Feed{Changes: page.Changes, Cursor: access.From(ctx).Cursor(page.Cursor), More: page.More}
}

// await holds an empty page until there is more. Whenever it wakes, the caller is admitted anew.
func (a *api) await(ctx context.Context, page queries.Page, filter queries.Filter, limit int, wait time.Duration) (Feed, error) {
	select {
	case a.waiting <- struct{}{}:
		defer func() { <-a.waiting }()
	default:
		return Feed{}, huma.Error429TooManyRequests("too many long polls are waiting; ask without wait, or raise --max-waiting")
	}
	waiting, stop := context.WithTimeout(ctx, wait)
	defer stop()
	defer context.AfterFunc(a.Life, stop)()
	feed := feedOf(ctx, page)
	for len(feed.Changes) == 0 {
		a.Store.Await(waiting, page.Cursor)
		if waiting.Err() != nil {
			break
		}
		ctx, err := a.Readmit(ctx)
		if err == nil {
			_, err = access.From(ctx).Resume(feed.Cursor)
		}
		if err == nil {
			page, err = a.Store.Changes(ctx, page.Cursor, filter, limit)
		}
		if err != nil {
			return Feed{}, err
		}
		feed = feedOf(ctx, page)
	}
	return feed, nil
}
