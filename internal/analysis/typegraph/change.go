package typegraph

import (
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

// A Side is a request or a response. The client writes one and reads the other, so a change
// that is harmless on one side breaks the other.
type Side uint8

// The sides.
const (
	Request Side = iota
	Response
)

func (s Side) String() string { return [...]string{"request", "response"}[s] }

// Roles gives the version by which a message is written, and then the one by which it is read.
// An old client writes a request for the new provider, and the new provider writes a response for the old client.
// So a change breaks if the first version allows a message that the second refuses.
func Roles[T any](side Side, old, changed T) (sent, taken T) {
	if side == Request {
		return old, changed
	}
	return changed, old
}

// Levels holds a rule's level for each side.
type Levels [2]verdict.Level

// The usual levels of a rule.
var (
	Tighter  = Levels{verdict.Breaking, verdict.Info}
	Looser   = Levels{verdict.Info, verdict.Breaking}
	Always   = Levels{verdict.Breaking, verdict.Breaking}
	Unsure   = Levels{verdict.Warning, verdict.Warning}
	Harmless = Levels{verdict.Info, verdict.Info}
)

// A Rule is a kind of change in a type. A finding's rule is this name with the side or the place in front.
type Rule struct {
	Name    string
	Levels  Levels
	Meaning string
}

// NotJudged is the rule for a part that could not be read or compared.
var NotJudged = Rule{"not-judged", Unsure, "a part was not read, or was too large or too broken to compare"}

// An Edit identifies what the author did. Changes with equal edits have one cause.
type Edit struct {
	// Old and New are the places in the two documents. Either can be nil.
	Old, New *description.Node
	// Topic stands in for the places where one edit shows all over a document, as a new namespace does.
	Topic string
}

// A Change is a difference between two versions of a type. V is the type of a value, in XML or in JSON.
type Change[V any] struct {
	Rule Rule
	// Level overrides the rule's level, where the case is milder or graver.
	Level verdict.Level
	// Field names the member that changed. It is empty for the type itself.
	Field string
	// Message can follow the name of the field, as in "is now required".
	Message string
	Edit    Edit
	// Unjudged names the part that could not be compared, if that is what the change reports.
	Unjudged string
	// Examples makes values of the type that the sender may allow and the taker refuse. It can be nil.
	Examples func() []V
}

// At gives the change another level.
func (c Change[V]) At(level verdict.Level) Change[V] {
	c.Level = level
	return c
}

// Milder gives the less grave of two levels.
func Milder(a, b verdict.Level) verdict.Level {
	if a.AtLeast(b) {
		return b
	}
	return a
}
