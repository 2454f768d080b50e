// Package replicator keeps two catalogues in step, in both directions. It knows each catalogue only as an [End], and
// compares values without interpreting them. It favours neither side, except where both changed the same field.
//
// For every item it stores hashes of the values on which the ends last agreed. The end that differs from those made the
// change, so the ends need not track who wrote what.
package replicator

import (
	"context"
	"errors"
)

// An End is one catalogue. Its methods are never called concurrently. An error means that the whole end is out of
// order, and never that an item is absent. Errors are logged, so they must not hold a token.
type End interface {
	// Changes names the items that changed after a position that it gave earlier, paging
	// through all there is. When nothing changed it should cost one request. From Start it
	// lists every item that is not removed; from Now, none. It returns ErrGone for a
	// position that it can no longer serve.
	Changes(ctx context.Context, since Position) (Changes, error)

	// Get gives the present state of up to BatchSize items, in any order, removed ones
	// included. It leaves out those that it does not have or may not show. A first copy
	// asks for every item, so this should not cost a request per key.
	Get(ctx context.Context, keys []Key) ([]Item, error)

	// Apply makes up to BatchSize writes in the order given: parents before their children, and after them for
	// removals. It returns one result for each, and one failed write does not stop the others. It fetches only the
	// blobs that it lacks, and holds few at a time. After an error, any of the writes may have been made.
	Apply(ctx context.Context, writes []Write, from Blobs) ([]Result, error)

	Blobs
}

// Blobs fetches large values, such as descriptions. A field holds only the name of one.
type Blobs interface {
	// Blob may be called concurrently. It returns ErrNoBlob for one that the end does not
	// have or may not show.
	Blob(ctx context.Context, name string) ([]byte, error)
}

// BatchSize is the most keys in a Get and the most writes in an Apply.
const BatchSize = 500

// The errors of an End that the replicator tells apart.
var (
	ErrGone   = errors.New("the position is no longer valid")
	ErrNoBlob = errors.New("the content is not available")
	ErrStale  = errors.New("the item changed meanwhile")
)

// A Key names an item at both ends. It sorts after its parent's.
type Key string

// A Position is a place in one end's history, in a form that is the end's own.
type Position string

// The positions that every end knows.
const (
	Start Position = ""
	Now   Position = "now"
)

// Changes names the items that may have changed. Naming one that did not is harmless, and only costs time.
type Changes struct {
	// Refs are in any order. Of several for one key, the last has the latest version.
	Refs []Ref
	// Whole is true if Refs lists every item, so that one which it omits may be gone. An answer from Start always
	// counts as whole.
	Whole bool
	// Position is where the next call starts. Take it before listing, so that no change falls between two calls.
	Position Position
}

// A Ref points at an item that may have changed.
type Ref struct {
	Key Key
	// Version is optional. An item is not read again at a version that is already known.
	Version string
	// Breaking is the end's verdict on the change. It is passed on in Write.Breaking.
	Breaking bool
}

// Fields hold an item's values, each in one canonical form, since they are compared as
// text. An empty value and a missing one are the same.
type Fields map[string]string

// Presence is a pseudo-field that says whether an item exists and is not removed. It is never in Fields. To refuse a
// creation, a removal or a restoration, an end refuses this field.
const Presence = "presence"

// An Item is the present state of one thing at one end.
type Item struct {
	Key Key
	// Parent, if any, must be at an end before this item can be.
	Parent Key
	// Version is not empty, and differs whenever Removed or Fields do.
	Version string
	// Removed marks a removed item that the end still holds. Its fields are kept in step if both ends have it, but it
	// is never created at an end that does not.
	Removed bool
	Fields  Fields
	// Facts are passed along with every write that this item causes. They are not compared.
	Facts []byte
	// Broke is the version at which the item last changed in a breaking way, if the end knows.
	// Unlike Ref.Breaking, it also tells of a change made since Changes was asked.
	Broke string
	// Author last edited the item, if the end knows.
	Author string
}

// A Write asks an end to change one item. If any part of it is refused, nothing is changed.
type Write struct {
	Key Key
	// Version is the one that Get or the last Apply returned, or empty if the end did not have the item. If the item is
	// at another version by now, the end answers ErrStale.
	Version string
	// Changed names the fields to set. It includes Presence for a creation, a removal or a restoration. The end leaves
	// other fields alone, and writes nothing if these already have their values.
	Changed []string
	// Removed and Fields are the item's whole state after the write.
	Removed bool
	Fields  Fields
	// Facts and Author are those of the other end's item, and empty if it has none.
	Facts  []byte
	Author string
	// Breaking is the other end's verdict on the changes that this write carries.
	Breaking bool
	// Notices tell of the values at this end that the write replaces. The end stores them with the write or just before
	// it, never after, and not at all if it refuses the write. After a crash one may come twice. The end may drop
	// notices about a field that no person can edit there.
	Notices []Notice
}

// A Notice tells an author why an edit was undone.
type Notice struct {
	Field string
	// Value is the one that was refused or that lost. For Presence it is "present" or "removed".
	Value string
	// Refused is false where the value lost to an edit of the same field at the other end.
	Refused bool
	Reason  string
	// Author is that of the item at this end.
	Author string
}

// A Result is the outcome of a write. With neither Refused nor Err, the write was made.
type Result struct {
	// Version is the item's after the write. If it is left empty, the item is read again.
	Version string
	// Refused holds, by field name, the rule that the new value breaks, in words for its author. The replicator then
	// undoes that edit at the other end, and sends the rest again. So refuse only what will never be accepted: a
	// harvested fact, a value that is too long, an edit without the right to make it. A mirror accepts its source's
	// values even for a removed item.
	Refused map[string]string
	// Err is ErrStale, or any other cause for trying this item again later.
	Err error
	// Warning tells the administrator of something that the end left out of a write, and how to mend that.
	Warning string
}

// A Translation reduces the items of both ends to what both can hold.
type Translation interface {
	// Covers reports whether the item is replicated at all.
	Covers(key Key) bool
	// Narrow gives the fields of either end's item as they are to be compared.
	Narrow(item Item) Fields
}
