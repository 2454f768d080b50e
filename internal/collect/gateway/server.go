package gateway

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A verdict says what a call has shown of our own server.
type verdict int

const (
	serverWorks   verdict = iota // so a fault is the provider's
	serverFailed                 // the reply's fault says how
	serverStalled                // it works again, but may have been frozen during the call
	unproven                     // no provider has answered through it in this run
)

const (
	// probePatience is how much longer than usual a probe may take. Our own server is near.
	probePatience = 15 * time.Second
	// suspectLanes is how many providers must fall silent in a row before our server's relaying is tested.
	suspectLanes = 2
)

// A server is one of our Security Servers, with what its calls have shown.
type server struct {
	Server
	evidence
	own     catalog.ID
	timeout time.Duration
	// probes lets all calls that fail together share one probe.
	probes singleflight.Group
}

func newServer(s Server, own catalog.ID, timeout time.Duration) *server {
	return &server{Server: s, own: own, timeout: timeout}
}

// ask makes a call, and finds out whether its fault is this server's.
func (s *server) ask(ctx context.Context, job harvest.Job) (harvest.Reply, verdict) {
	reply, found := s.askOnce(ctx, job)
	if found == serverStalled {
		reply, found = s.askOnce(ctx, job)
	}
	return reply, found
}

func (s *server) askOnce(ctx context.Context, job harvest.Job) (harvest.Reply, verdict) {
	reply := s.call(ctx, job)
	fault := reply.Fault
	switch {
	case fault == nil || ctx.Err() != nil:
		return reply, serverWorks
	case fault.Reason == faults.Setup, job.Call == catalog.ListClients && fault.Silences():
		return reply, serverFailed
	case job.Call == catalog.GlobalConf && fault.Reason == faults.TimedOut, fault.MayBeOurs():
		return s.examine(ctx, job, reply)
	}
	return reply, serverWorks
}

// call makes a call and notes what it shows.
func (s *server) call(ctx context.Context, job harvest.Job) (reply harvest.Reply) {
	s.began()
	defer func() { s.ended(job, reply) }()
	return s.Call(ctx, job)
}

// examine decides whose fault an unanswered call is. It asks nothing while other providers' answers keep coming.
func (s *server) examine(ctx context.Context, job harvest.Job, reply harvest.Reply) (harvest.Reply, verdict) {
	// An answer counts if it came after this call broke, or in the second half of its wait.
	since := time.Now()
	if reply.Fault.Reason == faults.TimedOut {
		since = since.Add(-reply.Took / 2)
	}
	surprising := newlySilent(job, reply)
	patience := time.Duration(0)
	if surprising {
		patience = min(time.Second, s.timeout/20)
	}
	if s.awaitRelayed(ctx, since, patience) {
		return reply, serverWorks
	}
	found := finding{}
	if reply.Fault.Code == "" && !s.heardSince(since) { // a fault with a code came from our server, so that is alive
		found = s.probe(ctx, "alive", s.probeAlive)
	}
	if found.verdict == serverWorks && surprising {
		found = s.probe(ctx, "relaying", s.probeRelaying)
	}
	if found.verdict == serverFailed {
		reply.Fault = found.fault
	}
	return reply, found.verdict
}

// A finding is the result of a probe. It has a fault if the server has failed.
type finding struct {
	verdict verdict
	fault   *faults.Fault
}

// probe joins the probe of that name if it is going on, or starts it. It goes on if ctx ends, since others share it.
func (s *server) probe(ctx context.Context, name string, test func(context.Context) finding) finding {
	select {
	case result := <-s.probes.DoChan(name, func() (any, error) { return test(context.WithoutCancel(ctx)), nil }):
		return result.Val.(finding)
	case <-ctx.Done():
		return finding{}
	}
}

// probeAlive asks for the client list, which our server gives by itself, unsigned and unlogged.
func (s *server) probeAlive(ctx context.Context) finding {
	usual := s.usualListing()
	patience := min(s.timeout, probePatience)
	question := runstate.Question{Source: catalog.Source{Call: catalog.ListClients, Subject: s.own}}
	reply := s.callWithin(ctx, harvest.Job{Question: question, Pool: runstate.ListClients}, patience+2*usual)
	fault := reply.Fault
	switch {
	case fault != nil && fault.Reason == faults.TimedOut:
		return finding{serverFailed, &faults.Fault{
			Class: faults.Ours, Blame: faults.BlameUs, Reason: faults.Setup, Cause: "our Security Server has stopped answering",
			Remedy: "Check that it is running and not overloaded, and the network between it and xrcat. --fallback-server names another.",
		}}
	case fault != nil && (fault.Reason == faults.Setup || fault.Silences()):
		ours := *fault
		ours.Blame, ours.Reason = faults.BlameUs, faults.Setup
		return finding{serverFailed, &ours}
	case reply.Took > patience/10+2*usual:
		return finding{verdict: serverStalled}
	}
	return finding{}
}

// probeRelaying repeats a listing that was answered a moment ago, once several providers have fallen silent in a row.
// That call is signed and logged, so a single silent provider is not worth it.
func (s *server) probeRelaying(ctx context.Context) finding {
	silent, answered := s.providers()
	if len(answered) == 0 {
		return finding{verdict: unproven}
	}
	if silent < suspectLanes {
		return finding{}
	}
	var fault *faults.Fault
	for _, earlier := range answered {
		fault = s.callWithin(ctx, earlier.job, probePatience+2*earlier.took).Fault
		if !fault.MayBeOurs() {
			return finding{}
		}
	}
	return finding{serverFailed, faults.NothingRelayed(fault)}
}

func (s *server) callWithin(ctx context.Context, job harvest.Job, limit time.Duration) harvest.Reply {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return s.call(ctx, job)
}
