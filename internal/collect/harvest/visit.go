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
	// unhosted is certain. A subsystem without servers is otherwise asked, to find out.
	unhosted bool
	// These come from earlier runs, and decide its turn: see Agenda.
	tried, silent, broken bool
	lastAnswer            time.Time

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
	Update runstate.Update
	// silence is set if the server gave no sign of life, and again if a listing is still to be asked.
	silence *faults.Fault
	again   bool
	// listed is set if a listing came, and fault if one was refused.
	listed bool
	fault  *faults.Fault
}

// Step lists a subsystem's services and fetches their descriptions. It calls answered at
// the first sign of life. If the first listing meets silence it returns at once, and the
// agenda decides whether the second is worth a try. An error ends the run.
func (h *Harvest) Step(ctx context.Context, v *Visit, answered func()) (Outcome, error) {
	var o Outcome
	for alive := false; !v.unhosted && len(v.unasked) > 0; {
		call := v.unasked[0]
		reply, err := h.askProvider(ctx, question(call, v.ID), v.lane)
		if err != nil {
			return o, err
		}
		v.listings[call], v.unasked = reply, v.unasked[1:]
		switch fault := reply.Fault; {
		case fault != nil && fault.Reason == faults.NotHosted && !alive:
			for _, other := range v.unasked {
				v.listings[other] = reply
			}
			v.unasked = nil
		case fault.Silences() && !alive:
			o.silence, o.fault = fault, fault
			if o.again = len(v.unasked) > 0; o.again {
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
