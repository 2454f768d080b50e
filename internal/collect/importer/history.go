package importer

import (
	"cmp"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/legacydata"
)

// A step is a log entry before it is given a copy of its record.
type step struct {
	record *catalog.Record
	op     catalog.Op
	time   time.Time
	last   bool
}

// history gives the records' pasts in the order of the log. A step has the time of its stamp,
// unless that is after now, or out of order with the record's other steps or its relatives'.
func history(records []catalog.Record, now time.Time) []step {
	byID := make([]*catalog.Record, len(records))
	for i := range records {
		byID[i] = &records[i]
	}
	// An ID sorts after its parent's.
	slices.SortFunc(byID, func(a, b *catalog.Record) int { return cmp.Compare(a.ID, b.ID) })
	within := func(at, earliest time.Time) time.Time {
		return slices.MinFunc([]time.Time{legacydata.Later(at, earliest), now}, time.Time.Compare)
	}
	var steps []step
	born, ended := map[catalog.ID]time.Time{}, map[catalog.ID]time.Time{}
	for _, r := range byID {
		at := within(r.Created, legacydata.Later(born[r.ID.Parent()], dawn))
		born[r.ID], steps = at, append(steps, step{record: r, op: catalog.Created, time: at})
		for _, changed := range changeTimes(r) {
			if changed = within(changed, at); changed.After(at) {
				at, steps = changed, append(steps, step{record: r, op: catalog.Changed, time: changed})
			}
		}
		ended[r.ID], steps[len(steps)-1].last = at, r.Active()
	}
	for _, r := range slices.Backward(byID) {
		if !r.Active() {
			at := within(r.Removed, ended[r.ID])
			steps = append(steps, step{r, catalog.Removed, at, true})
			ended[r.ID] = at
		}
		// A parent is removed after its children were made and removed, though one that outlives it may change later.
		if parent := r.ID.Parent(); r.Active() {
			ended[parent] = legacydata.Later(ended[parent], born[r.ID])
		} else {
			ended[parent] = legacydata.Later(ended[parent], ended[r.ID])
		}
	}
	// At one instant, the order in which they were made holds: parents first, and removals last and children first.
	slices.SortStableFunc(steps, func(a, b step) int { return a.time.Compare(b.time) })
	return steps
}

// dawn is the earliest time that the log can hold.
var dawn = time.UnixMicro(1).UTC()

// changeTimes gives the known moments between a record's creation and its removal, in order.
func changeTimes(r *catalog.Record) (times []time.Time) {
	if r.Active() || r.Changed.Before(r.Removed) {
		times = append(times, r.Changed)
	}
	if describedLater(r) {
		times = append(times, r.DescriptionChanged)
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// describedLater is false for a description that came with its service and never changed.
func describedLater(r *catalog.Record) bool {
	return r.Description != "" && r.DescriptionChanged.Sub(r.Created) > sameRun
}

// entries turns steps into log entries, one at a time and in order.
type entries struct {
	// undescribed holds the services whose latest entry lacks their description.
	undescribed map[catalog.ID]bool
}

// of gives a step's entry. Earlier content is not known, so every entry holds the present
// one, except that a description is not shown before the time at which it got its text.
func (e entries) of(s step) catalog.Change {
	r := *s.record
	change := catalog.Change{Time: s.time, Kind: r.Kind, Op: s.op, ID: r.ID, Breaking: s.op == catalog.Removed && r.Kind == catalog.KindService}
	if !s.last {
		r.Stamps = catalog.Stamps{Created: r.Created, Changed: r.Created, Fetched: s.time}
		if !s.record.Changed.After(s.time) && !s.record.Changed.Equal(s.record.Removed) {
			r.Changed = s.record.Changed
		}
	}
	if !s.last && describedLater(s.record) && s.time.Before(r.DescriptionChanged) {
		r.Description, r.DescriptionCreated, r.DescriptionChanged = "", time.Time{}, time.Time{}
		e.undescribed[r.ID] = true
	} else if e.undescribed[r.ID] {
		change.Fields = []string{"description"}
		delete(e.undescribed, r.ID)
	}
	change.Data = r
	return change
}
