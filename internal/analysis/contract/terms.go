package contract

import "strings"

// Where says what kind of text a term is.
type Where string

// The places where a term is found.
const (
	InOperation     Where = "operation"
	InPath          Where = "path"
	InField         Where = "field"
	InDocumentation Where = "documentation"
)

// A Term is a text of a contract, for a search index.
type Term struct {
	Text  string
	Where Where
	// Operations has the Name of each operation that reaches the text, in the contract's order.
	Operations []string
}

// The limits of Terms. The largest real description known stays far below them.
const (
	maxTermVisits = 3_000_000
	maxTermText   = 32 << 20
)

// Terms gives each distinct text of the operations and their fields. The texts are copies,
// so keeping them does not keep the document. X-Road's own headers are left out.
func (c *Contract) Terms() []Term {
	t := termList{model: c.model(), visited: map[*shape]int{}, index: map[Where]map[string]int{
		InOperation: {}, InPath: {}, InField: {}, InDocumentation: {},
	}}
	// Names come first, so that a document which exhausts the limits can still be found by them.
	names := make([]string, len(c.Operations))
	for i, o := range c.Operations {
		names[i] = strings.Clone(o.Name)
		if t.operation = names[i]; c.wsdl != nil {
			t.add(o.Name, InOperation)
		}
		t.add(o.ID, InOperation)
		t.add(o.Path, InPath)
	}
	for i := range c.Operations {
		t.operation, t.round = names[i], i+1
		if c.wsdl == nil {
			t.walk(&c.Operations[i])
			continue
		}
		for _, o := range c.wsdl.offers[c.Operations[i].offer.name] {
			if version := c.Operations[i]; o == version.offer {
				t.walk(&version)
			} else if t.visits += 100; t.visits < maxTermVisits {
				t.walk(new(c.wsdl.operation(o)))
			}
		}
	}
	return t.terms
}

type termList struct {
	model
	terms     []Term
	index     map[Where]map[string]int
	operation string
	// visited holds the round, one for each operation, in which a shape was last walked.
	visited             map[*shape]int
	round, visits, text int
}

func (t *termList) add(text string, where Where) {
	if text == "" {
		return
	}
	t.visits += len(text) / 256
	index := t.index[where]
	i, known := index[text]
	if !known {
		if t.text += len(text) + 64; t.text > maxTermText {
			return
		}
		i, index[text] = len(t.terms), len(t.terms)
		t.terms = append(t.terms, Term{Text: strings.Clone(text), Where: where})
	}
	if users := t.terms[i].Operations; len(users) == 0 || users[len(users)-1] != t.operation {
		t.terms[i].Operations = append(users, t.operation)
	}
}

func (t *termList) walk(o *Operation) {
	t.add(o.Title, InDocumentation)
	t.add(clip(o.Documentation, maxProse), InDocumentation)
	for _, texts := range [][]Localised{o.Titles, o.Notes} {
		for _, localised := range texts {
			t.add(localised.Text, InDocumentation)
		}
	}
	if t.visits > maxTermVisits {
		return
	}
	input, output := t.messages(o)
	for queue := []*shape{input, output}; len(queue) > 0 && t.visits < maxTermVisits; queue = queue[1:] {
		for _, p := range queue[0].members {
			if t.visits++; p.kind == header && isXRoad(p.space) {
				continue
			}
			if p.kind != body && p.kind != response && p.kind != variant && p.name != "*" {
				t.add(clip(p.name, maxName), InField)
			}
			// Every response says "OK" or "Success".
			if p.kind != response {
				t.add(t.documentation(p), InDocumentation)
			}
			if s := t.shapeOf(p); len(s.members) > 0 && t.visited[s] != t.round {
				t.visited[s] = t.round
				queue = append(queue, s)
			}
		}
	}
}
