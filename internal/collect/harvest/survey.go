package harvest

import (
	"context"
	"maps"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A survey turns a subsystem's listings into an update.
type survey struct {
	*notes
	visit *Visit
	// stored and records both hold the subsystem's stored services, removed ones too.
	stored  map[catalog.ID]catalog.Record
	records []catalog.Record
	shelf   *shelf
}

func (h *Harvest) newSurvey(ctx context.Context, v *Visit) (*survey, error) {
	records, err := h.store.services.get(v.ID)
	s := &survey{notes: h.notes(), visit: v, records: records, stored: make(map[catalog.ID]catalog.Record, len(records))}
	for _, r := range records {
		s.stored[r.ID] = r
	}
	if err == nil {
		s.shelf, err = h.newShelf(ctx, records)
	}
	return s, err
}

func (s *survey) conclude(ctx context.Context) error {
	if s.visit.unhosted {
		s.waitForHost()
		s.closeRest(nil)
		return nil
	}
	var unknown []catalog.Call // the calls whose earlier failures and holds stand
	for _, call := range protocols {
		listing := s.visit.listings[call]
		switch {
		case listing.Fault == nil:
			if err := s.takeListing(ctx, call); err != nil {
				return err
			}
			continue
		case !s.excused(call):
			s.failed(question(call, s.visit.ID), listing.Fault)
		case listing.Fault.Reason == faults.NotHosted:
			unknown = append(unknown, runstate.Hosting)
			continue
		default:
			continue
		}
		unknown = append(unknown, call, descriptionCall(call), readSchema)
	}
	s.closeRest(unknown)
	changes := catalog.Compare(s.records, s.Seen, s.h.run.Started)
	moved := slices.ContainsFunc(s.Seen.Records, func(r catalog.Record) bool { return s.stored[r.ID].Source != r.Source })
	if len(changes) == 0 && !moved {
		s.Seen = catalog.Seen{} // spares the commit a comparison of its own
	}
	return s.shelf.handOver(ctx, changes, s.stored, &s.Update)
}

// excused reports whether a refused listing is no failure, since nothing was expected of it.
func (s *survey) excused(call catalog.Call) bool {
	fault := s.visit.listings[call].Fault
	_, unhosted := s.h.memory.Holds[catalog.Source{Call: runstate.Hosting, Subject: s.visit.ID}]
	switch {
	case fault.Reason == faults.NotHosted && len(s.visit.servers) == 0:
		return unhosted || len(s.active(protocols...)) == 0
	case fault.Class == faults.TooOld:
		_, listedBefore := s.h.memory.Answers[catalog.Source{Call: call, Subject: s.visit.ID}]
		return s.visit.listings[catalog.ListSOAP].Fault == nil && len(s.active(call)) == 0 && !listedBefore
	}
	return false
}

// active lists the services that the calls listed last, in order.
func (s *survey) active(calls ...catalog.Call) []catalog.ID {
	var ids []catalog.ID
	for id, r := range s.stored {
		if r.Active() && slices.Contains(calls, listingOf(r)) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// waitForHost removes the services of a subsystem on no server, once its grace is over.
func (s *survey) waitForHost() {
	services := s.active(protocols...)
	if len(services) == 0 {
		return
	}
	hold := s.h.nextHold(catalog.Source{Call: runstate.Hosting, Subject: s.visit.ID}, runstate.Unhosted, services, "")
	hold.GraceEnds = hold.Since.Add(s.h.Grace)
	if !s.carryOut(hold, !s.h.store.Now().Before(hold.GraceEnds)) {
		return
	}
	for _, call := range protocols {
		s.Seen.Complete = append(s.Seen.Complete, s.sourcesOf(call)...)
	}
}

// takeListing fetches the descriptions of a listing, and notes what is to be believed of it.
func (s *survey) takeListing(ctx context.Context, call catalog.Call) error {
	q, listing := question(call, s.visit.ID), s.visit.listings[call]
	listing.Records = slices.DeleteFunc(slices.Clone(listing.Records), func(r catalog.Record) bool { return s.otherOwns(call, r.ID) })
	seen, err := s.describe(ctx, q, listing.Records)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(seen.faults)) {
		s.failed(question(descriptionCall(call), id), seen.faults[id])
		if f := &s.Failures[len(s.Failures)-1]; f.FirstSeen.IsZero() && s.stored[id].Description != "" {
			f.LastSuccess = s.stored[id].Fetched
		}
	}
	// Before 6.22 the SOAP listing held REST services too, and an import may not know which
	// listing a service came from. Such a one is gone only if the REST listing lacks it as well.
	rest := s.visit.listings[catalog.ListREST]
	if call == catalog.ListSOAP && rest.Fault != nil && rest.Fault.Class != faults.TooOld {
		for _, id := range missing(s.activeSet(call), seen.services) {
			if s.stored[id].Type != catalog.SOAP {
				seen.services[id] = s.stored[id]
			}
		}
	}
	unlisted := s.unlisted(call, seen.services)
	for _, id := range unlisted {
		seen.services[id] = s.stored[id] // so that the other servers are not asked about it
	}
	if err := s.confirm(ctx, call, seen.services); err != nil {
		return err
	}
	if len(unlisted) > 0 {
		s.followWSDLs(seen, unlisted)
	}
	for id, r := range seen.services {
		seen.services[id] = s.unlessCutOff(r)
	}
	if err := s.followImports(ctx, seen.services); err != nil {
		return err
	}
	s.Seen.Records = slices.Grow(s.Seen.Records, len(seen.services))
	for _, id := range slices.Sorted(maps.Keys(seen.services)) {
		source := q.Source
		if slices.Contains(unlisted, id) {
			source = s.stored[id].Source
		}
		s.see(source, seen.services[id])
	}
	s.listed(q, listing.Odd)
	lost := missing(s.activeSet(call), seen.services)
	if s.believe(q.Source, doubt(false, listing.Odd, len(lost)), lost, "") {
		for _, source := range s.sourcesOf(call) {
			s.complete(source, "")
		}
	}
	return nil
}

func (s *survey) activeSet(call catalog.Call) map[catalog.ID]bool {
	ids := map[catalog.ID]bool{}
	for _, id := range s.active(call) {
		ids[id] = true
	}
	return ids
}

// otherOwns reports whether a service belongs to the other protocol's listing. A code that both list
// stays with the one that had it, and a new one goes to SOAP, so that it does not flip between them.
func (s *survey) otherOwns(call catalog.Call, id catalog.ID) bool {
	owner, old := catalog.ListSOAP, s.stored[id]
	known := old.ID != "" && old.Active()
	if known {
		owner = listingOf(old)
	}
	if owner == call {
		return false
	}
	listing := s.visit.listings[owner]
	return known && listing.Fault != nil || slices.ContainsFunc(listing.Records, func(r catalog.Record) bool { return r.ID == id })
}

// unlessCutOff keeps the stored description while the new one may be a broken transfer of it.
func (s *survey) unlessCutOff(r catalog.Record) catalog.Record {
	old, source := s.stored[r.ID].Description, catalog.Source{Call: catalog.GetOpenAPI, Subject: r.ID}
	cutOff := s.shelf.cutOff[[2]catalog.Digest{old, r.Description}]
	if cutOff && !s.believe(source, runstate.CutOff, []catalog.ID{r.ID}, string(r.Description)) {
		r.Description = old
	}
	return r
}

// closeRest closes the subsystem's failures and holds that did not come up again. It leaves those
// of the calls in unknown, which could not be made.
func (s *survey) closeRest(unknown []catalog.Call) {
	for _, q := range s.h.failing[s.visit.ID] {
		if !slices.Contains(unknown, q.Call) {
			s.recovered(q) // one that failed again is opened anew
		}
	}
	for _, source := range s.h.holding[s.visit.ID] {
		renewed := slices.ContainsFunc(s.Holds, func(h runstate.Hold) bool { return h.Source == source })
		if !renewed && !slices.Contains(unknown, source.Call) {
			s.release(source)
		}
	}
}

func descriptionCall(listing catalog.Call) catalog.Call {
	if listing == catalog.ListSOAP {
		return catalog.GetWSDL
	}
	return catalog.GetOpenAPI
}
