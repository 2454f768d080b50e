package harvest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/usagesync"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
)

var errUsageUnfinished = &faults.Fault{
	Class: faults.Transient, Blame: faults.BlameUs, Reason: faults.TimedOut, Cause: "usage was not read to its end within --run-timeout",
	Remedy: "The next run goes on from there. If this lasts, raise --run-timeout or the size of fetch-usage.",
}

// ReadUsage reads who has called what. It needs the run's servers and descriptions to be committed.
// It stores the counts itself, and gives only the failures that it opens and closes. None of them ends the run.
func (h *Harvest) ReadUsage(ctx context.Context) runstate.Update {
	reading := usagesync.Sync{Config: h.Usage, Store: h.store, Descriptions: h.Reader, Run: h.run.ID, Ask: h.askUsage}
	servers, err := h.serversToAsk(ctx)
	outcomes := usagesync.Outcomes{"": faults.FaultOf(err)}
	if err == nil {
		outcomes = reading.Read(ctx, servers)
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return h.UsageFailed(errUsageUnfinished)
	case ctx.Err() != nil:
		return runstate.Update{}
	}
	n := h.notes()
	failed := map[runstate.Question]bool{}
	for server, fault := range outcomes {
		q := h.usageQuestion(server)
		failed[q] = true
		n.failed(q, fault)
	}
	for q := range h.memory.Failures {
		if usage.IsCall(q.Call) && !failed[q] && h.collects(q.Subject) {
			n.recovered(q)
		}
	}
	return n.Update
}

// UsageFailed records a fault of the whole reading.
func (h *Harvest) UsageFailed(fault *faults.Fault) runstate.Update {
	n := h.notes()
	n.failed(h.usageQuestion(""), fault)
	return n.Update
}

// usageQuestion is about one Security Server or, with "", about the whole source.
func (h *Harvest) usageQuestion(server catalog.ID) runstate.Question {
	return question(h.Usage.Call(), cmp.Or(server, h.Own))
}

// collects reports whether an identifier belongs to this run's environment.
func (h *Harvest) collects(id catalog.ID) bool {
	instance := runstate.InstanceOf(id)
	return instance == h.Own || slices.Contains(h.Instances, instance)
}

func (h *Harvest) serversToAsk(ctx context.Context) (servers []catalog.ID, err error) {
	if h.Usage.Reader.Source != usage.Monitoring {
		return nil, nil
	}
	records, err := h.store.Records(ctx, queries.Query{Kind: catalog.KindServer})
	for _, server := range records {
		if h.collects(server.ID) && h.asks(server.ID.Member().ID()) {
			servers = append(servers, server.ID)
		}
	}
	return servers, err
}

func (h *Harvest) askUsage(ctx context.Context, q usage.Question) (usage.Page, *faults.Fault) {
	reply := h.ask(ctx, Job{Question: h.usageQuestion(q.Server), Usage: q, Pool: runstate.FetchUsage, Lane: string(q.Server)})
	return reply.Usage, reply.Fault
}
