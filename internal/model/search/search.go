// Package search decides what a query finds, and in what order. A database only narrows down
// the texts to look at, so both give the same results.
//
// The index has three parts: a line of folded text for each active record, a vocabulary that
// holds each text of all contracts once, and for each description a compact list of its terms
// with the operations that reach them.
package search

import (
	"slices"

	"github.com/xrcat/xrcat/catalog"
)

// A Query finds the active records that match every word of Text. Any text is valid.
type Query struct {
	Text  string
	Kind  catalog.Kind
	Type  catalog.ServiceType
	Under catalog.ID
	// Offset is the number of hits to skip, and Limit the most to give.
	Offset, Limit int
}

// A Result is a page of hits, best first, and the number on all pages.
type Result struct {
	Hits  []Hit
	Total int
}

// A Hit is a record that was found.
type Hit struct {
	Kind    catalog.Kind        `json:"kind" enum:"member,subsystem,service,server,organization"`
	ID      catalog.ID          `json:"id"`
	Name    string              `json:"name,omitempty"`
	Type    catalog.ServiceType `json:"type,omitempty" enum:"SOAP,OPENAPI,REST,UNKNOWN"`
	Score   int                 `json:"score" doc:"Higher is better. It compares only within one query"`
	Matches []Match             `json:"matches" doc:"The best places where the query matched"`
	Record  catalog.Record      `json:"-"`
}

// A Match is a text in which words of the query were found.
type Match struct {
	Where Where  `json:"where" enum:"name,code,id,address,title,tag,notes,contact,operation,path,field,documentation"`
	Text  string `json:"text" doc:"Plain text as its author wrote it; of a long one, the part round the match"`
	Marks []Mark `json:"marks" doc:"What matched, in order"`
	// Operations are the first few of the service's own that reach the text.
	Operations []string `json:"operations,omitempty"`
}

// A Mark is a stretch of a text, counted in Unicode code points. End is not part of it.
type Mark struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// A Piece is a stretch of a match's text, which is marked or not.
type Piece struct {
	Text   string
	Marked bool
}

// Pieces cuts the text at its marks, for a template to escape and join.
func (m Match) Pieces() []Piece {
	var pieces []Piece
	text := []rune(m.Text)
	at := 0
	for _, mark := range m.Marks {
		pieces = append(pieces, Piece{string(text[at:mark.Start]), false}, Piece{string(text[mark.Start:mark.End]), true})
		at = mark.End
	}
	return slices.DeleteFunc(append(pieces, Piece{string(text[at:]), false}), func(p Piece) bool { return p.Text == "" })
}

// Where says what kind of text matched.
type Where string

// The places. The last four can lie inside a contract.
const (
	InName          Where = "name"
	InCode          Where = "code"
	InID            Where = "id"
	InAddress       Where = "address"
	InTitle         Where = "title"
	InTag           Where = "tag"
	InNotes         Where = "notes"
	InContact       Where = "contact"
	InOperation     Where = "operation"
	InPath          Where = "path"
	InField         Where = "field"
	InDocumentation Where = "documentation"
)

// places gives the weight of a match in each place. The index stores positions in this list, so only append to it.
var places = []place{
	{InName, 100}, {InCode, 100}, {InID, 100}, {InTitle, 80}, {InTag, 80}, {InNotes, 30}, {InContact, 30},
	{InOperation, 70}, {InPath, 60}, {InField, 50}, {InDocumentation, 15}, {InAddress, 80},
}

type place struct {
	where  Where
	weight int16
}

func (w Where) position() int {
	return slices.IndexFunc(places, func(p place) bool { return p.where == w })
}

func (w Where) weight() int16 { return places[w.position()].weight }
