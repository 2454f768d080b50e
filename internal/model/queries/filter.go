package queries

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
)

// MaxNamed is the most identifiers that a caller may put in each list of a filter.
const MaxNamed = 200

// A Filter selects entries of the log. The zero Filter selects them all.
// Webhooks are stored with its JSON, so the tags are part of the database's format.
type Filter struct {
	Kind     catalog.Kind `json:"kind,omitempty"`
	Breaking bool         `json:"breaking,omitempty"`
	// Level selects the entries of that level and the graver ones.
	Level catalog.Level `json:"level,omitempty"`
	// Deprecating selects the edits that deprecate a record, or change its sunset or its successor.
	Deprecating bool `json:"deprecating,omitempty"`
	// AnyOf, unless it is nil, selects only what one of these filters selects too.
	AnyOf []Filter `json:"any_of,omitzero"`

	// The fields below name records. They add up: an entry is selected if any of them names its record.

	// ID and IDs name exactly these records, without a service's other versions.
	ID  catalog.ID   `json:"id,omitempty"`
	IDs []catalog.ID `json:"ids,omitempty"`
	// Under names these identifiers and all below them.
	Under Roots `json:"under,omitempty"`
	// UsedBy names the services that these members and subsystems call.
	UsedBy []catalog.ID `json:"used_by,omitempty"`
}

// History selects the entries of exactly one record.
func History(id catalog.ID) Filter { return Filter{ID: id} }

// Admits reports whether an entry has the kind, the level and the nature that the filter asks for.
// It heeds neither AnyOf nor the fields that name records, which callers look up in an index.
func (f Filter) Admits(c catalog.Change) bool {
	return (f.Kind == "" || f.Kind == c.Kind) && (c.Breaking || !f.Breaking) && c.Level.AtLeast(f.Level) &&
		(!f.Deprecating || annotation.Deprecates(c))
}

// Key is equal for equal filters, so that a filter can be part of a map's key.
func (f Filter) Key() string {
	text, _ := json.Marshal(f) // plain data
	return string(text)
}

// Roots are identifiers, or beginnings of identifiers, that each stand for all below them.
type Roots []catalog.ID

// UnmarshalJSON also reads a single string, which is how format 1 stored a webhook's root.
func (r *Roots) UnmarshalJSON(text []byte) error {
	var one catalog.ID
	if json.Unmarshal(text, &one) == nil && one != "" {
		*r = Roots{one}
		return nil
	}
	return json.Unmarshal(text, (*[]catalog.ID)(r))
}

// ParseIDs reads a list of identifiers, or beginnings of them. It leaves out empty texts and repeats.
func ParseIDs(texts []string) ([]catalog.ID, error) {
	if len(texts) > MaxNamed {
		return nil, fmt.Errorf("%d identifiers are given, and the limit is %d: name their subsystems or members with under", len(texts), MaxNamed)
	}
	var ids []catalog.ID
	for _, text := range texts {
		if text == "" {
			continue
		}
		id, err := catalog.ParseID(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// ParseRecordIDs is ParseIDs for identifiers that must each name a record.
func ParseRecordIDs(texts []string) ([]catalog.ID, error) {
	ids, err := ParseIDs(texts)
	for _, id := range ids {
		if id.Kind() == "" {
			return nil, fmt.Errorf("%q is only the beginning of an identifier: give it as under", id)
		}
	}
	return ids, err
}

// ParseConsumers is ParseIDs for identifiers that must each name a member or a subsystem.
func ParseConsumers(texts []string) ([]catalog.ID, error) {
	ids, err := ParseIDs(texts)
	for _, id := range ids {
		if err := CheckConsumer(id); err != nil {
			return nil, err
		}
	}
	return ids, err
}

// CheckConsumer refuses an identifier of anything that cannot make calls.
func CheckConsumer(id catalog.ID) error {
	if id.Kind() != catalog.KindMember && id.Kind() != catalog.KindSubsystem {
		return fmt.Errorf("%q is no member or subsystem: want INSTANCE/CLASS/MEMBER[/SUBSYSTEM]", id)
	}
	return nil
}
