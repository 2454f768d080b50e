package actors

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/xrcat/xrcat/internal/collect/fair"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// maxLosses is how many cluster members may be lost while they hold one job. After that the job itself is suspect, and fails.
const maxLosses = 5

// The messages of a pool.
type (
	// A task gets exactly one reply, unless its context ends first.
	task struct {
		ctx    context.Context
		job    harvest.Job
		reply  chan harvest.Reply
		losses int
	}
	// An order is a task as a worker gets it, with the way to do it.
	order struct {
		*task
		do doer
	}
	// finished is how a worker hands in a reply and asks for more.
	finished struct {
		worker *actor.PID
		reply  harvest.Reply
		ok     bool
	}
	// resize gives the size of every crew, by the cluster member's id. This process's own crew has the id "".
	resize  map[string]share
	measure chan runstate.PoolMeasures
	// runBegan and runEnded bound what is measured.
	runBegan struct{}
	runEnded struct{}
)

// A doer does a job. ok is false if the cluster member that got the job has gone.
type doer func(context.Context, harvest.Job) (reply harvest.Reply, ok bool)

// A share is one crew's part of a pool.
type share struct {
	size int
	do   doer
}

// A crew is the workers of a pool that make their calls in one process.
type crew struct {
	share
	idle []*actor.PID
	busy int
}

// A pool owns a queue and workers that pull from it, so a slow job holds up none behind it.
// Protoactor's routers cannot be resized, and lose a crashed routee's mail.
type pool struct {
	name  runstate.Pool
	props *actor.Props
	queue fair.Queue[string, *task]
	crews map[string]*crew
	// held keeps each worker's task until it is answered, by the worker's id.
	held  map[string]assignment
	meter meter
}

type assignment struct {
	*task
	crew *crew
}

func newPool(name runstate.Pool, log *slog.Logger) *actor.Props {
	worker := actor.PropsFromFunc(func(c actor.Context) {
		if o, isOrder := c.Message().(order); isOrder {
			defer logPanic(log)
			reply, ok := o.do(o.ctx, o.job)
			c.Send(c.Parent(), finished{c.Self(), reply, ok})
		}
	})
	return actor.PropsFromProducer(func() actor.Actor {
		return &pool{name: name, props: worker, crews: map[string]*crew{"": {}}, held: map[string]assignment{}}
	}, actor.WithSupervisor(stopOnPanic()))
}

// stopOnPanic makes a crash a Terminated message to the parent, which knows what was lost.
func stopOnPanic() actor.SupervisorStrategy {
	return actor.NewOneForOneStrategy(0, 0, func(any) actor.Directive { return actor.StopDirective })
}

// logPanic keeps the stack, which protoactor drops.
func logPanic(log *slog.Logger) {
	if reason := recover(); reason != nil {
		log.Error("an actor crashed", "reason", reason, "stack", string(debug.Stack()))
		panic(reason)
	}
}

func (p *pool) Receive(c actor.Context) {
	switch m := c.Message().(type) {
	case *task:
		p.queue.Push(m.job.Lane, m)
	case finished:
		crew := p.answer(m)
		crew.idle = append(crew.idle, m.worker)
	case *actor.Terminated:
		if _, crashed := p.held[m.Who.Id]; crashed {
			p.answer(finished{m.Who, harvest.Reply{Fault: harvest.Crashed()}, true})
		}
	case resize:
		for id := range m {
			p.crews[id] = cmp.Or(p.crews[id], &crew{})
		}
		for id, crew := range p.crews {
			crew.share = m[id]
		}
	case runBegan:
		p.meter = meter{began: time.Now()}
	case runEnded:
		p.meter.ended = time.Now()
		for _, t := range slices.DeleteFunc(p.queue.Drain(), func(t *task) bool { return t.ctx.Err() != nil }) {
			p.queue.Push(t.job.Lane, t)
		}
	case measure:
		measures := p.meter.read()
		measures.Name, measures.Size = p.name, p.crews[""].size
		measures.Busy, measures.Queue = len(p.held), p.queue.Len()
		m <- measures
	default:
		return
	}
	p.staff(c)
	p.dispatch(c)
}

// answer passes a worker's reply on, or queues its job again, and gives the worker's crew.
func (p *pool) answer(f finished) *crew {
	a := p.held[f.worker.Id]
	delete(p.held, f.worker.Id)
	a.crew.busy--
	p.queue.Done(a.job.Lane)
	switch {
	case f.ok:
		if a.ctx.Err() == nil {
			p.meter.add(f.reply.Took)
		}
		a.reply <- f.reply
	case a.losses < maxLosses:
		a.losses++
		p.queue.Push(a.job.Lane, a.task)
	default:
		a.reply <- harvest.Reply{Fault: harvest.Crashed()}
	}
	return a.crew
}

// staff brings each crew to its size. A busy worker is never stopped: a smaller size takes
// effect as jobs end.
func (p *pool) staff(c actor.Context) {
	for id, crew := range p.crews {
		for len(crew.idle)+crew.busy < crew.size {
			crew.idle = append(crew.idle, c.Spawn(p.props))
		}
		for len(crew.idle) > 0 && len(crew.idle)+crew.busy > crew.size {
			c.Stop(crew.idle[0])
			crew.idle = crew.idle[1:]
		}
		if id != "" && crew.size == 0 && crew.busy == 0 {
			delete(p.crews, id)
		}
	}
}

// dispatch hands out the queue's jobs, each to the crew with the most idle workers.
func (p *pool) dispatch(c actor.Context) {
	for p.queue.Len() > 0 {
		best := p.crews[""]
		for _, crew := range p.crews {
			if len(crew.idle) > len(best.idle) {
				best = crew
			}
		}
		if len(best.idle) == 0 {
			return
		}
		t, _ := p.queue.Pop(nil)
		worker := best.idle[len(best.idle)-1]
		best.idle = best.idle[:len(best.idle)-1]
		best.busy++
		p.held[worker.Id] = assignment{t, best}
		c.Send(worker, order{t, best.do})
	}
}
