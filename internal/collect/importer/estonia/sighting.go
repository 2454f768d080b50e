package estonia

import (
	"cmp"
	"maps"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/snapshots"
)

// A sighting gathers what one snapshot says of the subsystems that differ from the snapshot before.
//
// Services get no endpoints. The collector's are those of the OpenAPI document, while ours are the provider's access-control entries.
type sighting struct {
	*replay
	file snapshotFile
	seen catalog.Seen
	// stored holds those subsystems' services as they were.
	stored map[catalog.ID]catalog.Record
}

// add takes in the listings of a subsystem that succeeded. The others remove nothing.
func (s *sighting) add(p *provider, subsystem *snapshots.Subsystem) error {
	maps.Copy(s.stored, p.services)
	// A method may be known only from its WSDL, so that is its source until a harvest finds it in a listing.
	soap, rest := catalog.Source{Call: catalog.GetWSDL, Subject: p.id}, catalog.Source{Call: catalog.ListREST, Subject: p.id}
	methods, services := map[catalog.ID]catalog.Record{}, map[catalog.ID]catalog.Record{}
	if subsystem.SOAPStatus != snapshots.Error {
		s.seen.Complete = append(s.seen.Complete, soap)
		if err := s.methods(p, subsystem, soap, methods); err != nil {
			return err
		}
	}
	if subsystem.RESTStatus == snapshots.OK {
		s.seen.Complete = append(s.seen.Complete, rest)
		if err := s.services(p, subsystem, rest, services); err != nil {
			return err
		}
	}
	// As in a harvest, a code that both protocols list stays with the one that had it, and a new one goes to SOAP.
	for id, old := range p.services {
		switch {
		case !old.Active():
		case old.Source == rest && (services[id].ID != "" || subsystem.RESTStatus != snapshots.OK):
			delete(methods, id)
		case old.Source == soap && subsystem.SOAPStatus == snapshots.Error:
			delete(services, id)
		}
	}
	maps.Copy(services, methods)
	s.seen.Records = slices.AppendSeq(s.seen.Records, maps.Values(services))
	return nil
}

// lastGood gives a service as it was, for when its description did not come. It is zero if the other protocol had it.
func (p *provider) lastGood(id catalog.ID, source catalog.Source) catalog.Service {
	if old := p.services[id]; old.Source == source {
		return old.Service
	}
	return catalog.Service{}
}

func (s *sighting) methods(p *provider, subsystem *snapshots.Subsystem, source catalog.Source, seen map[catalog.ID]catalog.Record) error {
	// These hold the former WSDLs of the methods whose fetch succeeded, and of those whose fetch failed.
	fetched, failed := map[catalog.Digest]bool{}, map[catalog.Digest]bool{}
	for _, method := range subsystem.Methods {
		id := methodID(subsystem.ID(), method)
		old := p.lastGood(id, source).Description
		if method.WSDL == "" {
			failed[old] = true
		} else {
			fetched[old] = true
		}
		digest, err := s.description(p, reference{service: id, link: method.WSDL, soap: true})
		if err != nil {
			return err
		}
		seen[id] = catalog.Record{ID: id, Source: source, Service: catalog.Service{Type: catalog.SOAP, Description: cmp.Or(digest, old)}}
	}
	for id, old := range p.services {
		if !old.Active() || old.Source != source || seen[id].ID != "" {
			continue
		}
		// An operation that the provider does not list is missing whenever its WSDL did not come.
		wsdlFailed := old.Description != "" && failed[old.Description] && !fetched[old.Description]
		// Until 2019 a method that its WSDL lacks was shown only while the fetch failed.
		neverDescribed := subsystem.RESTStatus == "" && old.Description == "" && !p.linked[id]
		if wsdlFailed || neverDescribed {
			seen[id] = old
		}
	}
	return nil
}

func (s *sighting) services(p *provider, subsystem *snapshots.Subsystem, source catalog.Source, seen map[catalog.ID]catalog.Record) error {
	for _, service := range subsystem.Services {
		id := serviceID(subsystem.ID(), service)
		old := p.lastGood(id, source)
		digest, err := s.description(p, reference{service: id, link: service.OpenAPI, endpoints: service.Endpoints})
		if err != nil {
			return err
		}
		r := catalog.Record{ID: id, Source: source}
		switch {
		case service.OpenAPI != "":
			r.Type, r.Description = catalog.OpenAPI, cmp.Or(digest, old.Description)
		case service.Status == snapshots.OK:
			r.Type = catalog.REST
		default:
			r.Type, r.Description = cmp.Or(old.Type, catalog.Unknown), old.Description
		}
		seen[id] = r
	}
	return nil
}

// A reference is a service's link to its description, with what else the snapshot says of that.
type reference struct {
	service   catalog.ID
	link      string
	soap      bool
	endpoints []snapshots.Endpoint
}

// description gives the document that a link stands for. If it differs only by noise from one that the subsystem
// has had, it is that one. It is empty if there is no link, or no usable file behind it.
func (s *sighting) description(p *provider, ref reference) (catalog.Digest, error) {
	if ref.link == "" {
		return "", nil
	}
	p.linked[ref.service] = true
	folder := s.file.folder
	file, err := s.shelf.open(folder, ref.link)
	where := folder.label + ref.link
	switch {
	case err != nil:
		return "", err
	case file.missing != nil:
		s.report.noteOnce(missingFile, where, ref.service, "%s: %v", printable(where), file.missing)
	case file.invalid != nil:
		s.report.noteOnce(invalidDescription, where, ref.service, "%s: %v", printable(where), file.invalid)
	case file.soap != ref.soap:
		s.report.noteOnce(invalidDescription, where, ref.service, "%s: it is a description of the other protocol", printable(where))
	case s.reused(file, ref):
		s.report.noteOnce(reusedFile, where, ref.service, "%s, first in %s", printable(where), s.file.name)
		p.last = nil // a later snapshot can mean the new file by the same words
	default:
		p.versions[file.fingerprint] = cmp.Or(p.versions[file.fingerprint], file.digest)
		return p.versions[file.fingerprint], nil
	}
	return "", nil
}

// reused reports whether a file is not the one that the snapshot meant. The collector's cleanup
// deleted the files whose links are escaped, and a later description could then get the same name.
func (s *sighting) reused(file *descriptionFile, ref reference) bool {
	if file.path == ref.link {
		return false
	}
	writtenLater := file.modified.After(s.file.time.Add(sameMoment)) && !file.modified.After(s.file.folder.latest.Add(sameMoment))
	if s.file.dated && writtenLater {
		return true
	}
	if ref.soap {
		return !file.operations[ref.service.Service().Code]
	}
	listed := operationsOf(ref.endpoints)
	return len(listed) > 0 && !maps.Equal(listed, file.operations)
}

// operationsOf gives each endpoint as "verb path". Before 2022 the collector took any key of a path for a verb.
func operationsOf(endpoints []snapshots.Endpoint) map[string]bool {
	operations := map[string]bool{}
	for _, e := range endpoints {
		if snapshots.IsVerb(e.Verb) {
			operations[e.Verb+" "+e.Path] = true
		}
	}
	return operations
}
