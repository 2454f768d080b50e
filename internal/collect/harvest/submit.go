package harvest

import (
	"context"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// DefaultMaxBytes is how many bytes of descriptions a run keeps in memory, in visits in flight and waiting to be committed.
const DefaultMaxBytes = 64 << 20

// firstFetches is how many descriptions may be fetched at once before the size of any is known.
const firstFetches = 16

// submit makes one call through the pools. A description is fetched only when the run's byte budget has room for it.
func (h *Harvest) submit(ctx context.Context, job Job) Reply {
	job.Recheck = h.run.Trigger == runstate.Recheck
	_, job.Failing = h.failingLanes.Load(job.Lane)
	if job.Call != catalog.GetWSDL && job.Call != catalog.GetOpenAPI {
		return h.noteServer(h.do(ctx, job))
	}
	// The size is not known beforehand, so room is reserved for one like those that came last.
	visit, expected := subsystemOf(job.Subject), int(h.usualSize.Load())
	if err := h.budget.Reserve(ctx, visit, expected); err != nil {
		return Reply{Fault: faults.FaultOf(err)}
	}
	reply := h.do(ctx, job)
	h.budget.Adjust(visit, len(reply.Body)-expected)
	if reply.Fault == nil {
		h.usualSize.Store((h.usualSize.Load() + int64(len(reply.Body))) / 2)
	}
	return h.noteServer(reply)
}

// Committed gives the bytes of committed documents back to the budget.
func (h *Harvest) Committed(bytes int) { h.budget.Free(bytes) }

// A route is the Security Server of ours that a call went through, and why that was not the first.
type route struct{ server, fallback string }

func (h *Harvest) noteServer(reply Reply) Reply {
	if reply.Server != "" {
		h.lastRoute.Store(&route{reply.Server, reply.Fallback})
	}
	return reply
}

// Server names the Security Server of ours that was called last. fallback says why that is not the first, if it is not.
func (h *Harvest) Server() (url, fallback string) {
	if last := h.lastRoute.Load(); last != nil {
		return last.server, last.fallback
	}
	return "", ""
}
