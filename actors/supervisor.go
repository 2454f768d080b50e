package actors

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/scheduler"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

const (
	// flushInterval is how long finished subsystems wait for others to share their transaction.
	flushInterval = 200 * time.Millisecond
	// heartbeat is how often a run's figures are stored while it has nothing else to commit.
	heartbeat = time.Second
	// No visit starts while this many records wait to be committed. Descriptions have the harvest's byte budget.
	maxPendingRecords = 1500
	// flushShare is the part of that budget at which finished visits are committed without waiting for others.
	flushShare = 8
)

// The messages of a supervisor.
type (
	tick     struct{}
	answered struct{ visit *harvest.Visit }
	learnt   struct{ update runstate.Update }
	// ended comes from a child whose work is done; apply takes in its result.
	ended struct {
		child *actor.PID
		apply func(actor.Context)
	}
)

// A supervisor leads one run: the directory first, then as many visits at a time as keep the
// pools fed, with one commit at a time beside them. Each piece of work is a child actor.
type supervisor struct {
	collector *Collector
	ctx       context.Context
	stop      func(error)
	order     runstate.Order
	run       runstate.Run
	log       *slog.Logger
	ended     chan struct{}

	harvest *harvest.Harvest
	agenda  *harvest.Agenda
	// listed are the instances whose client list came.
	listed []catalog.ID
	// children holds what to do if each one crashes, by its id.
	children map[string]func()
	spawned  int
	visits   int  // in flight
	visiting bool // from when the directory is read until the last visit has ended
	// usageDue is true once a full run's visits have ended well. The reading of usage must end by usageDeadline.
	usageDue      bool
	usageDeadline time.Time

	pending      runstate.Update // what the next commit will store
	pendingBytes int
	dirty        bool // pending is not empty
	committing   bool
	commitFailed bool // nothing more is written after that
	lastCommit   time.Time
	stopTicks    func()
}

func (s *supervisor) Receive(c actor.Context) {
	defer s.endOnPanic()
	flush := false
	switch m := c.Message().(type) {
	case *actor.Started:
		s.children, s.lastCommit = map[string]func(){}, time.Now()
		s.stopTicks = scheduler.NewTimerScheduler(c.ActorSystem().Root).SendRepeatedly(flushInterval, flushInterval, c.Self(), tick{})
		s.readDirectory(c)
	case tick:
		flush = s.dirty || time.Since(s.lastCommit) >= heartbeat
		s.report()
	case answered:
		s.queue(s.agenda.Answered(m.visit))
	case learnt:
		s.queue(m.update)
	case ended:
		delete(s.children, m.child.Id)
		m.apply(c)
	case *actor.Terminated:
		if crashed, ok := s.children[m.Who.Id]; ok {
			delete(s.children, m.Who.Id)
			crashed()
		}
	default:
		return
	}
	if s.stopTicks != nil {
		s.advance(c, flush)
	}
}

// endOnPanic ends the run if the supervisor itself crashes, since nothing else would.
func (s *supervisor) endOnPanic() {
	if reason := recover(); reason != nil {
		s.log.Error("the supervisor crashed", "reason", reason, "stack", string(debug.Stack()))
		s.abort()
		s.end()
	}
}

func (s *supervisor) end() {
	if s.stopTicks != nil {
		s.stopTicks()
		s.stopTicks = nil
		close(s.ended)
	}
}

// spawn runs work in a child. The function that work returns is run by the supervisor.
func (s *supervisor) spawn(c actor.Context, work func() func(actor.Context), crashed func()) {
	s.spawned++
	// The child stops only when told, so that Terminated cannot overtake its result.
	child, _ := c.SpawnNamed(actor.PropsFromFunc(func(child actor.Context) {
		if _, ok := child.Message().(*actor.Started); ok {
			defer logPanic(s.log)
			apply, self := work(), child.Self()
			child.Send(child.Parent(), ended{self, func(c actor.Context) { c.Stop(self); apply(c) }})
		}
	}), strconv.Itoa(s.spawned)) // a name that is new in this run cannot be refused
	s.children[child.Id] = crashed
}

// senderTo gives a function with which children send messages to the supervisor.
func senderTo(c actor.Context) func(any) {
	root, self := c.ActorSystem().Root, c.Self()
	return func(message any) { root.Send(self, message) }
}

func (s *supervisor) abort() { s.stop(harvest.Crashed()) }

// advance starts whatever can start, and ends the run when nothing is left.
func (s *supervisor) advance(c actor.Context, flush bool) {
	full := len(s.pending.Seen.Records) >= maxPendingRecords
	if s.visiting && s.ctx.Err() == nil && !full {
		// Twice the workers keeps every pool fed while some visits parse or wait to retry.
		window := 2*int(s.collector.workers.Load()) + 16
		for s.visits < window {
			visit := s.agenda.Next()
			if visit == nil {
				break
			}
			s.step(c, visit)
		}
		if s.visits == 0 {
			s.visiting = false
			s.queue(s.agenda.Close())
			if s.agenda.Outage() == nil {
				s.queue(s.harvest.Working())
				s.usageDue = s.run.Full()
			}
		}
	}
	idle := len(s.children) == 0
	switch {
	case s.committing:
	case !s.commitFailed && s.harvest != nil && (flush || full || idle && s.dirty || s.pendingBytes > s.harvest.MaxBytes/flushShare):
		s.commit(c)
	case idle && s.usageDue && s.ctx.Err() == nil:
		s.readUsage(c)
	case idle:
		s.end()
	}
}

func (s *supervisor) readDirectory(c actor.Context) {
	config, order, run := s.collector.config, s.order, s.run
	s.spawn(c, func() func(actor.Context) {
		var directory harvest.Directory
		h, err := harvest.New(s.ctx, config.Harvest, config.Store, run, s.collector.Do)
		if err == nil && order.Trigger == runstate.Recheck {
			directory, err = h.Recheck(s.ctx, order.Subsystems)
		} else if err == nil {
			directory, err = h.Directory(s.ctx)
		}
		return func(c actor.Context) {
			s.harvest = h
			s.queue(directory.Update)
			if err != nil {
				s.stop(err)
				return
			}
			s.agenda, s.visiting = directory.Agenda, true
			if order.Trigger == runstate.Recheck {
				return
			}
			s.listed, s.run.Instances = directory.Listed, directory.Instances
			s.commit(c) // commits go one at a time, so this one is first though the calls start beside it
			s.askRegistries(c, directory.Codes)
		}
	}, s.abort)
}

func (s *supervisor) step(c actor.Context, visit *harvest.Visit) {
	s.visits++
	send := senderTo(c)
	s.spawn(c, func() func(actor.Context) {
		outcome, err := s.harvest.Step(s.ctx, visit, func() { send(answered{visit}) })
		return func(actor.Context) {
			s.visits--
			var fault *faults.Fault
			if err == nil {
				s.queue(s.agenda.Stepped(visit, outcome))
				return
			}
			if errors.As(err, &fault) && s.ctx.Err() == nil {
				s.queue(s.harvest.Stopped(fault))
			}
			s.stop(err)
		}
	}, func() {
		s.visits--
		s.queue(s.agenda.Stepped(visit, s.harvest.Abandon(visit)))
	})
}

func (s *supervisor) askRegistries(c actor.Context, codes []string) {
	send := senderTo(c)
	for _, source := range s.harvest.Registries {
		s.spawn(c, func() func(actor.Context) {
			if err := s.harvest.Registry(s.ctx, source, codes, func(u runstate.Update) { send(learnt{u}) }); err != nil {
				s.stop(err)
			}
			return func(actor.Context) {}
		}, s.abort)
	}
}

// readUsage begins when all else is committed, so that no failure of it can harm the harvest.
func (s *supervisor) readUsage(c actor.Context) {
	s.usageDue = false
	s.spawn(c, func() func(actor.Context) {
		ctx, cancel := context.WithDeadline(s.ctx, s.usageDeadline)
		defer cancel()
		update := s.harvest.ReadUsage(ctx)
		return func(actor.Context) { s.queue(update) }
	}, func() { s.queue(s.harvest.UsageFailed(harvest.Crashed())) })
}

// queue adds an update to the next commit, and logs its failures and holds.
func (s *supervisor) queue(u runstate.Update) {
	s.pending.Add(u)
	s.dirty = s.dirty || !u.Empty()
	s.run.Failures += len(u.Failures)
	s.pendingBytes += u.Bytes()
	for _, hold := range u.Holds {
		if hold.Reason != runstate.Unhosted {
			s.run.Held++
			s.log.Warn("a removal is held back",
				"call", hold.Call, "subject", hold.Subject, "reason", hold.Reason, "records", len(hold.Records))
		}
	}
	for _, f := range u.Failures {
		if f.Reason != faults.BreakerIsOpen {
			s.log.Warn("a call failed", "call", f.Call, "subject", f.Subject, "cause", f.Cause, "code", f.Code, "message_id", f.MessageID)
		}
	}
}

// commit stores what is pending.
func (s *supervisor) commit(c actor.Context) {
	update, run := s.pending, s.progress()
	s.pending, s.pendingBytes = runstate.Update{}, 0
	s.dirty, s.committing = false, true
	failed := func(err error) {
		s.committing, s.commitFailed = false, true
		s.stop(err)
	}
	s.spawn(c, func() func(actor.Context) {
		// A run that is stopping still commits what is finished, but waits only lastWrite for that.
		ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx))
		defer cancel()
		defer context.AfterFunc(s.ctx, func() { time.AfterFunc(lastWrite, cancel) })()
		run.Measures.Pools, run.Measures.Limits = s.collector.Pools()
		changes, err := s.collector.config.Store.Commit(ctx, run, update)
		return func(actor.Context) {
			if err != nil {
				failed(err)
				return
			}
			s.committing, s.lastCommit = false, time.Now()
			s.run.Changes += changes
			s.harvest.Committed(update.Bytes())
		}
	}, func() { failed(harvest.Crashed()) })
}

// progress is the run as it stands, without the pools' figures.
func (s *supervisor) progress() runstate.Run {
	run := s.run
	if s.harvest != nil {
		run.Calls = s.harvest.Calls()
		run.Server, run.Fallback = s.harvest.Server()
	}
	if s.agenda != nil {
		run.Measures.Subsystems, run.Measures.Done = s.agenda.Total, s.agenda.Done
	}
	return run
}

func (s *supervisor) report() {
	if report := s.collector.config.Progress; report != nil && s.stopTicks != nil {
		report(s.progress())
	}
}

// conclusion judges the run, once the supervisor has stopped.
func (s *supervisor) conclusion() runstate.Run {
	run, err := s.progress(), context.Cause(s.ctx)
	if err == nil {
		err = s.agenda.Outage()
		run.Refreshed = s.agenda.Refreshed(s.listed)
	}
	switch {
	case errors.Is(err, errCancelled) || errors.Is(err, errShutdown):
		run.Status = runstate.Interrupted
	case err != nil:
		run.Status = runstate.Failed
	case run.Failures+run.Held > 0:
		run.Status = runstate.Partial
	default:
		run.Status = runstate.OK
	}
	var fault *faults.Fault
	if errors.As(err, &fault) && fault.Remedy != "" {
		run.Error = err.Error() + ". " + fault.Remedy
	} else if err != nil {
		run.Error = err.Error()
	}
	return run
}
