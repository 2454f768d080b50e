// Package mirror holds the messages between a replicator and an xrcat, and the rules by which a mirror turns another
// catalogue's records into log entries of its own. It does no I/O.
package mirror

import (
	"slices"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/annotation"
)

// The limits of a request: the number of its identifiers or writes, the bytes of one description, and the bytes of its
// body.
const (
	MaxBatch       = 1000
	MaxDescription = 32 << 20
	MaxBody        = MaxDescription + 1<<20
)

// Why records are refused.
const (
	NotAMirror = "harvested facts can only come from a collector: this xrcat takes none, since it was not started with --mirror"
	NoScope    = "harvested facts can only come from a collector: this mirror takes them only with the replicate scope over the record"
)

// Accepts says what an xrcat takes from a caller.
type Accepts string

// The values of Accepts. Records includes annotations.
const (
	Records     Accepts = "records"
	Annotations Accepts = "annotations"
	Nothing     Accepts = "nothing"
)

// A Lookup asks for records by their identifiers.
type Lookup struct {
	IDs []catalog.ID `json:"ids"`
}

// Found answers a Lookup. It leaves out what does not exist or may not be shown.
type Found struct {
	Items   []State `json:"items"`
	Mirror  bool    `json:"mirror" doc:"Whether this xrcat is a mirror"`
	Accepts Accepts `json:"accepts" enum:"records,annotations,nothing" doc:"What it takes from the caller"`
}

// A State is a record as it is now.
type State struct {
	Record      catalog.Record `json:"record" doc:"Without its description, unless the caller may read that"`
	Seq         int64          `json:"seq" doc:"That of its latest entry"`
	BreakingSeq int64          `json:"breaking_seq,omitempty" doc:"That of its latest breaking entry"`
	Author      string         `json:"author,omitempty" doc:"Who last edited its annotations"`
}

// A Batch holds writes to make in order, in one commit. If one is refused, the others are still made.
type Batch struct {
	Writes []Write `json:"writes"`
}

// A Write changes one record, wholly or not at all.
type Write struct {
	ID  catalog.ID `json:"id"`
	Seq int64      `json:"seq,omitempty" doc:"That of the record's latest entry here; absent if there is none"`
	// Record is nil where only annotations change.
	Record      *catalog.Record     `json:"record,omitempty" doc:"The harvested facts, and created. Only a mirror takes them"`
	Removed     bool                `json:"removed,omitempty" doc:"Whether that record is removed"`
	Breaking    bool                `json:"breaking,omitempty" doc:"The source's verdict on the change"`
	Annotations annotation.Edit     `json:"annotations,omitzero"`
	Notices     []annotation.Notice `json:"notices,omitempty" doc:"Of the edits here that this write undoes"`
	// Level is the mirror's own verdict on the change. It is set after the write has arrived.
	Level catalog.Level `json:"-"`
}

// Outcomes has one result for each write of a Batch.
type Outcomes struct {
	Results []Outcome `json:"results"`
}

// An Outcome is the result of a write. If no field but Seq is set, the write was made.
type Outcome struct {
	Seq     int64             `json:"seq,omitempty" doc:"That of the record's latest entry; absent if a value was tidied"`
	Stale   bool              `json:"stale,omitempty" doc:"The record is not at the seq given"`
	Refused map[string]string `json:"refused,omitempty" doc:"The rule that was broken, by annotation, or under record"`
	Missing catalog.Digest    `json:"missing,omitempty" doc:"The description to send before trying again"`
	Error   string            `json:"error,omitempty" doc:"Any other cause for trying again later"`
}

// WholeRecord is the key in Outcome.Refused for the harvested fields as a whole.
const WholeRecord = "record"

// Covers reports whether a grant may write a record to a mirror. An organisation goes with
// the members that have its code.
func Covers(grant access.Grant, r catalog.Record) bool {
	return grant.Covers(access.Replicate, r.ID) || r.ID.Kind() == catalog.KindOrganization &&
		slices.ContainsFunc(grant.Roots[access.Replicate], func(root catalog.ID) bool { return root.Member().Code == r.Code })
}
