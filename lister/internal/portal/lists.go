package portal

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/search"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// A listing is one page of records.
type listing struct {
	records []catalog.Record
	health  map[catalog.ID]runstate.Health
	// names are those of the records' members.
	names map[catalog.ID]string
	next  string
}

// list reads the page of a query that the address asks for.
func (v *visit) list(ctx context.Context, q queries.Query) (l listing, err error) {
	if q.Under == "" {
		if q.Under, err = web.OptionalID("under", v.query.Get("under")); err != nil {
			return l, err
		}
	}
	q.At, q.After, q.Limit = v.at, catalog.ID(v.query.Get("after")), pageSize+1
	q.Removed = q.Removed || v.query.Get("removed") == "true"
	if l.records, err = v.Store.Records(ctx, q); err != nil {
		return l, err
	}
	l.records, l.next = cut(v, l.records, afterID)
	if l.health, err = v.health(ctx, l.records...); err != nil {
		return l, err
	}
	l.names, err = v.memberNames(ctx, each(l.records, idOf))
	return l, err
}

// health is known of the present only.
func (v *visit) health(ctx context.Context, records ...catalog.Record) (map[catalog.ID]runstate.Health, error) {
	if v.past() {
		return nil, nil
	}
	return v.Store.Health(ctx, records)
}

// memberNames gives, for each identifier, the name of the member that it lies under.
func (v *visit) memberNames(ctx context.Context, ids []catalog.ID) (map[catalog.ID]string, error) {
	names := map[catalog.ID]string{}
	members := each(ids, func(id catalog.ID) catalog.ID { return id.Member().ID() })
	slices.Sort(members)
	for batch := range slices.Chunk(slices.Compact(members), 500) {
		records, err := v.Store.Records(ctx, queries.Query{IDs: batch, Removed: true, At: v.at})
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			names[r.ID] = nameOf(r)
		}
	}
	for _, id := range ids {
		names[id] = names[id.Member().ID()]
	}
	return names, nil
}

func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// An offer sums up what lies under a member or a subsystem.
type offer struct {
	subsystems, services int
	// health is that of a subsystem in trouble, if there is one.
	health runstate.Health
}

// offers counts what lies under a member, for it and for each of its subsystems.
func offers(records []catalog.Record, health map[catalog.ID]runstate.Health) map[catalog.ID]offer {
	sums := map[catalog.ID]offer{}
	for _, r := range records {
		if !r.Active() {
			continue
		}
		for id := r.ID.Parent(); id != ""; id = id.Parent() {
			sum := sums[id]
			if r.Kind == catalog.KindService {
				sum.services++
			} else {
				sum.subsystems++
			}
			if h := health[r.ID]; h.Status == runstate.Unreachable {
				sum.health = h
			}
			sums[id] = sum
		}
	}
	return sums
}

func ofKind(records []catalog.Record, kind catalog.Kind) []catalog.Record {
	return slices.DeleteFunc(slices.Clone(records), func(r catalog.Record) bool { return r.Kind != kind })
}

// members are few enough to read whole, and so to list by name.
func (p *portal) members(ctx context.Context, v *visit) (screen, error) {
	under, err := web.OptionalID("under", v.query.Get("under"))
	if err != nil {
		return screen{}, err
	}
	all, err := p.Store.Records(ctx, queries.Query{Kind: catalog.KindMember, At: v.at, Removed: v.query.Get("removed") == "true"})
	if err != nil {
		return screen{}, err
	}
	classes := []link{{"All", ""}}
	for _, group := range runs(all, classOf) {
		classes = append(classes, link{classOf(group[0]), classOf(group[0])})
	}
	type named struct {
		name   string
		record *catalog.Record
	}
	var order []named
	for i, r := range all {
		if under == "" || r.ID.Under(under) {
			order = append(order, named{search.Fold(nameOf(r)), &all[i]})
		}
	}
	slices.SortStableFunc(order, func(a, b named) int { return strings.Compare(a.name, b.name) })
	order, next, err := cutAt(v, order)
	if err != nil {
		return screen{}, err
	}
	l := listing{records: each(order, func(n named) catalog.Record { return *n.record }), next: next}
	ids, err := p.Store.Below(ctx, each(l.records, idOf), v.at)
	if err != nil {
		return screen{}, err
	}
	below := each(ids, func(id catalog.ID) catalog.Record { return catalog.Record{Kind: id.Kind(), ID: id} })
	health, err := v.health(ctx, ofKind(below, catalog.KindSubsystem)...)
	return screen{title: "Members", section: "/members", dated: true, body: membersPage(l, offers(below, health), classes)}, err
}

func idOf(r catalog.Record) catalog.ID { return r.ID }

func classOf(member catalog.Record) string {
	return string(member.ID[:strings.LastIndexByte(string(member.ID), '/')])
}

var typeChoices = []link{{"All", ""}, {"SOAP", string(catalog.SOAP)}, {"OpenAPI", string(catalog.OpenAPI)}, {"REST", string(catalog.REST)}}

var kindChoices = []link{
	{"All", ""}, {"Services", string(catalog.KindService)}, {"Subsystems", string(catalog.KindSubsystem)},
	{"Members", string(catalog.KindMember)}, {"Servers", string(catalog.KindServer)}, {"Organisations", string(catalog.KindOrganization)},
}

// chosen reads a parameter that must be one of a filter's options.
func (v *visit) chosen(parameter string, options []link) (string, error) {
	value := v.query.Get(parameter)
	if !slices.ContainsFunc(options, func(o link) bool { return o.href == value }) {
		return "", web.Bad(parameter, errors.New("want one of "+joined(", ", each(options, func(o link) string { return o.href })...)))
	}
	return value, nil
}

func (p *portal) services(ctx context.Context, v *visit) (screen, error) {
	kind, err := v.chosen("type", typeChoices)
	if err != nil {
		return screen{}, err
	}
	l, err := v.list(ctx, queries.Query{Kind: catalog.KindService, Type: catalog.ServiceType(kind)})
	return screen{title: "Services", section: "/services", dated: true, body: servicesPage(l)}, err
}

func (p *portal) servers(ctx context.Context, v *visit) (screen, error) {
	l, err := v.list(ctx, queries.Query{Kind: catalog.KindServer})
	return screen{title: "Security Servers", section: "/servers", dated: true, body: serversPage(l)}, err
}
