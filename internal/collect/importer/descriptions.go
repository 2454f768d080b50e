package importer

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/analysis/indexer"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/legacydata"
)

// A descriptionTable gives its rows' services a type. The rows of rest have no text of any use.
type descriptionTable struct {
	name      string
	kind      catalog.ServiceType
	mediaType string
}

// descriptionTables are in the order in which X-Road Catalog tries them.
var descriptionTables = []descriptionTable{{"wsdl", catalog.SOAP, "text/xml"}, {"open_api", catalog.OpenAPI, "application/json"}, {"rest", catalog.REST, ""}}

// heldBytes is how much text is gathered before it is stored.
const heldBytes = 4 << 20

type descriptionRow struct {
	row
	ExternalID string `json:"external_id"`
	table      descriptionTable
	text
}

// A text is what is remembered of a description once it is stored. An empty one is zero.
type text struct {
	digest catalog.Digest
	// problem says why it is no valid description.
	problem string
	damaged bool
}

// descriptions stores the texts, and gives the rows of each service.
func (j *job) descriptions(services map[int64]catalog.ID) map[catalog.ID][]*descriptionRow {
	byService, total := map[catalog.ID][]*descriptionRow{}, 0
	byID := map[descriptionTable]map[int64]*descriptionRow{}
	for _, table := range descriptionTables {
		byID[table] = map[int64]*descriptionRow{}
		if j.err != nil {
			return nil
		}
		j.err = scan(j.ctx, j.source, table.name, "service", func(r descriptionRow) error {
			if service := services[r.Parent]; service == "" {
				j.report.note(skipped, "", "%s row %d: its parent is missing or left out", table.name, r.ID)
			} else {
				r.table, byID[table][r.ID], byService[service] = table, &r, append(byService[service], &r)
			}
			return nil
		})
		if table.kind != catalog.REST {
			total += len(byID[table])
		}
	}
	s, done := &shelf{job: j, known: map[catalog.Digest]text{}}, 0
	for _, table := range descriptionTables {
		if j.err != nil || table.kind == catalog.REST {
			continue
		}
		j.err = j.source.texts(j.ctx, table.name, func(id int64, body []byte) (err error) {
			if r := byID[table][id]; r != nil {
				r.text, err = s.put(body, table)
				done++
				j.Progress("descriptions", done, total)
			}
			return err
		})
	}
	if j.err == nil {
		j.err, j.report.Descriptions = s.flush(), len(s.known)
	}
	return byService
}

// A shelf reads and stores each distinct text once.
type shelf struct {
	*job
	known map[catalog.Digest]text
	held  []documents.Document
	size  int
}

func (s *shelf) put(body []byte, table descriptionTable) (text, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return text{}, nil
	}
	digest := catalog.DigestOf(body)
	if t, known := s.known[digest]; known {
		return t, nil
	}
	t := text{digest: digest, damaged: bytes.Contains(body, []byte(string(utf8.RuneError)))}
	doc, err := indexer.Read(s.Reader, body)
	if err != nil {
		// Old clients can fetch it, so it is kept. With no rules, a harvest tries to read it again.
		t.problem = err.Error()
		doc = documents.Document{Digest: digest, MediaType: table.mediaType, Fingerprint: string(digest), Covers: []string{}, Body: body}
	}
	s.known[digest], s.held = t, append(s.held, doc)
	if s.size += len(body); s.size < heldBytes && len(s.held) < batch {
		return t, nil
	}
	return t, s.flush()
}

func (s *shelf) flush() error {
	held := s.held
	s.held, s.size = nil, 0
	return s.sink.Documents(held)
}

// describe gives a service the type and the description of its current row, and keeps the ids of all.
func (j *job) describe(r *catalog.Record, rows []*descriptionRow) {
	if len(rows) == 0 {
		if r.Type = catalog.Unknown; r.Active() {
			j.report.note(unknownType, r.ID, "")
		}
		return
	}
	slices.SortStableFunc(rows, better)
	current := rows[0]
	if r.Type, r.Description = current.table.kind, current.digest; r.Description != "" {
		r.DescriptionCreated, r.DescriptionChanged = current.Created.UTC(), current.Changed.UTC()
	}
	switch {
	case r.Type == catalog.REST:
	case current.digest == "":
		j.report.note(emptyText, r.ID, "%s", current.ExternalID)
	case current.problem != "":
		j.report.note(invalidText, r.ID, "%s", current.problem)
	case current.damaged:
		j.report.note(damagedText, r.ID, "")
	}
	listed := map[descriptionTable]*descriptionRow{}
	for _, d := range rows {
		first := cmp.Or(listed[d.table], d)
		if listed[d.table] = first; d != first {
			j.report.note(mergedDescriptions, r.ID, "%s row %d was preferred to %d", d.table.name, first.ID, d.ID)
		} else if d != current {
			j.report.note(severalKinds, r.ID, "%s was preferred to %s", current.table.name, d.table.name)
		}
		if d.table.kind != catalog.REST { // whose ids were never served
			j.externalIDs = append(j.externalIDs, legacydata.ExternalID{
				Type: d.table.kind, ID: d.ExternalID, Service: r.ID, Listed: d == first, Digest: d.digest, Stamps: d.stamps(),
			})
		}
	}
}
