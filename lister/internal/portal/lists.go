package portal

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// A listing is one page of records.
type listing struct {
	records []catalog.Record
	health  map[catalog.ID]runstate.Health
	// names are those of the records' members, and titles the records' own.
	names, titles map[catalog.ID]string
	next          string
}

// list reads the page of a query that the address asks for.
func (v *visit) list(ctx context.Context, q queries.Query) (l listing, err error) {
	if q.Under == "" {
		if q.Under, err = typedID("under", v.query.Get("under")); err != nil {
			return l, err
		}
	}
	q.At = v.at
	q.After = catalog.ID(v.query.Get("after"))
	q.Limit = pageSize + 1
	q.Removed = q.Removed || v.query.Get("removed") == "true"
	if l.records, err = v.Store.Records(ctx, q); err != nil {
		return l, err
	}
	l.records, l.next = cut(v, l.records, afterID)
	if l.health, err = v.health(ctx, l.records...); err != nil {
		return l, err
	}
	if l.titles, err = v.titles(ctx, l.records); err != nil {
		return l, err
	}
	l.names, err = v.memberNames(ctx, each(l.records, idOf))
	return l, err
}

// health says which records could not be refreshed. That is known of the present only.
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

// A tally sums up what lies under a member or a subsystem.
type tally struct {
	subsystems, services int
	// health is that of a subsystem in trouble, if there is one.
	health runstate.Health
}

// tallies counts what lies under a member, for it and for each of its subsystems.
func tallies(records []catalog.Record, health map[catalog.ID]runstate.Health) map[catalog.ID]tally {
	sums := map[catalog.ID]tally{}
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
			if health[r.ID].Status == runstate.Unreachable {
				sum.health = health[r.ID]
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
	under, err := typedID("under", v.query.Get("under"))
	if err != nil {
		return screen{}, err
	}
	all, err := p.Store.Records(ctx, queries.Query{Kind: catalog.KindMember, At: v.at, Removed: v.query.Get("removed") == "true"})
	if err != nil {
		return screen{}, err
	}
	classes := []link{{v.T("list.all"), ""}}
	for _, group := range runs(all, classOf) {
		classes = append(classes, link{classOf(group[0]), classOf(group[0])})
	}
	all = slices.DeleteFunc(all, func(r catalog.Record) bool { return under != "" && !r.ID.Under(under) })
	var l listing
	if l.records, l.next, err = cutAt(v, v.byName(all)); err != nil {
		return screen{}, err
	}
	sums, err := v.talliesOf(ctx, l.records)
	return screen{title: v.T("kinds.member"), section: "/members", dated: true, body: membersPage(l, sums, classes)}, err
}

// byName sorts records by the alphabet of the visitor's language, in which Ä may come after Z.
func (v *visit) byName(records []catalog.Record) []catalog.Record {
	alphabet := collate.New(language.Make(v.Code()))
	var buffer collate.Buffer
	keys := make(map[catalog.ID]string, len(records))
	for _, r := range records {
		keys[r.ID] = string(alphabet.KeyFromString(&buffer, nameOf(r)))
	}
	slices.SortStableFunc(records, func(a, b catalog.Record) int { return strings.Compare(keys[a.ID], keys[b.ID]) })
	return records
}

// talliesOf counts what lies under each of a page's members or subsystems.
func (v *visit) talliesOf(ctx context.Context, records []catalog.Record) (map[catalog.ID]tally, error) {
	ids, err := v.Store.Below(ctx, each(records, idOf), v.at)
	if err != nil {
		return nil, err
	}
	below := each(ids, func(id catalog.ID) catalog.Record { return catalog.Record{Kind: id.Kind(), ID: id} })
	health, err := v.health(ctx, ofKind(below, catalog.KindSubsystem)...)
	return tallies(below, health), err
}

func (p *portal) subsystems(ctx context.Context, v *visit) (screen, error) {
	l, err := v.list(ctx, queries.Query{Kind: catalog.KindSubsystem})
	if err != nil {
		return screen{}, err
	}
	sums, err := v.talliesOf(ctx, l.records)
	return screen{title: v.T("kinds.subsystem"), section: "/members", dated: true, body: subsystemsPage(l, sums)}, err
}

func idOf(r catalog.Record) catalog.ID { return r.ID }

func classOf(member catalog.Record) string {
	return string(member.ID[:strings.LastIndexByte(string(member.ID), '/')])
}

// The texts of these options are messages' ids.
var (
	typeChoices = []link{
		{"list.all", ""},
		{"protocol.soap", string(catalog.SOAP)},
		{"protocol.openapi", string(catalog.OpenAPI)},
		{"protocol.rest", string(catalog.REST)},
	}
	kindChoices = []link{
		{"list.all", ""},
		{"kinds.service", string(catalog.KindService)},
		{"kinds.subsystem", string(catalog.KindSubsystem)},
		{"kinds.member", string(catalog.KindMember)},
		{"nav.servers", string(catalog.KindServer)},
		{"kinds.organization", string(catalog.KindOrganization)},
	}
)

// chosen reads a parameter that must be one of a filter's options.
func (v *visit) chosen(parameter string, options []link) (string, error) {
	value := v.query.Get(parameter)
	if !slices.ContainsFunc(options, func(o link) bool { return o.href == value }) {
		values := each(options, func(o link) string { return o.href })
		return "", web.Bad(parameter, errors.New("want one of "+joined(", ", values...)))
	}
	return value, nil
}

func (p *portal) services(ctx context.Context, v *visit) (screen, error) {
	kind, err := v.chosen("type", typeChoices)
	if err != nil {
		return screen{}, err
	}
	l, err := v.list(ctx, queries.Query{Kind: catalog.KindService, Type: catalog.ServiceType(kind)})
	return screen{title: v.T("kinds.service"), section: "/services", dated: true, body: servicesPage(l)}, err
}

func (p *portal) servers(ctx context.Context, v *visit) (screen, error) {
	l, err := v.list(ctx, queries.Query{Kind: catalog.KindServer})
	return screen{title: v.T("kinds.server"), section: "/servers", dated: true, body: serversPage(l)}, err
}
