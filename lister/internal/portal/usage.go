package portal

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/service/insight"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// briefList is how many rows of a list of usage are shown beside other things. A link leads to the rest.
const briefList = 12

func (p *portal) mountUsage() {
	rule := web.Needs(access.Usage, access.Catalog)
	p.page("GET /usage", rule, p.usageReview)
	p.page("GET /usage/{id...}", rule, p.usageOf)
}

func usagePath(id catalog.ID) string { return "/usage/" + escapeID(id) }

// usage gives the visitor's answers about usage. It is nil if the visitor may not have them, or no usage has been read.
func (v *visit) usage(ctx context.Context) (*insight.Usage, error) {
	if !v.grant.Has(access.Usage) {
		return nil, nil
	}
	answers, err := v.Usage(ctx)
	if err != nil || !answers.Read() {
		return nil, err
	}
	return answers, nil
}

// A part is as much of a list as a page shows.
type part[T any] struct {
	items []T
	total int
	// all is the address of the whole list, if only its beginning is shown. next is that of its next page, if it is shown alone.
	all, next string
	alone     bool
}

// partOf pages the list that the address names, and shortens any other. The whole of it is at path.
func partOf[T any](v *visit, items []T, name, path string) (p part[T], err error) {
	p = part[T]{items: items, total: len(items), alone: v.query.Get("list") == name}
	if p.alone {
		p.items, p.next, err = cutAt(v, items)
	} else if len(items) > briefList {
		p.items, p.all = items[:briefList], v.to(path, "list", name, "days", v.query.Get("days"))
	}
	return p, err
}

// shows reports whether the page has room for a list: it is the one that the address names, or none is named.
func (v *visit) shows(list string) bool { return cmp.Or(v.query.Get("list"), list) == list }

// usageWindow is the days up to the page's moment: as many as the address says, or else the default number.
func (v *visit) usageWindow(answers *insight.Usage) (usage.Window, error) {
	days, err := v.number("days")
	if err == nil && days > usage.MaxDays {
		err = web.Bad("days", errors.New("want at most 3660"))
	}
	return usage.Before(v.moment(), cmp.Or(int(days), answers.Days)), err
}

// A usageView is who calls a record, and what it calls. Either list is nil where it is not shown.
type usageView struct {
	id           catalog.ID
	coverage     usage.Coverage
	days         []insight.DayOfCalls
	consumers    *part[usage.Use]
	dependencies *part[insight.Dependency]
	// names are those of the members at the other end.
	names map[catalog.ID]string
}

// recordUsage is what a record's own page shows: a service's callers, or what a member or subsystem calls. It may be nil.
func (v *visit) recordUsage(ctx context.Context, id catalog.ID) (*usageView, error) {
	if id.Kind() == catalog.KindServer || id.Kind() == catalog.KindOrganization {
		return nil, nil
	}
	answers, err := v.usage(ctx)
	if answers == nil {
		return nil, err
	}
	return v.readUsage(ctx, answers, id, id.Kind() == catalog.KindService)
}

func (v *visit) readUsage(ctx context.Context, answers *insight.Usage, id catalog.ID, withConsumers bool) (*usageView, error) {
	window, err := v.usageWindow(answers)
	if err != nil {
		return nil, err
	}
	view := &usageView{id: id, coverage: answers.Coverage(id, window)}
	var others []catalog.ID
	if withConsumers && v.shows("consumers") {
		if err := view.readConsumers(ctx, v, answers, usage.Query{Provider: id, Window: window}); err != nil {
			return nil, err
		}
		others = each(view.consumers.items, func(use usage.Use) catalog.ID { return use.Consumer })
	}
	if id.Kind() != catalog.KindService && v.shows("dependencies") {
		if err := view.readDependencies(ctx, v, answers, usage.Query{Consumer: id, Window: window}); err != nil {
			return nil, err
		}
		others = append(others, each(view.dependencies.items, func(d insight.Dependency) catalog.ID { return d.Service })...)
	}
	view.names, err = v.memberNames(ctx, others)
	return view, err
}

func (view *usageView) readConsumers(ctx context.Context, v *visit, answers *insight.Usage, q usage.Query) error {
	uses, err := answers.Uses(ctx, q)
	if err != nil {
		return err
	}
	view.days, err = answers.Daily(ctx, q)
	if err != nil {
		return err
	}
	slices.SortStableFunc(uses, func(a, b usage.Use) int { return cmp.Compare(b.Calls, a.Calls) })
	shown, err := partOf(v, uses, "consumers", usagePath(view.id))
	view.consumers = &shown
	return err
}

// readDependencies puts the services in trouble first, so that a short list cannot hide them, and then the most called.
func (view *usageView) readDependencies(ctx context.Context, v *visit, answers *insight.Usage, q usage.Query) error {
	dependencies, err := answers.Dependencies(ctx, q)
	if err != nil {
		return err
	}
	if v.past() { // health is known of the present only
		for i := range dependencies {
			dependencies[i].Health = nil
		}
	}
	gravity := func(d insight.Dependency) int { return slices.Index([]string{"warn", "bad"}, dependencyTone(d)) }
	slices.SortStableFunc(dependencies, func(a, b insight.Dependency) int {
		return cmp.Or(cmp.Compare(gravity(b), gravity(a)), cmp.Compare(b.Calls, a.Calls))
	})
	shown, err := partOf(v, dependencies, "dependencies", usagePath(view.id))
	view.dependencies = &shown
	return err
}

func dependencyTone(d insight.Dependency) string {
	switch {
	case d.State == insight.ServiceRemoved:
		return "bad"
	case d.Health != nil:
		return toneOf(d.Health.Status)
	case d.State == insight.ServiceUnlisted || d.Lifecycle == "deprecated" || d.Lifecycle == "retired":
		return "warn"
	}
	return "info"
}

// usageOf is the page of all the calls that a member, subsystem or service makes and receives.
func (p *portal) usageOf(ctx context.Context, v *visit) (screen, error) {
	id, err := typedID("the identifier", v.r.PathValue("id"))
	if err != nil {
		return screen{}, err
	}
	if id.Kind() != catalog.KindMember && id.Parent() == "" {
		return v.redirect(v.to("/usage"))
	}
	if _, err := v.chosen("list", []link{{}, {href: "consumers"}, {href: "dependencies"}}); err != nil {
		return screen{}, err
	}
	answers, err := p.Usage(ctx)
	if err != nil {
		return screen{}, err
	}
	view, err := v.readUsage(ctx, answers, id, true)
	return screen{title: v.T("usage.of", "Name", codeOf(id)), section: "/usage", dated: true, body: usagePage(view, answers.Days)}, err
}

// A reviewView is the lists of services that an operator may want to act on.
type reviewView struct {
	coverage         usage.Coverage
	defaultDays      int
	gone, deprecated part[usage.Standing]
	unused           part[insight.Unused]
	unjudged         int
	names            map[catalog.ID]string
}

func (p *portal) usageReview(ctx context.Context, v *visit) (screen, error) {
	if _, err := v.chosen("list", []link{{}, {href: "gone"}, {href: "deprecated"}, {href: "unused"}}); err != nil {
		return screen{}, err
	}
	answers, err := p.Usage(ctx)
	if err != nil {
		return screen{}, err
	}
	window, err := v.usageWindow(answers)
	if err != nil {
		return screen{}, err
	}
	window = answers.Recent(int(window.To - window.From)) // the lists compare with the catalogue of today
	review, err := answers.Review(ctx, window)
	if err != nil {
		return screen{}, err
	}
	gone, err1 := partOf(v, review.Gone, "gone", "/usage")
	deprecated, err2 := partOf(v, review.Deprecated, "deprecated", "/usage")
	unused, err3 := partOf(v, review.Unused, "unused", "/usage")
	services := each(slices.Concat(gone.items, deprecated.items), func(s usage.Standing) catalog.ID { return s.Service })
	services = append(services, each(unused.items, func(u insight.Unused) catalog.ID { return u.Service })...)
	names, err4 := v.memberNames(ctx, services)
	view := reviewView{
		coverage: answers.Coverage("", window), defaultDays: answers.Days,
		gone: gone, deprecated: deprecated, unused: unused, unjudged: review.Unjudged, names: names,
	}
	return screen{title: v.T("usage.title"), section: "/usage", body: reviewPage(view)}, cmp.Or(err1, err2, err3, err4)
}
