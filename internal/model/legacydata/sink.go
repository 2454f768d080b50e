package legacydata

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
)

// A Sink takes what an import has read, in as many calls as it likes. All of it commits, or none.
type Sink interface {
	// Now is the time of the import. No entry may be later.
	Now() time.Time
	Documents([]documents.Document) error
	// Log takes entries in the order of their times, after the documents that they name.
	Log([]catalog.Change) error
	ExternalIDs([]ExternalID) error
	Errors([]Error) error
}
