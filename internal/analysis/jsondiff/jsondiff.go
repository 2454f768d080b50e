// Package jsondiff compares two versions of a JSON type by the values that they allow.
//
// It works at three levels, each with its own pairs in a [typegraph.Graph]: a type with its null and its
// annotations (this file), a union of alternatives (union.go), and one object or array (object.go, array.go).
package jsondiff

import (
	"slices"

	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/analysis/work"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

type (
	value  = *jsontype.Value
	change = typegraph.Change[value]
	link   = typegraph.Link[value]
	// A Pair is two versions of a JSON type.
	Pair = typegraph.Pair[value]
)

// A Comparer compares the types of one side. It serves one goroutine.
type Comparer struct {
	// Reader reads the types of both versions.
	Reader *jsontype.Reader

	side    typegraph.Side
	graph   *typegraph.Graph[value]
	scalars *scalar.Checker
	budget  *work.Budget
	// textual says that values travel as text, as in a query or a form, where 1 and "1" look alike and there is no null.
	textual bool

	types  map[[2]*jsontype.Type]*Pair
	unions map[[2]*jsontype.Union]*Pair
	cases  map[[2]*jsontype.Case]*Pair
}

// New gives two comparers that share a reader: one for values that travel as JSON, and one for those that travel as text.
func New(side typegraph.Side, documents jsontype.Documents, graph *typegraph.Graph[value], budget *work.Budget) (asJSON, asText *Comparer) {
	scalars := scalar.NewChecker(budget)
	hiddenBy := [...]string{typegraph.Request: "readOnly", typegraph.Response: "writeOnly"}[side]
	reader := jsontype.NewReader(documents, hiddenBy, scalars, budget)
	comparer := func(textual bool) *Comparer {
		return &Comparer{
			Reader: reader, side: side, graph: graph, scalars: scalars, budget: budget, textual: textual,
			types: map[[2]*jsontype.Type]*Pair{}, unions: map[[2]*jsontype.Union]*Pair{}, cases: map[[2]*jsontype.Case]*Pair{},
		}
	}
	return comparer(false), comparer(true)
}

// pairOf gives the pair of two versions, and makes it if it is not yet among the known ones.
func pairOf[T comparable](c *Comparer, known map[[2]T]*Pair, old, changed T, compare func(*Pair, T, T)) *Pair {
	key := [2]T{old, changed}
	if known[key] == nil {
		known[key] = c.graph.Pair(c.side, func(p *Pair) { compare(p, old, changed) })
	}
	return known[key]
}

// Pair gives the pair of two types.
func (c *Comparer) Pair(old, changed *jsontype.Type) *Pair {
	return pairOf(c, c.types, old, changed, c.compareTypes)
}

// breaks reports whether allowing fewer values, or else more, breaks this side.
func (c *Comparer) breaks(tighter bool) bool { return tighter == (c.side == typegraph.Request) }

// keyworded is a type or a case.
type keyworded interface {
	Keyword(name string) *description.Node
}

// editOf gives the edit of the first of the keywords that either version has.
func editOf(old, changed keyworded, keywords ...string) typegraph.Edit {
	for _, keyword := range keywords {
		if edit := (typegraph.Edit{Old: old.Keyword(keyword), New: changed.Keyword(keyword)}); edit != (typegraph.Edit{}) {
			return edit
		}
	}
	return typegraph.Edit{}
}

// only gives the examples of a change that one value shows.
func only(makeValue func() value) func() []value {
	return func() []value {
		if v := makeValue(); v != nil {
			return []value{v}
		}
		return nil
	}
}

func (c *Comparer) compareTypes(p *Pair, old, changed *jsontype.Type) {
	if old.IsNever() || changed.IsNever() {
		if old.IsNever() != changed.IsNever() {
			sent, _ := typegraph.Roles(c.side, old, changed)
			message := choose(changed.IsNever(), "is no longer allowed", "was not allowed, and now is")
			p.Note(change{Rule: neverRules.pick(changed.IsNever()), Message: message, Examples: only(sent.Sample)})
		}
		return
	}
	if old.Null != changed.Null && !c.textual {
		c.compareNull(p, old, changed)
	}
	c.compareAnnotations(p, old, changed)
	if !old.IsAny() || !changed.IsAny() {
		p.Link(link{To: pairOf(c, c.unions, old.Union, changed.Union, c.compareUnions)})
	}
}

func choose(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func (c *Comparer) compareNull(p *Pair, old, changed *jsontype.Type) {
	// A schema that states no type allows null among all else. The change of type tells that story.
	if old.Null && old.Untyped() || changed.Null && changed.Untyped() {
		return
	}
	p.Note(change{
		Rule: nullRules.pick(old.Null), Message: choose(old.Null, "can no longer be null", "can now be null"),
		Edit:     editOf(old, changed, "nullable", "x-nullable", "type"),
		Examples: only(func() value { return jsontype.NewScalar(jsontype.Null, "") }),
	})
}

// compareAnnotations compares the keywords that a validator passes over, but that tell a client what to expect.
func (c *Comparer) compareAnnotations(p *Pair, old, changed *jsontype.Type) {
	defaults := editOf(old, changed, "default")
	switch {
	case c.Reader.Same(defaults.Old, defaults.New):
	case defaults.Old == nil:
		p.Note(change{Rule: defaultAdded, Edit: defaults, Message: "now has the default " + spell(defaults.New)})
	case defaults.New == nil:
		p.Note(change{Rule: defaultRemoved, Edit: defaults, Message: "no longer has the default " + spell(defaults.Old)})
	default:
		p.Note(change{Rule: defaultChanged, Edit: defaults, Message: "had the default " + spell(defaults.Old) + " and now has " + spell(defaults.New)})
	}
	if edit := editOf(old, changed, "deprecated"); textOf(edit.New) == "true" && textOf(edit.Old) != "true" {
		p.Note(change{Rule: deprecated, Edit: edit, Message: "is now deprecated"})
	}
	if edit := editOf(old, changed, "contentMediaType"); edit.Old != nil && edit.New != nil && edit.Old.Text != edit.New.Text {
		p.Note(change{Rule: contentChanged, Edit: edit, Message: "held " + spell(edit.Old) + " and now holds " + spell(edit.New)})
	}
	if edit := editOf(old, changed, "x-extensible-enum"); edit.Old != nil && edit.New != nil {
		if lost := absent(c.textsOf(edit.Old), c.textsOf(edit.New)); lost != nil {
			p.Note(change{Rule: knownValueGone, Edit: edit, Message: "no longer lists " + scalar.Quote(lost)})
		}
	}
}

func textOf(n *description.Node) string {
	if n == nil {
		return ""
	}
	return n.Text
}

func (c *Comparer) textsOf(list *description.Node) (texts []string) {
	for item := range list.Children() {
		texts = append(texts, item.Text)
	}
	c.budget.Spend(len(texts))
	return texts
}

// spell writes a value of a document for a message.
func spell(n *description.Node) string {
	if n.Kind == description.Object || n.Kind == description.Array {
		return choose(n.Kind == description.Object, "{…}", "[…]")
	}
	return scalar.Quote([]string{n.Text})
}

// absent lists the items of from that are not in other.
func absent[T comparable](from, other []T) []T {
	present := make(map[T]bool, len(other))
	for _, item := range other {
		present[item] = true
	}
	missing := slices.DeleteFunc(slices.Clone(from), func(item T) bool { return present[item] })
	if len(missing) == 0 {
		return nil
	}
	return missing
}

// unjudged gives a change that says that a part could not be compared.
func unjudged(part, message string) change {
	return change{Rule: typegraph.NotJudged, Level: verdict.Warning, Unjudged: part, Message: message, Edit: typegraph.Edit{Topic: part}}
}

// Refused keeps the values that any validator accepts by the sender's type and refuses by the taker's.
func Refused(sent, taken *jsontype.Type, values []value) []value {
	return taken.Select(sent.Valid(values), jsontype.Lenient, work.No)
}
