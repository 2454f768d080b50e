package harvest

import (
	"maps"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
)

// Estonia's collector counted every operation of a WSDL as a service, whether or not the provider listed it.
// A SOAP service that was imported from there has getWsdl as its source, until a listing names it.
// Till then it stays for as long as the WSDL of a listed service has it, and so the move removes nothing.

// listingOf gives the listing that a stored service belongs to.
func listingOf(r catalog.Record) catalog.Call {
	if r.Source.Call == catalog.GetWSDL {
		return catalog.ListSOAP
	}
	return r.Source.Call
}

// unlisted gives the active services that only a WSDL has named, and that today's listing lacks too.
func (s *survey) unlisted(call catalog.Call, listed map[catalog.ID]catalog.Record) []catalog.ID {
	return slices.DeleteFunc(s.active(call), func(id catalog.ID) bool {
		return s.stored[id].Source.Call != catalog.GetWSDL || listed[id].ID != ""
	})
}

// followWSDLs gives each unlisted service in seen the WSDL that has it today, and takes out those that no WSDL has.
func (s *survey) followWSDLs(seen sight, unlisted []catalog.ID) {
	for _, id := range unlisted {
		delete(seen.services, id)
	}
	listed := slices.Sorted(maps.Keys(seen.services))
	for _, id := range unlisted {
		r := s.stored[id]
		var found bool
		r.Description, found = s.wsdlOf(r, listed, seen)
		if found {
			seen.services[id] = r
		}
	}
}

// wsdlOf looks for an unlisted service in the WSDLs of the listed ones. Those that shared its WSDL are preferred.
func (s *survey) wsdlOf(r catalog.Record, listed []catalog.ID, seen sight) (digest catalog.Digest, found bool) {
	for _, other := range listed {
		wsdl := seen.services[other].Description
		has := hasOperation(s.shelf.docs[wsdl], r.ID.Service())
		shared := s.stored[other].Description == r.Description
		switch {
		case has && shared:
			return wsdl, true
		case has && !found:
			digest, found = wsdl, true
		case shared && seen.faults[other] != nil && !found: // the WSDL that may have it did not come
			digest, found = r.Description, true
		}
	}
	return digest, found
}

// hasOperation takes a service without a version for any version, since the collector saw none in X-Road's older namespaces.
func hasOperation(wsdl documents.Document, id catalog.ServiceID) bool {
	wanted := documents.Covering(id.Code, id.Version)
	return slices.ContainsFunc(wsdl.Covers, func(operation string) bool {
		return operation == wanted || id.Version == "" && strings.HasPrefix(operation, wanted)
	})
}

// sourcesOf gives the sources that a listing answers for.
func (s *survey) sourcesOf(call catalog.Call) []catalog.Source {
	sources := []catalog.Source{{Call: call, Subject: s.visit.ID}}
	imported := slices.ContainsFunc(s.records, func(r catalog.Record) bool { return r.Active() && r.Source.Call == catalog.GetWSDL })
	if call == catalog.ListSOAP && imported {
		sources = append(sources, catalog.Source{Call: catalog.GetWSDL, Subject: s.visit.ID})
	}
	return sources
}
