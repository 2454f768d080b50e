package portal

import (
	"context"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/service/livecheck"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// checkPath takes a form and not a link, so that no crawler or prefetch calls a provider.
func checkPath(id catalog.ID) string { return "/check/" + escapeID(id) }

// mayCheck reports whether the visitor can ask a member, or one of its subsystems, live.
func (v *visit) mayCheck(r catalog.Record) bool {
	return v.Live.Available() && !v.past() && r.Active() && (r.Kind == catalog.KindMember || r.Kind == catalog.KindSubsystem) &&
		(v.grant.Covers(access.Overview, r.ID) || slices.ContainsFunc(v.grant.Roots[access.Overview], func(root catalog.ID) bool { return root.Under(r.ID) }))
}

// A checked source says, where the visitor may know, which services make it differ.
type checked struct {
	livecheck.Source
	added, gone []catalog.ID
}

func (p *portal) check(ctx context.Context, v *visit) (screen, error) {
	id, err := web.OptionalID("the identifier", v.r.PathValue("id"))
	if err != nil {
		return screen{}, err
	}
	live, err := p.Live.Overview(ctx, id, 0)
	if err != nil {
		return screen{}, err
	}
	stored, err := p.Store.Records(ctx, queries.Query{Under: id})
	if err != nil {
		return screen{}, err
	}
	name := codeOf(id)
	if len(stored) > 0 && stored[0].ID == id {
		name = nameOf(stored[0])
	}
	services := each(ofKind(stored, catalog.KindService), idOf)
	sources := each(live.Sources, func(s livecheck.Source) checked {
		c := checked{Source: s}
		if s.Status == livecheck.OK && v.grant.Covers(access.Catalog, s.Source) {
			listed := each(s.Services, func(l livecheck.Listed) catalog.ID { return l.ID })
			held := slices.DeleteFunc(slices.Clone(services), func(id catalog.ID) bool { return id.Parent() != s.Source })
			c.added, c.gone = without(listed, held), without(held, listed)
		}
		return c
	})
	return screen{title: v.T("check.title") + " · " + name, section: "/members", body: checkPage(id, name, sources)}, nil
}

// without takes a sorted list out of another.
func without(all, sorted []catalog.ID) []catalog.ID {
	return slices.DeleteFunc(slices.Clone(all), func(id catalog.ID) bool {
		_, found := slices.BinarySearch(sorted, id)
		return found
	})
}

func (c checked) verdict() (tone, message string) {
	switch c.Status {
	case livecheck.OK:
		return "good", "check.answers"
	case livecheck.Timeout:
		return "bad", "check.timeout"
	case livecheck.Invalid:
		return "warn", "check.invalid"
	case livecheck.CircuitOpen:
		return "warn", "check.not_asked"
	}
	return "bad", "state.failed"
}
