package simulator

import (
	"fmt"
	"math/rand/v2"
	"net/url"

	"github.com/xrcat/xrcat/catalog"
)

// A document is the source of a description that we wrote, kept so that it can be edited.
type document struct {
	name string // a WSDL's namespace, or an OpenAPI document's title
	code string // the service that an OpenAPI document describes; empty for a WSDL
	ops  []Operation
	lazy bool // written for each request, to save memory
}

func (d *document) render() []byte {
	if d.code != "" {
		return OpenAPI(d.name, d.ops...)
	}
	return WSDL(d.name, d.ops...)
}

// services makes the services that the document describes.
func (d *document) services() []*Service {
	var body []byte
	if !d.lazy {
		body = d.render()
	}
	if d.code != "" {
		return []*Service{{Code: d.code, Type: catalog.OpenAPI, Endpoints: Endpoints(d.ops...), Description: body, source: d}}
	}
	services := make([]*Service, len(d.ops))
	for i, op := range d.ops {
		services[i] = &Service{Code: op.Name, Version: op.Version, Type: catalog.SOAP, Description: body, source: d}
	}
	return services
}

func namespaceOf(id catalog.SubsystemID) string {
	return "http://" + address(id.Code) + "/" + url.PathEscape(id.Member.Code)
}

func plainOperation(name, version string) Operation {
	return Operation{
		Name: name, Version: version,
		Input:  []Field{{Name: "id", Required: true}},
		Output: []Field{{Name: "result", Required: true}},
	}
}

// smallEcosystem is the most members for which descriptions are short and kept in memory.
const smallEcosystem = 100

var (
	verbs = []string{"get", "find", "list", "submit", "update", "check", "cancel"}
	nouns = []string{"Parcel", "Permit", "Vehicle", "Invoice", "Address", "Claim", "Licence", "Pension", "Vessel", "Decision", "Account"}
)

type generator struct {
	*rand.Rand
	large  bool
	fields []Field // every message is a slice of these, so that messages take no memory of their own
}

// Generate invents instance ZZ, always alike for a seed. A thousand members have about 2,000
// subsystems, 180 servers, 8,000 services and 1,600 descriptions of 50 MB in all. Up to 100
// members the descriptions are short, to keep tests quick. Above that they are written on
// demand, so Service.Description is nil and Service.Body gives them.
func Generate(members int, seed uint64) *Ecosystem {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), large: members > smallEcosystem}
	for i := range 1000 {
		noun := pick(g.Rand, nouns)
		g.fields = append(g.fields, Field{
			Name: fmt.Sprint(pick(g.Rand, []string{"current", "former", "main"}), noun, i), Required: i%3 == 0,
			Type:          pick(g.Rand, []string{"string", "string", "int", "date", "boolean"}),
			Documentation: noun + " as the register held it on the day of the request.",
		})
	}
	e := &Ecosystem{Instance: "ZZ"}
	servers := max(2, members*18/100)
	for i := range members {
		m := &Member{
			Class: pick(g.Rand, []string{"GOV", "COM", "COM", "MUN", "ORG"}), Code: fmt.Sprintf("%07d", i+1),
			Name: fmt.Sprintf("%s Office %d", pick(g.Rand, nouns), i+1),
		}
		for j := range 1 + g.count(0.965) {
			s := &Subsystem{Code: fmt.Sprint("system", j+1)}
			if g.IntN(3) == 0 {
				s.Name = pick(g.Rand, nouns) + " Register"
			}
			first := i == 0 && j == 0 // even the smallest ecosystem has something to harvest
			if first || g.Float64() < 0.916 {
				server := i % servers
				s.Servers, s.Release = []string{fmt.Sprint("ss", server+1)}, releaseOf(server)
				if first || g.IntN(2) == 0 {
					s.Services = g.services(catalog.SubsystemID{Member: m.id(e.Instance), Code: s.Code}, first)
				}
			}
			m.Subsystems = append(m.Subsystems, s)
		}
		e.Members = append(e.Members, m)
	}
	return e
}

func releaseOf(server int) string {
	switch {
	case server%20 == 2:
		return "6.26"
	case server%3 == 1:
		return "7.8"
	}
	return "7.7"
}

func pick[T any](rng *rand.Rand, list []T) T { return list[rng.IntN(len(list))] }

// count draws from a geometric distribution: mostly small, now and then large.
func (g generator) count(mean float64) int {
	n := 0
	for g.Float64() < mean/(mean+1) {
		n++
	}
	return n
}

func (g generator) services(id catalog.SubsystemID, everyType bool) []*Service {
	least := 0
	if everyType {
		least = 1
	}
	var services []*Service
	for range max(least, g.count(1.1)) {
		doc := &document{name: namespaceOf(id), ops: g.operations(1+g.count(5.7), len(services)), lazy: g.large}
		services = append(services, doc.services()...)
	}
	for i := range max(least, g.count(0.64)) {
		doc := &document{
			name: fmt.Sprintf("%s API %d of %s", pick(g.Rand, nouns), i+1, id.ID()), code: fmt.Sprint("api", i+1),
			ops: g.operations(1+g.count(4), 0), lazy: g.large,
		}
		services = append(services, doc.services()...)
	}
	for i := range max(least, g.count(0.7)) {
		services = append(services, &Service{Code: fmt.Sprint("rest", i+1), Type: catalog.REST})
	}
	return services
}

func (g generator) operations(n, numberFrom int) []Operation {
	ops := make([]Operation, n)
	for i := range ops {
		verb, noun, outputs := pick(g.Rand, verbs), pick(g.Rand, nouns), 1+g.IntN(2)
		if g.large {
			outputs += g.count(19)
		}
		ops[i] = Operation{
			Name: fmt.Sprint(verb, noun, numberFrom+i+1), Version: pick(g.Rand, []string{"v1", "v1", "v2", ""}),
			Title: noun + ": " + verb, Method: pick(g.Rand, []string{"GET", "GET", "POST"}),
			Input: g.message(1), Output: g.message(outputs),
		}
	}
	return ops
}

func (g generator) message(n int) []Field {
	n = min(n, len(g.fields))
	from := g.IntN(len(g.fields) - n + 1)
	return g.fields[from : from+n : from+n]
}
