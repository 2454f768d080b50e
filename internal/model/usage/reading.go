package usage

import (
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// A Source is where counts come from.
type Source string

// The sources.
const (
	NoSource   Source = "none"
	Monitoring Source = "monitoring" // each Security Server's operational monitoring
	OpenData   Source = "opendata"   // X-Road Metrics' open data
)

// The calls under which the failures of the sources are recorded.
const (
	MonitoringCall catalog.Call = "getSecurityServerOperationalData"
	OpenDataCall   catalog.Call = "opendata"
)

// IsCall reports whether a call is one that reads usage.
func IsCall(call catalog.Call) bool { return call == MonitoringCall || call == OpenDataCall }

// A Sight says which of a source's records a reply held. A Security Server does not say that it leaves some out.
type Sight string

// The sights.
const (
	Untold   Sight = ""    // the reply had no record to tell by
	AllCalls Sight = "all" // every call that the source recorded
	OwnCalls Sight = "own" // only the calls that the asker made or received
)

// A Reader is how usage is read. It is stored, so that every process can say what the counts cover.
type Reader struct {
	Source Source `json:"source"`
	// Asker is the client that asks the Security Servers.
	Asker catalog.ID `json:"asker,omitempty"`
	// Days is how far back the first reading goes, and the default window of answers.
	Days int `json:"days"`
	// Sight is what the asker sees on servers that it does not own.
	Sight Sight `json:"sight,omitempty"`
	// FailuresHidden is true if the source did not say which calls failed.
	FailuresHidden bool `json:"failures_hidden,omitempty"`
}

// Progress is where earlier readings stopped.
type Progress struct {
	// Next holds, for each Security Server, the first second that is still to be read.
	Next map[catalog.ID]time.Time
	// Published holds the days that were read from open data.
	Published map[Day]bool
}

// A Question asks a source for the calls of a stretch of time.
type Question struct {
	// Server is the Security Server to ask. It is empty for open data.
	Server catalog.ID
	// From is included and To is not. Open data is asked for one whole day.
	From, To time.Time
	// Fields are those of the page before, if there was one, so that they need not be found out again.
	Fields []string
	// Operations gives a service's REST operations.
	Operations func(service catalog.ID) (*Operations, error)
}

// A Page is a source's whole answer to a Question.
type Page struct {
	Tally Tally
	// Next is where the page ends, which may be before the question's To.
	Next time.Time
	// Records counts what the page held, including what is not counted as a call. Oldest is the first of them in time.
	Records int
	Oldest  time.Time
	// TooEarly is true if the source does not serve that time yet. The page is then empty.
	TooEarly bool
	// AskAgain is true if the source refused some fields. The page is then empty, and Fields holds the others.
	AskAgain bool
	Fields   []string
	Sight    Sight
	// FailuresHidden is true if the source does not say which calls failed.
	FailuresHidden bool
}

// A Reading is a page as it is stored. Its counts and its span commit together, so no call is lost or counted twice.
type Reading struct {
	Span           Span
	Tally          Tally
	FailuresHidden bool
}

// A Span is a stretch of time for which a source's records are counted.
type Span struct {
	// Server is empty for open data.
	Server catalog.ID
	// From is included and To is not.
	From, To time.Time
	Sight    Sight
	Asker    catalog.ID
}

// A Series is the calls of one consumer to one service. With an Operation, it is the part of them that went to that operation.
type Series struct {
	Consumer, Service catalog.ID
	// Operation is a method and a path's template, as the service's description names it.
	Operation string
}

// A Tally holds the counts of a page.
type Tally map[Key]*Sides

// A Key is one day of a series.
type Key struct {
	Series
	Day Day
}

// At gives the counts of a key, which it adds if they are new.
func (t Tally) At(key Key) *Sides {
	if t[key] == nil {
		t[key] = &Sides{}
	}
	return t[key]
}

// Sides holds the two records of the same calls: those of the consumer's servers and those of the provider's.
type Sides struct{ Client, Producer Count }

// Once counts each call once, by taking the side that saw more.
// A call that never reached the provider has only the client's record, and either side's server may be unread.
func (s Sides) Once() Count {
	return Count{Calls: max(s.Client.Calls, s.Producer.Calls), Failed: max(s.Client.Failed, s.Producer.Failed)}
}
