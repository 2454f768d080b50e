package replicator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/syncstate"
)

// maxRounds leaves room for several refusals of one item, and for a few writes that collide with an edit.
const maxRounds = 8

// A round is one pass over the items on which the ends do not agree yet.
type round struct {
	// removals are made after all other writes, children first.
	removals  []Key
	unsettled []Key
	// again is true if another round can get further.
	again bool
}

// settle brings the poll's items into step, in as many rounds as that takes.
func (p *poll) settle(ctx context.Context) error {
	keys := slices.Sorted(maps.Keys(p.work))
	for i := 0; i < maxRounds && len(keys) > 0; i++ {
		var r round
		for batch := range slices.Chunk(keys, BatchSize) {
			if err := p.batch(ctx, &r, batch, false); err != nil {
				return err
			}
		}
		slices.Sort(r.removals)
		slices.Reverse(r.removals)
		for batch := range slices.Chunk(r.removals, BatchSize) {
			if err := p.batch(ctx, &r, batch, true); err != nil {
				return err
			}
		}
		keys = slices.Sorted(slices.Values(r.unsettled))
		if !r.again {
			break
		}
	}
	return nil
}

// batch reads some items at both ends and plans the writes. It stores what it is about to write, writes, and stores the
// results.
func (p *poll) batch(ctx context.Context, r *round, keys []Key, removing bool) error {
	merges, err := p.read(ctx, keys)
	if err != nil {
		return err
	}
	slices.SortFunc(merges, func(a, b *merge) int { return strings.Compare(a.entry.Key, b.entry.Key) })
	if removing {
		slices.Reverse(merges)
	}
	var intents syncstate.Update
	merges = slices.DeleteFunc(merges, func(m *merge) bool {
		m.plan(p.Prefer)
		if !removing && (m.removes(Left) || m.removes(Right)) {
			r.removals = append(r.removals, Key(m.entry.Key))
			return true
		}
		m.noteSending()
		if m.writes != [2]*Write{} {
			intents.Entries = append(intents.Entries, m.entry)
		}
		return false
	})
	if p.DryRun {
		p.list(merges)
	} else if err := p.write(ctx, r, merges, intents); err != nil {
		return err
	}
	for _, m := range merges {
		t := p.work[Key(m.entry.Key)]
		if !t.read {
			t.read = true
			p.report.Compared++
		}
	}
	if p.Progress != nil {
		p.Progress(p.report.Compared, len(p.work))
	}
	return nil
}

// read returns the items as they are now at both ends, and any parents that must be created before them.
func (p *poll) read(ctx context.Context, keys []Key) ([]*merge, error) {
	merges := make(map[Key]*merge, len(keys))
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = string(key)
		merges[key] = &merge{entry: syncstate.Entry{Key: string(key)}}
	}
	entries, err := p.Store.ReplicationEntries(ctx, p.ID, syncstate.Query{Keys: names})
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		merges[Key(entry.Key)].entry = entry
	}
	for _, s := range sides {
		items, err := p.Ends[s].Get(ctx, keys)
		if err != nil {
			return nil, endError(s, err)
		}
		for _, item := range items {
			for _, t := range p.Translations {
				item.Fields = t.Narrow(item)
			}
			if m := merges[item.Key]; m != nil {
				m.items[s] = &item
			}
		}
	}
	var parents []Key
	for key, m := range merges {
		p.prepare(m, p.work[key])
		for _, s := range sides {
			if m.live(s) && !m.live(s.other()) && m.items[s].Parent != "" && p.add(m.items[s].Parent) {
				parents = append(parents, m.items[s].Parent)
			}
		}
	}
	var above []*merge
	if len(parents) > 0 {
		above, err = p.read(ctx, parents)
	}
	return slices.AppendSeq(above, maps.Values(merges)), err
}

// prepare brings an entry up to date with what has happened since it was stored.
func (p *poll) prepare(m *merge, t *task) {
	if m.entry.Agreed == nil {
		m.entry.Agreed = syncstate.Hashes{}
	}
	m.entry.Open = cmp.Or(m.entry.Open, &syncstate.Open{})
	m.refused = t.refused
	m.entry.Open.Due = time.Time{}
	for _, s := range sides {
		m.resolveLostWrite(s)
		m.noteBreaking(s, t.breaking[s] && !t.read)
		m.entry.Versions[s] = m.version(s)
	}
	if t.read {
		return
	}
	m.entry.Open.Attempts++
	for _, s := range sides {
		if p.reset[s] {
			m.distrust(s)
		}
	}
}

func (p *poll) write(ctx context.Context, r *round, merges []*merge, intents syncstate.Update) error {
	if len(intents.Entries) > 0 {
		if err := p.Store.SaveReplication(ctx, p.ID, intents); err != nil {
			return err
		}
	}
	for _, s := range sides {
		pending := slices.DeleteFunc(slices.Clone(merges), func(m *merge) bool { return m.writes[s] == nil })
		for batch := range slices.Chunk(pending, BatchSize) {
			if err := p.apply(ctx, s, batch); err != nil {
				return endError(s, err)
			}
		}
	}
	var update syncstate.Update
	for _, m := range merges {
		open := m.entry.Open
		switch {
		case m.err != nil || m.more:
			open.Error = ""
			if m.err != nil {
				open.Error = m.err.Error()
				open.Due = p.report.Started.Add(backoff(open.Attempts))
			}
			r.unsettled = append(r.unsettled, Key(m.entry.Key))
			r.again = r.again || m.more
		case m.writes == [2]*Write{} && (m.items[Left] == nil || m.items[Right] == nil):
			update.Forget = append(update.Forget, m.entry.Key)
			continue
		default:
			m.entry.Open = nil
		}
		update.Entries = append(update.Entries, m.entry)
	}
	return p.Store.SaveReplication(ctx, p.ID, update)
}

// backoff is the wait before an item is tried again. There is none after the first failure. After that it doubles, from
// a minute to an hour.
func backoff(attempts int) time.Duration {
	if attempts < 2 {
		return 0
	}
	return min(time.Minute<<min(attempts-2, 6), time.Hour)
}

func (p *poll) apply(ctx context.Context, s Side, merges []*merge) error {
	writes := make([]Write, len(merges))
	for i, m := range merges {
		writes[i] = *m.writes[s]
	}
	results, err := p.Ends[s].Apply(ctx, writes, p.Ends[s.other()])
	if err != nil {
		return err
	}
	if len(results) != len(writes) {
		return fmt.Errorf("%d results for %d writes", len(results), len(writes))
	}
	for i, result := range results {
		m := merges[i]
		switch {
		case errors.Is(result.Err, ErrStale):
			m.entry.Open.Sent[s] = nil
			m.more = true
		case result.Err != nil:
			m.err = endError(s, result.Err)
		case len(result.Refused) > 0:
			t := p.work[writes[i].Key]
			if t.refused == nil {
				t.refused = map[offer]string{}
				m.refused = t.refused
			}
			m.noteRefused(s, result.Refused)
		default:
			m.noteWritten(s, result.Version)
			p.count(s, writes[i])
			p.warn(s, result.Warning)
		}
	}
	return nil
}

func (p *poll) warn(s Side, warning string) {
	if warning == "" || slices.Contains(p.report.Warnings, warning) {
		return
	}
	p.report.Warnings = append(p.report.Warnings, warning)
	p.Log.Warn(warning, "pair", p.Name, "end", s)
}

// count adds a write to the report. It does not log the values in the notices, which are only for their authors.
func (p *poll) count(s Side, w Write) {
	tally := p.report.Tally(s)
	tally.Written++
	for _, notice := range w.Notices {
		if notice.Refused {
			tally.Refused++
		} else {
			tally.Conflicts++
		}
		if !p.DryRun {
			p.Log.Info("edit undone", "pair", p.Name, "end", s, "id", w.Key, "field", notice.Field, "refused", notice.Refused)
		}
	}
}

// list adds the writes of a dry run to the report.
func (p *poll) list(merges []*merge) {
	for _, m := range merges {
		for _, s := range sides {
			w := m.writes[s]
			if w == nil {
				continue
			}
			step := Step{To: s, Key: w.Key, Op: "change"}
			switch {
			case m.items[s] == nil:
				step.Op = "create"
			case m.removes(s):
				step.Op = "remove"
			case !m.live(s) && !w.Removed:
				step.Op = "restore"
			}
			step.Fields = slices.DeleteFunc(slices.Clone(w.Changed), func(field string) bool { return field == Presence })
			p.report.Planned = append(p.report.Planned, step)
			p.count(s, *w)
		}
	}
}
