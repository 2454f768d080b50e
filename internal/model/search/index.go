package search

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// A Term is a text that a record or a contract can be found by.
type Term struct {
	Where Where
	Text  string
}

// key is a hash that identifies the term in the vocabulary. The text itself can be too long for a database key.
func (t Term) key() int64 {
	var buffer [128]byte
	sum := sha256.Sum256(append(append(append(buffer[:0], t.Where...), 0), t.Text...))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// termsOf gives a record's own texts. Some are empty.
func termsOf(r *catalog.Record) []Term {
	code := string(r.ID[ownPart(string(r.ID)):])
	terms := []Term{{InName, r.Name}, {InCode, code}, {InAddress, r.Address}}
	if strings.Contains(code, "%") {
		terms = append(terms, Term{InCode, strings.NewReplacer("%25", "%", "%2F", "/", "%3A", ":").Replace(code)})
	}
	terms = append(terms, Term{InCode, r.Code})
	for _, name := range r.Names {
		terms = append(terms, Term{InName, name.Value})
	}
	for _, endpoint := range r.Endpoints {
		terms = append(terms, Term{InPath, endpoint.Path})
	}
	a := r.Annotations
	for _, tag := range a.Tags {
		terms = append(terms, Term{InTag, tag})
	}
	return append(terms, Term{InTitle, a.Title}, Term{InNotes, a.Notes}, Term{InContact, a.Contact})
}

// Line joins a record's folded texts. Each ends in a control character, which no query can hold, and which says where
// in the record the text is from.
func Line(r *catalog.Record) string {
	var line []byte
	for _, term := range termsOf(r) {
		if term.Text != "" {
			line = append(append(line, Fold(term.Text)...), byte(1+term.Where.position()))
		}
	}
	return string(line)
}

// An Index holds the terms by which one description can be found. It is packed, since a run holds many until they
// commit.
type Index struct {
	// Keys names its terms.
	Keys []int64
	// terms has, for each, its group of operations, its place, its length and its text.
	terms []byte
	// tail is what follows the terms in a posting.
	tail []byte
}

// A Use is a term of a description, with the names of the operations that reach it.
type Use struct {
	Term
	Operations []string
}

// NewIndex packs the terms of a description that has the operations in names.
// If separate is true, each operation is a service of its own.
func NewIndex(terms []Use, names []string, separate bool) *Index {
	shared := 0
	if separate {
		shared = 1
	}
	numbers := make(map[string]int, len(names))
	tail := appendNumbers(nil, shared, len(names))
	for i, name := range names {
		numbers[name] = i
		tail = append(appendNumbers(tail, len(name)), name...)
	}
	size := 0
	for _, t := range terms {
		size += len(t.Text) + 4
	}
	index := &Index{Keys: make([]int64, len(terms)), terms: make([]byte, 0, size)}
	groups := map[string]int{}
	var group []byte
	for i, t := range terms {
		group = appendNumbers(group[:0], len(t.Operations))
		for _, name := range t.Operations {
			group = appendNumbers(group, numbers[name])
		}
		n, known := groups[string(group)]
		if !known {
			n = len(groups)
			groups[string(group)] = n
			tail = append(tail, group...)
		}
		term := Term{t.Where, strings.ToValidUTF8(strings.ReplaceAll(t.Text, "\x00", " "), " ")}
		index.Keys[i] = term.key()
		index.terms = append(appendNumbers(index.terms, n, term.Where.position(), len(term.Text)), term.Text...)
	}
	index.tail = tail
	return index
}

// A Posting is an Index as it is stored, in unsigned varints:
//
//	the number of terms, and for each its number in the vocabulary and that of its group;
//	1 if each operation is a service of its own, or else 0;
//	the number of operations, and for each the length of its name, and the name, which is
//	code:version if it has several versions;
//	to the end, the groups: each a count, and the numbers of that many operations.
type Posting []byte

// Posting encodes the index, given the vocabulary's numbers by key. For a term without a number
// it calls add, which must put one in numbers.
func (x *Index) Posting(numbers map[int64]int, add func(key int64, term Term)) Posting {
	posting := appendNumbers(make([]byte, 0, 4*len(x.Keys)+len(x.tail)), len(x.Keys))
	terms := Posting(x.terms)
	for _, key := range x.Keys {
		group := terms.next()
		place := terms.next()
		text := terms.text()
		if numbers[key] == 0 {
			add(key, Term{places[place].where, string(text)})
		}
		posting = appendNumbers(posting, numbers[key], group)
	}
	return append(posting, x.tail...)
}

func appendNumbers(to []byte, numbers ...int) []byte {
	for _, n := range numbers {
		to = binary.AppendUvarint(to, uint64(n))
	}
	return to
}

// next takes a number off the front. Past the end it gives 0.
func (p *Posting) next() int {
	n, size := binary.Uvarint(*p)
	if size <= 0 {
		*p = nil
		return 0
	}
	*p = (*p)[size:]
	return int(n)
}

// text takes a length, and that many bytes, off the front.
func (p *Posting) text() []byte {
	size := p.next()
	text := (*p)[:size]
	*p = (*p)[size:]
	return text
}

// Terms lists the numbers of its terms in the vocabulary.
func (p Posting) Terms() []int {
	terms := make([]int, p.next())
	for i := range terms {
		terms[i] = p.next()
		p.next() // its group
	}
	return terms
}

// A reach is the part of a posting that a query matched.
type reach struct {
	uses       []use
	shared     bool
	operations [][]byte
	groups     [][]int
	members    []int // of all groups
}

type use struct{ term, group int }

// read decodes a posting, reusing the memory that r holds, and reports whether it has a term that matched.
func (r *reach) read(p Posting, matched []bool) bool {
	*r = reach{uses: r.uses[:0], operations: r.operations[:0], groups: r.groups[:0], members: r.members[:0]}
	for range p.next() {
		term := p.next()
		group := p.next()
		if term < len(matched) && matched[term] {
			r.uses = append(r.uses, use{term, group})
		}
	}
	if len(r.uses) == 0 {
		return false
	}
	r.shared = p.next() == 1
	for range p.next() {
		r.operations = append(r.operations, p.text())
	}
	for len(p) > 0 {
		start := len(r.members)
		for range p.next() {
			r.members = append(r.members, p.next())
		}
		r.groups = append(r.groups, r.members[start:])
	}
	return true
}
