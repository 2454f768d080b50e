package replicator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/syncstate"
)

// A Store keeps what the replicator remembers between polls.
type Store interface {
	ReplicationPlace(ctx context.Context, pair string) (syncstate.Place, error)
	ReplicationEntries(ctx context.Context, pair string, q syncstate.Query) ([]syncstate.Entry, error)
	SaveReplication(ctx context.Context, pair string, u syncstate.Update) error
	Lock(ctx context.Context, name string) (held context.Context, release func(), err error)
	Now() time.Time
}

// A Pair is two ends to keep in step. It is not for concurrent use.
type Pair struct {
	// Name is shown to people. ID names the pair in the store, and can be used in a file name.
	Name, ID string
	Ends     [2]End
	// Translations all apply, in order. With none, the ends share everything.
	Translations []Translation
	// Prefer is the side that wins if both ends changed the same field, unless the other end refuses its value.
	Prefer Side
	// FromNow makes the first poll copy nothing, so that only later changes are replicated.
	FromNow bool
	// DryRun makes a poll list its writes instead of making them. It writes nothing to the store either.
	DryRun bool
	Store  Store
	Log    *slog.Logger
	// Progress, if set, is told how many of a poll's items have been looked at.
	Progress func(done, total int)

	// resumed is false until a poll has succeeded. Until then every waiting item is tried, whatever its backoff.
	resumed bool
}

// A Report says what one poll did.
type Report struct {
	Pair    string    `json:"pair"`
	Started time.Time `json:"started"`
	// Compared counts the items that were read at both ends.
	Compared int   `json:"compared"`
	Left     Tally `json:"left"`
	Right    Tally `json:"right"`
	// Waiting counts the items to be tried again, and Failures gives the first few.
	Waiting  int       `json:"waiting"`
	Failures []Failure `json:"failures,omitempty"`
	// Warnings say what an end left out of the writes that it made. Each is given once.
	Warnings []string `json:"warnings,omitempty"`
	// Planned lists the writes of a dry run.
	Planned []Step `json:"planned,omitempty"`
	// Error says why the poll could not finish.
	Error string `json:"error,omitempty"`
}

// A Tally counts what was done to one end.
type Tally struct {
	Written int `json:"written"`
	// Refused and Conflicts count this end's values that were replaced, each with a notice.
	Refused   int `json:"refused"`
	Conflicts int `json:"conflicts"`
}

// A Failure is an item on which the ends do not agree yet.
type Failure struct {
	Key   Key    `json:"id"`
	Error string `json:"error"`
}

// A Step is a write that a dry run left out.
type Step struct {
	To  Side `json:"to"`
	Key Key  `json:"id"`
	// Op is create, change, remove or restore.
	Op     string   `json:"op"`
	Fields []string `json:"fields,omitempty"`
}

// Tally gives a side's counts.
func (r *Report) Tally(s Side) *Tally { return [2]*Tally{&r.Left, &r.Right}[s] }

// Poll asks both ends what changed, and brings them into step. It is safe to interrupt at any point, because the
// positions move only once every item is settled or stored for a retry.
func (p *Pair) Poll(ctx context.Context) (Report, error) {
	run := &poll{Pair: p, report: Report{Pair: p.Name, Started: p.Store.Now()}, work: map[Key]*task{}}
	err := run.locked(ctx)
	if err != nil {
		run.report.Error = err.Error()
	} else {
		p.resumed = true
	}
	return run.report, err
}

// Run polls until the context ends, with a pause after each poll. It passes every report to seen.
func (p *Pair) Run(ctx context.Context, pause time.Duration, seen func(Report)) {
	for {
		report, _ := p.Poll(ctx) // the report holds the error
		if ctx.Err() != nil {
			return
		}
		seen(report)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// A poll is the state of one call of Poll.
type poll struct {
	*Pair
	report Report
	work   map[Key]*task
	// reset marks an end that answered ErrGone.
	reset [2]bool
}

// A task is an item that a poll has to look at.
type task struct {
	breaking [2]bool
	refused  map[offer]string
	// read is true once this poll has compared the item.
	read bool
}

// locked takes the pair's lock and makes the poll.
func (p *poll) locked(ctx context.Context) error {
	if !p.DryRun {
		held, release, err := p.Store.Lock(ctx, "replicate-"+p.ID)
		if err != nil {
			return fmt.Errorf("only one process at a time can replicate a pair: %w", err)
		}
		defer release()
		ctx = held
	}
	place, err := p.Store.ReplicationPlace(ctx, p.ID)
	if err != nil {
		return err
	}
	next := syncstate.Place{Started: true}
	for _, s := range sides {
		since := Position(place.Positions[s])
		if p.FromNow && !place.Started {
			since = Now
		}
		changes, err := p.changes(ctx, s, since)
		if err != nil {
			return err
		}
		if err := p.gather(ctx, s, changes); err != nil {
			return err
		}
		next.Positions[s] = string(changes.Position)
	}
	if err := p.gatherWaiting(ctx); err != nil {
		return err
	}
	if err := p.settle(ctx); err != nil || p.DryRun {
		return err
	}
	if next != place {
		if err := p.Store.SaveReplication(ctx, p.ID, syncstate.Update{Place: &next}); err != nil {
			return err
		}
	}
	return p.countWaiting(ctx)
}

func (p *poll) changes(ctx context.Context, s Side, since Position) (Changes, error) {
	changes, err := p.Ends[s].Changes(ctx, since)
	if errors.Is(err, ErrGone) && since != Start {
		p.Log.Warn("an end no longer knows our position: comparing everything", "pair", p.Name, "end", s)
		p.reset[s] = true
		since = Start
		changes, err = p.Ends[s].Changes(ctx, since)
	}
	changes.Whole = changes.Whole || since == Start
	return changes, endError(s, err)
}

func endError(s Side, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s end: %w", s, err)
}

// gather makes a task of each item that changed at an end. It skips the changes that our own writes caused.
func (p *poll) gather(ctx context.Context, s Side, changes Changes) error {
	refs := map[Key]Ref{}
	for _, ref := range changes.Refs {
		ref.Breaking = ref.Breaking || refs[ref.Key].Breaking
		refs[ref.Key] = ref
	}
	var query syncstate.Query
	if !changes.Whole {
		for key := range refs {
			query.Keys = append(query.Keys, string(key))
		}
		if len(refs) == 0 {
			return nil
		}
	}
	entries, err := p.Store.ReplicationEntries(ctx, p.ID, query)
	for _, entry := range entries {
		ref, listed := refs[Key(entry.Key)]
		switch {
		case !listed:
			p.add(Key(entry.Key))
		case ref.Version != "" && ref.Version == entry.Versions[s] && !p.reset[s]:
			delete(refs, ref.Key)
		}
	}
	for key, ref := range refs {
		p.add(key)
		if p.work[key] != nil {
			p.work[key].breaking[s] = ref.Breaking
		}
	}
	return err
}

// add makes a task of an item, and reports whether it did. It does not if the item has one, or is not replicated.
func (p *poll) add(key Key) bool {
	if p.work[key] != nil || slices.ContainsFunc(p.Translations, func(t Translation) bool { return !t.Covers(key) }) {
		return false
	}
	p.work[key] = &task{}
	return true
}

func (p *poll) gatherWaiting(ctx context.Context) error {
	entries, err := p.Store.ReplicationEntries(ctx, p.ID, syncstate.Query{Open: true})
	for _, entry := range entries {
		if !p.resumed || !entry.Open.Due.After(p.report.Started) {
			p.add(Key(entry.Key))
		}
	}
	return err
}

func (p *poll) countWaiting(ctx context.Context) error {
	const shown = 20
	entries, err := p.Store.ReplicationEntries(ctx, p.ID, syncstate.Query{Open: true})
	slices.SortFunc(entries, func(a, b syncstate.Entry) int { return strings.Compare(a.Key, b.Key) })
	p.report.Waiting = len(entries)
	for _, entry := range entries[:min(len(entries), shown)] {
		p.report.Failures = append(p.report.Failures, Failure{Key(entry.Key), cmp.Or(entry.Open.Error, ErrStale.Error())})
	}
	return err
}
