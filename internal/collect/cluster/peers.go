package cluster

import (
	"context"
	"time"

	"github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/remote"

	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A peer is another member, from our first greeting until contact is lost. It gets work only after it has answered,
// which proves that it has a certificate of the cluster's CA.
type peer struct {
	runstate.Member
	answered bool
	// life ends when contact is lost, which ends the wait for the peer's jobs.
	life context.Context
	lose func()
}

// meet greets the members that we have no contact with, and updates what we know of the others, such as their pool
// sizes.
func (n *Node) meet(members []runstate.Member) {
	n.mu.Lock()
	defer n.mu.Unlock()
	reported := n.conflicts
	n.conflicts = map[string]string{}
	for _, m := range members {
		if conflict := m.Conflict(n.self); conflict != "" {
			n.conflicts[m.Address] = conflict
			if reported[m.Address] != conflict {
				n.config.Log.Error("a member cannot work together with this one", "address", m.Address, "cause", conflict)
			}
			continue
		}
		if p := n.peers[m.Address]; p != nil {
			p.Member = m
		} else if m.Address != n.self.Address {
			p = &peer{Member: m}
			p.life, p.lose = context.WithCancel(context.Background())
			n.peers[m.Address] = p
			go n.greet(p, m.Address)
		}
	}
	n.enlist()
}

func (n *Node) conflictsWith(address string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.conflicts[address] != ""
}

func (n *Node) greet(p *peer, address string) {
	if _, ok := n.request(p.life, address, nil, lapse); !ok {
		n.config.Log.Warn("a member does not answer: check its address, and that both have certificates of one CA", "address", address)
		n.forget(address, p)
		return
	}
	n.config.Log.Info("a member has joined", "address", address)
	n.mu.Lock()
	defer n.mu.Unlock()
	p.answered = true
	n.enlist()
}

func (n *Node) onEvent(event any) {
	switch e := event.(type) {
	case *remote.EndpointTerminatedEvent:
		n.forget(e.Address, nil)
	case *cluster.ClusterTopology:
		for _, m := range e.Left {
			n.config.Log.Info("a member has left", "address", m.Address())
		}
	}
}

// forget drops the peer at an address. If p is given, it does so only if that peer is still p.
func (n *Node) forget(address string, p *peer) {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := n.peers[address]
	if now != nil && (p == nil || p == now) {
		delete(n.peers, address)
		n.enlist() // before its jobs come back, so that they go to others
		now.lose()
	}
}

// setLeading is called as the lease comes and goes.
func (n *Node) setLeading(leading bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.leading.Store(leading)
	n.enlist()
}

// enlist adds the peers' workers to the leader's pools. A follower's pools get none, or it would pass its jobs on.
func (n *Node) enlist() {
	var crews []harvest.Crew
	for address, p := range n.peers {
		if !p.answered || !n.leading.Load() || n.conflicts[address] != "" {
			continue
		}
		patience := p.Timeout + time.Minute // a message can be lost although both members are alive
		crews = append(crews, harvest.Crew{Member: p.Member, Do: func(ctx context.Context, job harvest.Job) (harvest.Reply, bool) {
			waiting, stop := context.WithCancel(ctx)
			defer stop()
			defer context.AfterFunc(p.life, stop)()
			reply, ok := n.request(waiting, address, &job, patience)
			if ctx.Err() != nil {
				return harvest.Reply{Fault: faults.FaultOf(ctx.Err())}, true
			}
			if !ok {
				n.forget(address, p)
			}
			return reply, ok
		}})
	}
	n.collector.Enlist(crews)
}

// Do sends an urgent call to the leader, since only the leader knows how many calls are in flight. Without a leader
// that answers, this member makes the call itself.
func (n *Node) Do(ctx context.Context, job harvest.Job) harvest.Reply {
	var leader runstate.Member
	n.mu.Lock()
	for _, p := range n.peers {
		if p.answered && p.Leader && !n.leading.Load() {
			leader = p.Member
		}
	}
	n.mu.Unlock()
	if leader.Address != "" {
		if reply, ok := n.request(ctx, leader.Address, &job, leader.Timeout+lapse); ok {
			return reply
		}
	}
	return n.collector.Do(ctx, job)
}
