package simulator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// Records returns what a complete harvest must yield, tidied and sorted by ID, without stamps or sources. It ignores
// the lists in Subsystem.On, and a server's clients do not include its owner.
func (e *Ecosystem) Records() []catalog.Record {
	records := e.servers()
	for _, m := range e.Members {
		records = append(records, catalog.Record{ID: m.id(e.Instance).ID(), Name: m.Name})
	}
	for id, subsystem := range e.subsystems {
		records = append(records, catalog.Record{ID: id.ID(), Name: subsystem.Name})
		if len(subsystem.Servers) == 0 {
			continue
		}
		digests := digests{}
		for _, s := range subsystem.Services {
			records = append(records, catalog.Record{ID: s.id(id), Service: s.harvested(release(subsystem.Release), digests)})
		}
	}
	for i := range records {
		records[i] = records[i].Tidy()
	}
	slices.SortFunc(records, byID)
	return records
}

func byID(a, b catalog.Record) int { return cmp.Compare(a.ID, b.ID) }

// harvested returns as much of the service as a provider of release r reveals.
func (s *Service) harvested(r release, digests digests) catalog.Service {
	switch {
	case s.soap():
		return catalog.Service{Type: catalog.SOAP, Description: digests.of(s)}
	case !r.hasREST():
		return catalog.Service{Type: catalog.REST}
	}
	seen := catalog.Service{Type: s.Type}
	if r.listsEndpoints() {
		seen.Endpoints = s.Endpoints
	}
	if s.Type == catalog.OpenAPI {
		seen.Description = digests.of(s)
	}
	return seen
}

// digests caches the digest of each generated document, so that a WSDL is not written again for each of its services.
type digests map[*document]catalog.Digest

func (d digests) of(s *Service) catalog.Digest {
	switch {
	case s.Description != nil:
		return catalog.DigestOf(s.Description)
	case s.source == nil || !s.source.lazy:
		return ""
	case d[s.source] == "":
		d[s.source] = catalog.DigestOf(s.Body())
	}
	return d[s.source]
}

// FewestCalls is the least that a first complete harvest adds to Stats.ProviderCalls: two
// listings for each hosted subsystem, a fetch for each description, and one for each REST
// service whose provider is too old to state its type.
func (e *Ecosystem) FewestCalls() int {
	calls := 0
	for _, subsystem := range e.subsystems {
		if len(subsystem.Servers) == 0 {
			continue
		}
		calls += 2
		digests, fetched := digests{}, map[catalog.Digest]bool{}
		for _, s := range subsystem.Services {
			if s.soap() {
				digest := digests.of(s)
				if !fetched[digest] {
					calls++
				}
				fetched[digest] = digest != ""
			} else if s.Type == catalog.OpenAPI || !release(subsystem.Release).listsEndpoints() {
				calls++
			}
		}
	}
	return calls
}

// servers gives a record for each server that hosts something. A server belongs to the first
// member that used it, for as long as that member exists.
func (e *Ecosystem) servers() []catalog.Record {
	if e.owners == nil {
		e.owners = map[string]catalog.ID{}
	}
	members := make(map[catalog.ID]bool, len(e.Members))
	for _, m := range e.Members {
		members[m.id(e.Instance).ID()] = true
	}
	var servers []catalog.Record
	place := map[string]int{}
	for id, subsystem := range e.subsystems {
		for _, code := range subsystem.Servers {
			if _, known := place[code]; !known {
				if !members[e.owners[code]] {
					e.owners[code] = id.Member.ID()
				}
				place[code] = len(servers)
				servers = append(servers, catalog.Record{
					ID:     catalog.ServerID{Owner: e.owners[code].Member(), Code: code}.ID(),
					Server: catalog.Server{Address: address(code)},
				})
			}
			server := &servers[place[code]]
			server.Clients = append(server.Clients, id.ID())
		}
	}
	return servers
}

// address makes a host name under .example, which never resolves.
func address(code string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(code)) + ".example"
}
