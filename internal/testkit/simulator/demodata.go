package simulator

import (
	_ "embed"
	"iter"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/simulator/registries"
)

// Each table explains its own columns.
var (
	//go:embed demodata/members.txt
	demoMembers string
	//go:embed demodata/descriptions.txt
	demoDescriptions string
)

// demoReleases holds the servers that do not run 7.7.
var demoReleases = map[string]string{"revenue-1": "7.8", "state-cloud-1": "7.8", "finance-2": "7.8", "towns-2": "6.26"}

// cells splits a row and pads it, so that empty cells at its end can be left out.
func cells(row, separator string, least int) []string {
	list := strings.Split(row, separator)
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	return append(list, make([]string, max(0, least-len(list)))...)
}

func rows(table string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(table) {
			row := cells(line, "|", 5)
			if row[0] != "" && row[0][0] != '#' && !yield(row) {
				return
			}
		}
	}
}

func demoEcosystem() *Ecosystem {
	e, templates := &Ecosystem{Instance: "DEMO"}, demoTemplates()
	for row := range rows(demoMembers) {
		m := &Member{Class: row[0], Code: businessID(len(e.Members)), Name: row[2]}
		if row[1] == "EE" {
			m.Code = registryCode(m.Class, len(e.Members))
		}
		e.Members = append(e.Members, m)
		if row[3] == "" {
			continue
		}
		for _, entry := range cells(row[3], ";", 0) {
			cell := cells(entry, ",", 4)
			s := &Subsystem{Code: cell[0], Name: cell[1], Servers: strings.Fields(cell[2]), Release: demoReleases[cell[2]]}
			for _, key := range strings.Fields(cell[3]) {
				if code, plain := strings.CutPrefix(key, "+"); plain {
					endpoints := []catalog.Endpoint{{Method: "GET", Path: "/v1/**"}}
					s.Services = append(s.Services, &Service{Code: code, Type: catalog.REST, Endpoints: endpoints})
					continue
				}
				doc := *templates[key]
				doc.ops = slices.Clone(doc.ops)
				if doc.code == "" {
					doc.name = namespaceOf(catalog.SubsystemID{Member: m.id(e.Instance), Code: s.Code})
				}
				s.Services = append(s.Services, doc.services()...)
			}
			m.Subsystems = append(m.Subsystems, s)
		}
	}
	return e
}

func demoTemplates() map[string]*document {
	templates, types, notes := map[string]*document{}, map[string][]Field{}, map[string]string{}
	fields := func(list string) (fields []Field) {
		for _, word := range strings.Fields(list) {
			marked, kind, _ := strings.Cut(word, ":")
			name := strings.TrimRight(marked, "!*")
			fields = append(fields, Field{
				Name: name, Type: kind, Fields: types[kind], Documentation: notes[name],
				Required: strings.Contains(marked, "!"), Repeated: strings.Contains(marked, "*"),
			})
		}
		return fields
	}
	var doc *document
	for row := range rows(demoDescriptions) {
		head := cells(row[0], " ", 3)
		switch head[0] {
		case "note":
			notes[head[1]] = row[1]
		case "type":
			types[head[1]] = fields(row[1])
		case "wsdl":
			doc = &document{}
			templates[head[1]] = doc
		case "openapi":
			doc = &document{code: head[1], name: row[1]}
			templates[head[1]] = doc
		default:
			titles := cells(row[1], ";", 1)
			op := Operation{
				Method: head[1], Path: head[2], Title: titles[0], Titles: map[string]string{},
				Input: fields(row[2]), Output: fields(row[3]), Notes: row[4],
			}
			op.Name, op.Version, _ = strings.Cut(head[0], ":")
			for _, translation := range titles[1:] {
				language, title, _ := strings.Cut(translation, "=")
				op.Titles[language] = title
			}
			doc.ops = append(doc.ops, op)
		}
	}
	return templates
}

// businessID makes the nth Finnish business ID, from a range far above those in use.
func businessID(n int) string { return registries.BusinessIDFrom(9_100_420 + n*7919) }

// registryCode makes the nth Estonian registry code. Its first digit is 1 for a business, and 7 for a public body.
func registryCode(class string, n int) string {
	if class == "COM" {
		return registries.RegistryCodeOf(1_990_000 + n*137)
	}
	return registries.RegistryCodeOf(7_990_000 + n*137)
}
