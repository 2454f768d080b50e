package harvest

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/usagesync"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/source/registry"
	"github.com/xrcat/xrcat/internal/source/xroad"
)

// A Job is one call for a worker to make. It is plain data, and safe to do twice.
type Job struct {
	// The JSON names are the cluster's wire format, and must stay.
	runstate.Question
	// Registry is what a registry is asked, in place of a subject.
	Registry registry.Question `json:"Registry"`
	// Usage is what the source of usage is asked. Such a job stays in its process.
	Usage usage.Question `json:"-"`
	Pool  runstate.Pool  `json:"Pool"`
	// Lane names who answers, so that a pool can keep a slow one from taking all its workers.
	Lane string `json:"Lane"`
	// Urgent jobs go ahead of a run's queue, because a person is waiting.
	Urgent bool  `json:"Urgent"`
	Run    int64 `json:"Run"`
	// Recheck says that the run is one, and Failing that the lane's server is known to be failing.
	Recheck bool `json:"Recheck,omitempty"`
	Failing bool `json:"Failing,omitempty"`
}

// A Reply is what a job gave: a Fault, or the fields that its call fills.
type Reply struct {
	Fault *faults.Fault `json:"Fault"`
	// Records must not be modified, since a live check may share them.
	Records []catalog.Record `json:"Records"`
	// Odd counts the entries of a list that could not be read.
	Odd  int    `json:"Odd"`
	Body []byte `json:"Body"`
	// Instances are those that a global configuration holds.
	Instances []string `json:"Instances"`
	// Version and Unchanged are set by registries only.
	Version   string `json:"Version"`
	Unchanged bool   `json:"Unchanged"`
	// Usage answers the job's.
	Usage usage.Page `json:"-"`
	// Took is the call's duration, without any wait before it.
	Took time.Duration `json:"Took"`
	// Server is the Security Server of ours that was called, and Fallback says why that is not the first.
	Server   string `json:"Server,omitempty"`
	Fallback string `json:"Fallback,omitempty"`
}

// PoolOf names the pool that calls a metaservice.
func PoolOf(call catalog.Call) runstate.Pool {
	switch call {
	case catalog.ListSOAP, catalog.ListREST:
		return runstate.ListMethods
	case catalog.GetWSDL:
		return runstate.FetchWSDL
	case catalog.GetOpenAPI:
		return runstate.FetchOpenAPI
	}
	return runstate.ListClients
}

// A Caller does jobs.
type Caller struct {
	XRoad *xroad.Client
	// Own is the instance of our Security Server.
	Own        catalog.ID
	Registries []registry.Source
	// Usage is nil if usage is not read.
	Usage usagesync.Source
	Log   *slog.Logger
}

// Call makes one call, within its deadline.
func (c *Caller) Call(ctx context.Context, job Job) Reply {
	id, start := uuid.NewString(), time.Now()
	reply, err := c.dispatch(xroad.WithMessageID(ctx, id), job)
	if err != nil {
		reply = Reply{Fault: faults.FaultOf(err)}
	}
	reply.Took = time.Since(start)
	if c.Log.Enabled(ctx, slog.LevelDebug) {
		c.Log.DebugContext(ctx, "call", "run", job.Run, "call", job.Call, "subject", job.Subject,
			"message_id", id, "took", reply.Took, "error", err)
	}
	return reply
}

func (c *Caller) dispatch(ctx context.Context, job Job) (Reply, error) {
	listed := func(l xroad.Listing, err error) (Reply, error) { return Reply{Records: l.Records, Odd: l.Odd}, err }
	fetched := func(body []byte, err error) (Reply, error) { return Reply{Body: body}, err }
	via := job.Server.Server()
	switch job.Call {
	case catalog.ListClients:
		if job.Subject == c.Own {
			return listed(c.XRoad.ListClients(ctx, ""))
		}
		return listed(c.XRoad.ListClients(ctx, job.Subject.Member().Instance))
	case catalog.GlobalConf:
		conf, err := c.XRoad.GlobalConf(ctx)
		return Reply{Records: conf.Servers, Odd: conf.Odd, Instances: conf.Instances}, err
	case catalog.ListSOAP:
		return listed(c.XRoad.ListSOAP(ctx, job.Subject.Subsystem(), via))
	case catalog.ListREST:
		return listed(c.XRoad.ListREST(ctx, job.Subject.Subsystem(), via))
	case catalog.GetWSDL:
		return fetched(c.XRoad.GetWSDL(ctx, job.Subject.Service(), via))
	case catalog.GetOpenAPI:
		return fetched(c.XRoad.GetOpenAPI(ctx, job.Subject.Service(), via))
	case usage.MonitoringCall, usage.OpenDataCall:
		page, err := c.Usage.Ask(ctx, job.Usage)
		return Reply{Usage: page}, err
	}
	for _, source := range c.Registries {
		if source.Name() == job.Call {
			answer, err := source.Lookup(ctx, job.Registry)
			return Reply{Records: answer.Records, Version: answer.Version, Unchanged: answer.Unchanged}, err
		}
	}
	return Reply{}, &faults.Fault{
		Class: faults.Ours, Blame: faults.BlameUs, Cause: "the process that took the job does not have this registry set",
		Remedy: "give every member of the cluster the same --registry settings",
	}
}

// A Crew is another member of a cluster, whose workers take jobs beside our own.
type Crew struct {
	runstate.Member
	// Do has the member do a job. ok is false if the member has gone, and another must do it.
	Do func(context.Context, Job) (reply Reply, ok bool)
}
