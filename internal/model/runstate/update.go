package runstate

import (
	"maps"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/faults"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// An Update is what a piece of a run learnt. It commits whole.
type Update struct {
	Seen      catalog.Seen
	Documents []documents.Document
	// Reread holds stored documents whose fingerprint, variant or list of imports is new.
	Reread []documents.Document
	// Comparisons hold the findings behind the levels in Seen.
	Comparisons []verdict.Comparison
	Answers     []Answer
	Failures    []Failure
	Recovered   []Question
	Holds       []Hold
	Released    []catalog.Source
	// CarriedOut holds the tokens of the released holds whose removal this update makes.
	CarriedOut []string
	Breakers   []faults.BreakerEvent
}

// Add merges other into u.
func (u *Update) Add(other Update) {
	u.Seen.Records = append(u.Seen.Records, other.Seen.Records...)
	u.Seen.Complete = append(u.Seen.Complete, other.Seen.Complete...)
	u.Seen.Breaking = append(u.Seen.Breaking, other.Seen.Breaking...)
	if u.Seen.Levels == nil {
		u.Seen.Levels = map[catalog.ID]catalog.Level{}
	}
	maps.Copy(u.Seen.Levels, other.Seen.Levels)
	u.Documents = append(u.Documents, other.Documents...)
	u.Reread = append(u.Reread, other.Reread...)
	u.Comparisons = append(u.Comparisons, other.Comparisons...)
	u.Answers = append(u.Answers, other.Answers...)
	u.Failures = append(u.Failures, other.Failures...)
	u.Recovered = append(u.Recovered, other.Recovered...)
	u.Holds = append(u.Holds, other.Holds...)
	u.Released = append(u.Released, other.Released...)
	u.CarriedOut = append(u.CarriedOut, other.CarriedOut...)
	u.Breakers = append(u.Breakers, other.Breakers...)
}

// Empty reports whether there is nothing to commit.
func (u *Update) Empty() bool {
	return len(u.Seen.Records)+len(u.Seen.Complete)+len(u.Reread)+len(u.Answers)+len(u.Failures)+
		len(u.Recovered)+len(u.Holds)+len(u.Released)+len(u.Breakers) == 0
}

// Bytes is the size of the update's new documents.
func (u *Update) Bytes() (n int) {
	for _, doc := range u.Documents {
		n += len(doc.Body)
	}
	return n
}

// Memory is what earlier runs left for the next.
type Memory struct {
	Answers   map[catalog.Source]Answer
	Failures  map[Question]Failure
	Holds     map[catalog.Source]Hold
	Breakers  map[string]faults.Breaker
	Instances []KnownInstance
}
