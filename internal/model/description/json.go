package description

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A jsonParser keeps the order of keys and allocates little, neither of which encoding/json
// offers. A fuzz test holds the two to the same reading.
type jsonParser struct {
	arena
	source   string
	at       int
	maxDepth int
}

func parseJSON(source string, maxDepth int) (*Node, error) {
	p := jsonParser{source: source, maxDepth: maxDepth}
	root, err := p.value(1)
	if err == nil && afterSpace(source, p.at) < len(source) {
		return nil, p.fail("text after the end")
	}
	return root, err
}

func (p *jsonParser) fail(problem string) error {
	if p.at >= len(p.source) {
		return errCutOff
	}
	return malformed("JSON", p.source, p.at, problem)
}

func (p *jsonParser) take(c byte) bool {
	p.at = afterSpace(p.source, p.at)
	if p.at < len(p.source) && p.source[p.at] == c {
		p.at++
		return true
	}
	return false
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

func (p *jsonParser) value(depth int) (n *Node, err error) {
	if p.count >= maxNodes {
		return nil, errTooMany
	}
	switch {
	case p.take('"'):
		n = p.node(String)
		n.Text, err = p.text()
		return n, err
	case p.take('{'):
		return p.collection(Object, '}', depth)
	case p.take('['):
		return p.collection(Array, ']', depth)
	}
	start := p.at
	for p.at < len(p.source) && (p.source[p.at] == '+' || nameBytes[p.source[p.at]]) {
		p.at++
	}
	n = p.node(Number)
	n.Text = p.source[start:p.at]
	switch {
	case n.Text == "true" || n.Text == "false":
		n.Kind = Bool
	case n.Text == "null":
		n.Kind = Null
	case !jsonNumber.MatchString(n.Text):
		return nil, p.fail("something that is no value")
	}
	return n, nil
}

func (p *jsonParser) collection(kind Kind, closing byte, depth int) (*Node, error) {
	if depth > p.maxDepth {
		return nil, errTooDeep(p.maxDepth)
	}
	members := family{parent: p.node(kind)}
	count := 0
	for ; !p.take(closing); count++ {
		if count > 0 && !p.take(',') {
			return nil, p.fail("a missing comma or bracket")
		}
		var key string
		if kind == Object {
			if !p.take('"') {
				return nil, p.fail("a missing key")
			}
			var err error
			key, err = p.text()
			if err != nil {
				return nil, err
			}
			if !p.take(':') {
				return nil, p.fail("a missing colon")
			}
		}
		member, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		member.Name = key
		members.add(member)
	}
	if kind == Object {
		dropRepeats(members.parent, count)
	}
	return members.parent, nil
}

// Hand-edited files have tabs and line breaks inside strings.
var rawControls = strings.NewReplacer("\t", `\t`, "\n", `\n`, "\r", `\r`)

// text reads a string whose opening quote has been taken.
func (p *jsonParser) text() (string, error) {
	start, escaped := p.at, false
	for at := start; at < len(p.source); at++ {
		switch p.source[at] {
		case '\\':
			at++
			escaped = true
		case '"':
			text := p.source[start:at]
			if escaped && json.Unmarshal([]byte(rawControls.Replace(p.source[start-1:at+1])), &text) != nil {
				return "", p.fail("a bad escape in a string")
			}
			p.at = at + 1
			return text, nil
		}
	}
	return "", errCutOff
}

// JSON gives an OpenAPI document as compact JSON text, its keys in their order.
func (d *Document) JSON() ([]byte, error) {
	if d.Format != OpenAPI {
		return nil, errors.New("a WSDL has no JSON form")
	}
	return d.Root.AppendJSON(nil), nil
}

// AppendJSON appends a value of an OpenAPI document as compact JSON text.
func (n *Node) AppendJSON(out []byte) []byte {
	switch n.Kind {
	case String:
		return appendQuoted(out, n.Text)
	case Object, Array:
		brackets := "[]"
		if n.Kind == Object {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for child := n.first; child != nil; child = child.next {
			if child != n.first {
				out = append(out, ',')
			}
			if n.Kind == Object {
				out = append(appendQuoted(out, child.Name), ':')
			}
			out = child.AppendJSON(out)
		}
		return append(out, brackets[1])
	default:
		return append(out, n.Text...)
	}
}

func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for i := range len(text) {
		c := text[i]
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
