// Package simulator is a Security Server for tests and for the demo. It serves an invented
// ecosystem in X-Road's wire format, with latency, faults and changes on request.
//
// It shares no code with the X-Road client, so that one cannot hide the other's mistakes.
// Its arguments never come from users, so a bad identifier or release panics.
package simulator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// An Ecosystem is one X-Road instance. Once a Server has it, change it only inside Server.Edit.
type Ecosystem struct {
	Instance string
	Members  []*Member

	owners  map[string]catalog.ID // by server code
	removed []removal             // the latest last
	serial  int                   // numbers what Mutate invents
}

// A Member is an organisation.
type Member struct {
	Class, Code, Name string
	Subsystems        []*Subsystem
}

// A Subsystem is one of a member's systems.
type Subsystem struct {
	Code, Name string
	// Servers are the codes of the servers that host it. With none it cannot be asked.
	Servers []string
	// Release is that of its servers: "6.21", "6.26", "7.7" (also "") or "7.8".
	Release  string
	Services []*Service
	// On gives a server a list of its own, in place of Services.
	On map[string][]*Service
}

// A Service is one entry of a listing.
type Service struct {
	Code, Version string
	// Type is SOAP if empty.
	Type      catalog.ServiceType
	Endpoints []catalog.Endpoint
	// Description is served byte for byte. Large generated ecosystems leave it nil: see Body.
	Description []byte
	// EmptyVersion lists a service that has no version with an empty serviceVersion element.
	EmptyVersion bool

	source *document // what the description was written from, if we wrote it
}

// Body is the description as served: Description, or else the generated one.
func (s *Service) Body() []byte {
	if s.Description == nil && s.source != nil && s.source.lazy {
		return s.source.render()
	}
	return s.Description
}

func (s *Service) soap() bool { return s.Type == "" || s.Type == catalog.SOAP }

func (m *Member) id(instance string) catalog.MemberID {
	return catalog.MemberID{Instance: instance, Class: m.Class, Code: m.Code}
}

func (s *Service) id(subsystem catalog.SubsystemID) catalog.ID {
	return catalog.ServiceID{Subsystem: subsystem, Code: s.Code, Version: s.Version}.ID()
}

// Build makes an ecosystem by adding each identifier. Its instance is theirs, or ZZ without any.
func Build(ids ...string) *Ecosystem {
	e := &Ecosystem{Instance: "ZZ"}
	if len(ids) > 0 {
		e.Instance = parse(ids[0]).Subsystem.Member.Instance
	}
	for _, id := range ids {
		e.Add(id)
	}
	return e
}

func parse(text string) catalog.ServiceID {
	id, err := catalog.ParseID(text)
	kind := id.Kind()
	if err != nil || kind != catalog.KindMember && id.Parent() == "" {
		panic(fmt.Sprintf("simulator: %q names no member, subsystem or service", text))
	}
	return id.Service()
}

func find[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

func without[T any](list []*T, item *T) []*T {
	return slices.DeleteFunc(slices.Clone(list), func(other *T) bool { return other == item })
}

// Member finds the member that id names or lies under, or nil.
func (e *Ecosystem) Member(id string) *Member {
	want := parse(id).Subsystem.Member
	return find(e.Members, func(m *Member) bool { return m.id(e.Instance) == want })
}

// Subsystem finds the subsystem that id names or lies under, or nil.
func (e *Ecosystem) Subsystem(id string) *Subsystem {
	member, code := e.Member(id), parse(id).Subsystem.Code
	if member == nil {
		return nil
	}
	return find(member.Subsystems, func(s *Subsystem) bool { return s.Code == code })
}

// Service finds a service, or nil.
func (e *Ecosystem) Service(id string) *Service {
	subsystem := e.Subsystem(id)
	if subsystem == nil {
		return nil
	}
	return findService(subsystem.Services, parse(id))
}

func findService(list []*Service, id catalog.ServiceID) *Service {
	return find(list, func(s *Service) bool { return s.Code == id.Code && s.Version == id.Version })
}

// Add creates what id names, and its parents, where missing. The result depends on id alone:
// member ZZ/GOV/1 is "Member 1", its subsystem land is on the server "ss-GOV-1-land", and a
// service is SOAP with a WSDL of its own.
func (e *Ecosystem) Add(id string) {
	service := parse(id)
	subsystem, member := service.Subsystem, service.Subsystem.Member
	if member.Instance != e.Instance {
		panic(fmt.Sprintf("simulator: %q is not in instance %s", id, e.Instance))
	}
	if e.Member(id) == nil {
		e.Members = append(e.Members, &Member{Class: member.Class, Code: member.Code, Name: "Member " + member.Code})
	}
	if subsystem.Code != "" && e.Subsystem(id) == nil {
		server := strings.Join([]string{"ss", member.Class, member.Code, subsystem.Code}, "-")
		m := e.Member(id)
		m.Subsystems = append(m.Subsystems, &Subsystem{Code: subsystem.Code, Servers: []string{server}})
	}
	if service.Code != "" && e.Service(id) == nil {
		doc := &document{name: namespaceOf(subsystem), ops: []Operation{plainOperation(service.Code, service.Version)}}
		s := e.Subsystem(id)
		s.Services = append(s.Services, doc.services()...)
	}
}

// A removal keeps what Remove took away, and its parents. Only the deepest of the three was removed.
type removal struct {
	id        catalog.ID
	member    *Member
	subsystem *Subsystem
	service   *Service
}

// Remove takes away what id names and all below it.
func (e *Ecosystem) Remove(id string) {
	gone := removal{catalog.ID(id), e.Member(id), e.Subsystem(id), e.Service(id)}
	switch kind := gone.id.Kind(); {
	case kind == catalog.KindMember && gone.member != nil:
		e.Members = without(e.Members, gone.member)
	case kind == catalog.KindSubsystem && gone.subsystem != nil:
		gone.member.Subsystems = without(gone.member.Subsystems, gone.subsystem)
	case gone.service != nil:
		gone.subsystem.Services = without(gone.subsystem.Services, gone.service)
	default:
		panic(fmt.Sprintf("simulator: there is no %q to remove", id))
	}
	e.forget(gone.id)
	e.removed = append(e.removed, gone)
}

func (e *Ecosystem) forget(id catalog.ID) {
	e.removed = slices.DeleteFunc(e.removed, func(r removal) bool { return r.id == id })
}

// Restore brings back what Remove took away, as it was. It reports false if id was not
// removed, is there again, or has lost its parent.
func (e *Ecosystem) Restore(id string) bool {
	i := slices.IndexFunc(e.removed, func(r removal) bool { return r.id == catalog.ID(id) })
	if i < 0 {
		return false
	}
	gone, member, subsystem := e.removed[i], e.Member(id), e.Subsystem(id)
	switch kind := gone.id.Kind(); {
	case kind == catalog.KindMember && member == nil:
		e.Members = append(e.Members, gone.member)
	case kind == catalog.KindSubsystem && member != nil && subsystem == nil:
		member.Subsystems = append(member.Subsystems, gone.subsystem)
	case kind == catalog.KindService && subsystem != nil && e.Service(id) == nil:
		subsystem.Services = append(subsystem.Services, gone.service)
	default:
		return false
	}
	e.forget(gone.id)
	return true
}

// subsystems yields every subsystem with its identifier.
func (e *Ecosystem) subsystems(yield func(catalog.SubsystemID, *Subsystem) bool) {
	for _, m := range e.Members {
		for _, s := range m.Subsystems {
			if !yield(catalog.SubsystemID{Member: m.id(e.Instance), Code: s.Code}, s) {
				return
			}
		}
	}
}
