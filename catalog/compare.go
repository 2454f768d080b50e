package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Op says what happened to a record.
type Op string

// The operations of the change log.
const (
	Created  Op = "created"
	Changed  Op = "changed"
	Removed  Op = "removed"
	Restored Op = "restored"
)

// A Change is an entry of the log.
type Change struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind" enum:"member,subsystem,service,server,organization"`
	Op   Op        `json:"op" enum:"created,changed,removed,restored"`
	ID   ID        `json:"id"`
	// Fields names the fields that differ from the record's previous version.
	Fields []string `json:"fields,omitempty"`
	// Breaking says that a client written against the service as it was can now fail.
	Breaking bool `json:"breaking"`
	// Level is LevelBreaking exactly when Breaking is set.
	Level Level `json:"level" enum:"breaking,warning,info,none"`
	// Author is set if a person made the change. It is empty for a change that a harvest found.
	Author string `json:"author,omitempty"`
	// Data is the record after the change.
	Data Record `json:"data"`
}

// Seen is what a harvest found. Compare sets it against the stored records.
type Seen struct {
	// Records are the records that the answers held. Their stamps and annotations are ignored.
	Records []Record
	// Complete lists the sources that answered in full. A stored record of such a source is removed unless it is in
	// Records.
	Complete []Source
	// Breaking lists the services whose description changed in a way that breaks clients.
	Breaking []ID
	// Levels holds the verdicts on the services whose descriptions were compared.
	Levels map[ID]Level
}

// Compare returns the changes that turn the stored records into those that were seen. Each change has the time now, and
// no Seq yet. A record is removed only if its own source answered in full without it, or if its parent is removed.
// Parents are created before their children and removed after them.
func Compare(stored []Record, seen Seen, now time.Time) []Change {
	before := make(map[ID]*Record, len(stored))
	for i := range stored {
		before[stored[i].ID] = &stored[i]
	}
	var changes []Change
	present := make(map[ID]bool, len(seen.Records))
	for _, record := range seen.Records {
		if present[record.ID] {
			continue
		}
		present[record.ID] = true
		change, differs := compareRecord(before[record.ID], record.Tidy(), now)
		if differs {
			change.Level = levelOf(change, before[record.ID], seen)
			change.Breaking = change.Level == LevelBreaking
			changes = append(changes, change)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.ID, b.ID) })
	return append(changes, removals(before, present, seen.Complete, now)...)
}

// compareRecord compares a record that was seen with the stored one, which is nil for a new record. It reports whether
// there is a change to log.
func compareRecord(old *Record, record Record, now time.Time) (Change, bool) {
	change := Change{Time: now, Kind: record.Kind, ID: record.ID, Op: Created}
	record.Stamps = Stamps{Created: now, Changed: now, Fetched: now}
	var last Record
	if old != nil {
		last = *old
		record.Created = old.Created
		change.Op, change.Fields = Restored, Differences(last, record)
		if old.Active() {
			if len(change.Fields) == 0 {
				return change, false
			}
			change.Op = Changed
		}
	}
	record.Annotations = last.Annotations
	added := slices.DeleteFunc(slices.Clone(record.Redacted), func(r Redaction) bool { return slices.ContainsFunc(last.Redacted, r.Same) })
	record.Redacted = slices.Concat(last.Redacted, added)
	if old != nil && len(added) > 0 {
		change.Fields = append(change.Fields, "redacted")
	}
	record.DescriptionCreated, record.DescriptionChanged = last.DescriptionCreated, last.DescriptionChanged
	if record.Description != last.Description {
		record.DescriptionCreated = cmp.Or(last.DescriptionCreated, now)
		record.DescriptionChanged = now
	}
	change.Data = record
	return change, true
}

// removals returns a change for each active record that a complete answer left out, and for the records below it.
func removals(before map[ID]*Record, present map[ID]bool, complete []Source, now time.Time) []Change {
	whole := make(map[Source]bool, len(complete))
	for _, source := range complete {
		whole[source] = true
	}
	var gone func(ID) bool
	gone = func(id ID) bool {
		old, known := before[id]
		return known && !present[id] && (!old.Active() || whole[old.Source] || gone(id.Parent()))
	}
	var changes []Change
	for id, old := range before {
		if old.Active() && gone(id) {
			record := *old
			record.Changed, record.Fetched, record.Removed = now, now, now
			change := Change{Time: now, Kind: record.Kind, ID: id, Op: Removed, Level: LevelInfo, Data: record}
			if record.Kind == KindService {
				change.Breaking, change.Level = true, LevelBreaking
			}
			changes = append(changes, change)
		}
	}
	// An ID sorts after its parent's, so the reverse order puts children first.
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(b.ID, a.ID) })
	return changes
}

// breaks reports whether the listing alone shows a break: the service has lost an endpoint, or has moved between SOAP
// and REST.
func breaks(old, seen Service) bool {
	if old.Type != Unknown && (old.Type == SOAP) != (seen.Type == SOAP) {
		return true
	}
	return slices.ContainsFunc(old.Endpoints, func(e Endpoint) bool { return !slices.Contains(seen.Endpoints, e) })
}

// Differences names the harvested fields in which two records disagree. Both must have been through Tidy.
func Differences(a, b Record) []string {
	return append(differing(
		part{"name", a.Name == b.Name},
		part{"type", a.Type == b.Type},
		part{"endpoints", slices.Equal(a.Endpoints, b.Endpoints)},
		part{"description", a.Description == b.Description},
		part{"imports", a.Imports == b.Imports},
		part{"address", a.Address == b.Address},
		part{"clients", slices.Equal(a.Clients, b.Clients)},
	), a.differences(b.Organization)...)
}

// A part is a field's name, and whether two records agree in that field.
type part struct {
	name string
	same bool
}

func differing(parts ...part) []string {
	var names []string
	for _, p := range parts {
		if !p.same {
			names = append(names, p.name)
		}
	}
	return names
}

// Tidy returns the record in the form that is stored and compared. It sets the kind, sorts the lists and drops their
// repeats, makes the text valid UTF-8 and folds white space.
func (r Record) Tidy() Record {
	r.Kind = r.ID.Kind()
	r.Name = tidyText(r.Name)
	r.Address = tidyText(r.Address)
	switch r.Kind {
	case KindService:
		endpoints := make([]Endpoint, len(r.Endpoints))
		for i, e := range r.Endpoints {
			endpoints[i] = Endpoint{tidyText(e.Method), tidyText(e.Path)}
		}
		slices.SortFunc(endpoints, func(a, b Endpoint) int {
			return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method))
		})
		r.Endpoints = slices.Compact(endpoints)
	case KindServer:
		r.Clients = append([]ID{}, r.Clients...)
		slices.Sort(r.Clients)
		r.Clients = slices.Compact(r.Clients)
	case KindOrganization:
		r.Organization = r.tidy()
	}
	return r
}

// tidyText folds white space, and drops the control characters that PostgreSQL or XML cannot carry.
func tidyText(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool { return r <= ' ' })
	return strings.Join(words, " ")
}
