package harvest

import (
	"context"
	"slices"
	"sync"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// confirm asks each of a subsystem's servers about the services that seem to have vanished or
// changed, because X-Road does not say which server answered. A service stays as stored while
// any server still has it that way. A server that does not answer counts as having it, until --grace is over.
func (s *survey) confirm(ctx context.Context, call catalog.Call, services map[catalog.ID]catalog.Record) error {
	if len(s.visit.servers) < 2 {
		return nil
	}
	asStored := func(r catalog.Record) bool {
		return r.ID != "" && len(catalog.Differences(s.stored[r.ID], r)) == 0
	}
	disputed := slices.DeleteFunc(s.active(call), func(id catalog.ID) bool { return asStored(services[id]) })
	// Services that wait for a silent server stay disputed, so that all silent servers' graces run together.
	awaited := map[catalog.ID]bool{}
	for _, server := range s.visit.servers {
		q := question(call, s.visit.ID)
		q.Server = server
		// A server that was silent is asked even with nothing in dispute, to learn when it is back.
		if _, wasSilent := s.h.memory.Failures[q]; len(disputed) == 0 && !wasSilent {
			continue
		}
		seen, fault, err := s.askServer(ctx, q, disputed)
		if err != nil {
			return err
		}
		silent := fault != nil && s.awaits(q, fault)
		disputed = slices.DeleteFunc(disputed, func(id catalog.ID) bool {
			there, fault := seen.services[id], seen.faults[id]
			here, listed := services[id]
			switch {
			case silent:
				awaited[id] = true
			case !asStored(there):
				if !listed && there.ID != "" {
					services[id] = there
				}
			case fault != nil && listed && slices.Equal(catalog.Differences(there, here), []string{"description"}):
				fetch := runstate.Question{Source: catalog.Source{Call: descriptionCall(call), Subject: id}, Server: server}
				awaited[id] = s.awaits(fetch, fault) || awaited[id]
			default:
				services[id] = s.stored[id]
				return true
			}
			return false
		})
	}
	for id, waits := range awaited {
		if waits {
			services[id] = s.stored[id]
		}
	}
	return nil
}

// A witness is a server that is asked by name. It gets one call at a time until it has
// answered, and no more in a run once it has been found down.
type witness struct {
	mu       sync.Mutex
	answered bool
	fault    *faults.Fault
}

// askServer lists one server's services, and describes the wanted ones.
func (s *survey) askServer(ctx context.Context, q runstate.Question, wanted []catalog.ID) (sight, *faults.Fault, error) {
	reply, err := s.h.askWitness(ctx, q)
	if err != nil || reply.Fault != nil {
		return sight{}, reply.Fault, err
	}
	listed := slices.DeleteFunc(slices.Clone(reply.Records), func(r catalog.Record) bool { return !slices.Contains(wanted, r.ID) })
	seen, err := s.describe(ctx, q, listed)
	return seen, nil, err
}

func (h *Harvest) askWitness(ctx context.Context, q runstate.Question) (Reply, error) {
	known, _ := h.witnesses.LoadOrStore(q.Server, &witness{})
	w := known.(*witness)
	w.mu.Lock()
	if w.answered {
		w.mu.Unlock()
		return h.askProvider(ctx, q, string(q.Server))
	}
	defer w.mu.Unlock()
	if w.fault != nil {
		return Reply{Fault: notAsked("this one of its servers is down", w.fault)}, nil
	}
	reply, err := h.askProvider(ctx, q, string(q.Server))
	w.answered = !reply.Fault.Silences()
	if !w.answered {
		w.fault = reply.Fault
	}
	return reply, err
}

// awaits records that a server did not answer, and reports whether its grace is still running.
func (s *survey) awaits(q runstate.Question, fault *faults.Fault) bool {
	s.failed(q, fault)
	now := s.h.store.Now()
	since := now
	if open, ok := s.h.memory.Failures[q]; ok {
		since = open.FirstSeen
	}
	return now.Sub(since) < s.h.Grace
}
