package harvest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// protocols are the two listings of every subsystem.
var protocols = []catalog.Call{catalog.ListSOAP, catalog.ListREST}

// A Visit is one subsystem's part of a run.
type Visit struct {
	ID      catalog.ID
	servers []catalog.ID
	lane    string
	// unhosted is true only if the global configuration says so. Any other subsystem without servers is asked.
	unhosted bool
	// These come from earlier runs, and decide the visit's place in its lane.
	probed     bool // it has had its turn as the probe of an open breaker
	wasMissing bool // one of its listings did not come
	wasBroken  bool // that listing was asked for, and not just spared by a breaker
	lastAnswer time.Time

	unasked  []catalog.Call
	listings map[catalog.Call]Reply
}

func newVisit(id catalog.ID, servers []catalog.ID, current bool) *Visit {
	v := &Visit{ID: id, servers: servers, unhosted: current && len(servers) == 0, unasked: slices.Clone(protocols)}
	if !v.unhosted {
		v.lane, v.listings = Lane(id, servers), map[catalog.Call]Reply{}
	}
	return v
}

// Lane is the key of a subsystem's breaker, given its servers in order. Several count as
// one, since our own server turns to whichever of them works.
func Lane(subsystem catalog.ID, servers []catalog.ID) string {
	if len(servers) == 0 {
		return string(subsystem)
	}
	names := make([]string, len(servers))
	for i, server := range servers {
		names[i] = string(server)
	}
	return strings.Join(names, " ")
}

// An Outcome is what a Step learnt.
type Outcome struct {
	Update      runstate.Update
	unreachable *faults.Fault // the fault, if the provider's server did not answer
	requeue     bool          // the other protocol's listing is still to be asked
	listed      bool          // at least one listing came
	fault       *faults.Fault // why a listing failed, if one did
}

// Step lists a subsystem's services and fetches their descriptions. It calls answered when the
// provider's server first answers. If the server does not answer the first listing, Step returns
// at once, and the agenda decides whether to try the second. An error ends the run.
func (h *Harvest) Step(ctx context.Context, v *Visit, answered func()) (Outcome, error) {
	var o Outcome
	alive := false
	for !v.unhosted && len(v.unasked) > 0 {
		call := v.unasked[0]
		reply, err := h.askProvider(ctx, question(call, v.ID), v.lane)
		if err != nil {
			return o, err
		}
		v.listings[call] = reply
		v.unasked = v.unasked[1:]
		fault := reply.Fault
		switch {
		case fault != nil && (fault.Reason == faults.NotHosted || fault.Reason == faults.Busy) && !alive:
			// Neither says anything of the provider's server, and the other listing would meet the same.
			for _, other := range v.unasked {
				v.listings[other] = reply
			}
			v.unasked = nil
		case fault.Silences() && !alive:
			o.unreachable, o.fault = fault, fault
			o.requeue = len(v.unasked) > 0
			if o.requeue {
				return o, nil
			}
		case !alive:
			alive = true
			answered()
		}
	}
	s, err := h.newSurvey(ctx, v)
	if err == nil {
		err = s.conclude(ctx)
	}
	if err != nil {
		return o, err
	}
	o.Update = s.Update
	for _, call := range protocols {
		if listing, asked := v.listings[call]; asked && listing.Fault == nil {
			o.listed = true
		} else if asked && !s.excused(call) {
			o.fault = listing.Fault
		}
	}
	v.listings = nil
	return o, nil
}

// Abandon is the outcome of a Step that crashed. The stored services stay as they are.
func (h *Harvest) Abandon(v *Visit) Outcome {
	n := h.notes()
	for _, call := range protocols {
		n.failed(question(call, v.ID), Crashed())
	}
	return Outcome{Update: n.Update}
}

// Crashed is the fault of work that ended in a panic.
func Crashed() *faults.Fault {
	return &faults.Fault{
		Class: faults.Ours, Blame: faults.BlameUs, Cause: "xrcat failed while handling this call",
		Remedy: "report it as a bug, with the stack trace from the log",
	}
}
