package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

// reminders are how many days before a sunset its watchers are told again.
var reminders = []int{0, 1, 7, 30, 90}

// lastReminderDays is how long after a sunset its last reminder is still worth sending, as after an outage.
const lastReminderDays = 7

// endings says how receivers are told that a condition is over. Other conditions end in silence.
var endings = map[webhookstate.Kind]webhookstate.Kind{webhookstate.Failing: webhookstate.Recovered, webhookstate.Stale: webhookstate.Fresh}

// alertState is what the dispatcher knew when it last looked for conditions. While that holds, there is nothing new to find.
type alertState struct {
	looked        time.Time
	run, revision int64
	day           string
	stale         []catalog.ID
	wantsStale    bool

	sunsets     []catalog.Record
	sunsetsRead bool
}

// alert tells watches of the lasting conditions that have begun or ended: sunsets, failures, stale runs and held removals.
func (d *dispatcher) alert(ctx context.Context, position webhookstate.Position, endedRun int64) error {
	last := &d.alerts
	quiet := endedRun == last.run && last.sunsetsRead
	if quiet && time.Since(last.looked) < d.Poll/2 { // a burst of new watches is looked at once
		return nil
	}
	last.looked = time.Now()
	if err := d.refresh(ctx, position.Revision, position.Learnt); err != nil {
		return err
	}
	if position.Revision != last.revision {
		last.wantsStale = len(d.index.asking(watchstate.Stale)) > 0
	}
	stale, err := d.staleInstances(ctx)
	if err != nil {
		return err
	}
	today := d.Store.Now().In(d.Timezone).Format(time.DateOnly)
	if quiet && position.Revision == last.revision && today == last.day && slices.Equal(stale, last.stale) {
		return nil
	}
	if err := d.tell(ctx, position, endedRun, today, stale); err != nil {
		last.day = "" // so that the next round looks again
		return err
	}
	last.run = endedRun
	last.revision = position.Revision
	last.day = today
	last.stale = stale
	return nil
}

// staleInstances gives the instances without a recent good run, or the empty identifier if no run has ever been made.
func (d *dispatcher) staleInstances(ctx context.Context) (stale []catalog.ID, err error) {
	if !d.alerts.wantsStale {
		return nil, nil
	}
	freshness, err := d.Store.Freshness(ctx, d.StaleAfter)
	if err != nil {
		return nil, err
	}
	collected := slices.DeleteFunc(freshness.Instances, func(i runstate.InstanceStatus) bool { return i.SetAside })
	for _, instance := range collected {
		if instance.Stale {
			stale = append(stale, instance.Instance)
		}
	}
	if freshness.Stale && len(collected) == 0 {
		stale = []catalog.ID{""}
	}
	return stale, nil
}

// conditions are those that hold now, in the order that they were found, with the hooks to tell of each.
type conditions struct {
	// holding has each condition as a topic without a hook.
	holding  map[webhookstate.Topic]bool
	messages []webhookstate.Message
}

func (c *conditions) add(topic webhookstate.Topic, found matches) {
	if c.holding[topic] {
		return
	}
	c.holding[topic] = true
	for _, m := range found {
		c.messages = append(c.messages, m.message)
	}
}

// tell queues the differences between the conditions that hold and those that receivers have been told of.
func (d *dispatcher) tell(ctx context.Context, position webhookstate.Position, run int64, today string, stale []catalog.ID) error {
	now := conditions{holding: map[webhookstate.Topic]bool{}}
	if err := d.findSunsets(ctx, &now, today); err != nil {
		return err
	}
	if err := d.findFailures(ctx, &now); err != nil {
		return err
	}
	if err := d.findHolds(ctx, &now); err != nil {
		return err
	}
	for _, instance := range stale {
		d.addForAdministrators(&now, webhookstate.Topic{Kind: webhookstate.Stale, Subject: instance}, watchstate.Stale)
	}
	told, err := d.Store.Told(ctx)
	if err != nil {
		return err
	}
	batch := now.differences(told)
	if len(batch.Told)+len(batch.Ended) == 0 {
		return nil
	}
	batch.From = position
	batch.To = position.Cursor.Seq
	batch.Learnt = position.Learnt
	return d.enqueue(ctx, batch, run)
}

func (c *conditions) differences(told []webhookstate.Topic) (batch webhookstate.Batch) {
	// outdated begins as all that was told, and ends as what is no longer to be told.
	outdated := map[webhookstate.Topic]bool{}
	for _, topic := range told {
		outdated[topic] = true
	}
	for _, message := range c.messages {
		if !outdated[message.Topic] {
			batch.Messages = append(batch.Messages, message)
			batch.Told = append(batch.Told, message.Topic)
		}
		delete(outdated, message.Topic)
	}
	for _, topic := range told {
		if !outdated[topic] {
			continue
		}
		batch.Ended = append(batch.Ended, topic)
		condition := topic
		condition.Hook = ""
		// A condition that still holds has only left the watch, which is no good news to tell.
		if ending, ok := endings[topic.Kind]; ok && !c.holding[condition] {
			topic.Kind = ending
			batch.Messages = append(batch.Messages, webhookstate.Message{Topic: topic})
		}
	}
	return batch
}

func (d *dispatcher) findSunsets(ctx context.Context, now *conditions, today string) error {
	if !d.alerts.sunsetsRead {
		sunsets, err := d.Store.Sunsets(ctx)
		if err != nil {
			return err
		}
		d.alerts.sunsets = sunsets
		d.alerts.sunsetsRead = true
	}
	for _, r := range d.alerts.sunsets {
		due := reminderDue(r.Annotations.Sunset, today)
		// On the day of an edit, and before it, the entry of the log has told the watchers.
		if due > r.Annotations.Changed.In(d.Timezone).Format(time.DateOnly) {
			topic := webhookstate.Topic{Kind: webhookstate.Sunset, Subject: r.ID, Detail: due}
			now.add(topic, d.index.concerning(topic, ""))
		}
	}
	return nil
}

// reminderDue gives the day of the latest reminder of a sunset that is due by today, or nothing. Days compare as text.
func reminderDue(sunset, today string) string {
	day, err := time.Parse(time.DateOnly, sunset)
	if err != nil || today > day.AddDate(0, 0, lastReminderDays).Format(time.DateOnly) {
		return ""
	}
	for _, daysBefore := range reminders {
		due := day.AddDate(0, 0, -daysBefore).Format(time.DateOnly)
		if due <= today {
			return due
		}
	}
	return ""
}

func (d *dispatcher) findFailures(ctx context.Context, now *conditions) error {
	if len(d.index.watches) == 0 {
		return nil
	}
	failures, err := d.Store.Failures(ctx, queries.FailureQuery{})
	for _, failure := range failures {
		if stopsCollecting(failure) {
			topic := webhookstate.Topic{Kind: webhookstate.Failing, Subject: failure.Subject}
			now.add(topic, d.index.concerning(topic, watchstate.Failures))
		}
	}
	return err
}

// stopsCollecting reports whether a failure keeps a provider's record out of date. That of one server among several does not.
func stopsCollecting(f runstate.Failure) bool {
	kind := f.Subject.Kind()
	return f.Server == "" && (kind == catalog.KindSubsystem || kind == catalog.KindService)
}

func (d *dispatcher) findHolds(ctx context.Context, now *conditions) error {
	if len(d.index.watches) == 0 {
		return nil
	}
	holds, err := d.Store.Holds(ctx)
	for _, hold := range holds {
		switch hold.State() {
		case runstate.HoldConfirmed, runstate.HoldRejected: // an administrator has seen it
		case runstate.AwaitsGrace:
			topic := webhookstate.Topic{Kind: webhookstate.Failing, Subject: hold.Subject}
			now.add(topic, d.index.concerning(topic, watchstate.Failures))
		case runstate.AwaitsRuns:
			d.addForAdministrators(now, webhookstate.Topic{Kind: webhookstate.Held, Subject: hold.Subject, Detail: hold.Token}, watchstate.Holds)
		}
	}
	return err
}

// addForAdministrators adds a condition of xrcat itself, which a watch hears of whatever it covers.
func (d *dispatcher) addForAdministrators(now *conditions, topic webhookstate.Topic, alert watchstate.Alert) {
	found := matches{}
	for _, s := range d.index.asking(alert) {
		found.add(interest{Subscription: s}, webhookstate.Message{Topic: topic})
	}
	now.add(topic, found)
}
