// Package fields is the vocabulary that the replicator's ends share: how a catalogue
// record is written as an item. The key is the record's ID, a blob's name is a
// description's digest, and an item's facts are the whole record as JSON.
package fields

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/replicator"
)

// The harvested fields. Lists and Organization are JSON; the others are plain text.
const (
	Name         = "name"
	Type         = "type"
	Endpoints    = "endpoints"
	Description  = "description"
	Imports      = "imports"
	Address      = "address"
	Clients      = "clients"
	Organization = "organization"
	// Redacted is set only by an xrcat end, which chooses its encoding. It is empty unless part of the record was
	// redacted.
	Redacted = "redacted"
)

// The fields that people write. Tags is a sorted JSON list.
const (
	Title     = "title"
	Notes     = "notes"
	Contact   = "contact"
	Tags      = "tags"
	Lifecycle = "lifecycle"
	Sunset    = "sunset"
	Successor = "successor"
)

// Annotation reports whether people write the field. All others, and replicator.Presence,
// come only from a collector.
func Annotation(field string) bool {
	return slices.Contains([]string{Title, Notes, Contact, Tags, Lifecycle, Sunset, Successor}, field)
}

// Item gives a record as an item.
func Item(r catalog.Record, version string) replicator.Item {
	f := replicator.Fields{
		Name: r.Name, Type: string(r.Type), Endpoints: list(r.Endpoints), Description: string(r.Description),
		Imports: string(r.Imports), Address: r.Address, Clients: list(r.Clients),
		Title: r.Annotations.Title, Notes: r.Annotations.Notes, Contact: r.Annotations.Contact,
		Tags: TagList(r.Annotations.Tags), Lifecycle: r.Annotations.Lifecycle,
		Sunset: r.Annotations.Sunset, Successor: string(r.Annotations.Successor),
	}
	if r.ID.Kind() == catalog.KindOrganization {
		f[Organization] = string(encode(r.Tidy().Organization))
	}
	return replicator.Item{
		Key: replicator.Key(r.ID), Parent: replicator.Key(r.ID.Parent()), Version: version,
		Removed: !r.Active(), Fields: f, Facts: encode(r),
	}
}

// Record returns the record that a write asks for. Its stamps are those of the other end's record, or zero if there is
// none. Its Removed stamp is never set: w.Removed says whether it is removed.
func Record(w replicator.Write) (catalog.Record, error) {
	var theirs catalog.Record
	f, id := w.Fields, catalog.ID(w.Key)
	r := catalog.Record{Kind: id.Kind(), ID: id, Name: f[Name]}
	r.Type, r.Description, r.Address = catalog.ServiceType(f[Type]), catalog.Digest(f[Description]), f[Address]
	r.Imports = catalog.Digest(f[Imports])
	r.Annotations = catalog.Annotations{
		Title: f[Title], Notes: f[Notes], Contact: f[Contact],
		Lifecycle: f[Lifecycle], Sunset: f[Sunset], Successor: catalog.ID(f[Successor]),
	}
	for _, part := range []struct {
		name, text string
		into       any
	}{
		{"facts", string(w.Facts), &theirs},
		{Endpoints, f[Endpoints], &r.Endpoints},
		{Clients, f[Clients], &r.Clients},
		{Organization, f[Organization], &r.Organization},
		{Tags, f[Tags], &r.Annotations.Tags},
	} {
		if part.text == "" {
			continue
		}
		if err := json.Unmarshal([]byte(part.text), part.into); err != nil {
			return r, fmt.Errorf("read the %s of %s: %w", part.name, id, err)
		}
	}
	r.Stamps = catalog.Stamps{Created: theirs.Created, Changed: theirs.Changed, Fetched: theirs.Fetched}
	r.DescriptionCreated, r.DescriptionChanged = theirs.DescriptionCreated, theirs.DescriptionChanged
	return r.Tidy(), nil
}

// TagList gives the value of Tags.
func TagList(tags []string) string {
	return list(slices.Compact(slices.Sorted(slices.Values(tags))))
}

func list[T any](values []T) string {
	if len(values) == 0 {
		return ""
	}
	return string(encode(values))
}

func encode(value any) []byte {
	text, _ := json.Marshal(value) // records and their parts always encode
	return text
}
