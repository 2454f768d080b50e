package portal

import (
	"context"
	"fmt"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// A subject is what the pages of all kinds of record show.
type subject struct {
	catalog.Record
	// above are its member and its subsystem.
	above  []catalog.Record
	health runstate.Health
	recent log
	editor *editor
}

// record makes the page of the record that the path names.
func (p *portal) record(kind catalog.Kind, show func(context.Context, *visit, subject) (screen, error)) page {
	return func(ctx context.Context, v *visit) (screen, error) {
		id, err := web.OptionalID("the identifier", v.r.PathValue("id"))
		switch {
		case err != nil:
			return screen{}, err
		case id.Kind() == "":
			return v.redirect(v.to("/members", "under", string(id)))
		case id.Kind() != kind:
			return v.redirect(v.to(pathOf(id)))
		}
		s, err := v.subject(ctx, id)
		if err != nil {
			return screen{}, err
		}
		shown, err := show(ctx, v, s)
		shown.title, shown.dated, shown.feed = nameOf(s.Record), true, feedOf(id)
		return shown, err
	}
}

func (v *visit) subject(ctx context.Context, id catalog.ID) (s subject, err error) {
	line, err := v.Store.Records(ctx, queries.Query{IDs: []catalog.ID{id.Member().ID(), id.Parent(), id}, Removed: true, At: v.at})
	if err != nil {
		return s, err
	}
	if len(line) == 0 || line[len(line)-1].ID != id {
		if v.past() {
			return s, huma.Error404NotFound(fmt.Sprintf("the catalogue had no %s %s on %s", id.Kind(), id, v.day(v.at)))
		}
		return s, huma.Error404NotFound(fmt.Sprintf("the catalogue has no %s %s", id.Kind(), id))
	}
	s.Record, s.above = line[len(line)-1], line[:len(line)-1]
	health, err := v.health(ctx, s.Record)
	if err != nil {
		return s, err
	}
	s.health = health[id]
	if s.editor, err = v.editor(ctx, id); err != nil {
		return s, err
	}
	s.recent, err = v.log(ctx, 0, historyOf(id), 6)
	return s, err
}

// historyOf leaves out a service's other versions, which lie under its identifier.
func historyOf(id catalog.ID) queries.Filter {
	if id.Kind() == catalog.KindService {
		return queries.History(id)
	}
	return queries.Filter{Under: queries.Roots{id}}
}

type memberView struct {
	subject
	subsystems, servers, organizations []catalog.Record
	health                             map[catalog.ID]runstate.Health
	offers                             map[catalog.ID]offer
	concerns                           []concerns.Concern
	next                               string
}

func (p *portal) member(ctx context.Context, v *visit, s subject) (screen, error) {
	below, err := p.Store.Records(ctx, queries.Query{Under: s.ID, Removed: true, At: v.at})
	if err != nil {
		return screen{}, err
	}
	m := memberView{subject: s, servers: ofKind(below, catalog.KindServer), offers: offers(below, nil)}
	m.subsystems = slices.DeleteFunc(ofKind(below, catalog.KindSubsystem), func(r catalog.Record) bool { return string(r.ID) <= v.query.Get("after") })
	m.subsystems, m.next = cut(v, m.subsystems, afterID)
	if m.health, err = v.health(ctx, m.subsystems...); err != nil {
		return screen{}, err
	}
	m.organizations, err = p.Store.Records(ctx, queries.Query{
		Kind: catalog.KindOrganization, Subjects: []catalog.ID{catalog.ID(s.ID.Member().Code)}, Removed: true, At: v.at,
	})
	m.concerns = concerns.Of(s.Record, m.organizations)
	return screen{section: "/members", body: memberPage(m)}, err
}

// byRegistry gives each registry's main organisation, followed by its others.
func byRegistry(organizations []catalog.Record) (groups [][]catalog.Record) {
	for _, group := range runs(organizations, func(r catalog.Record) string { return r.ID.Organization().Registry }) {
		main := concerns.Main(group)
		others := slices.DeleteFunc(slices.Clone(group), func(r catalog.Record) bool { return r.ID == main.ID || !r.Active() })
		groups = append(groups, append([]catalog.Record{main}, others...))
	}
	return groups
}

// runs groups the neighbours that have the same key.
func runs[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	for i, item := range items {
		if i == 0 || key(item) != key(items[i-1]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], item)
	}
	return groups
}

func concernText(c concerns.Concern) string {
	source := registryName(c.Organization)
	switch c.Concern {
	case concerns.OtherName:
		return source + " knows this member by another name: " + c.RegisteredName + "."
	case concerns.Unlisted:
		return source + " no longer lists this member."
	}
	return source + " gives this member's status as “" + label(c.Concern) + "”."
}

func registryName(id catalog.ID) string {
	name := id.Organization().Registry
	switch catalog.Call(name) {
	case concerns.YTJ:
		return "The Finnish Business Information System (YTJ)"
	case concerns.PTV:
		return "The Finnish Service Catalogue (PTV)"
	case concerns.Ariregister:
		return "The Estonian e-Business Register"
	}
	return name
}

func (p *portal) subsystem(ctx context.Context, v *visit, s subject) (screen, error) {
	services, err := v.list(ctx, queries.Query{Kind: catalog.KindService, Under: s.ID, Removed: true})
	if err != nil {
		return screen{}, err
	}
	var hosts []catalog.Record
	if v.grant.Covers(access.Operations, s.ID) {
		hosts, err = p.Store.Records(ctx, queries.Query{Kind: catalog.KindServer, At: v.at})
		hosts = slices.DeleteFunc(hosts, func(r catalog.Record) bool { return !slices.Contains(r.Clients, s.ID) })
	}
	return screen{section: "/members", body: subsystemPage(s, services, hosts)}, err
}

func (p *portal) server(ctx context.Context, v *visit, s subject) (screen, error) {
	ids := slices.DeleteFunc(slices.Clone(s.Clients), func(id catalog.ID) bool { return string(id) <= v.query.Get("after") })
	clients, err := v.list(ctx, queries.Query{IDs: append([]catalog.ID{}, ids[:min(len(ids), pageSize+1)]...), Removed: true})
	return screen{section: "/servers", body: serverPage(s, clients)}, err
}

func (p *portal) organization(_ context.Context, _ *visit, s subject) (screen, error) {
	return screen{section: "/members", body: organizationPage(s)}, nil
}
