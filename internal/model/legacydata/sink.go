package legacydata

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
)

// A Sink receives what an import has read, in any number of calls. It all commits in one transaction.
type Sink interface {
	// Now is the time of the import. No entry may be later.
	Now() time.Time
	Documents([]documents.Document) error
	// Log takes entries in the order of their times, after the documents that they name.
	Log([]catalog.Change) error
	ExternalIDs([]ExternalID) error
	Errors([]Error) error
}
