// Package livecheck asks providers what they offer right now, and returns whatever has come by a time limit. It calls
// through the collector, shares the collector's breakers, and changes nothing in the catalogue.
package livecheck

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// Config says how to call through the collector.
type Config struct {
	// Do makes a call through the collector's client and limits. It is nil in a process that does not collect.
	Do      func(context.Context, harvest.Job) harvest.Reply
	Breaker faults.BreakerPolicy
	// Exclude lists the members and subsystems never to ask.
	Exclude []catalog.ID
	// Timeout is the longest that a caller waits, and 10 s if zero.
	Timeout time.Duration
}

// Store is the catalogue, and the collector's breakers.
type Store interface {
	Now() time.Time
	Records(context.Context, queries.Query) ([]catalog.Record, error)
	Redacted(context.Context, documents.Document) (bool, error)
	Breakers(context.Context) ([]faults.Breaker, error)
	CountCalls(context.Context, []faults.BreakerEvent) error
}

// A Service makes live checks. It is safe for concurrent use.
type Service struct {
	config Config
	// life is the context of the calls, which can outlast the requests that started them.
	life     context.Context
	store    Store
	reader   *description.Reader
	flights  singleflight.Group
	breakers *breakers
}

// New gives a service whose calls end with life.
func New(life context.Context, config Config, store Store, reader *description.Reader) *Service {
	config.Timeout = cmp.Or(config.Timeout, 10*time.Second)
	return &Service{config: config, life: life, store: store, reader: reader, breakers: newBreakers(store, config.Breaker)}
}

// ErrNoCollector is the error of a process that cannot ask.
var ErrNoCollector = errkind.New(errkind.ErrUnavailable,
	"this xrcat has no Security Server to ask through: "+
		"call the one that collects, or start this one with --server and --client")

// Available reports whether this process can ask.
func (s *Service) Available() bool { return s != nil && s.config.Do != nil }

// An Overview is what a member's subsystems answered.
type Overview struct {
	Sources []Source `json:"sources"`
}

// A Source is one subsystem's answer.
type Source struct {
	Source    catalog.ID `json:"source"`
	Status    Status     `json:"status" enum:"ok,timeout,error,invalid,circuit_open"`
	ElapsedMS int64      `json:"elapsed_ms"`
	Services  []Listed   `json:"services,omitzero" doc:"Beside an error, only those that did come"`
	Differs   *bool      `json:"differs,omitempty" doc:"Whether what came is not what the catalogue holds; descriptions are not compared"`
	Error     *Error     `json:"error,omitempty"`
}

// Listed is a service as its provider lists it.
type Listed struct {
	ID        catalog.ID          `json:"id"`
	Type      catalog.ServiceType `json:"type" enum:"SOAP,OPENAPI,REST,UNKNOWN"`
	Endpoints []catalog.Endpoint  `json:"endpoints,omitzero"`
}

var protocols = [...]catalog.Call{catalog.ListSOAP, catalog.ListREST}

// Overview asks the hosted subsystems of a member, or one subsystem, that the caller's overview
// scope covers. A limit above zero lowers the configured one. If the caller may ask about
// nothing there, the error is errkind.ErrNotFound.
func (s *Service) Overview(ctx context.Context, id catalog.ID, limit time.Duration) (Overview, error) {
	if !s.Available() {
		return Overview{}, ErrNoCollector
	}
	waiting, cancel := s.within(ctx, limit)
	defer cancel()
	if kind := id.Kind(); kind != catalog.KindMember && kind != catalog.KindSubsystem {
		return Overview{}, fmt.Errorf("member %s: %w", id, errkind.ErrNotFound)
	}
	chosen, err := s.choose(ctx, id)
	if err != nil {
		return Overview{}, err
	}
	began, sources := time.Now(), make([]Source, len(chosen.targets))
	answers := make([][len(protocols)]answer, len(sources))
	var asking sync.WaitGroup
	// Ask in random order, so that the same broken call is not always the probe of an open breaker.
	for _, n := range rand.Perm(len(sources) * len(protocols)) {
		i, p := n/len(protocols), n%len(protocols)
		asking.Go(func() {
			t := chosen.targets[i]
			answers[i][p] = s.ask(waiting, call{t, protocols[p], t.id, began, chosen.breakers})
		})
	}
	asking.Wait()
	for i, t := range chosen.targets {
		took := max(answers[i][0].waited, answers[i][1].waited)
		sources[i] = sourceOf(t, answers[i])
		sources[i].ElapsedMS = took.Milliseconds()
		access.Spent(ctx, string(t.id), took)
	}
	return Overview{sources}, nil
}

func (s *Service) within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, min(cmp.Or(limit, s.config.Timeout), s.config.Timeout))
}

// sourceOf joins a subsystem's two listings, and compares them with the catalogue.
func sourceOf(t target, answers [len(protocols)]answer) Source {
	source := Source{Source: t.id, Status: OK}
	live := map[catalog.ID]catalog.Record{}
	whole := map[catalog.Call]bool{} // the listings that came without unreadable entries
	listed := false
	for p, a := range answers {
		problem := a.problem()
		switch {
		case problem == nil:
			listed = true
			whole[protocols[p]] = a.Odd == 0
			if a.Odd > 0 {
				problem = &Error{invalidReply, fmt.Sprintf("%d of the listed services could not be read.", a.Odd)}
			}
		case a.Fault != nil && a.Fault.Class == faults.TooOld && answers[0].problem() == nil:
			problem = nil // it has no REST services to list
		}
		// Prefer the error of a call that was made to that of one that a breaker stopped.
		if problem != nil && (source.Error == nil || source.Status == CircuitOpen) {
			source.Status, source.Error = problem.Status(), problem
		}
		for _, r := range a.Records {
			_, twice := live[r.ID]
			if !twice || t.services[r.ID].Source.Call == protocols[p] {
				live[r.ID] = r.Tidy()
				if r.Endpoints == nil { // a provider older than X-Road 7 lists no endpoints
					live[r.ID] = catalog.Record{ID: r.ID, Service: catalog.Service{Type: r.Type}}
				}
			}
		}
	}
	if !listed {
		return source
	}
	differs := false
	source.Services, source.Differs = []Listed{}, &differs
	for id, r := range live {
		source.Services = append(source.Services, Listed{id, r.Type, r.Endpoints})
		stored, known := t.services[id]
		differs = differs || !known || !agree(stored.Service, r.Service)
	}
	for id, stored := range t.services {
		_, there := live[id]
		differs = differs || !there && whole[stored.Source.Call]
	}
	slices.SortFunc(source.Services, func(a, b Listed) int { return cmp.Compare(a.ID, b.ID) })
	return source
}

// agree reports whether a live listing matches the stored service. It allows for what an older provider's listing
// omits, which a run learns by fetching the description.
func agree(stored, live catalog.Service) bool {
	sameType := stored.Type == live.Type || live.Type == catalog.Unknown && stored.Type != catalog.SOAP ||
		live.Type != catalog.REST && stored.Type == catalog.REST && live.Endpoints == nil
	return sameType && (live.Endpoints == nil || slices.Equal(stored.Endpoints, live.Endpoints))
}
