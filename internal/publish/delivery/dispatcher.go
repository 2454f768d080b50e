package delivery

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
)

const (
	// pageSize and maxBatch bound the entries and the messages of one transaction, which all other writers wait for.
	pageSize = 500
	maxBatch = 10000
	// runPoll is how soon the end of a run is noticed, while mails wait for it.
	runPoll = 500 * time.Millisecond
	// never is a revision that the store does not give.
	never = -1
)

var errNoHooks = errors.New("there is no hook")

// A dispatcher is the one reader of the log. It queues a message for each hook that an entry concerns.
type dispatcher struct {
	*Service
	couriers *couriers

	// subscriptions and index are as of the revision indexed, and of what was known of calls at learnt.
	subscriptions []watchstate.Subscription
	calls         usageOf
	index         *index
	indexed       int64
	learnt        time.Time

	// surveyed is the revision at which the couriers were last told of all queues.
	surveyed int64
	alerts   alertState
}

func newDispatcher(s *Service, couriers *couriers) *dispatcher {
	return &dispatcher{Service: s, couriers: couriers, indexed: never, surveyed: never}
}

// run works until ctx ends or no hook is left.
func (d *dispatcher) run(ctx context.Context) {
	trouble := troubleLog{log: d.Log}
	for ctx.Err() == nil {
		position, caughtUp, err := d.round(ctx)
		switch {
		case errors.Is(err, errNoHooks):
			return
		case errors.Is(err, errkind.ErrStale): // a hook was moved meanwhile
			continue
		case err != nil:
			d.rest(ctx, d.Poll)
		case caughtUp:
			d.await(ctx, position)
		}
		trouble.note(ctx, err)
	}
}

// await rests until the log has news, and otherwise until the next poll.
func (d *dispatcher) await(ctx context.Context, position webhookstate.Position) {
	var waiter sync.WaitGroup
	defer waiter.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	waiter.Go(func() {
		d.Store.Await(ctx, position.Cursor)
		stop()
	})
	if position.Running {
		d.rest(ctx, min(d.Poll, runPoll))
	} else {
		d.rest(ctx, d.Poll)
	}
}

// round matches one page of the log. If there is none, it looks for conditions to tell of.
func (d *dispatcher) round(ctx context.Context) (position webhookstate.Position, caughtUp bool, err error) {
	position, err = d.Store.DeliveryPosition(ctx)
	if err != nil {
		return position, false, err
	}
	if err := d.survey(ctx, position.Revision); err != nil {
		return position, false, err
	}
	if position.LastLearnt.After(position.Learnt) {
		return position, false, d.matchLate(ctx, position)
	}
	page, err := d.Store.Changes(ctx, position.Cursor, queries.Filter{}, pageSize)
	if err != nil {
		return position, false, err
	}
	if len(page.Changes) > 0 {
		return position, false, d.matchPage(ctx, position, page.Changes)
	}
	// The run's state was read before the log, so all that an ended run found is queued by now.
	ended := position.Run
	if position.Running {
		ended--
	}
	if err := d.alert(ctx, position, ended); err != nil {
		return position, false, err
	}
	d.couriers.runEnded(ended)
	return position, true, nil
}

// survey tells the couriers of every queue, at the start and whenever hooks have been changed.
func (d *dispatcher) survey(ctx context.Context, revision int64) error {
	if revision == d.surveyed {
		return nil
	}
	backlog, err := d.Store.Backlog(ctx)
	if err != nil {
		return err
	}
	if len(backlog) == 0 {
		return errNoHooks
	}
	d.couriers.review(backlog)
	d.surveyed = revision
	return nil
}

func (d *dispatcher) matchPage(ctx context.Context, from webhookstate.Position, changes []catalog.Change) error {
	// The hooks are read after the page. One that is added later starts after these entries, so none is missed.
	now, err := d.Store.DeliveryPosition(ctx)
	if err != nil {
		return err
	}
	// A consumer may have been calling a service before the catalogue had it.
	newServices := slices.ContainsFunc(changes, func(c catalog.Change) bool { return c.Op == catalog.Created })
	if newServices && len(d.calls) > 0 {
		d.indexed = never
	}
	if err := d.refresh(ctx, now.Revision, from.Learnt); err != nil {
		return err
	}
	batch := webhookstate.Batch{From: from, Learnt: from.Learnt}
	for _, change := range changes {
		found, err := d.match(ctx, change)
		if err != nil {
			return err
		}
		for _, m := range found {
			if change.Seq > m.Hook.Matched {
				batch.Messages = append(batch.Messages, m.message)
			}
		}
		if change.Data.Annotations.Sunset != "" || annotation.Deprecates(change) {
			d.alerts.sunsetsRead = false
		}
		batch.To = change.Seq
		if len(batch.Messages) >= maxBatch {
			break
		}
	}
	return d.enqueue(ctx, batch, now.Run)
}

// match finds the hooks that an entry concerns. A description's own deprecation reaches watches of any level.
func (d *dispatcher) match(ctx context.Context, change catalog.Change) (matches, error) {
	mayDeprecate := change.Data.Type == catalog.OpenAPI && slices.Contains(change.Fields, "description")
	if !mayDeprecate || !d.index.belowLevel(change) {
		return d.index.match(change, false), nil
	}
	findings, err := d.Judge.Explain(ctx, change)
	deprecates := slices.ContainsFunc(findings, func(f verdict.Finding) bool { return strings.HasPrefix(f.Rule, "endpoint-deprecated") })
	return d.index.match(change, deprecates), err
}

// refresh brings the index up to a revision of the hooks, and to what was known of calls at a time.
func (d *dispatcher) refresh(ctx context.Context, revision int64, learnt time.Time) error {
	if revision == d.indexed && learnt.Equal(d.learnt) {
		return nil
	}
	subscriptions, err := d.Store.Subscriptions(ctx)
	if err != nil {
		return err
	}
	calls := usageOf{}
	for _, s := range subscriptions {
		for _, consumer := range consumersOf(s) {
			if _, known := calls[consumer]; known {
				continue
			}
			calls[consumer], err = d.Store.UsedServices(ctx, []catalog.ID{consumer})
			if err != nil {
				return err
			}
		}
	}
	d.subscriptions = subscriptions
	d.calls = calls
	d.index = newIndex(subscriptions, calls, learnt, d.Previews)
	d.indexed = revision
	d.learnt = learnt
	return nil
}

// matchLate makes up for usage that was read after the changes. It queues the entries that matching has
// passed, for the hooks that they concern only now that more is known of who calls what.
func (d *dispatcher) matchLate(ctx context.Context, position webhookstate.Position) error {
	if err := d.refresh(ctx, position.Revision, position.LastLearnt); err != nil {
		return err
	}
	changes, err := d.entriesOfNewlyUsed(ctx, position.Learnt)
	if err != nil {
		return err
	}
	earlier := newIndex(d.subscriptions, d.calls, position.Learnt, d.Previews)
	batch := webhookstate.Batch{From: position, To: position.Cursor.Seq, Learnt: position.LastLearnt}
	for _, change := range changes {
		had := earlier.match(change, false)
		for id, m := range d.index.match(change, false) {
			_, queued := had[id]
			passed := change.Seq <= max(position.Cursor.Seq, m.Hook.Matched)
			if !queued && passed && change.Time.After(m.Hook.Created) {
				batch.Messages = append(batch.Messages, m.message)
			}
		}
	}
	return d.enqueue(ctx, batch, position.Run)
}

// entriesOfNewlyUsed gives, in order, the recent entries of the services that a consumer was found to call after a time.
func (d *dispatcher) entriesOfNewlyUsed(ctx context.Context, after time.Time) ([]catalog.Change, error) {
	oldest := map[catalog.ID]time.Time{}
	for _, calls := range d.calls {
		for _, used := range calls {
			from, known := oldest[used.Service]
			if used.Learnt.After(after) && (!known || used.From.Before(from)) {
				oldest[used.Service] = used.From
			}
		}
	}
	if len(oldest) == 0 {
		return nil, nil
	}
	first := slices.MinFunc(slices.Collect(maps.Values(oldest)), time.Time.Compare)
	start, err := d.Store.Since(ctx, first.Format(time.RFC3339))
	if err != nil {
		return nil, err
	}
	var changes []catalog.Change
	for services := range slices.Chunk(slices.Collect(maps.Keys(oldest)), queries.MaxNamed) {
		for page := (queries.Page{Cursor: start, More: true}); page.More; {
			page, err = d.Store.Changes(ctx, page.Cursor, queries.Filter{IDs: services}, pageSize)
			if err != nil {
				return nil, err
			}
			changes = append(changes, page.Changes...)
		}
	}
	slices.SortFunc(changes, func(a, b catalog.Change) int { return int(a.Seq - b.Seq) })
	return slices.DeleteFunc(changes, func(c catalog.Change) bool { return c.Time.Before(oldest[c.ID]) }), nil
}

// enqueue stores a batch as found by a run, and wakes the couriers of its hooks.
func (d *dispatcher) enqueue(ctx context.Context, batch webhookstate.Batch, run int64) error {
	for i := range batch.Messages {
		batch.Messages[i].Run = run
	}
	if err := d.Store.Enqueue(ctx, batch); err != nil {
		return err
	}
	d.couriers.wake(batch.Messages)
	return nil
}
