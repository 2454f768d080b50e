package livecheck

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// A target is a subsystem to ask. Its lane holds the names of servers, so it is never shown to the caller.
type target struct {
	id       catalog.ID
	lane     string
	services map[catalog.ID]catalog.Record
}

type choice struct {
	targets  []target
	breakers map[string]faults.Breaker
}

// choose selects the subsystems at or under id that are hosted, are not excluded, and that the caller may ask.
func (s *Service) choose(ctx context.Context, id catalog.ID) (chosen choice, err error) {
	defer func(start time.Time) { access.Spent(ctx, "selection", time.Since(start)) }(time.Now())
	// Read with the administrator's rights, since servers need a scope that the caller may lack.
	grant, own := access.From(ctx), access.AsAdministrator(ctx)
	records, err := s.store.Records(own, queries.Query{Under: id})
	if err != nil {
		return chosen, err
	}
	records = slices.DeleteFunc(records, func(r catalog.Record) bool {
		return r.Kind == catalog.KindServer || !grant.Covers(access.Overview, r.ID)
	})
	if len(records) == 0 {
		return chosen, fmt.Errorf("%s: %w", id, errkind.ErrNotFound)
	}
	instance, _, _ := strings.Cut(string(id), "/")
	servers, err := s.store.Records(own, queries.Query{Kind: catalog.KindServer, Under: catalog.ID(instance)})
	if err != nil {
		return chosen, err
	}
	services := map[catalog.ID]map[catalog.ID]catalog.Record{}
	for _, r := range records { // parents come first
		if r.Kind == catalog.KindService && services[r.ID.Parent()] != nil {
			services[r.ID.Parent()][r.ID] = r
		}
		if r.Kind != catalog.KindSubsystem || slices.ContainsFunc(s.config.Exclude, r.ID.Under) {
			continue
		}
		var hosts []catalog.ID
		for _, server := range servers {
			if slices.Contains(server.Clients, r.ID) {
				hosts = append(hosts, server.ID)
			}
		}
		// Without the global configuration we cannot know who is hosted, so every subsystem is asked.
		if len(hosts) > 0 || len(servers) == 0 {
			services[r.ID] = map[catalog.ID]catalog.Record{}
			chosen.targets = append(chosen.targets, target{r.ID, harvest.Lane(r.ID, hosts), services[r.ID]})
		}
	}
	chosen.breakers, err = s.breakers.load(own)
	return chosen, err
}
