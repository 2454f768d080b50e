package harvest

import (
	"cmp"
	"context"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// maxBadFetches is how many transient faults in a row end a subsystem's fetches. One timeout does.
const maxBadFetches = 3

// A sight holds the services that one server lists in one protocol.
// If the fetch of a description failed, faults says why, and the service keeps its last good description.
type sight struct {
	services map[catalog.ID]catalog.Record
	faults   map[catalog.ID]*faults.Fault
}

// describe fetches the descriptions of what a listing gave, one at a time and each WSDL once.
func (s *survey) describe(ctx context.Context, listing runstate.Question, services []catalog.Record) (sight, error) {
	seen := sight{make(map[catalog.ID]catalog.Record, len(services)), map[catalog.ID]*faults.Fault{}}
	call := descriptionCall(listing.Call)
	var giveUp *faults.Fault
	bad := 0
	for _, r := range s.inTurn(call, services) {
		if _, done := seen.services[r.ID]; done {
			continue
		}
		if r.Type == catalog.REST {
			s.settle(seen, listing.Call, *r, "", nil)
			continue
		}
		if giveUp != nil {
			s.settle(seen, listing.Call, *r, "", giveUp)
			continue
		}
		q := question(call, r.ID)
		q.Server = listing.Server
		doc, fault, err := s.fetch(ctx, q)
		if err != nil {
			return seen, err
		}
		s.settle(seen, listing.Call, *r, doc.Digest, fault)
		if call == catalog.GetWSDL {
			for _, other := range services {
				if _, done := seen.services[other.ID]; !done && s.shares(r.ID, other.ID, doc, fault) {
					s.settle(seen, listing.Call, other, doc.Digest, fault)
				}
			}
		}
		bad++
		if !fault.Silences() {
			bad = 0
		} else if bad == maxBadFetches || fault.Reason == faults.TimedOut || fault.Class == faults.Down {
			giveUp = notAsked("the subsystem's other descriptions fail", fault)
		}
	}
	return seen, nil
}

// inTurn gives the order of the fetches. Services that have a description come first, so that new ones can share it.
// Those that failed last time come last. They rotate from run to run, so that one that hangs cannot starve the others.
func (s *survey) inTurn(call catalog.Call, services []catalog.Record) []*catalog.Record {
	sorted := make([]*catalog.Record, len(services))
	for i := range services {
		sorted[i] = &services[i]
	}
	slices.SortFunc(sorted, func(a, b *catalog.Record) int {
		return cmp.Or(falseFirst(s.stored[a.ID].Description == "", s.stored[b.ID].Description == ""), cmp.Compare(a.ID, b.ID))
	})
	var healthy, failed []*catalog.Record
	for _, r := range sorted {
		if _, ok := s.h.memory.Failures[question(call, r.ID)]; ok {
			failed = append(failed, r)
		} else {
			healthy = append(healthy, r)
		}
	}
	turn := int(s.h.run.ID % int64(max(len(failed), 1)))
	return slices.Concat(healthy, failed[turn:], failed[:turn])
}

func (s *survey) fetch(ctx context.Context, q runstate.Question) (documents.Document, *faults.Fault, error) {
	reply, err := s.h.askProvider(ctx, q, s.visit.lane)
	if err != nil || reply.Fault != nil {
		return documents.Document{}, reply.Fault, err
	}
	return s.shelf.identify(ctx, q.Call, reply.Body, s.stored[q.Subject].Description)
}

// shares reports whether the outcome of fetching one service's WSDL also holds for another service.
// A service that has had a WSDL of its own is always asked for it.
func (s *survey) shares(asked, other catalog.ID, doc documents.Document, fault *faults.Fault) bool {
	had := s.stored[other].Description
	together := had != "" && had == s.stored[asked].Description
	if fault != nil {
		return together && fault.Reason != faults.NoSuchService && fault.Reason != faults.PlainREST
	}
	service := other.Service()
	return (together || had == "") && slices.Contains(doc.Covers, documents.Covering(service.Code, service.Version))
}

// settle adds a listed service to seen. It fills in the description, and takes from the stored record what this run did not learn.
func (s *survey) settle(seen sight, call catalog.Call, r catalog.Record, digest catalog.Digest, fault *faults.Fault) {
	old := s.stored[r.ID]
	r.Imports = old.Imports // followImports looks at them once the description is settled
	sameProtocol := listingOf(old) == call
	if r.Endpoints == nil && sameProtocol { // a provider before X-Road 7 does not say
		r.Endpoints = old.Endpoints
	}
	switch {
	case fault == nil:
		r.Description = digest
		if r.Type == catalog.Unknown {
			r.Type = catalog.OpenAPI
		}
	case fault.Reason == faults.PlainREST:
		r.Type = catalog.REST
	default:
		seen.faults[r.ID] = fault
		if sameProtocol {
			r.Description = old.Description
			if r.Type == catalog.Unknown || r.Type == catalog.SOAP && old.Type == catalog.REST {
				r.Type = old.Type
			}
		}
	}
	seen.services[r.ID] = r.Tidy()
}
