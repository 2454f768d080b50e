package harvest

import (
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/source/registry"
)

// forget closes the failures, holds and breakers of what a full run no longer asks. It touches only the instances in
// believed, whose client lists came and are not held back, since other instances may be collected by other runs.
func (n *notes) forget(d Directory, visits []*Visit, believed []catalog.ID) {
	h := n.h
	asked := map[catalog.ID]bool{h.Own: true}
	for _, v := range visits {
		asked[v.ID] = true
	}
	for _, instance := range d.Instances {
		asked[instance] = true
	}
	// What belongs to no instance was left by a registry that is no longer asked, unless another environment's runs ask it.
	alone := len(believed) == len(d.Instances) && !h.sharesDatabase(d.Instances)
	obsolete := func(call catalog.Call, instance catalog.ID) bool {
		ownRegistry := slices.ContainsFunc(h.Registries, func(s registry.Source) bool { return s.Name() == call })
		return !ownRegistry && (alone || slices.Contains(believed, instance))
	}
	for q, failure := range h.memory.Failures {
		if usage.IsCall(q.Call) { // ReadUsage closes these
			continue
		}
		instance := runstate.InstanceOf(q.Subject)
		known := slices.ContainsFunc(h.memory.Instances, func(k runstate.KnownInstance) bool { return k.Instance == instance })
		abandoned := !known && h.run.Started.Sub(failure.LastSeen) > h.Grace
		if !asked[subsystemOf(q.Subject)] && (obsolete(q.Call, instance) || abandoned) {
			n.recovered(q)
		}
	}
	for source := range h.memory.Holds {
		if !asked[subsystemOf(source.Subject)] && obsolete(source.Call, runstate.InstanceOf(source.Subject)) {
			n.release(source)
		}
	}
	for key := range h.memory.Breakers {
		if d.Agenda.lanes[key] == nil && obsolete(catalog.Call(key), runstate.InstanceOf(key)) {
			n.Breakers = append(n.Breakers, faults.BreakerEvent{Key: key, Kind: faults.CallAnswered})
		}
	}
}

// sharesDatabase reports whether other instances than ours are collected into the database.
func (h *Harvest) sharesDatabase(ours []catalog.ID) bool {
	return slices.ContainsFunc(h.memory.Instances, func(k runstate.KnownInstance) bool {
		return !k.SetAside && !slices.Contains(ours, k.Instance)
	})
}
