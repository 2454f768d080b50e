package contract

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xrcat/xrcat/internal/model/description"
)

const (
	instanceSpace = "http://www.w3.org/2001/XMLSchema-instance"
	// maxXMLSize is about the most bytes that a made message may have, and maxIndent the deepest level that is indented.
	maxXMLSize = 1 << 18
	maxIndent  = 20
)

// An xmlValue is all of an element but its name. It is never changed, so values can share their parts.
// A nil value is one that could not be made.
type xmlValue struct {
	attributes, children []xmlMember
	text                 string
	isNil                bool
	// subtype is the name for xsi:type, if there is one.
	subtype description.QName
	size    int
}

// An xmlMember is an element or an attribute.
type xmlMember struct {
	name description.QName
	*xmlValue
}

// checked gives the value with its size, or nil if it has a member that could not be made or is too large.
func (v xmlValue) checked() *xmlValue {
	v.size = len(v.text)
	for _, member := range slices.Concat(v.attributes, v.children) {
		if member.xmlValue == nil {
			return nil
		}
		v.size += member.size + 2*len(member.name.Local) + 5
	}
	if v.size > maxXMLSize {
		return nil
	}
	return &v
}

// edited gives a changed copy of a value.
func (v *xmlValue) edited(edit func(*xmlValue)) *xmlValue {
	if v == nil {
		return nil
	}
	changed := *v
	edit(&changed)
	return changed.checked()
}

// String writes an element with indentation. Every namespace is declared on the element itself.
func (e xmlMember) String() string {
	w := xmlWriter{prefixes: map[string]string{description.NamespaceXML: "xml"}}
	w.element(e, 0)
	opening := "<" + w.name(e.name)
	return opening + w.declarations.String() + strings.TrimPrefix(w.text.String(), opening)
}

type xmlWriter struct {
	text, declarations strings.Builder
	prefixes           map[string]string
}

func xmlEscaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder takes everything
	return out.String()
}

// xmlName mends a name that XML does not allow, so that it cannot become markup.
func xmlName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf || unicode.IsLetter(r) || strings.ContainsRune("0123456789_.-", r) {
			return r
		}
		return '_'
	}, name)
}

func (w *xmlWriter) name(name description.QName) string {
	name.Local = xmlName(name.Local)
	if name.Space == "" {
		return name.Local
	}
	if w.prefixes[name.Space] == "" {
		prefix := fmt.Sprint("ns", len(w.prefixes))
		if name.Space == instanceSpace {
			prefix = "xsi"
		}
		w.prefixes[name.Space] = prefix
		fmt.Fprintf(&w.declarations, ` xmlns:%s="%s"`, prefix, xmlEscaped(name.Space))
	}
	return w.prefixes[name.Space] + ":" + name.Local
}

func (w *xmlWriter) attribute(name description.QName, text string) {
	fmt.Fprintf(&w.text, ` %s="%s"`, w.name(name), xmlEscaped(text))
}

func (w *xmlWriter) element(e xmlMember, depth int) {
	tag := w.name(e.name)
	w.text.WriteString("<" + tag)
	if e.subtype.Local != "" {
		w.attribute(description.QName{Space: instanceSpace, Local: "type"}, w.name(e.subtype))
	}
	if e.isNil {
		w.attribute(description.QName{Space: instanceSpace, Local: "nil"}, "true")
	}
	for _, a := range e.attributes {
		w.attribute(a.name, a.text)
	}
	if e.text == "" && e.children == nil {
		w.text.WriteString("/>")
		return
	}
	w.text.WriteString(">" + xmlEscaped(e.text))
	for _, child := range e.children {
		w.newLine(depth + 1)
		w.element(child, depth+1)
	}
	if e.children != nil {
		w.newLine(depth)
	}
	w.text.WriteString("</" + tag + ">")
}

func (w *xmlWriter) newLine(depth int) {
	w.text.WriteString("\n" + strings.Repeat("  ", min(depth, maxIndent)))
}
