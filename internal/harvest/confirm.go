package harvest

import (
	"context"
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/ops"
)

// confirm asks each server of a subsystem about the services that seem to have vanished or
// changed, since we are not told which one answered. A service stays as stored while any
// server still has it so, or may have: one that is silent counts until its grace is over.
func (s *survey) confirm(ctx context.Context, call catalog.Call, services map[catalog.ID]catalog.Record) error {
	if len(s.visit.servers) < 2 {
		return nil
	}
	asStored := func(r catalog.Record) bool {
		return r.ID != "" && len(catalog.Differences(s.stored[r.ID], r)) == 0
	}
	disputed := slices.DeleteFunc(s.active(call), func(id catalog.ID) bool { return asStored(services[id]) })
	for _, server := range s.visit.servers {
		q := question(call, s.visit.ID)
		q.Server = server
		// A silent server is asked on, to learn when it is back.
		if _, wasSilent := s.h.memory.Failures[q]; len(disputed) == 0 && !wasSilent {
			continue
		}
		seen, fault, err := s.askServer(ctx, q, disputed)
		if err != nil {
			return err
		}
		awaited := fault != nil && s.awaits(q, fault)
		disputed = slices.DeleteFunc(disputed, func(id catalog.ID) bool {
			there, stays := seen.services[id], awaited
			if fault := seen.faults[id]; fault != nil {
				stays = s.awaits(ops.Question{Source: catalog.Source{Call: descriptionCall(call), Subject: id}, Server: server}, fault)
			} else if asStored(there) {
				stays = true
			}
			if _, listed := services[id]; stays {
				services[id] = s.stored[id]
			} else if !listed && there.ID != "" {
				services[id] = there
			}
			return stays
		})
	}
	return nil
}

// askServer lists one server's services, and describes the wanted ones.
func (s *survey) askServer(ctx context.Context, q ops.Question, wanted []catalog.ID) (sight, *ops.Fault, error) {
	if fault, silent := s.h.silent.Load(q.Server); silent {
		return sight{}, notAsked("this server has timed out", fault.(*ops.Fault)), nil
	}
	reply, err := s.h.askProvider(ctx, q, string(q.Server))
	if fault := reply.Fault; err != nil || fault != nil {
		if err == nil && fault.Reason == ops.TimedOut {
			s.h.silent.Store(q.Server, fault)
		}
		return sight{}, fault, err
	}
	seen, err := s.describe(ctx, q, slices.DeleteFunc(reply.Records, func(r catalog.Record) bool { return !slices.Contains(wanted, r.ID) }))
	return seen, nil, err
}

// awaits records a server's silence, and reports whether its word is still waited for.
func (s *survey) awaits(q ops.Question, fault *ops.Fault) bool {
	s.failed(q, fault)
	now := s.h.store.Now()
	since := now
	if open, ok := s.h.memory.Failures[q]; ok {
		since = open.FirstSeen
	}
	return now.Sub(since) < s.h.Grace
}
