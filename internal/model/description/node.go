package description

import (
	"errors"
	"fmt"
	"iter"
	"strings"
)

// Kind says what a node is.
type Kind uint8

// The kinds of node: three of XML, and those of JSON, which YAML is read as.
const (
	Element Kind = iota + 1
	Attribute
	Text
	Object
	Array
	String
	Number
	Bool
	Null
)

// A Node is a part of a parsed document. Its methods accept a nil node, which has nothing.
type Node struct {
	// Name is an element's or an attribute's local name, or the key of an object's member.
	Name string
	// Text is the value of an attribute, a text or a scalar. Of a qualified name it is the local part.
	// The white space of an XML text is folded, unless the text is very long.
	Text string
	Kind Kind

	space       *namespace // of Name
	valueSpace  *namespace // of Text, if that is a qualified name
	first, next *Node      // an element's attributes come before its other children
}

// A QName is an XML name with its prefix resolved.
type QName struct{ Space, Local string }

// Children yields attributes, elements and texts, or an object's members, or an array's items.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if n == nil {
			return
		}
		for child := n.first; child != nil && yield(child); {
			child = child.next
		}
	}
}

// Space gives the namespace of an element or an attribute.
func (n *Node) Space() string {
	if n == nil {
		return ""
	}
	return n.space.name()
}

// Is reports whether n is the named element.
func (n *Node) Is(space, name string) bool {
	return n != nil && n.Kind == Element && n.Name == name && n.space.name() == space
}

// Elements yields the child elements of that name.
func (n *Node) Elements(space, name string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for child := range n.Children() {
			if child.Is(space, name) && !yield(child) {
				return
			}
		}
	}
}

// Element gives the first child element of that name, or nil.
func (n *Node) Element(space, name string) *Node {
	for child := range n.Elements(space, name) {
		return child
	}
	return nil
}

// Attribute gives the named attribute, or nil.
func (n *Node) Attribute(space, name string) *Node {
	if n == nil {
		return nil
	}
	for a := n.first; a != nil && a.Kind == Attribute; a = a.next {
		if a.Name == name && a.space.name() == space {
			return a
		}
	}
	return nil
}

// Attr gives the value of an attribute without a namespace, or "".
func (n *Node) Attr(name string) string {
	a := n.Attribute("", name)
	if a != nil {
		return a.Text
	}
	return ""
}

// QName gives an attribute's value as a qualified name. A list of names is the attribute's children.
func (n *Node) QName() QName {
	if n == nil {
		return QName{}
	}
	return QName{n.valueSpace.name(), n.Text}
}

// Content gives all the text inside an element, its white space folded.
func (n *Node) Content() string {
	var texts []string
	for child := range n.Children() {
		switch child.Kind {
		case Text:
			texts = append(texts, child.Text)
		case Element:
			texts = append(texts, child.Content())
		}
	}
	return Fold(strings.Join(texts, " "))
}

// IsObject reports whether n is a JSON object.
func (n *Node) IsObject() bool { return n != nil && n.Kind == Object }

// Get gives an object's member, or nil.
func (n *Node) Get(key string) *Node {
	if !n.IsObject() {
		return nil
	}
	for member := n.first; member != nil; member = member.next {
		if member.Name == key {
			return member
		}
	}
	return nil
}

// Value gives the text of an object's scalar member, or "".
func (n *Node) Value(key string) string {
	member := n.Get(key)
	if member != nil && member.Kind != Null {
		return member.Text
	}
	return ""
}

const whiteSpace = " \t\r\n"

// Fold trims text and turns each run of white space and control characters into one space.
func Fold(text string) string {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c < ' ' || c == ' ' && (i == 0 || i == len(text)-1 || text[i+1] == ' ') {
			return refold(text)
		}
	}
	return text
}

func refold(text string) string {
	var folded strings.Builder
	folded.Grow(len(text))
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' }) {
		if folded.Len() > 0 {
			folded.WriteByte(' ')
		}
		folded.WriteString(word)
	}
	return folded.String()
}

// maxNodes bounds a tree at about 110 MB. Real descriptions have a node for each 15 to 40 bytes.
const maxNodes = 1_500_000

var (
	errMalformed = errors.New("the document is not well-formed")
	errCutOff    = errors.New("the document is cut off before its end")
	errTooMany   = fmt.Errorf("the document has more than %d elements, attributes or values", maxNodes)
)

func errTooDeep(limit int) error {
	return fmt.Errorf("the document is nested deeper than the limit of %d levels", limit)
}

func malformed(format, source string, offset int, problem string) error {
	line := 1 + strings.Count(source[:min(offset, len(source))], "\n")
	return fmt.Errorf("%w %s: line %d has %s", errMalformed, format, line, problem)
}

// An arena hands out nodes from blocks, and counts them.
type arena struct {
	free  []Node
	count int
}

func (a *arena) node(kind Kind) *Node {
	if len(a.free) == 0 {
		a.free = make([]Node, 112) // just under 8 KiB
	}
	n := &a.free[0]
	n.Kind = kind
	a.free = a.free[1:]
	a.count++
	return n
}

// A family is a node whose children are being added.
type family struct{ parent, last *Node }

func (f *family) add(child *Node) {
	if f.last == nil {
		f.parent.first = child
	} else {
		f.last.next = child
	}
	f.last = child
}

// dropRepeats leaves an object with one member for each key. A repeated key keeps its first place and its last value.
func dropRepeats(object *Node, members int) {
	var index map[string]*Node
	if members > 48 {
		index = make(map[string]*Node, members)
	}
	var previous *Node
	for member := object.first; member != nil; member = member.next {
		original := index[member.Name]
		if index == nil {
			original = object.Get(member.Name)
		} else if original == nil {
			original = member
			index[member.Name] = member
		}
		if original == member {
			previous = member
			continue
		}
		original.Kind, original.Text, original.first = member.Kind, member.Text, member.first
		previous.next = member.next
	}
}
