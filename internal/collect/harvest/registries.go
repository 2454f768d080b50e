package harvest

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/source/registry"
)

// lookupsAhead is how many look-ups of one registry may be with its pool at a time.
const lookupsAhead = 32

// A sweep asks one registry about the members.
type sweep struct {
	h      *Harvest
	source registry.Source
	emit   func(runstate.Update)
	// stored holds the active organisations by code.
	stored map[string][]catalog.Record

	mu      sync.Mutex
	breaker faults.Breaker
	alive   bool
	// fault is why the sweep stopped early.
	fault *faults.Fault
	// lost are the organisations that answers lacked. doubted are those answers, which count only if the losses are believed.
	lost    []catalog.ID
	doubted []runstate.Answer
}

// Registry asks a registry about those of codes that it can know and has not lately answered
// for, and emits updates as the answers come. Removals wait for the end, when it is known
// how many they are. A registry's failure is recorded; only the store's is returned.
func (h *Harvest) Registry(ctx context.Context, source registry.Source, codes []string, emit func(runstate.Update)) error {
	name := source.Name()
	records, err := h.store.Records(ctx, queries.Query{Kind: catalog.KindOrganization, Under: catalog.ID(name)})
	if err != nil {
		return err
	}
	s := &sweep{h: h, source: source, emit: emit, stored: map[string][]catalog.Record{}, breaker: h.memory.Breakers[string(name)]}
	s.breaker.Key = string(name)
	for _, r := range records {
		s.stored[r.Code] = append(s.stored[r.Code], r)
	}
	codes = slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return !source.Accepts(code) })

	asking, stop := context.WithCancel(ctx)
	defer stop()
	var lookups errgroup.Group
	lookups.SetLimit(lookupsAhead)
	for _, batch := range s.batches(codes) {
		if asking.Err() != nil {
			break
		}
		lookups.Go(func() error { s.lookUp(asking, batch, stop); return nil })
		s.mu.Lock()
		alive := s.alive
		s.mu.Unlock()
		if !alive { // one at a time, until it has answered
			_ = lookups.Wait()
		}
	}
	_ = lookups.Wait()
	if ctx.Err() == nil {
		emit(s.conclude(codes, len(records)))
	}
	return ctx.Err()
}

func (s *sweep) question(code string) runstate.Question {
	return question(s.source.Name(), catalog.ID(code))
}

// batches groups the codes that are due. Codes that failed go last, and each run starts them at another place.
func (s *sweep) batches(codes []string) [][]string {
	var due, failed []string
	for _, code := range codes {
		if _, ok := s.h.memory.Failures[s.question(code)]; ok {
			failed = append(failed, code)
		} else if s.h.store.Now().Sub(s.h.lastSuccess(s.question(code))) >= s.h.RegistryMaxAge {
			due = append(due, code)
		}
	}
	turn := int(s.h.run.ID % int64(max(len(failed), 1)))
	due = slices.Concat(due, failed[turn:], failed[:turn])
	switch {
	case len(due) == 0:
		return nil
	case s.source.Batch() == 0:
		return [][]string{codes}
	}
	return slices.Collect(slices.Chunk(due, s.source.Batch()))
}

func (s *sweep) lookUp(ctx context.Context, codes []string, stop func()) {
	job := Job{Question: s.question(codes[0]), Pool: runstate.FetchOrganizations, Lane: string(s.source.Name())}
	if s.source.Companies() {
		job.Pool = runstate.FetchCompanies
	}
	job.Registry = registry.Question{Codes: codes, Version: s.h.memory.Answers[job.Source].Version}
	if slices.ContainsFunc(codes, func(code string) bool {
		return s.h.memory.Answers[s.question(code).Source].Version != job.Registry.Version
	}) {
		job.Registry.Version = ""
	}
	reply := s.h.ask(ctx, job)
	if ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.h.notes()
	if reply.Fault == nil {
		s.alive = true
		s.breaker.Succeed()
		n.Breakers = append(n.Breakers, faults.BreakerEvent{Key: s.breaker.Key, Kind: faults.CallAnswered})
		s.take(n, codes, reply)
	} else if s.fail(n, codes, reply.Fault) {
		s.fault = reply.Fault
		stop()
	}
	s.emit(n.Update)
}

// fail records a failed look-up, and reports whether the registry is to be left alone.
func (s *sweep) fail(n *notes, codes []string, fault *faults.Fault) bool {
	if fault.Reason == faults.Setup || s.source.Batch() == 0 {
		return true // one failure says it all
	}
	_, known := s.h.memory.Failures[s.question(codes[0])]
	for _, code := range codes {
		n.failed(s.question(code), fault)
	}
	if !fault.Silences() || known && s.alive {
		return false
	}
	event := faults.BreakerEvent{Key: s.breaker.Key, Kind: faults.CallFailed, Policy: s.h.Breaker}
	n.Breakers = append(n.Breakers, event)
	s.breaker.Apply(event, s.h.store.Now())
	return s.breaker.Open()
}

func (s *sweep) take(n *notes, codes []string, reply Reply) {
	found := map[string][]catalog.Record{}
	for _, r := range reply.Records {
		found[r.Code] = append(found[r.Code], r)
	}
	for _, code := range codes {
		q := s.question(code)
		n.recovered(q)
		n.see(q.Source, found[code]...)
		answer := runstate.Answer{Source: q.Source, Version: reply.Version}
		lost := missing(idsOf(s.stored[code], ""), idsOf(found[code], ""))
		if len(lost) > 0 && !reply.Unchanged {
			s.lost = append(s.lost, lost...)
			s.doubted = append(s.doubted, answer)
			s.stored[code] = found[code]
		} else {
			n.Answers = append(n.Answers, answer)
		}
	}
}

func (s *sweep) conclude(codes []string, before int) runstate.Update {
	n, whole := s.h.notes(), s.question(string(s.source.Name()))
	if s.fault != nil {
		n.failed(whole, s.fault)
	} else {
		n.recovered(whole)
	}
	if s.fault != nil && len(s.lost) > 0 {
		return n.Update // too few answers to judge by; these codes are asked again
	}
	shrunk := shrinks(before, len(s.lost)) || len(s.lost) == before && before > 1
	_, held := s.h.memory.Holds[whole.Source] // which only a run for everyone may settle
	if s.fault == nil && (s.h.run.Scope == "" || !held) && n.believe(whole.Source, doubt(shrunk, 0, 0), s.lost, "") {
		for _, answer := range s.doubted {
			n.see(answer.Source, s.stored[string(answer.Subject)]...)
			n.complete(answer.Source, answer.Version)
		}
	}
	for q := range s.h.memory.Failures {
		if q.Call == whole.Call && q != whole && s.h.run.Scope == "" && !slices.Contains(codes, string(q.Subject)) {
			n.recovered(q) // no member has that code any more
		}
	}
	return n.Update
}
