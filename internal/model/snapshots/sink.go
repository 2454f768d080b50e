package snapshots

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// A Sink takes what an import of snapshots has read. All of it commits, or none.
type Sink interface {
	// Now is the time of the import. No entry may be later.
	Now() time.Time
	Documents([]documents.Document) error
	// Comparisons and Log take their rows after the documents that those name. Entries come in the order of their times.
	Comparisons([]verdict.Comparison) error
	Log([]catalog.Change) error
	// Archive is called once, at the end.
	Archive(Archive) error
}

// An Archive is what a folder of snapshots says beyond the catalogue's log. The files are served from both.
type Archive struct {
	// Times holds the time of every snapshot, by instance.
	Times    map[catalog.ID][]time.Time
	Answered map[catalog.Source]Answered
	Absences []Absence
	Links    []Link
}

// Answered says when a listing first and last succeeded.
type Answered struct{ First, Last time.Time }

// An Absence is a time in which the snapshots lack a subsystem. Until is zero if it never came back.
type Absence struct {
	Subsystem    catalog.ID
	Since, Until time.Time
}

// A Link is a description's file in the collector's folder.
type Link struct {
	// Path is relative to that folder, and not percent-encoded.
	Path      string
	Subsystem catalog.ID
	Digest    catalog.Digest
}
