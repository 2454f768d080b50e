package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"strconv"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/lister/internal/web"
)

func (a *api) mountInsight() {
	rule := web.Needs(access.Catalog)
	web.Get(a.Site, rule, "/v1/search", "Catalogue", "Search names, codes and the insides of contracts", a.search)
	web.Get(a.Site, web.Needs(access.Descriptions), "/v1/descriptions/{sha256}/operations", "Contracts",
		"List a description's operations", a.operations)
	web.Get(a.Site, rule.Shared(), "/v1/findings/{id}", "Contracts", "Say what changed between two versions of a service", a.findings)
	web.Get(a.Site, rule, "/v1/changes/{seq}", "Changes", "Get one entry, with what it means for clients", a.entry)
	web.Get(a.Site, rule, "/v1/history/{id}", "History", "List a record's entries, newest first", a.history)
	web.Get(a.Site, rule.Shared(), "/v1/statistics", "History", "Count the catalogue and its changes, day by day", a.statistics)
	web.Get(a.Site, rule.Shared(), "/v1/compare", "History", "List the net difference between two dates, or two instances", a.compare)
}

func (a *api) insight() *insight.Insight { return insight.New(a.Store, a.Reader) }

func (a *api) entry(ctx context.Context, in *struct {
	Seq int64 `path:"seq" minimum:"1"`
}) (entry insight.Explained, err error) {
	entry.Change, _, err = a.Store.Change(ctx, in.Seq)
	if err != nil {
		return entry, err
	}
	findings, err := a.insight().Explain(ctx, entry.Change)
	if err != nil {
		return entry, err
	}
	entry.Report = findings.Report()
	entry.Impact, err = a.Impact(ctx, entry.Change, findings)
	return entry, err
}

func (a *api) history(ctx context.Context, in *struct {
	ID string `path:"id" doc:"The identifier of a record of any kind, with its slashes"`
	web.Paging
}) (page web.List[insight.Explained], err error) {
	id, err := web.OptionalID("id", in.ID)
	if err != nil {
		return page, err
	}
	before, err := in.AfterNumber()
	if err != nil {
		return page, err
	}
	entries, err := a.insight().History(ctx, id, before, in.Limit+1)
	return web.PageOf(entries, in.Limit, func(last insight.Explained) string { return strconv.FormatInt(last.Seq, 10) }), err
}

// Statistics is a page of days, oldest first.
type Statistics struct {
	web.List[insight.Day]
	Timezone string `json:"timezone" doc:"The zone of the days"`
}

func (a *api) statistics(ctx context.Context, in *struct {
	From     string `query:"from" doc:"The first day, such as 2031-04-05. By default there are 30 days"`
	To       string `query:"to" doc:"The last day. By default, and at the latest, it is today"`
	Under    string `query:"under" doc:"An identifier, and all below it"`
	Timezone string `query:"timezone" example:"Europe/Helsinki" doc:"By default that of --timezone"`
	web.Paging
}) (page Statistics, err error) {
	under, err := web.OptionalID("under", in.Under)
	if err != nil {
		return page, err
	}
	zone := a.Timezone
	if in.Timezone != "" {
		zone, err = time.LoadLocation(in.Timezone)
		if err != nil {
			return page, web.Bad("timezone", errors.New("want a name such as Europe/Helsinki"))
		}
	}
	// day reads a date, or a time as its date in the zone.
	day := func(parameter, text string) (time.Time, error) {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			text = t.In(zone).Format(time.DateOnly)
		}
		t, err := time.Parse(time.DateOnly, text)
		if err != nil {
			return t, web.Bad(parameter, errors.New("want a date such as 2031-04-05"))
		}
		return t, nil
	}
	today, _ := day("to", a.Store.Now().Format(time.RFC3339))
	last, err := day("to", cmp.Or(in.To, today.Format(time.DateOnly)))
	if err != nil {
		return page, err
	}
	if last.After(today) {
		last = today
	}
	first, err := day("from", cmp.Or(in.From, last.AddDate(0, 0, -29).Format(time.DateOnly)))
	if err != nil {
		return page, err
	}
	if in.After != "" {
		first, err = time.Parse(time.DateOnly, in.After)
		if err != nil {
			return page, web.ErrBadAfter
		}
		first = first.AddDate(0, 0, 1)
	}
	beyond := first.AddDate(0, 0, in.Limit)
	if beyond.Before(last) {
		last = beyond
	}
	days, err := a.insight().Statistics(ctx, first, last, zone, under)
	return Statistics{web.PageOf(days, in.Limit, func(d insight.Day) string { return d.Date }), zone.String()}, err
}

func (a *api) compare(ctx context.Context, in *struct {
	From     string       `query:"from" required:"true" doc:"A time or a date, as it began in UTC; or an instance, a member or a subsystem"`
	To       string       `query:"to" doc:"Another of the same. By default it is now"`
	Kind     catalog.Kind `query:"kind" enum:"member,subsystem,service,server,organization"`
	Under    string       `query:"under" doc:"An identifier, and all below it"`
	Breaking bool         `query:"breaking" doc:"Only what can break a service's clients"`
	web.Paging
}) (page web.List[insight.Difference], err error) {
	c := insight.Comparison{From: in.From, To: in.To, Kind: in.Kind, Breaking: in.Breaking, Limit: in.Limit + 1}
	c.Under, err = web.OptionalID("under", in.Under)
	if err != nil {
		return page, err
	}
	if in.After != "" {
		text, undecodable := base64.RawURLEncoding.DecodeString(in.After)
		c.After, err = catalog.ParseID(string(text))
		if undecodable != nil || err != nil {
			return page, web.ErrBadAfter
		}
	}
	differences, err := a.insight().Compare(ctx, c)
	return web.PageOf(differences, in.Limit, func(last insight.Difference) string {
		return base64.RawURLEncoding.EncodeToString([]byte(last.ID))
	}), err
}
