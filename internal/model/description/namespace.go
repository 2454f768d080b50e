package description

import (
	"crypto/sha256"
	"regexp"
	"strings"
)

// The namespaces of WSDL 1.1 and its bindings.
const (
	NamespaceWSDL   = "http://schemas.xmlsoap.org/wsdl/"
	NamespaceSOAP   = "http://schemas.xmlsoap.org/wsdl/soap/"
	NamespaceSOAP12 = "http://schemas.xmlsoap.org/wsdl/soap12/"
	NamespaceHTTP   = "http://schemas.xmlsoap.org/wsdl/http/"
	NamespaceMIME   = "http://schemas.xmlsoap.org/wsdl/mime/"
	NamespaceSchema = "http://www.w3.org/2001/XMLSchema"
	NamespaceXML    = "http://www.w3.org/XML/1998/namespace"
)

// A vocabulary is a namespace whose rules of order and of names are known.
type vocabulary uint8

const (
	foreign vocabulary = iota
	wsdlWords
	bindingWords
	schemaWords
)

var vocabularies = map[string]vocabulary{
	NamespaceWSDL: wsdlWords, NamespaceSchema: schemaWords,
	NamespaceSOAP: bindingWords, NamespaceSOAP12: bindingWords, NamespaceHTTP: bindingWords,
}

// A namespace is shared by all the names in it. No namespace is nil.
type namespace struct {
	uri        string
	vocabulary vocabulary
	// sum stands for the URI in fingerprints, where a long one would be repeated for every name.
	sum [12]byte
}

func (s *namespace) name() string {
	if s == nil {
		return ""
	}
	return s.uri
}

func (n *Node) vocabulary() vocabulary {
	if n == nil || n.space == nil {
		return foreign
	}
	return n.space.vocabulary
}

// A scope knows what each prefix means at the parser's position.
type scope struct {
	bound    map[string]*namespace
	shadowed []binding
	known    map[string]*namespace
}

type binding struct {
	prefix string
	space  *namespace
}

func newScope() scope {
	s := scope{bound: map[string]*namespace{}, known: map[string]*namespace{"": nil}}
	s.bind("xml", NamespaceXML)
	return s
}

func (s *scope) bind(prefix, uri string) {
	space, known := s.known[uri]
	if !known {
		sum := sha256.Sum256([]byte(uri))
		space = &namespace{uri: uri, vocabulary: vocabularies[uri], sum: [12]byte(sum[:12])}
		s.known[uri] = space
	}
	s.shadowed = append(s.shadowed, binding{prefix, s.bound[prefix]})
	s.bound[prefix] = space
}

// unbind undoes all but the first count bindings.
func (s *scope) unbind(count int) {
	for i := len(s.shadowed) - 1; i >= count; i-- {
		s.bound[s.shadowed[i].prefix] = s.shadowed[i].space
	}
	s.shadowed = s.shadowed[:count]
}

// split resolves a name. One with an undeclared prefix stays whole, in no namespace.
func (s *scope) split(name string, useDefault bool) (*namespace, string) {
	colon := strings.IndexByte(name, ':')
	if colon < 0 && useDefault {
		return s.bound[""], name
	}
	if colon > 0 {
		space := s.bound[name[:colon]]
		if space != nil {
			return space, name[colon+1:]
		}
	}
	return nil, name
}

var pathStep = regexp.MustCompile(`[^\s/|@]+|\S`)

// resolve takes the prefixes out of an element's name, its attributes' names, and the values that are names.
func (s *scope) resolve(element *Node, tag string, nodes *arena) {
	element.space, element.Name = s.split(tag, true)
	known := element.vocabulary() != foreign
	for a := element.first; a != nil; a = a.next {
		a.space, a.Name = s.split(a.Name, false)
		if a.space != nil && a.space.vocabulary != wsdlWords || !known {
			// In an extension, only a declared prefix shows that a value is a name.
			if !strings.ContainsAny(a.Text, "/ ") {
				a.valueSpace, a.Text = s.split(a.Text, false)
			}
			continue
		}
		switch a.Name {
		case "type", "ref", "base", "element", "message", "binding", "itemType", "substitutionGroup", "refer", "arrayType":
			a.valueSpace, a.Text = s.split(a.Text, true)
		case "memberTypes":
			names := family{parent: a}
			for name := range strings.FieldsSeq(a.Text) {
				if nodes.count > maxNodes {
					return
				}
				names.add(s.nameNode(name, true, nodes))
			}
			a.Text = ""
		case "xpath":
			if len(a.Text) < 1000 {
				steps := family{parent: a}
				for _, step := range pathStep.FindAllString(a.Text, -1) {
					steps.add(s.nameNode(step, false, nodes))
				}
				a.Text = ""
			}
		}
	}
}

func (s *scope) nameNode(name string, useDefault bool, nodes *arena) *Node {
	n := nodes.node(Text)
	n.valueSpace, n.Text = s.split(name, useDefault)
	return n
}
