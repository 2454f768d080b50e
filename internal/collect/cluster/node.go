package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/cluster/identitylookup/disthash"

	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

const (
	// beat is the time between two heartbeats.
	beat = 500 * time.Millisecond
	// lapse is how long a member may be silent before the others drop it.
	lapse = 5 * time.Second
	never = 100 * 365 * 24 * time.Hour
)

// Store holds the membership and the lease.
type Store interface {
	Join(context.Context, runstate.Member) error
	// Heartbeat gives errkind.ErrNotFound to a member that has been dropped.
	Heartbeat(ctx context.Context, m runstate.Member, lapse time.Duration) error
	Leave(ctx context.Context, id string) error
	Members(context.Context) ([]runstate.Member, error)
	Control(context.Context) (runstate.Control, error)
	Lock(ctx context.Context, name string) (held context.Context, release func(), err error)
}

// Collector is the member's own pools.
type Collector interface {
	Do(context.Context, harvest.Job) harvest.Reply
	Enlist([]harvest.Crew)
	Tune(runstate.Tuning)
	Pools() ([]runstate.PoolMeasures, runstate.Limits)
}

// A Node is this process's place in a cluster.
type Node struct {
	config    Config
	store     Store
	collector Collector
	cluster   *cluster.Cluster
	leading   atomic.Bool
	jobs      atomic.Int64

	// Only the heartbeat uses these.
	self        runstate.Member
	steadySince time.Time
	lastBeat    time.Time

	mu    sync.Mutex
	peers map[string]*peer // by address
	// conflicts holds, by address, why a member cannot work with this one. Neither gets jobs from the other.
	conflicts map[string]string
}

// Start opens the member's port.
func Start(config Config, store Store, collector Collector) (n *Node, err error) {
	remote, err := config.remote()
	if err != nil {
		return nil, err
	}
	defer func() {
		if reason := recover(); reason != nil { // the library panics if the port is taken
			n, err = nil, fmt.Errorf("--cluster-listen: %v; choose another address or port", reason)
		}
	}()
	n = &Node{config: config, store: store, collector: collector, peers: map[string]*peer{}}
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		if config.Log.Enabled(context.Background(), slog.LevelDebug) {
			return config.Log
		}
		return slog.New(slog.DiscardHandler)
	}))
	settings := cluster.Configure("xrcat", membership{}, disthash.New(), remote, cluster.WithHeartbeatExpiration(never))
	settings.GossipInterval = never // the database alone says who is a member
	n.cluster = cluster.New(system, settings)
	n.cluster.StartMember()
	system.EventStream.Subscribe(n.onEvent)
	_, err = system.Root.SpawnNamed(actor.PropsFromFunc(n.serve), jobTakerName)
	n.self = runstate.Member{
		Address: system.Address(), Version: config.Version, Protocol: runstate.Protocol,
		Server: config.Server, Timeout: config.Timeout, Instances: config.Instances,
	}
	return n, err
}

// membership is the provider that protoactor's cluster requires. It does nothing, since heartbeat sets the topology.
type membership struct{}

func (membership) StartMember(*cluster.Cluster) error { return nil }
func (membership) StartClient(*cluster.Cluster) error { return nil }
func (membership) Shutdown(bool) error                { return nil }

// Run keeps this process a member until ctx ends, and calls lead whenever it holds the leader's lease. lead's context
// ends when the lease does, and no write with that context succeeds afterwards.
func (n *Node) Run(ctx context.Context, lead func(context.Context)) {
	var work sync.WaitGroup
	work.Go(func() {
		for ctx.Err() == nil {
			if held, release, err := n.store.Lock(ctx, "lead"); err == nil {
				n.config.Log.Info("leading the cluster")
				n.setLeading(true)
				lead(held)
				n.setLeading(false)
				release()
				n.config.Log.Info("no longer leading the cluster", "reason", context.Cause(held))
			}
			pause(ctx, 2*beat)
		}
	})
	failing := false
	for ctx.Err() == nil {
		err := n.heartbeat(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			n.config.Log.Error("the cluster's membership cannot be renewed", "error", err)
		}
		failing = err != nil
		pause(ctx, beat)
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = n.store.Leave(leaving, n.self.ID) // if this fails, the others drop us after a lapse
	work.Wait()
	n.cluster.Remote.Shutdown(false)
	n.cluster.ActorSystem.Shutdown()
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (n *Node) heartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lapse)
	defer cancel()
	control, err := n.store.Control(ctx)
	if err != nil {
		return err
	}
	n.collector.Tune(control.Tuning)
	pools, limits := n.collector.Pools()
	n.self.Leader, n.self.Jobs = n.leading.Load(), n.jobs.Load()
	n.self.Limits, n.self.Sizes = limits, map[runstate.Pool]int{}
	for _, pool := range pools {
		n.self.Sizes[pool.Name] = pool.Size
	}
	// After an outage of the database every member looks silent. So a member drops others only if its own heartbeats
	// have succeeded for a whole lapse.
	var drop time.Duration
	if time.Since(n.lastBeat) > lapse/2 {
		n.steadySince = time.Now()
	} else if time.Since(n.steadySince) > lapse {
		drop = lapse
	}
	err = n.store.Heartbeat(ctx, n.self, drop)
	if errors.Is(err, errkind.ErrNotFound) {
		// The library blocks an id for ever once it has left, so each joining gets a new one.
		n.self.ID, n.self.Joined = rand.Text(), time.Now().UTC()
		n.config.Log.Info("joining the cluster", "address", n.self.Address)
		err = n.store.Join(ctx, n.self)
	}
	if err != nil {
		return err
	}
	n.lastBeat = time.Now()
	members, err := n.store.Members(ctx)
	if err != nil {
		return err
	}
	topology := make(cluster.Members, len(members))
	for i, m := range members {
		host, port, _ := net.SplitHostPort(m.Address)
		number, _ := strconv.ParseInt(port, 10, 32)
		topology[i] = &cluster.Member{Id: m.ID, Host: host, Port: int32(number)}
	}
	n.cluster.MemberList.UpdateClusterTopology(topology)
	n.meet(members)
	return nil
}
