package queries

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// A Span selects the entries after one time and up to another.
type Span struct {
	After, Until time.Time
	Under        catalog.ID
	// Opening puts a step in front for each record that was active as the span began, in no order. Those steps have no
	// time and no op. Some of them can be of removed records.
	Opening bool
}

// A Step is an entry of the log without its record, which is enough to count by.
type Step struct {
	Time             time.Time
	ID               catalog.ID
	Op               catalog.Op
	Type             catalog.ServiceType
	Active, Breaking bool
}
