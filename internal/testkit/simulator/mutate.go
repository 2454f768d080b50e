package simulator

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/xrcat/xrcat/catalog"
)

// Mutate makes one random change and returns a description of it. One harvest must then yield Records again, so Mutate
// never makes a change that xrcat holds back: it never takes a subsystem off its last server, or empties a client list.
func (e *Ecosystem) Mutate(rng *rand.Rand) string {
	e.serial++
	changes := []func(*rand.Rand) string{
		e.renameAny, e.addAny, e.removeAny, e.restoreAny, e.editAny, e.editAny, e.moveAny, e.changeEndpoints,
	}
	for {
		// A change that finds nothing to work on returns "". The loop ends, since adding always works.
		if what := pick(rng, changes)(rng); what != "" {
			return what
		}
	}
}

// anyHosted picks a hosted subsystem, or nil.
func (e *Ecosystem) anyHosted(rng *rand.Rand) (id catalog.SubsystemID, subsystem *Subsystem) {
	n := 0
	for otherID, other := range e.subsystems {
		if len(other.Servers) > 0 {
			n++
			if rng.IntN(n) == 0 {
				id, subsystem = otherID, other
			}
		}
	}
	return id, subsystem
}

// anyService picks a service of a hosted subsystem, or nil.
func (e *Ecosystem) anyService(rng *rand.Rand, fits func(*Subsystem, *Service) bool) (id catalog.ID, service *Service) {
	n := 0
	for parent, subsystem := range e.subsystems {
		for _, other := range subsystem.Services {
			if len(subsystem.Servers) > 0 && fits(subsystem, other) {
				n++
				if rng.IntN(n) == 0 {
					id, service = other.id(parent), other
				}
			}
		}
	}
	return id, service
}

func (e *Ecosystem) renameAny(rng *rand.Rand) string {
	id, subsystem := e.anyHosted(rng)
	if subsystem == nil {
		return ""
	}
	name := fmt.Sprint("Renamed ", e.serial)
	if rng.IntN(3) == 0 {
		subsystem.Name = name
	} else {
		id.Code = ""
		e.Member(string(id.ID())).Name = name
	}
	return "rename " + string(id.ID())
}

func (e *Ecosystem) addAny(rng *rand.Rand) string {
	code := fmt.Sprint("added", e.serial)
	parent, subsystem := e.anyHosted(rng)
	switch sort := rng.IntN(5); {
	case subsystem == nil || sort == 0:
		parent = catalog.SubsystemID{Member: catalog.MemberID{Instance: e.Instance, Class: "COM", Code: code}, Code: "main"}
	case sort == 1:
		parent.Code = code
	case sort == 2:
		doc := &document{name: code, code: code, ops: []Operation{plainOperation("items", "")}}
		subsystem.Services = append(subsystem.Services, doc.services()...)
	case sort == 3:
		subsystem.Services = append(subsystem.Services, &Service{Code: code, Type: catalog.REST})
	}
	id := string(catalog.ServiceID{Subsystem: parent, Code: code}.ID())
	e.Add(id)
	return "add " + id
}

func (e *Ecosystem) removeAny(rng *rand.Rand) string {
	id, service := e.anyService(rng, func(*Subsystem, *Service) bool { return true })
	if service == nil {
		return ""
	}
	id = pick(rng, []catalog.ID{id, id, id.Parent(), id.Parent().Parent()})
	for other, subsystem := range e.subsystems {
		if len(subsystem.Servers) > 0 && !other.ID().Under(id) {
			e.Remove(string(id))
			return "remove " + string(id)
		}
	}
	return ""
}

func (e *Ecosystem) restoreAny(rng *rand.Rand) string {
	if len(e.removed) == 0 {
		return ""
	}
	id := string(pick(rng, e.removed).id)
	if !e.Restore(id) {
		return ""
	}
	return "restore " + id
}

func (e *Ecosystem) editAny(rng *rand.Rand) string {
	id, service := e.anyService(rng, func(subsystem *Subsystem, s *Service) bool {
		return s.source != nil && (s.soap() || release(subsystem.Release).hasREST())
	})
	if service == nil {
		return ""
	}
	field := Field{Name: fmt.Sprint("added", e.serial), Required: rng.IntN(2) == 0}
	e.revise(string(id), func(op *Operation) { op.Input = append(slices.Clip(op.Input), field) })
	if field.Required {
		return "break " + string(id)
	}
	return "extend " + string(id)
}

// revise edits a SOAP service's operation, or the first operation of an OpenAPI service. Every service that shares the
// document gets the new one, even a removed service, since it may come back.
func (e *Ecosystem) revise(id string, edit func(*Operation)) {
	service := e.Service(id)
	doc := service.source
	i := slices.IndexFunc(doc.ops, func(op Operation) bool { return op.Name == service.Code && op.Version == service.Version })
	edit(&doc.ops[max(i, 0)])
	sharers := slices.Clone(e.Subsystem(id).Services)
	for _, gone := range e.removed {
		sharers = append(sharers, gone.service)
	}
	body := doc.render()
	for _, s := range sharers {
		if s != nil && s.source == doc {
			s.Description = body
		}
	}
}

func (e *Ecosystem) moveAny(rng *rand.Rand) string {
	id, subsystem := e.anyHosted(rng)
	if subsystem == nil {
		return ""
	}
	_, neighbour := e.anyHosted(rng)
	target := neighbour.Servers[0]
	if slices.Contains(subsystem.Servers, target) {
		target = fmt.Sprint("ss-added", e.serial)
	}
	if rng.IntN(3) == 0 {
		subsystem.Servers = []string{subsystem.Servers[0], target}
	} else {
		subsystem.Servers = []string{target}
	}
	return fmt.Sprintf("move %s to %v", id.ID(), subsystem.Servers)
}

func (e *Ecosystem) changeEndpoints(rng *rand.Rand) string {
	id, service := e.anyService(rng, func(subsystem *Subsystem, s *Service) bool {
		return !s.soap() && release(subsystem.Release).listsEndpoints()
	})
	if service == nil {
		return ""
	}
	if len(service.Endpoints) > 0 && rng.IntN(2) == 0 {
		service.Endpoints = service.Endpoints[1:]
		return "drop an endpoint of " + string(id)
	}
	service.Endpoints = append(slices.Clip(service.Endpoints), catalog.Endpoint{Method: "GET", Path: fmt.Sprint("/added", e.serial, "/*")})
	return "add an endpoint to " + string(id)
}
