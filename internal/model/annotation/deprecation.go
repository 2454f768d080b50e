package annotation

import (
	"slices"

	"github.com/xrcat/xrcat/catalog"
)

// A Deprecation says that a record is on its way out, by its own annotations or by those of what it lies under.
type Deprecation struct {
	Lifecycle string     `json:"lifecycle,omitempty" enum:"deprecated,retired"`
	Sunset    string     `json:"sunset,omitempty" format:"date" doc:"The earliest of the record's, its subsystem's and its member's"`
	Successor catalog.ID `json:"successor,omitempty" doc:"The service to move to"`
	From      catalog.ID `json:"from,omitempty" doc:"The record whose annotations say so: this one, its subsystem or its member"`
	// Operations is filled in by those who have read the service's description.
	Operations []string `json:"operations,omitempty" doc:"Those that the description marks as deprecated. Given for a single service only"`
}

// IsZero reports whether nothing is deprecated.
func (d Deprecation) IsZero() bool { return d.From == "" && len(d.Operations) == 0 }

// EndingStates are the lifecycle states of a record that is on its way out, the milder first.
var EndingStates = []string{"deprecated", "retired"}

// DeprecationOf sums up a record and those that it lies under, given nearest first.
// The gravest state, the earliest sunset and the nearest successor count.
func DeprecationOf(lineage ...catalog.Record) Deprecation {
	var d Deprecation
	for _, r := range lineage {
		a := r.Annotations
		graver := slices.Index(EndingStates, a.Lifecycle) > slices.Index(EndingStates, d.Lifecycle)
		if graver {
			d.Lifecycle = a.Lifecycle
		}
		earlier := a.Sunset != "" && (d.Sunset == "" || a.Sunset < d.Sunset)
		if earlier {
			d.Sunset = a.Sunset
		}
		if d.Successor == "" {
			d.Successor = a.Successor
		}
		if earlier || graver && d.Sunset == "" || d.From == "" && a.Successor != "" {
			d.From = r.ID
		}
	}
	return d
}

// Lineage gives an identifier, and then those of the subsystem and the member that it lies under.
func Lineage(id catalog.ID) []catalog.ID {
	var ids []catalog.ID
	for ; id != ""; id = id.Parent() {
		ids = append(ids, id)
	}
	return ids
}

// Deprecates reports whether an entry of the log deprecates its record, or changes its sunset or its successor.
func Deprecates(c catalog.Change) bool {
	ends := slices.Contains(c.Fields, "annotations.lifecycle") && slices.Contains(EndingStates, c.Data.Annotations.Lifecycle)
	return ends || slices.Contains(c.Fields, "annotations.sunset") || slices.Contains(c.Fields, "annotations.successor")
}
