package api

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// An Item is a record, with what is known of it beside the change log.
type Item struct {
	catalog.Record
	Health        runstate.Health        `json:"health,omitzero" doc:"Why the record may be out of date; absent if all is well"`
	Organizations []catalog.ID           `json:"organizations,omitempty" doc:"A member's entries in the registries"`
	Deprecation   annotation.Deprecation `json:"deprecation,omitzero" doc:"Its own, or that of its subsystem or its member"`
}

// Records is a page of records.
type Records struct {
	web.List[Item]
	Cursor string `json:"cursor" doc:"Where to follow /v1/changes from, the same on every page"`
}

// Moment is the parameter that looks into the past.
type Moment struct {
	At string `query:"at" doc:"The catalogue as it stood at a time, or as a date began in UTC"`
}

// Selection is the parameters of a list of records.
type Selection struct {
	web.Paging
	Moment
	Under   string `query:"under" doc:"An identifier, and all below it"`
	Removed bool   `query:"removed" doc:"Include removed records"`
}

// One is the parameters of a single record.
type One struct {
	ID string `path:"id" doc:"The identifier, with its slashes"`
	Moment
	Removed bool `query:"removed" doc:"Has no effect: a removed record is always found"`
}

func (a *api) mountRecords() {
	for _, kind := range []catalog.Kind{catalog.KindMember, catalog.KindSubsystem, catalog.KindServer} {
		web.Get(a.Site, ruleOf(kind), "/v1/"+string(kind)+"s", "Catalogue", "List "+string(kind)+"s",
			func(ctx context.Context, in *Selection) (Records, error) {
				return a.list(ctx, in, queries.Query{Kind: kind})
			})
	}
	web.Get(a.Site, ruleOf(catalog.KindService), "/v1/services", "Catalogue", "List services", a.listServices)
	web.Get(a.Site, ruleOf(catalog.KindOrganization), "/v1/organizations", "Catalogue", "List organisations", a.listOrganizations)
	web.Get(a.Site, ruleOf(catalog.KindService), "/v1/services/{id}", "Catalogue", "Get one service, removed or not", a.service)
	for _, kind := range []catalog.Kind{catalog.KindMember, catalog.KindSubsystem, catalog.KindServer, catalog.KindOrganization} {
		web.Get(a.Site, ruleOf(kind), "/v1/"+string(kind)+"s/{id}", "Catalogue", "Get one "+string(kind)+", removed or not",
			func(ctx context.Context, in *One) (Item, error) { return a.one(ctx, kind, in) })
	}
}

func ruleOf(kind catalog.Kind) web.Rule {
	if kind == catalog.KindServer {
		return web.Needs(access.Operations)
	}
	return web.Needs(access.Catalog)
}

func (a *api) listServices(ctx context.Context, in *struct {
	Selection
	Type catalog.ServiceType `query:"type" enum:"SOAP,OPENAPI,REST,UNKNOWN"`
}) (Records, error) {
	return a.list(ctx, &in.Selection, queries.Query{Kind: catalog.KindService, Type: in.Type})
}

func (a *api) listOrganizations(ctx context.Context, in *struct {
	Selection
	Member string `query:"member" doc:"Only those of a member, named by its identifier"`
}) (Records, error) {
	q := queries.Query{Kind: catalog.KindOrganization}
	member, err := web.OptionalID("member", in.Member)
	if err != nil {
		return Records{}, err
	}
	if member.Kind() == catalog.KindMember {
		q.Subjects = []catalog.ID{catalog.ID(member.Member().Code)}
	} else if member != "" {
		return Records{}, web.Bad("member", errors.New("want INSTANCE/CLASS/MEMBER"))
	}
	return a.list(ctx, &in.Selection, q)
}

func (a *api) list(ctx context.Context, in *Selection, q queries.Query) (page Records, err error) {
	q.Removed = in.Removed
	q.Limit = in.Limit + 1
	q.Under, err = web.OptionalID("under", in.Under)
	if err != nil {
		return page, err
	}
	q.At, err = web.OptionalTime("at", in.At)
	if err != nil {
		return page, err
	}
	// The cursor is taken before the first page is read, and handed on in next. What changes
	// while a client pages is then both in the lists and in the feed, but never in neither.
	if in.After != "" {
		q.After, page.Cursor, err = readNext(access.From(ctx), in.After)
	} else {
		page.Cursor, err = a.cursorAt(ctx, q.At)
	}
	if err != nil {
		return page, err
	}
	items, err := a.items(ctx, q)
	page.List = web.PageOf(items, in.Limit, func(last Item) string {
		return base64.RawURLEncoding.EncodeToString([]byte(page.Cursor + " " + string(last.ID)))
	})
	return page, err
}

func readNext(grant access.Grant, next string) (after catalog.ID, cursor string, err error) {
	text, err1 := base64.RawURLEncoding.DecodeString(next)
	cursor, last, _ := strings.Cut(string(text), " ")
	after, err2 := catalog.ParseID(last)
	cursor, err = grant.Resume(cursor)
	if err != nil {
		return "", "", err
	}
	place, err3 := queries.ParseCursor(cursor)
	if errors.Join(err1, err2, err3) != nil {
		return "", "", web.ErrBadAfter
	}
	return after, grant.Cursor(place), nil
}

func (a *api) cursorAt(ctx context.Context, at time.Time) (string, error) {
	since := "now"
	if !at.IsZero() && at.Before(a.Store.Now()) {
		since = at.Add(time.Microsecond).Format(time.RFC3339Nano)
	}
	cursor, err := a.Store.Since(ctx, since)
	return access.From(ctx).Cursor(cursor), err
}

func (a *api) one(ctx context.Context, kind catalog.Kind, in *One) (Item, error) {
	id, err := web.OptionalID("id", in.ID)
	if err != nil {
		return Item{}, err
	}
	at, err := web.OptionalTime("at", in.At)
	if err != nil {
		return Item{}, err
	}
	items, err := a.items(ctx, queries.Query{Kind: kind, IDs: []catalog.ID{id}, At: at, Removed: true})
	if err != nil {
		return Item{}, err
	}
	if len(items) == 0 {
		return Item{}, fmt.Errorf("%s %s: %w", kind, id, errkind.ErrNotFound)
	}
	return items[0], nil
}

func (a *api) items(ctx context.Context, q queries.Query) ([]Item, error) {
	records, err := a.Store.Records(ctx, q)
	var (
		health        map[catalog.ID]runstate.Health
		organizations map[string][]catalog.Record
	)
	if err == nil && q.At.IsZero() { // health has no history
		health, err = a.Store.Health(ctx, records)
	}
	if err == nil && q.Kind == catalog.KindMember {
		organizations, err = a.organizationsOf(ctx, records, queries.Query{At: q.At})
	}
	if err != nil {
		return nil, err
	}
	deprecations, err := a.deprecationsOf(ctx, records, q.At)
	items := make([]Item, len(records))
	for i, r := range records {
		items[i] = Item{Record: r, Health: health[r.ID], Deprecation: deprecations[r.ID]}
		for _, organization := range organizations[r.ID.Member().Code] {
			items[i].Organizations = append(items[i].Organizations, organization.ID)
		}
	}
	return items, err
}

// organizationsOf finds the organisations of up to a page of members, by code.
func (a *api) organizationsOf(ctx context.Context, members []catalog.Record, q queries.Query) (map[string][]catalog.Record, error) {
	q.Kind = catalog.KindOrganization
	q.Subjects = []catalog.ID{}
	for _, member := range members {
		q.Subjects = append(q.Subjects, catalog.ID(member.ID.Member().Code))
	}
	records, err := a.Store.Records(ctx, q)
	byCode := map[string][]catalog.Record{}
	for _, r := range records {
		byCode[r.Code] = append(byCode[r.Code], r)
	}
	return byCode, err
}
