// Package replicator keeps two catalogues in step, both ways. It knows an end only through
// [End], compares values that it cannot read, and favours neither side except where both
// changed the same field.
//
// For every item it stores a base: hashes of the values on which the ends last agreed. The
// end that differs from the base made the change, so an end need not know who wrote what.
package replicator

import (
	"context"
	"errors"
)

// An End is one catalogue. Its methods are never called concurrently. An error from one
// means that the end as a whole is out of order, and never that something is absent.
// Errors are logged, so they must not hold a token.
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

	// Apply makes up to BatchSize writes in the order given, which has parents before their
	// children, and after them for removals. It gives one result for each, and one write's
	// fate does not decide another's. It takes from the other end only the blobs that it
	// lacks, and holds few at a time. After an error, any of the writes may have been made.
	Apply(ctx context.Context, writes []Write, from Blobs) ([]Result, error)

	Blobs
}

// Blobs gives the large values that fields only name.
type Blobs interface {
	// Blob may be called concurrently. It returns ErrNoBlob for one that the end does not
	// have or may not show.
	Blob(ctx context.Context, name string) ([]byte, error)
}

// BatchSize is the most keys in a Get and the most writes in an Apply.
const BatchSize = 500

// What an end can answer.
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

// Changes say where to look. Naming an item that did not change costs only time.
type Changes struct {
	// Refs are in any order. Of several for one key, the last has the latest version.
	Refs []Ref
	// Whole says that Refs lists everything, so that an item which it omits may be gone.
	// The answer from Start is always taken so.
	Whole bool
	// Position is where to go on. Take it before listing, so that nothing falls between.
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

// Presence stands among field names for whether an item exists and is not removed. It is
// never in Fields. An end refuses it to refuse a creation, a removal or a restoration.
const Presence = "presence"

// An Item is the present state of one thing at one end.
type Item struct {
	Key Key
	// Parent, if any, must be at an end before this item can be.
	Parent Key
	// Version is not empty, and differs whenever Removed or Fields do.
	Version string
	// Removed marks what is left of a removed item. Its fields are kept in step where both
	// ends have it, and it is never created at an end that does not.
	Removed bool
	Fields  Fields
	// Facts travel with every write that this item causes, and are not compared.
	Facts []byte
	// Broke is the version at which the item last changed in a breaking way, if the end knows.
	// Unlike Ref.Breaking, it also tells of a change made since Changes was asked.
	Broke string
	// Author last edited the item, if the end knows.
	Author string
}

// A Write asks an end to make one item so. If any part is refused, none is made.
type Write struct {
	Key Key
	// Version is the one that Get or the last Apply gave, or empty if the end did not have
	// the item. At any other the end answers ErrStale.
	Version string
	// Changed names the fields to set, Presence among them for a creation, a removal or a
	// restoration. The end leaves the others alone, and writes nothing if these are so already.
	Changed []string
	// Removed and Fields are the whole state that results.
	Removed bool
	Fields  Fields
	// Facts and Author are those of the other end's item, and empty if it has none.
	Facts  []byte
	Author string
	// Breaking is the other end's verdict on the changes that this write carries.
	Breaking bool
	// Notices tell of values at this end that the write replaces. The end keeps them in
	// the same step as the write or just before it, never after, and not if it refuses the
	// write. After a crash one may come twice. The end may drop those about a field that
	// no person can edit there.
	Notices []Notice
}

// A Notice tells an author why an edit did not last.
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

// A Result is the fate of a write. With neither Refused nor Err, it was made.
type Result struct {
	// Version is the item's after the write. If it is left empty, the item is read again.
	Version string
	// Refused gives, by field name, the rule that the new value breaks, in words for its
	// author. That edit is then undone at the other end, and the rest is sent again. So
	// refuse only for good: a harvested fact, a value too long, no right to edit. An end
	// that copies another takes that one's values even for a removed item.
	Refused map[string]string
	// Err is ErrStale, or any other cause for trying this item again later.
	Err error
	// Warning tells the administrator of something that the end left out of a write, and how to mend that.
	Warning string
}

// A Translation reduces what the ends say to what both can hold.
type Translation interface {
	// Covers reports whether the item is replicated at all.
	Covers(key Key) bool
	// Narrow gives the fields of either end's item as they are to be compared.
	Narrow(item Item) Fields
}
