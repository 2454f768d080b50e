package delivery

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

const (
	// maxPerMail is the most messages that one mail covers. More make another mail.
	maxPerMail = 5000
	// linger is how long a mail waits for more, so that a few edits in a row make one.
	linger = time.Second
	// maxRunWait is how long a mail waits for the end of its run.
	maxRunWait = time.Hour
	// noteWithin is how long the record of a delivery may take while xrcat stops.
	noteWithin = 20 * time.Second
)

// delays are the waits after each failure in a row. The last repeats, so no message is ever given up.
var delays = []time.Duration{
	5 * time.Second, 30 * time.Second, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour,
}

// A task is what a hook's queue calls for now: the messages to send, or else a pause.
type task struct {
	messages []webhookstate.Message
	letter   Letter
	pause    pause
}

// drain sends a hook's messages until none is due.
func (c *couriers) drain(ctx context.Context, id string) pause {
	var found []watchstate.Subscription
	err := c.readers.within(ctx, func() (err error) {
		found, err = c.Store.Subscriptions(ctx, id)
		return err
	})
	for err == nil && len(found) > 0 {
		var next task
		err = c.laneOf(found[0].Hook).within(ctx, func() (err error) {
			next, err = c.step(ctx, found[0].Hook)
			return err
		})
		if err == nil && len(next.messages) == 0 {
			return next.pause
		}
	}
	if err == nil {
		return pause{}
	}
	if ctx.Err() == nil {
		c.Log.Warn("a delivery is held up", "webhook", id, "error", err)
	}
	return pause{until: c.Store.Now().Add(c.Poll)}
}

// step does a hook's next task. It reads the hook anew, so that orders given in any process apply from the next delivery.
func (c *couriers) step(ctx context.Context, h webhookstate.Hook) (next task, err error) {
	resumes := c.mailPause()
	if h.Format == webhookstate.Mail && resumes.After(c.Store.Now()) {
		return task{pause: pause{until: resumes}}, nil
	}
	err = c.readers.within(ctx, func() (err error) {
		next, err = c.prepare(ctx, h.ID)
		return err
	})
	if err != nil || len(next.messages) == 0 {
		return next, err
	}
	return next, c.attempt(ctx, next)
}

func (c *couriers) prepare(ctx context.Context, id string) (task, error) {
	found, err := c.Store.Subscriptions(ctx, id)
	if err != nil || len(found) == 0 || found[0].Hook.Stopped {
		return task{}, err
	}
	s := found[0]
	if s.Hook.NextAttempt.After(c.Store.Now()) {
		return task{pause: pause{until: s.Hook.NextAttempt}}, nil
	}
	messages, err := c.Store.Queued(ctx, id, 1)
	if err != nil || len(messages) == 0 {
		return task{}, err
	}
	next := task{messages: messages}
	if s.Hook.Format == webhookstate.Mail && messages[0].Kind != webhookstate.Confirm {
		next, err = c.gather(ctx, s.Watch.Digest, messages[0])
	}
	if err != nil || len(next.messages) == 0 {
		return next, err
	}
	next.letter, err = c.write(ctx, s, next.messages)
	return next, err
}

// gather gives the messages that one mail covers with the first, once its run, its day or its week is over.
func (c *couriers) gather(ctx context.Context, digest watchstate.Digest, first webhookstate.Message) (task, error) {
	wait := pause{until: first.Queued.Add(linger)}
	beyond := func(m webhookstate.Message) bool { return m.Run > first.Run }
	switch {
	case digest == watchstate.Daily || digest == watchstate.Weekly:
		wait.until = digest.Due(first.Queued.In(c.Timezone))
		beyond = func(m webhookstate.Message) bool { return !m.Queued.Before(wait.until) }
	case !c.hasEnded(first.Run):
		wait = pause{until: first.Queued.Add(maxRunWait), run: first.Run}
	}
	if wait.until.After(c.Store.Now()) {
		return task{pause: wait}, nil
	}
	messages, err := c.Store.Queued(ctx, first.Hook, maxPerMail)
	end := slices.IndexFunc(messages, beyond)
	if end >= 0 {
		messages = messages[:end]
	}
	return task{messages: messages}, err
}

// attempt sends a task's letter, and stores how that went. A letter with nothing that its owner may see is passed over.
func (c *couriers) attempt(ctx context.Context, t task) error {
	h := t.letter.Hook
	if len(t.letter.Notices) == 0 {
		return c.note(ctx, t, true, func(p *webhookstate.Progress) { p.Trouble = webhookstate.Trouble{} })
	}
	sender := c.Webhooks
	if h.Format == webhookstate.Mail {
		sender = c.Mail
	}
	err := sender.Send(ctx, t.letter)
	if err != nil && ctx.Err() != nil {
		return ctx.Err() // cut short by us, which is not the receiver's failure
	}
	now := c.Store.Now()
	if err == nil {
		if h.Format == webhookstate.Mail {
			c.noteMailServer(false)
		}
		return c.note(ctx, t, true, func(p *webhookstate.Progress) {
			*p = webhookstate.Progress{Delivered: p.Delivered + 1, LastDelivered: now}
		})
	}
	trouble := c.troubleAfter(h.Trouble, err, now)
	c.Log.Warn("a delivery failed", "webhook", h.ID, "attempts", trouble.Attempts, "error", trouble.Error)
	return c.note(ctx, t, false, func(p *webhookstate.Progress) { p.Trouble = trouble })
}

// troubleAfter says what one more failure makes of a hook's trouble.
func (c *couriers) troubleAfter(before webhookstate.Trouble, err error, now time.Time) webhookstate.Trouble {
	failure := &Failure{}
	errors.As(err, &failure)
	after := webhookstate.Trouble{Stopped: failure.Gone, Error: err.Error(), Attempts: before.Attempts + 1, FailingSince: before.FailingSince}
	if before.Attempts == 0 {
		after.FailingSince = now
	}
	switch {
	case failure.ServerDown:
		after.NextAttempt = c.noteMailServer(true)
	case !failure.Gone:
		delay := delays[min(before.Attempts, len(delays)-1)]
		delay = max(delay+rand.N(delay/5), failure.RetryAfter)
		after.NextAttempt = now.Add(delay).Truncate(time.Microsecond)
	}
	return after
}

// note stores the outcome even while xrcat stops, which spares the receiver a repeat.
func (c *couriers) note(ctx context.Context, t task, done bool, edit func(*webhookstate.Progress)) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteWithin)
	defer cancel()
	return c.readers.within(ctx, func() error { return c.Store.NoteAttempt(ctx, t.messages, done, edit) })
}
