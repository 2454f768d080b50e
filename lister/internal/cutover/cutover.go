// Package cutover stands in front of X-Road Catalog's interfaces while the old system still runs. It routes each client
// to one system or the other, compares their answers, and makes sure that a client that is moved misses no change. It
// handles the interfaces' messages as bytes, and shares no types with package legacy.
package cutover

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// Options are the settings of the cut-over.
type Options struct {
	// Upstream is the old lister's URL. Without it, every client gets our answer.
	Upstream string
	// Adapter is the old REST adapter's URL. Without it, /Consumer is always ours.
	Adapter string
}

// A state is what routing reads from the database.
type state struct {
	table cutoverplan.Table
	// imported is when the old database was imported. Both systems have the same history up to then. It is zero without an import.
	imported time.Time
}

// A front receives every call of the old interfaces, and passes it to one system or the other.
type front struct {
	*web.Site
	// lister and adapter are the old system. Either may be nil.
	lister, adapter http.Handler
	started         time.Time
	last            atomic.Pointer[state]
	shadow          *shadow
	tallies         *tallies
}

// Mount adds the cut-over's own routes, and returns the middleware to put in front of the old interfaces.
func Mount(site *web.Site, options Options) (func(ours http.Handler) http.Handler, error) {
	if options.Upstream == "" && options.Adapter != "" {
		return nil, errors.New("--legacy-adapter needs --legacy-upstream, the old lister's URL")
	}
	f := &front{Site: site, tallies: &tallies{site: site}}
	var listerErr, adapterErr error
	f.lister, listerErr = newProxy(site, "--legacy-upstream", options.Upstream)
	f.adapter, adapterErr = newProxy(site, "--legacy-adapter", options.Adapter)
	if err := errors.Join(listerErr, adapterErr); err != nil {
		return nil, err
	}
	site.OldSystem.Lister, site.OldSystem.Adapter = f.lister != nil, f.adapter != nil
	f.mountAdmin()
	if err := f.load(site.Life); err != nil {
		return nil, err
	}
	if f.lister == nil && len(f.last.Load().table.Edits) == 0 {
		return func(ours http.Handler) http.Handler { return ours }, nil
	}
	f.started = site.Store.Now()
	if f.lister != nil {
		f.shadow = newShadow(site, f.tallies)
		site.Go(f.shadow.work)
		site.Go(f.tallies.keep)
	}
	return func(ours http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.serve(w, r, ours) })
	}, nil
}

func (f *front) load(ctx context.Context) error {
	table, err := f.Store.Routing(ctx)
	if err != nil {
		return err
	}
	imported, err := f.Store.Imported(ctx)
	if err == nil {
		f.last.Store(&state{table, imported.Time})
	}
	return err
}

// state reads the table for every call, so that an edit by any process takes effect at once. If our database fails, it
// returns the table that it read last, so that the old system's clients are not affected.
func (f *front) state(ctx context.Context) *state {
	if f.lister != nil {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		if err := f.load(ctx); err != nil {
			f.Log.DebugContext(ctx, "routing by the last table read", "error", err)
		}
	}
	return f.last.Load()
}

func (f *front) serve(w http.ResponseWriter, r *http.Request, ours http.Handler) {
	c, ok := readCall(r, f.MaxRequest)
	// The old system's answer cannot be filtered, so it is only for those who may see everything.
	grant := access.From(r.Context())
	if !ok || !grant.Whole(access.Catalog) || !grant.Whole(access.Descriptions) || !grant.Whole(access.Operations) {
		ours.ServeHTTP(w, r)
		return
	}
	s := f.state(r.Context())
	now := f.Store.Now()
	match := s.table.Match(c.caller)
	old := f.lister
	if c.face == adapterFace {
		old = f.adapter
	}
	if old == nil && match.Route != cutoverplan.New {
		// Starting without the old system counts as a move for every client that was still routed to it.
		match.Route, match.Moved = cutoverplan.New, f.started
	}
	usage := cutoverplan.Usage{Client: c.caller.Name(), Row: match.Row, Tally: cutoverplan.Tally{Operation: c.name(), LastCall: now}}
	if f.lister != nil {
		f.tallies.add(usage, cutoverplan.Counts{Calls: 1})
	}

	move := move{at: match.Moved, imported: s.imported, zone: f.Timezone}
	raised := move.raise(w, c, now)
	if raised != nil {
		w = raised
	}
	c = move.widen(c)
	routed, other := old, ours
	switch match.Route {
	case cutoverplan.New:
		routed, other = ours, old
	case cutoverplan.Shadow:
		routed = f.shadow.beside(old, job{call: c, ours: ours, usage: usage, imported: s.imported})
	}
	if old != nil && c.mayBeForeign(s.imported) {
		askEither(w, c, routed, other, move.recent(now))
	} else {
		routed.ServeHTTP(w, c.request(r.Context()))
	}
	if raised != nil {
		raised.finish()
	}
}
