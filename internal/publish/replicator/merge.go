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

// doubt is stored in place of an agreed hash when we cannot tell who changed a field. No value matches it, so any
// difference is treated as a conflict, and the value that loses is kept in a notice.
const doubt = "?"

// doubtFor is like doubt, but side s wins the conflict.
func doubtFor(s Side) string { return doubt + s.String() }

// An offer is a value that was sent to a side.
type offer struct {
	to          Side
	field, hash string
}

// A merge compares an item at both ends with the values on which they last agreed, and plans the writes. It does no
// I/O.
type merge struct {
	entry syncstate.Entry
	// items holds the item at each end, or nil where that end does not have it.
	items [2]*Item
	// refused holds the reason for each value that an end has refused in this poll.
	refused map[offer]string
	writes  [2]*Write
	// more is true if the item needs another round after these writes.
	more bool
	err  error
}

func (m *merge) value(s Side, field string) string {
	item := m.items[s]
	switch {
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
	if hash == "" {
		delete(m.entry.Agreed, field)
	} else {
		m.entry.Agreed[field] = hash
	}
}

func (m *merge) changed(s Side, field string) bool {
	return hash(m.value(s, field)) != m.entry.Agreed[field]
}

// fields names every field that has a value at either end or an agreed one, except Presence.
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

// resolveLostWrite works out whether a write was made, if its answer was lost.
// Otherwise the replicator's own write would look like someone's edit.
func (m *merge) resolveLostWrite(s Side) {
	sent := m.entry.Open.Sent[s]
	m.entry.Open.Sent[s] = nil
	if sent == nil || sent.Version == m.version(s) {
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

// noteBreaking notes whether the item has had a breaking change at an end since it was last read.
// The feed can be behind the item, so byFeed counts only if the item itself does not tell.
func (m *merge) noteBreaking(s Side, byFeed bool) {
	breaking := byFeed
	if item := m.items[s]; item != nil {
		if item.Broke != "" && m.entry.Versions[s] != "" {
			breaking = item.Broke != m.entry.Broke[s]
		}
		m.entry.Broke[s] = item.Broke
	}
	m.entry.Open.Breaking[s] = m.entry.Open.Breaking[s] || breaking
}

// distrust turns every difference at an end into a conflict. It is for an end whose history was replaced, where a
// difference may be an edit or just the older state of a backup.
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
		switch {
		case m.writes[s] == nil:
		case m.items[s] == nil:
			m.completeCreation(s)
		case m.items[s.other()] == nil:
			m.notifyOfLostEdits(s)
		case m.removes(s) && m.writes[s.other()] != nil:
			// Put the removal off, since it could destroy the edit that has yet to reach the other end.
			m.writes[s] = nil
			m.more = true
		}
	}
}

// decide chooses which end's value of a field wins, and plans the write to the other end.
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

// deadlock handles a field in which each end refuses the other's value. If both values are edits, it empties one. The
// next round then undoes the other, like any refused edit.
func (m *merge) deadlock(s Side, field, reason string) {
	if field != Presence && (!m.live(Left) || !m.live(Right)) {
		for _, s := range sides {
			why, _ := m.refusal(s.other(), field)
			if m.removes(s) && m.changed(s, field) {
				m.notify(s, field, true, why)
			}
		}
		m.more = m.more || m.live(Left) != m.live(Right) // a record that is removed at both ends may stay different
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
	m.writes[s].Fields[field] = ""
	m.more = true
}

// refusal says whether a side has refused the other's present value.
func (m *merge) refusal(s Side, field string) (reason string, refused bool) {
	reason, refused = m.refused[offer{s, field, hash(m.value(s.other(), field))}]
	return reason, refused
}

// set plans a write that gives side s the other side's value of a field.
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
		w.Breaking = m.entry.Open.Breaking[s.other()]
		m.writes[s] = w
	}
	w.Changed = append(w.Changed, field)
	if field == Presence {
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

// completeCreation adds the fields to a write that creates an item.
// A refused value is left out, and is undone in a later round, once the item exists.
func (m *merge) completeCreation(s Side) {
	for _, field := range m.fields() {
		m.agree(field, "")
		if _, refused := m.refusal(s, field); refused {
			m.more = true
		} else if m.value(s.other(), field) != "" {
			m.set(s, field)
		}
	}
}

// notifyOfLostEdits adds a notice for each edit that cannot be replicated, because the other end no longer has the item.
func (m *merge) notifyOfLostEdits(s Side) {
	for _, field := range m.fields() {
		if m.entry.Agreed[Presence] != "" && m.changed(s, field) {
			m.notify(s, field, true, "the other catalogue no longer has this record")
		}
	}
}

func (m *merge) removes(s Side) bool { return m.writes[s] != nil && m.writes[s].Removed && m.live(s) }

// noteSending notes the planned writes in the entry, which is saved before they are sent.
func (m *merge) noteSending() {
	for _, s := range sides {
		if w := m.writes[s]; w != nil {
			sent := &syncstate.Sent{Version: w.Version, Values: syncstate.Hashes{}}
			for _, field := range w.Changed {
				sent.Values[field] = hash(w.Fields[field])
				if field == Presence && !w.Removed {
					sent.Values[field] = hash(present)
				}
			}
			m.entry.Open.Sent[s] = sent
		}
	}
}

// noteWritten records that a write succeeded, so the ends now agree on its values.
func (m *merge) noteWritten(s Side, version string) {
	for field, value := range m.entry.Open.Sent[s].Values {
		m.agree(field, value)
	}
	// The other end no longer has the item. If it finds it again, its empty fields must not look like someone's edits.
	if m.items[s.other()] == nil {
		clear(m.entry.Agreed)
	}
	m.entry.Versions[s] = version
	m.entry.Open.Sent[s] = nil
	m.entry.Open.Breaking[s.other()] = false
}

// noteRefused records which of a write's values an end refused, for the next round to undo.
func (m *merge) noteRefused(s Side, reasons map[string]string) {
	if reason, refused := reasons[Presence]; refused { // the other reasons may be mere consequences of this one
		reasons = map[string]string{Presence: reason}
	}
	known := false
	for field, value := range m.entry.Open.Sent[s].Values {
		if reason, refused := reasons[field]; refused {
			m.refused[offer{s, field, value}] = reason
			known = true
		}
	}
	m.entry.Open.Sent[s] = nil
	m.more = known
	if !known {
		m.err = fmt.Errorf("the %s end refused what it was not sent: %v", s, reasons)
	}
}
