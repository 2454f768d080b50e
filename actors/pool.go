package actors

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/xrcat/xrcat/internal/fair"
	"github.com/xrcat/xrcat/internal/harvest"
	"github.com/xrcat/xrcat/internal/ops"
)

// The messages of a pool.
type (
	// A task gets exactly one reply, unless its context ends first.
	task struct {
		ctx   context.Context
		job   harvest.Job
		reply chan harvest.Reply
	}
	// finished is how a worker hands in a reply and asks for more.
	finished struct {
		worker *actor.PID
		reply  harvest.Reply
	}
	resize  struct{ size int }
	measure struct{}
	// runBegan and runEnded bound what is measured.
	runBegan struct{}
	runEnded struct{}
)

// A pool owns a queue and workers that pull from it, so a slow job holds up none behind it.
// Protoactor's routers cannot be resized, and lose a crashed routee's mail.
type pool struct {
	name  ops.Pool
	props *actor.Props
	size  int
	queue fair.Queue[string, *task]
	idle  []*actor.PID
	// busy holds each worker's task until it is answered, by the worker's id.
	busy  map[string]*task
	meter meter
}

func newPool(name ops.Pool, call func(context.Context, harvest.Job) harvest.Reply, log *slog.Logger) *actor.Props {
	worker := actor.PropsFromFunc(func(c actor.Context) {
		if t, ok := c.Message().(*task); ok {
			defer logPanic(log)
			c.Send(c.Parent(), finished{c.Self(), call(t.ctx, t.job)})
		}
	})
	return actor.PropsFromProducer(func() actor.Actor {
		return &pool{name: name, props: worker, busy: map[string]*task{}}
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
		p.answer(m.worker, m.reply)
		p.idle = append(p.idle, m.worker)
	case *actor.Terminated:
		p.answer(m.Who, harvest.Reply{Fault: harvest.Crashed()})
	case resize:
		p.size = m.size
	case runBegan:
		p.meter = meter{began: time.Now()}
	case runEnded:
		p.meter.ended = time.Now()
		for _, t := range slices.DeleteFunc(p.queue.Drain(), func(t *task) bool { return t.ctx.Err() != nil }) {
			p.queue.Push(t.job.Lane, t)
		}
	case measure:
		measures := p.meter.read()
		measures.Name, measures.Size, measures.Busy, measures.Queue = p.name, p.size, len(p.busy), p.queue.Len()
		c.Respond(measures)
	default:
		return
	}
	p.balance(c)
}

func (p *pool) answer(worker *actor.PID, reply harvest.Reply) {
	t, held := p.busy[worker.Id]
	if !held {
		return
	}
	delete(p.busy, worker.Id)
	p.queue.Done(t.job.Lane)
	if t.ctx.Err() == nil {
		p.meter.add(reply.Took)
	}
	t.reply <- reply
}

// balance brings the workers to the pool's size and gives the idle ones work. A busy worker
// is never stopped: a smaller size takes effect as jobs end.
func (p *pool) balance(c actor.Context) {
	for len(p.idle)+len(p.busy) < p.size {
		p.idle = append(p.idle, c.Spawn(p.props))
	}
	for len(p.idle) > 0 {
		worker := p.idle[len(p.idle)-1]
		if len(p.idle)+len(p.busy) > p.size {
			c.Stop(worker)
		} else if t, ok := p.queue.Pop(nil); ok {
			p.busy[worker.Id] = t
			c.Send(worker, t)
		} else {
			return
		}
		p.idle = p.idle[:len(p.idle)-1]
	}
}
