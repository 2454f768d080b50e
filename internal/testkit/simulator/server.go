package simulator

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// A Server simulates the Security Server that a collector talks to, and all the providers behind it. It is safe for
// concurrent use, and treats any well-formed client identifier as registered.
type Server struct {
	mu         sync.Mutex
	ecosystems []*Ecosystem
	subsystems map[catalog.SubsystemID]*Subsystem
	servers    map[string][]catalog.Record // by instance
	release    release
	order      *rand.Rand // nil until Shuffle
	preferred  string
	multipart  bool
	rules      []*Rule
	latency    time.Duration
	gate       chan struct{} // nil unless calls are held
	stats      Stats
	traffic    Traffic
}

// Stats is what the server has seen since it started or since ResetStats.
type Stats struct {
	// Calls counts well-formed requests, failed ones too.
	Calls map[catalog.Call]int
	// InFlight counts the calls that await their answer now, and Peak is the most there have been. A call that its
	// caller gave up counts until the server notices, so Peak can exceed the caller's limit.
	InFlight, Peak int
	// Held is the calls that wait for Hold's release now.
	Held int
	// Hung counts the calls that met Hang or Stall.
	Hung int
	// Malformed counts the requests that a real server would refuse, and LastMalformed says why.
	Malformed     int
	LastMalformed string
	// AskedPersonal counts the calls of monitoring that asked for user codes or issues.
	AskedPersonal int
}

// ProviderCalls counts the calls that would be signed and logged: all but listClients and verificationconf.
func (s Stats) ProviderCalls() int {
	return s.Calls[catalog.ListSOAP] + s.Calls[catalog.ListREST] + s.Calls[catalog.GetWSDL] + s.Calls[catalog.GetOpenAPI]
}

// New serves the ecosystems. The first is the server's own, and the others are federated.
func New(ecosystems ...*Ecosystem) *Server {
	if len(ecosystems) == 0 {
		ecosystems = []*Ecosystem{Build()}
	}
	s := &Server{ecosystems: ecosystems, stats: Stats{Calls: map[catalog.Call]int{}}}
	s.index()
	s.SetTraffic(Traffic{})
	return s
}

func (s *Server) index() {
	s.subsystems, s.servers = map[catalog.SubsystemID]*Subsystem{}, map[string][]catalog.Record{}
	for _, e := range s.ecosystems {
		maps.Insert(s.subsystems, e.subsystems)
		s.servers[e.Instance] = e.servers()
	}
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Edit changes the server's own ecosystem between two answers. edit may also change a federated ecosystem, but must not
// call the server's methods.
func (s *Server) Edit(edit func(*Ecosystem)) {
	s.locked(func() {
		edit(s.ecosystems[0])
		s.index()
	})
}

// Records is Ecosystem.Records for all instances, without what the server's own release does not reveal.
func (s *Server) Records() []catalog.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	var records []catalog.Record
	for _, e := range s.ecosystems {
		for _, r := range e.Records() {
			if r.Kind == catalog.KindSubsystem && !s.release.namesSubsystems() {
				r.Name = ""
			}
			if r.Kind != catalog.KindServer || s.release.hasMessageLog() {
				records = append(records, r)
			}
		}
	}
	slices.SortFunc(records, byID)
	return records
}

// SetRelease sets the server's own release. "6.21" gives listClients in XML only, those before
// "7.7" know no subsystem names, and "7.8" spells faults in snake case. With "-slim" appended,
// as in "7.7-slim", it lacks the add-on that serves /verificationconf.
func (s *Server) SetRelease(version string) { s.locked(func() { s.release = release(version) }) }

// UseMultipart sends every SOAP reply and fault as the only part of a multipart body from now on.
func (s *Server) UseMultipart() { s.locked(func() { s.multipart = true }) }

// SetLatency delays every call to a provider.
func (s *Server) SetLatency(latency time.Duration) { s.locked(func() { s.latency = latency }) }

// Shuffle gives every list in a random order from now on.
func (s *Server) Shuffle(seed uint64) { s.locked(func() { s.order = rand.New(rand.NewPCG(seed, 0)) }) }

func shuffled[T any](order *rand.Rand, list []T) []T {
	if order != nil {
		list = slices.Clone(list)
		order.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	}
	return list
}

// Prefer chooses the server that answers for its subsystems when the caller names none.
// Otherwise that is the first of Subsystem.Servers that can be reached.
func (s *Server) Prefer(serverCode string) { s.locked(func() { s.preferred = serverCode }) }

// Hold keeps every call to a provider waiting until release is called. The answers then reflect any edits and faults
// added meanwhile.
func (s *Server) Hold() (release func()) {
	gate := make(chan struct{})
	s.locked(func() { s.gate = gate })
	return sync.OnceFunc(func() {
		s.locked(func() {
			if s.gate == gate {
				s.gate = nil
			}
		})
		close(gate)
	})
}

// Stats gives a copy of the counters.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Calls = maps.Clone(stats.Calls)
	return stats
}

// ResetStats clears the counters, apart from what is in flight now.
func (s *Server) ResetStats() {
	s.locked(func() {
		s.stats = Stats{Calls: map[catalog.Call]int{}, InFlight: s.stats.InFlight, Peak: s.stats.InFlight, Held: s.stats.Held}
	})
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	req, problem := readRequest(r)
	if problem != nil {
		var refusal reply
		s.locked(func() {
			s.stats.Malformed++
			s.stats.LastMalformed = problem.code + ": " + problem.message
			refusal = s.refuse(req, *problem)
		})
		refusal.send(w)
		return
	}
	s.locked(func() {
		s.stats.Calls[req.call]++
		s.stats.InFlight++
		s.stats.Peak = max(s.stats.Peak, s.stats.InFlight)
	})
	leave := sync.OnceFunc(func() { s.locked(func() { s.stats.InFlight-- }) })
	defer leave()
	if !req.local() && !s.wait(r.Context()) {
		return
	}
	var answer reply
	s.locked(func() {
		answer = s.answer(req)
		if s.multipart && !req.local() && !req.rest {
			answer = answer.asOnlyPart()
		}
	})
	if req.fault == Hang || req.fault == Stall {
		s.locked(func() { s.stats.Hung++ })
	} else {
		leave() // before the caller can see the answer and send its next call
	}
	answer.deliver(r.Context(), w, req.fault)
}

// wait waits for the end of a Hold and for the latency, and reports whether the caller is still there.
func (s *Server) wait(ctx context.Context) bool {
	s.mu.Lock()
	if gate := s.gate; gate != nil {
		s.stats.Held++
		s.mu.Unlock()
		select {
		case <-gate:
		case <-ctx.Done():
		}
		s.mu.Lock()
		s.stats.Held--
	}
	delay := s.latency
	s.mu.Unlock()
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// answer routes a request and notes in it the fault that it meets.
func (s *Server) answer(req *request) reply {
	if req.local() && req.instance == "" {
		req.instance = s.ecosystems[0].Instance
	}
	if !req.local() {
		if problem := s.route(req); problem != nil {
			return s.refuse(req, *problem)
		}
	}
	req.fault = s.takeFault(req)
	if problem := req.fault.problem(req); problem != nil {
		return s.refuse(req, *problem)
	}
	switch req.call {
	case catalog.ListClients:
		return s.listClients(req)
	case catalog.GlobalConf:
		return s.globalConf(req)
	case catalog.ListSOAP:
		return s.listSOAP(req)
	case catalog.ListREST:
		return s.listREST(req)
	case catalog.GetWSDL:
		return s.getWSDL(req)
	case OperationalData:
		return s.operationalData(req)
	default:
		return s.getOpenAPI(req)
	}
}

// route picks the provider's server, and with it the list of services.
func (s *Server) route(req *request) *problem {
	if req.call == OperationalData {
		return s.routeToServer(req)
	}
	provider := req.target.Subsystem
	subsystem := s.subsystems[provider]
	if subsystem == nil || len(subsystem.Servers) == 0 {
		return &problem{ours + "UnknownMember", "Could not find addresses for service provider \"" + string(provider.ID()) + "\""}
	}
	candidates := subsystem.Servers
	if req.via != (catalog.ServerID{}) {
		id := req.via.ID()
		exists := slices.ContainsFunc(s.servers[provider.Member.Instance], func(r catalog.Record) bool { return r.ID == id })
		if !exists || !slices.Contains(candidates, req.via.Code) {
			return &problem{ours + "InvalidSecurityServer", "Invalid security server \"" + string(id) + "\""}
		}
		candidates = []string{req.via.Code}
	} else if slices.Contains(candidates, s.preferred) {
		candidates = append([]string{s.preferred}, candidates...)
	}
	for _, req.server = range candidates {
		rule := s.match(req)
		if rule == nil || !rule.Fault.unreachable() {
			break
		}
	}
	req.release, req.services = release(subsystem.Release), subsystem.Services
	if own, differs := subsystem.On[req.server]; differs {
		req.services = own
	}
	return nil
}

// refuse writes a fault in the spelling of the server that raised it.
func (s *Server) refuse(req *request, p problem) reply {
	speaker := s.release
	if strings.HasPrefix(p.code, theirs) {
		speaker = req.release
	}
	p.code = speaker.spell(p.code)
	if req.rest {
		return restError(req, p, s.release)
	}
	return soapFault(p)
}
