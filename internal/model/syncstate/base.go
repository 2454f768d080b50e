// Package syncstate is what the replicator remembers about a pair of ends. It is apart from the
// replicator so that the store can keep it. Arrays of two hold the left end, then the right.
package syncstate

import "time"

// A Place is how far a pair has read each end.
type Place struct {
	Started   bool
	Positions [2]string
}

// Hashes stand for an item's values, by field. An empty value has none.
type Hashes map[string]string

// An Entry is what is known of one item.
type Entry struct {
	Key string `json:"-"`
	// Agreed are the values that both ends last had.
	Agreed Hashes `json:"agreed,omitempty"`
	// Versions are the last that were read or written.
	Versions [2]string `json:"versions"`
	// Broke are the versions of the last breaking changes that were read.
	Broke [2]string `json:"broke,omitzero"`
	// Open is nil once the ends agree.
	Open *Open `json:"open,omitempty"`
}

// Open is unfinished work on an item.
type Open struct {
	// Sent is noted before a write, and stays for as long as its fate is unknown.
	Sent [2]*Sent `json:"sent"`
	// Breaking holds each end's verdict until its change has arrived.
	Breaking [2]bool   `json:"breaking"`
	Attempts int       `json:"attempts,omitempty"`
	Due      time.Time `json:"due,omitzero"`
	Error    string    `json:"error,omitempty"`
}

// Sent is a write to an item at a version.
type Sent struct {
	Version string `json:"version"`
	// Values has an entry for each field that is set, even to nothing.
	Values Hashes `json:"values"`
}

// A Query selects entries: those with Keys, the open ones, or with neither, all.
type Query struct {
	Keys []string
	Open bool
}

// An Update is saved in one step.
type Update struct {
	Place   *Place
	Entries []Entry
	Forget  []string
}
