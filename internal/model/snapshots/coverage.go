package snapshots

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

// Coverage says which subsystems of an instance had been asked at a moment, and with what success.
// The log alone cannot tell a subsystem without services from one that never answered.
type Coverage struct {
	At time.Time
	// Collected is false if the records came from elsewhere, as on a mirror. Every listing then counts as answered.
	Collected bool
	// Imported is the time of the last imported snapshot, or zero.
	Imported time.Time
	// Hosted holds the clients of all servers. It is nil if no server was known.
	Hosted map[catalog.ID]bool
	// Absent holds the subsystems that the latest imported snapshot up to At lacks.
	Absent   map[catalog.ID]bool
	Answered map[catalog.Source]Answered
	// Failing holds the calls that fail now, whatever At is.
	Failing map[catalog.Source]faults.Reason
}

// Shows reports whether the snapshot has a subsystem. The collector leaves out those that are on no server, or excluded.
func (c Coverage) Shows(subsystem catalog.Record) bool {
	switch {
	case c.Hosted != nil && !c.Hosted[subsystem.ID]:
		return false
	case !c.Collected || c.At.After(c.Imported) && c.harvested(subsystem.ID):
		return true
	}
	return !subsystem.Created.After(c.Imported) && !c.Absent[subsystem.ID]
}

// harvested reports whether a run of ours has asked a subsystem for its services.
func (c Coverage) harvested(subsystem catalog.ID) bool {
	for _, call := range []catalog.Call{catalog.ListSOAP, catalog.ListREST} {
		listing := catalog.Source{Call: call, Subject: subsystem}
		_, failing := c.Failing[listing]
		if failing || c.Answered[listing].Last.After(c.Imported) {
			return true
		}
	}
	return false
}

// ListingStatus is OK if the listing had ever succeeded, since its last good answer then stands.
func (c Coverage) ListingStatus(call catalog.Call, subsystem catalog.ID) Status {
	answered, ever := c.Answered[catalog.Source{Call: call, Subject: subsystem}]
	if !c.Collected || ever && !answered.First.After(c.At) {
		return OK
	}
	return Error
}

// FetchStatus says why a service has no description.
func (c Coverage) FetchStatus(call catalog.Call, service catalog.ID) Status {
	if !c.At.After(c.Imported) {
		return Error
	}
	switch c.Failing[catalog.Source{Call: call, Subject: service}] {
	case faults.TimedOut:
		return Timeout
	case faults.BreakerIsOpen:
		return Skipped
	}
	return Error
}
