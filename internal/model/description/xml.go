package description

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxAttributes keeps the search for an attribute short.
const maxAttributes = 100

// An xmlParser builds a tree whose strings point into the source. encoding/xml allocates for
// every token and is several times slower, and a first harvest is mostly WSDL. A fuzz test
// holds the two to the same reading.
type xmlParser struct {
	arena
	scope
	source string
	at     int
	open   []openElement
	texts  []byte // the text since the last tag, if comments or CDATA split it
	text   string // the same, if it is one piece
}

type openElement struct {
	family
	tag      string
	bindings int
}

// parseXML calls check with the root as soon as its tag is read.
func parseXML(source string, maxDepth int, check func(root *Node) error) (*Node, error) {
	p := xmlParser{source: source, scope: newScope()}
	var root *Node
	for {
		if err := p.characters(); err != nil {
			return nil, err
		}
		rest := source[p.at:]
		var err error
		switch {
		case rest == "" && root != nil && len(p.open) == 0:
			return root, nil
		case len(rest) < 2:
			err = errCutOff
		case rest[1] == '/':
			err = p.endTag()
		case rest[1] == '?':
			_, err = p.through("<?", "?>")
		case rest[1] == '!':
			err = p.declaration(rest, root == nil)
		case len(p.open) >= maxDepth:
			err = errTooDeep(maxDepth)
		case len(p.open) > 0:
			_, err = p.startTag()
		case root != nil:
			err = p.fail("a second root element")
		case len(rest) >= 5 && strings.EqualFold(rest[:5], "<html"):
			err = errHTML // before its attributes, which need not be XML
		default:
			root, err = p.startTag()
			if err == nil {
				err = check(root)
			}
		}
		if err != nil {
			return nil, err
		}
		if p.count > maxNodes {
			return nil, errTooMany
		}
	}
}

func (p *xmlParser) fail(problem string) error {
	if p.at >= len(p.source) {
		return errCutOff
	}
	return malformed("XML", p.source, p.at, problem)
}

// through steps over a delimited section and gives what is inside.
func (p *xmlParser) through(opening, closing string) (string, error) {
	inside, _, closed := strings.Cut(p.source[p.at+len(opening):], closing)
	if !closed {
		return "", errCutOff
	}
	p.at += len(opening) + len(inside) + len(closing)
	return inside, nil
}

func (p *xmlParser) declaration(rest string, prolog bool) error {
	switch {
	case strings.HasPrefix(rest, "<!--"):
		_, err := p.through("<!--", "-->")
		return err
	case strings.HasPrefix(rest, "<![CDATA[") && len(p.open) > 0:
		text, err := p.through("<![CDATA[", "]]>")
		p.addText(text)
		return err
	case len(rest) < len("<!DOCTYPE"):
		return errCutOff
	case prolog && strings.EqualFold(rest[:len("<!DOCTYPE")], "<!DOCTYPE"):
		inside, err := p.through("<!DOCTYPE", ">")
		if strings.HasPrefix(strings.ToLower(Fold(inside)), "html") {
			return errHTML
		}
		if strings.ContainsAny(inside, "[<") {
			return errors.New("the document has a DOCTYPE with entities or other declarations, which X-Road refuses too")
		}
		return err
	}
	return p.fail("a misplaced declaration")
}

// characters reads up to the next markup.
func (p *xmlParser) characters() error {
	start := p.at
	p.skipSpace()
	if p.at == len(p.source) || p.source[p.at] == '<' {
		if p.text != "" || len(p.texts) > 0 {
			p.addText(p.source[start:p.at])
		}
		return nil
	}
	if len(p.open) == 0 {
		return p.fail("text outside the root element")
	}
	length := strings.IndexByte(p.source[p.at:], '<')
	if length < 0 {
		return errCutOff
	}
	text, err := p.unescape(p.source[start : p.at+length])
	p.at += length
	p.addText(text)
	return err
}

func (p *xmlParser) addText(text string) {
	if p.text == "" && len(p.texts) == 0 {
		p.text = text
		return
	}
	p.texts = append(append(p.texts, p.text...), text...)
	p.text = ""
}

// longText is the size from which a text keeps its layout, since folding it would hold it in memory twice.
const longText = 256 << 10

func (p *xmlParser) flushText() {
	if len(p.texts) > 0 {
		p.text = string(p.texts)
		p.texts = p.texts[:0]
	}
	text := strings.Trim(p.text, whiteSpace)
	if len(text) < longText {
		text = Fold(text)
	}
	if text != "" {
		n := p.node(Text)
		n.Text = text
		p.open[len(p.open)-1].add(n)
	}
	p.text = ""
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

func (p *xmlParser) unescape(text string) (string, error) {
	if strings.IndexByte(text, '&') < 0 {
		return text, nil
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for {
		before, after, found := strings.Cut(text, "&")
		plain.WriteString(before)
		if !found {
			return plain.String(), nil
		}
		name, rest, closed := strings.Cut(after, ";")
		r, known := entities[name]
		if digits, numeric := strings.CutPrefix(name, "#"); numeric {
			base := 10
			if hex, isHex := strings.CutPrefix(digits, "x"); isHex {
				digits, base = hex, 16
			}
			code, err := strconv.ParseUint(digits, base, 21)
			r, known = rune(code), err == nil && code <= utf8.MaxRune
		}
		if !closed || !known {
			return "", p.fail("a bare & or an unknown entity")
		}
		plain.WriteRune(r)
		text = rest
	}
}

func (p *xmlParser) skipSpace() { p.at = afterSpace(p.source, p.at) }

func afterSpace(source string, at int) int {
	for at < len(source) && (source[at] == ' ' || source[at] == '\n' || source[at] == '\t' || source[at] == '\r') {
		at++
	}
	return at
}

var nameBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= utf8.RuneSelf || 'a' <= c|0x20 && c|0x20 <= 'z' || strings.ContainsRune("0123456789_:.-", rune(c))
	}
	return table
}()

func (p *xmlParser) name() string {
	rest, length := p.source[p.at:], 0
	for length < len(rest) && nameBytes[rest[length]] {
		length++
	}
	p.at += length
	return rest[:length]
}

func (p *xmlParser) take(c byte) bool {
	if p.at < len(p.source) && p.source[p.at] == c {
		p.at++
		return true
	}
	return false
}

func (p *xmlParser) startTag() (*Node, error) {
	p.flushText()
	p.at++
	element := openElement{family{parent: p.node(Element)}, p.name(), len(p.shadowed)}
	if element.tag == "" {
		return nil, p.fail("a < that opens no tag")
	}
	if len(p.open) > 0 {
		p.open[len(p.open)-1].add(element.parent)
	}
	for count := 0; p.count <= maxNodes; {
		p.skipSpace()
		name := p.name()
		if name == "" {
			break
		}
		if !strings.HasPrefix(name, "xmlns:") {
			count++
		}
		if count > maxAttributes {
			return nil, errors.New("the document has an element with more than " + strconv.Itoa(maxAttributes) + " attributes")
		}
		if err := p.attribute(&element.family, name); err != nil {
			return nil, err
		}
	}
	if p.count > maxNodes {
		return nil, errTooMany
	}
	empty := p.take('/')
	if !p.take('>') {
		return nil, p.fail("a broken tag")
	}
	p.resolve(element.parent, element.tag, &p.arena)
	if empty {
		p.unbind(element.bindings)
	} else {
		p.open = append(p.open, element)
	}
	return element.parent, nil
}

var attributeSpace = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")

func (p *xmlParser) attribute(element *family, name string) error {
	p.skipSpace()
	if !p.take('=') {
		return p.fail("an attribute without a value")
	}
	p.skipSpace()
	if !p.take('"') && !p.take('\'') {
		return p.fail("an attribute value without quotes")
	}
	length := strings.IndexByte(p.source[p.at:], p.source[p.at-1])
	if length < 0 {
		return errCutOff
	}
	value := p.source[p.at : p.at+length]
	// Spaces count only in the values that messages are checked against.
	literal := name == "value" || name == "default" || name == "fixed"
	if literal && strings.ContainsAny(value, "\r\n\t") {
		value = attributeSpace.Replace(value)
	}
	value, err := p.unescape(value)
	p.at += length + 1
	if !literal {
		value = Fold(value)
	}
	prefix, declares := strings.CutPrefix(name, "xmlns")
	if declares && (prefix == "" || prefix[0] == ':' && prefix != ":") {
		p.count += 4 // a namespace costs as much as that many nodes
		p.bind(strings.TrimPrefix(prefix, ":"), value)
		return err
	}
	attribute := p.node(Attribute)
	attribute.Name, attribute.Text = name, value
	element.add(attribute)
	return err
}

func (p *xmlParser) endTag() error {
	p.at += len("</")
	tag := p.name()
	p.skipSpace()
	last := len(p.open) - 1
	if last < 0 || tag != p.open[last].tag || !p.take('>') {
		return p.fail("an end tag that matches no start tag")
	}
	p.flushText()
	p.unbind(p.open[last].bindings)
	p.open = p.open[:last]
	return nil
}
