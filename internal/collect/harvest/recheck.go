package harvest

import (
	"context"
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// Recheck takes the place of Directory in a run that asks only some subsystems again. Who exists and where they are
// hosted stays as the last full run found it. Unlike a full run, a recheck does not probe a breaker that is resting.
func (h *Harvest) Recheck(ctx context.Context, subsystems []catalog.ID) (Directory, error) {
	// Our own server gives this list by itself. It shows that the server works and that our clock is right, before anything is written.
	list := h.ask(ctx, Job{Question: question(catalog.ListClients, h.Instances[0]), Pool: runstate.ListClients})
	if list.Fault != nil {
		return Directory{}, fmt.Errorf("no client list: %w", list.Fault)
	}
	servers, err := h.store.Records(ctx, queries.Query{Kind: catalog.KindServer})
	if err != nil {
		return Directory{}, err
	}
	stored, err := h.store.Records(ctx, queries.Query{Kind: catalog.KindSubsystem, IDs: subsystems})
	if err != nil {
		return Directory{}, err
	}
	hosts := hostsOf(servers)
	var visits []*Visit
	for _, r := range stored {
		serversKnown := slices.ContainsFunc(servers, func(s catalog.Record) bool { return s.ID.Under(runstate.InstanceOf(r.ID)) })
		v := newVisit(r.ID, hosts[r.ID], serversKnown)
		if h.asks(r.ID) && !v.unhosted && !h.memory.Breakers[v.lane].Resting(h.Breaker, h.store.Now()) {
			visits = append(visits, v)
		}
	}
	agenda := h.newAgenda(visits)
	return Directory{Update: runstate.Update{Breakers: agenda.allProbed}, Agenda: agenda}, nil
}
