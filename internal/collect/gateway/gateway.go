// Package gateway sends calls through our own Security Server, and notices when that server has failed.
//
// A timeout looks the same whether the provider or our own server is at fault. Before such a fault is
// passed on as the provider's, the gateway makes sure that our server works. If it does not, the call goes
// through the next fallback server. With none left it fails with faults.Setup, which ends the run.
package gateway

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A Server is a Security Server on which our client is registered.
type Server struct {
	URL  string
	Call func(context.Context, harvest.Job) harvest.Reply
}

// Config describes the way to one environment.
type Config struct {
	runstate.Environment
	// Servers holds the one in --server, and then its fallbacks.
	Servers []Server
	// Timeout is the deadline of one call.
	Timeout time.Duration
	// BusyWait is how long a call may wait for a busy server. After half of it, a fallback is the better choice.
	BusyWait time.Duration
	Log      *slog.Logger
}

// A Gateway makes the calls of one environment. It is safe for concurrent use.
type Gateway struct {
	config  Config
	servers []*server

	mu    sync.Mutex
	inUse int
	// fallback says why the first server is not in use.
	fallback string
	run      int64
}

// New makes a gateway that starts with the first server.
func New(config Config) *Gateway {
	g := &Gateway{config: config}
	for _, s := range config.Servers {
		g.servers = append(g.servers, newServer(s, config.Own, config.Timeout))
	}
	return g
}

// Route gives a function that sends each job through the gateway of its instance, and any other job through the first.
func Route(gateways ...*Gateway) func(context.Context, harvest.Job) harvest.Reply {
	return func(ctx context.Context, job harvest.Job) harvest.Reply {
		instance := runstate.InstanceOf(job.Subject)
		at := slices.IndexFunc(gateways, func(g *Gateway) bool { return slices.Contains(g.config.Instances, instance) })
		if at < 0 || job.Call == catalog.GlobalConf { // which is asked of the server's own instance, collected or not
			at = slices.IndexFunc(gateways, func(g *Gateway) bool { return g.config.Own == instance })
		}
		if at < 0 || !job.Pool.XRoad() {
			at = 0
		}
		return gateways[at].Call(ctx, job)
	}
}

// Call does a job through the server in use, and through the next ones if that has failed.
func (g *Gateway) Call(ctx context.Context, job harvest.Job) (reply harvest.Reply) {
	if !job.Pool.XRoad() {
		return g.servers[0].Call(ctx, job)
	}
	if job.Pool == runstate.FetchUsage { // its faults say nothing of our server: it may be asked as another client
		at, _ := g.current()
		return g.servers[at].Call(ctx, job)
	}
	g.noteRun(job)
	for range g.servers {
		at, fallback := g.current()
		var found verdict
		reply, found = g.servers[at].ask(ctx, job)
		if len(g.servers) > 1 {
			reply, found = g.weighFallback(ctx, job, at, reply, found)
		}
		reply.Server, reply.Fallback = g.servers[at].URL, fallback
		if found != serverFailed {
			break
		}
		g.leave(at, reply.Fault)
	}
	return reply
}

// weighFallback revises a verdict where having a fallback makes a difference.
func (g *Gateway) weighFallback(ctx context.Context, job harvest.Job, at int, reply harvest.Reply, found verdict) (harvest.Reply, verdict) {
	fault, inUse := reply.Fault, g.servers[at]
	switch {
	case fault == nil:
	case found == unproven: // no provider has answered through this server to compare with, but one may through the next
		next := g.servers[(at+1)%len(g.servers)]
		if relayed(next.Call(ctx, job)) {
			return harvest.Reply{Fault: faults.NothingRelayed(fault)}, serverFailed
		}
	case found == serverFailed && fault.Class == faults.Transient && fault.Reason != faults.TimedOut:
		return inUse.ask(ctx, job) // one passing fault is no reason to leave
	case fault.Reason == faults.Busy && inUse.busyFor()+fault.RetryAfter > g.config.BusyWait/2:
		return reply, serverFailed
	}
	return reply, found
}

func (g *Gateway) current() (at int, fallback string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.inUse, g.fallback
}

// leave moves on from a server that has failed, unless another call has done so already.
func (g *Gateway) leave(at int, fault *faults.Fault) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inUse != at || len(g.servers) == 1 {
		return
	}
	g.inUse = (at + 1) % len(g.servers)
	switch {
	case at == 0:
		g.fallback = g.servers[0].URL + " failed: " + fault.Cause
	case g.inUse == 0:
		g.fallback = ""
	}
	g.config.Log.Warn("our Security Server has failed, so calls go through the next",
		"failed", g.servers[at].URL, "cause", fault.Cause, "next", g.servers[g.inUse].URL)
}

// noteRun starts each run afresh, with the first server. A recheck stays with the one in use,
// since it would otherwise wait for a frozen server every few minutes.
func (g *Gateway) noteRun(job harvest.Job) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if job.Run == 0 || job.Run == g.run {
		return
	}
	g.run = job.Run
	for _, s := range g.servers {
		s.forgetProviders()
	}
	if !job.Recheck {
		g.inUse, g.fallback = 0, ""
	}
}
