package portal

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A subject is what the pages of all kinds of record show.
type subject struct {
	catalog.Record
	// above are its member and its subsystem.
	above    []catalog.Record
	health   runstate.Health
	recent   log
	editor   *editor
	usage    *usageView
	warnings warnings
}

// record makes the page of the record that the path names.
func (p *portal) record(kind catalog.Kind, show func(context.Context, *visit, subject) (screen, error)) page {
	return func(ctx context.Context, v *visit) (screen, error) {
		id, err := typedID("the identifier", v.r.PathValue("id"))
		switch {
		case err != nil:
			return screen{}, err
		case id.Kind() == "":
			return v.redirect(v.to(listOf(kind), "under", string(id)))
		case id.Kind() != kind:
			return v.redirect(v.to(pathOf(id)))
		}
		s, err := v.subject(ctx, id)
		if errors.Is(err, errkind.ErrNotFound) {
			return v.absent(ctx, id)
		}
		if err != nil {
			return screen{}, err
		}
		shown, err := show(ctx, v, s)
		shown.title = nameOf(s.Record)
		shown.dated = true
		shown.feed = feedOf(historyOf(id))
		return shown, err
	}
}

// listOf is the path of the list of a kind. Organisations are reached through members.
func listOf(kind catalog.Kind) string {
	if kind == catalog.KindOrganization {
		return "/members"
	}
	return "/" + string(kind) + "s"
}

// absent is the page of a record that the catalogue lacks at the visit's moment. If it came later, the page says when.
func (v *visit) absent(ctx context.Context, id catalog.ID) (screen, error) {
	appeared, err := v.firstEntry(ctx, queries.History(id))
	if appeared.IsZero() {
		title := v.T("error.not_found")
		lead := v.T("record.unknown", "ID", string(id))
		return screen{title: title, status: http.StatusNotFound, body: errorPage(http.StatusNotFound, title, lead, "")}, err
	}
	return screen{title: codeOf(id), dated: true, body: notYetPage(id, appeared)}, err
}

func (v *visit) subject(ctx context.Context, id catalog.ID) (s subject, err error) {
	line, err := v.Store.Records(ctx, queries.Query{IDs: []catalog.ID{id.Member().ID(), id.Parent(), id}, Removed: true, At: v.at})
	if err != nil {
		return s, err
	}
	if len(line) == 0 || line[len(line)-1].ID != id {
		return s, fmt.Errorf("%s %s: %w", id.Kind(), id, errkind.ErrNotFound)
	}
	s.Record = line[len(line)-1]
	s.above = line[:len(line)-1]
	health, err := v.health(ctx, s.Record)
	if err != nil {
		return s, err
	}
	s.health = health[s.ID]
	s.warnings, err = v.warningsOf(ctx, s.Record, s.above)
	if err != nil {
		return s, err
	}
	if s.editor, err = v.editor(ctx, s.ID); err != nil {
		return s, err
	}
	s.usage, err = v.recordUsage(ctx, s.ID)
	if err != nil {
		return s, err
	}
	s.recent, err = v.log(ctx, 0, historyOf(s.ID), 6)
	return s, err
}

// historyOf selects what has mattered to a record and to all below it. A service's other versions are not below it.
func historyOf(id catalog.ID) queries.Filter {
	if id.Kind() == catalog.KindService {
		return queries.Filter{IDs: []catalog.ID{id}, Level: catalog.LevelInfo}
	}
	return queries.Filter{Under: queries.Roots{id}, Level: catalog.LevelInfo}
}

type memberView struct {
	subject
	subsystems, servers, organizations []catalog.Record
	health                             map[catalog.ID]runstate.Health
	tallies                            map[catalog.ID]tally
	concerns                           []concerns.Concern
	next                               string
}

func (p *portal) member(ctx context.Context, v *visit, s subject) (screen, error) {
	subsystems, err := p.Store.Records(ctx, queries.Query{Kind: catalog.KindSubsystem, Under: s.ID, Removed: true, At: v.at})
	if err != nil {
		return screen{}, err
	}
	m := memberView{subject: s}
	isEarlier := func(r catalog.Record) bool { return string(r.ID) <= v.query.Get("after") }
	m.subsystems, m.next = cut(v, slices.DeleteFunc(subsystems, isEarlier), afterID)
	m.servers, err = p.Store.Records(ctx, queries.Query{Kind: catalog.KindServer, Under: s.ID, Removed: true, At: v.at})
	if err != nil {
		return screen{}, err
	}
	m.tallies, err = v.talliesOf(ctx, []catalog.Record{s.Record})
	if err != nil {
		return screen{}, err
	}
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

func (v *visit) concernText(c concerns.Concern) string {
	registry := v.registryName(c.Organization)
	switch c.Concern {
	case concerns.OtherName:
		return v.T("organization.other_name", "Registry", registry, "Name", c.RegisteredName)
	case concerns.Unlisted:
		return v.T("organization.unlisted", "Registry", registry)
	}
	return v.T("organization.concern", "Registry", registry, "Status", v.Word("state", string(c.Concern)))
}

func (v *visit) registryName(id catalog.ID) string {
	return v.Word("registry", id.Organization().Registry)
}

func (p *portal) subsystem(ctx context.Context, v *visit, s subject) (screen, error) {
	services, err := v.list(ctx, queries.Query{Kind: catalog.KindService, Under: s.ID, Removed: true})
	if err != nil {
		return screen{}, err
	}
	hosts, err := v.hosts(ctx, s.ID)
	return screen{section: "/members", body: subsystemPage(s, services, hosts)}, err
}

// hosts gives the Security Servers that a subsystem is on, if the visitor may know.
func (v *visit) hosts(ctx context.Context, subsystem catalog.ID) ([]catalog.Record, error) {
	if !v.grant.Covers(access.Operations, subsystem) {
		return nil, nil
	}
	servers, err := v.Store.Records(ctx, queries.Query{Kind: catalog.KindServer, At: v.at})
	return slices.DeleteFunc(servers, func(r catalog.Record) bool { return !slices.Contains(r.Clients, subsystem) }), err
}

func (p *portal) server(ctx context.Context, v *visit, s subject) (screen, error) {
	ids := slices.DeleteFunc(slices.Clone(s.Clients), func(id catalog.ID) bool { return string(id) <= v.query.Get("after") })
	page := append([]catalog.ID{}, ids[:min(len(ids), pageSize+1)]...) // never nil, which would select every record
	clients, err := v.list(ctx, queries.Query{IDs: page, Removed: true})
	return screen{section: "/servers", body: serverPage(s, clients)}, err
}

func (p *portal) organization(_ context.Context, _ *visit, s subject) (screen, error) {
	return screen{section: "/members", body: organizationPage(s)}, nil
}
