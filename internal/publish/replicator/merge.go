package replicator

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/xrcat/xrcat/internal/model/syncstate"
)

// A Side is one of a pair's two ends.
type Side int

// The sides.
const (
	Left Side = iota
	Right
)

var sides = [2]Side{Left, Right}

func (s Side) other() Side { return 1 - s }

func (s Side) String() string { return [2]string{"left", "right"}[s] }

// MarshalText gives the side's name.
func (s Side) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

const present = "present"

func hash(value string) string {
	if value == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(value))
	return base64.RawStdEncoding.EncodeToString(sum[:12])
}

// doubt takes a hash's place where it cannot be told who changed a field. No value matches
// it, so a difference is a conflict, and whichever value loses is kept in a notice.
const doubt = "?"

// doubtFor is doubt that is to be decided for one side.
func doubtFor(s Side) string { return doubt + s.String() }

// An offer is a value that was sent to a side.
type offer struct {
	to          Side
	field, hash string
}

// A merge compares one item's two present states with its base. It does no I/O.
type merge struct {
	entry syncstate.Entry
	// items are nil at an end that does not have it.
	items [2]*Item
	// refused holds the reasons for the offers that this poll has seen refused.
	refused map[offer]string
	writes  [2]*Write
	// more says that there will be more to write once these writes are made.
	more bool
	err  error
}

func (m *merge) value(s Side, field string) string {
	switch item := m.items[s]; {
	case item == nil, field == Presence && item.Removed:
		return ""
	case field == Presence:
		return present
	default:
		return item.Fields[field]
	}
}

func (m *merge) live(s Side) bool { return m.value(s, Presence) == present }

func (m *merge) version(s Side) string {
	if m.items[s] == nil {
		return ""
	}
	return m.items[s].Version
}

func (m *merge) agree(field, hash string) {
	if m.entry.Agreed[field] = hash; hash == "" {
		delete(m.entry.Agreed, field)
	}
}

func (m *merge) changed(s Side, field string) bool {
	return hash(m.value(s, field)) != m.entry.Agreed[field]
}

// fields names all that either end or the base has a value for, Presence aside.
func (m *merge) fields() []string {
	names := slices.Collect(maps.Keys(m.entry.Agreed))
	for _, item := range m.items {
		if item != nil {
			names = slices.AppendSeq(names, maps.Keys(item.Fields))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == Presence })
}

// recall works out the fate of a write whose answer was lost. Without it, the replicator's
// own write would pass for someone's edit.
func (m *merge) recall(s Side) {
	sent := m.entry.Open.Sent[s]
	if m.entry.Open.Sent[s] = nil; sent == nil || sent.Version == m.version(s) {
		return
	}
	for field, value := range sent.Values {
		switch {
		case hash(m.value(s, field)) == value:
			m.agree(field, value)
		case m.changed(s, field):
			m.agree(field, doubt)
		default: // most likely it never arrived, but someone may have put the old value back
			m.agree(field, doubtFor(s.other()))
		}
	}
}

// judge notes whether an end has broken the item since it was last read. The feed's word
// counts only where the item cannot tell, since the feed may be behind it.
func (m *merge) judge(s Side, byFeed bool) {
	breaking := byFeed
	if item := m.items[s]; item != nil {
		if item.Broke != "" && m.entry.Versions[s] != "" {
			breaking = item.Broke != m.entry.Broke[s]
		}
		m.entry.Broke[s] = item.Broke
	}
	m.entry.Open.Breaking[s] = m.entry.Open.Breaking[s] || breaking
}

// distrust is for an end whose history was replaced: what differs there may be an edit, or
// only the older state of a backup.
func (m *merge) distrust(s Side) {
	if m.items[s] == nil || len(m.entry.Agreed) == 0 {
		return
	}
	for _, field := range m.fields() {
		if m.changed(s, field) {
			m.agree(field, doubt)
		}
	}
}

// plan decides the writes.
func (m *merge) plan(prefer Side) {
	m.decide(Presence, prefer)
	if m.items[Left] != nil && m.items[Right] != nil {
		for _, field := range m.fields() {
			m.decide(field, prefer)
		}
	}
	for _, s := range sides {
		switch w := m.writes[s]; {
		case w == nil:
		case m.items[s] == nil:
			m.fill(s)
		case m.items[s.other()] == nil:
			m.mourn(s)
		case m.removes(s) && m.writes[s.other()] != nil:
			m.writes[s], m.more = nil, true // a removal may destroy the edit that has yet to get across
		}
	}
}

func (m *merge) decide(field string, prefer Side) {
	if m.value(Left, field) == m.value(Right, field) {
		m.agree(field, hash(m.value(Left, field)))
		return
	}
	winner := prefer
	if !m.changed(winner, field) || m.entry.Agreed[field] == doubtFor(winner.other()) {
		winner = winner.other()
	}
	reason, refused := m.refusal(winner.other(), field)
	if refused {
		winner = winner.other()
		if _, both := m.refusal(winner.other(), field); both {
			m.deadlock(winner.other(), field, reason)
			return
		}
	}
	loser := winner.other()
	m.set(loser, field)
	if refused {
		m.notify(loser, field, true, reason)
	} else if m.changed(loser, field) {
		m.notify(loser, field, false, "the other catalogue holds a different edit of the same field, which was kept")
	}
}

// deadlock is for two values that refuse each other. If both are edits, one is emptied, after
// which the other is undone as any refused edit is.
func (m *merge) deadlock(s Side, field, reason string) {
	if field != Presence && (!m.live(Left) || !m.live(Right)) {
		for _, s := range sides {
			if why, _ := m.refusal(s.other(), field); m.removes(s) && m.changed(s, field) {
				m.notify(s, field, true, why)
			}
		}
		m.more = m.more || m.live(Left) != m.live(Right) // what is removed at both ends may differ
		return
	}
	_, stuck := m.refused[offer{s, field, ""}]
	if stuck || field == Presence || m.value(s, field) == "" || !m.changed(Left, field) || !m.changed(Right, field) {
		left, _ := m.refusal(Left, field)
		right, _ := m.refusal(Right, field)
		m.err = fmt.Errorf("each end refuses the other's %s (left: %s; right: %s)", field, left, right)
		return
	}
	m.set(s, field)
	m.notify(s, field, true, reason)
	m.writes[s].Fields[field], m.more = "", true
}

// refusal says whether a side has refused the other's present value.
func (m *merge) refusal(s Side, field string) (reason string, refused bool) {
	reason, refused = m.refused[offer{s, field, hash(m.value(s.other(), field))}]
	return reason, refused
}

// set gives a side the other's value.
func (m *merge) set(s Side, field string) {
	w := m.writes[s]
	if w == nil {
		w = &Write{Key: Key(m.entry.Key), Version: m.version(s), Removed: !m.live(s), Fields: Fields{}}
		if mine := m.items[s]; mine != nil {
			maps.Copy(w.Fields, mine.Fields)
		}
		if theirs := m.items[s.other()]; theirs != nil {
			w.Facts, w.Author = theirs.Facts, theirs.Author
		}
		w.Breaking, m.writes[s] = m.entry.Open.Breaking[s.other()], w
	}
	if w.Changed = append(w.Changed, field); field == Presence {
		w.Removed = !m.live(s.other())
	} else {
		w.Fields[field] = m.value(s.other(), field)
	}
}

func (m *merge) notify(s Side, field string, refused bool, reason string) {
	notice := Notice{Field: field, Value: m.value(s, field), Refused: refused, Reason: reason}
	if field == Presence && !m.live(s) {
		notice.Value = "removed"
	}
	if m.items[s] != nil {
		notice.Author = m.items[s].Author
	}
	m.writes[s].Notices = append(m.writes[s].Notices, notice)
}

// fill completes a creation. A refused value is left out, to be undone once the item exists.
func (m *merge) fill(s Side) {
	for _, field := range m.fields() {
		m.agree(field, "")
		if _, refused := m.refusal(s, field); refused {
			m.more = true
		} else if m.value(s.other(), field) != "" {
			m.set(s, field)
		}
	}
}

// mourn tells of the edits that can go nowhere, since the other end has lost the item.
func (m *merge) mourn(s Side) {
	for _, field := range m.fields() {
		if m.entry.Agreed[Presence] != "" && m.changed(s, field) {
			m.notify(s, field, true, "the other catalogue no longer has this record")
		}
	}
}

func (m *merge) removes(s Side) bool { return m.writes[s] != nil && m.writes[s].Removed && m.live(s) }

// intend notes the writes in the entry, to be saved before they are sent.
func (m *merge) intend() {
	for _, s := range sides {
		if w := m.writes[s]; w != nil {
			sent := &syncstate.Sent{Version: w.Version, Values: syncstate.Hashes{}}
			for _, field := range w.Changed {
				if sent.Values[field] = hash(w.Fields[field]); field == Presence && !w.Removed {
					sent.Values[field] = hash(present)
				}
			}
			m.entry.Open.Sent[s] = sent
		}
	}
}

// made takes in a write that succeeded.
func (m *merge) made(s Side, version string) {
	for field, value := range m.entry.Open.Sent[s].Values {
		m.agree(field, value)
	}
	if m.items[s.other()] == nil { // should that end find the item again, what it lacks was not cleared by anyone
		clear(m.entry.Agreed)
	}
	m.entry.Versions[s], m.entry.Open.Sent[s], m.entry.Open.Breaking[s.other()] = version, nil, false
}

// turnedDown takes in a write that was refused.
func (m *merge) turnedDown(s Side, reasons map[string]string) {
	if reason, refused := reasons[Presence]; refused { // the other reasons may only follow from this one
		reasons = map[string]string{Presence: reason}
	}
	known := false
	for field, value := range m.entry.Open.Sent[s].Values {
		if reason, refused := reasons[field]; refused {
			m.refused[offer{s, field, value}], known = reason, true
		}
	}
	if m.entry.Open.Sent[s], m.more = nil, known; !known {
		m.err = fmt.Errorf("the %s end refused what it was not sent: %v", s, reasons)
	}
}
