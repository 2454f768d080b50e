// Package syncstate holds what the replicator remembers about a pair of catalogues. It is a package of its own so that
// the store need not import the replicator. In arrays of two, the left end comes first.
package syncstate

import "time"

// A Place is how far a pair has read each end.
type Place struct {
	Started   bool
	Positions [2]string
}

// Hashes holds a hash of each of an item's values, by field. An empty value has no entry.
type Hashes map[string]string

// An Entry is what the replicator knows of one item.
type Entry struct {
	Key string `json:"-"`
	// Agreed are the values on which both ends last agreed.
	Agreed Hashes `json:"agreed,omitempty"`
	// Versions are the item's last versions that were read or written at each end.
	Versions [2]string `json:"versions"`
	// Broke are the versions of the last breaking changes that were read.
	Broke [2]string `json:"broke,omitzero"`
	// Open is nil once the ends agree.
	Open *Open `json:"open,omitempty"`
}

// Open is unfinished work on an item.
type Open struct {
	// Sent is stored before a write, and stays until the write's result is known.
	Sent [2]*Sent `json:"sent"`
	// Breaking says that an end's change was breaking. It is kept until that change has reached the other end.
	Breaking [2]bool   `json:"breaking"`
	Attempts int       `json:"attempts,omitempty"`
	Due      time.Time `json:"due,omitzero"`
	Error    string    `json:"error,omitempty"`
}

// Sent is a write that was sent for an item at a version.
type Sent struct {
	Version string `json:"version"`
	// Values has an entry for each field that the write sets, even if it sets it to nothing.
	Values Hashes `json:"values"`
}

// A Query selects the entries with Keys, or the open ones. With neither it selects all.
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
