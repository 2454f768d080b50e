package wire

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/model/description"
)

// Namespace is that of every request and reply.
const Namespace = "http://xroad.vrk.fi/xroad-catalog-lister"

const (
	envelopeSpace  = "http://schemas.xmlsoap.org/soap/envelope/"
	envelopePrefix = "SOAP-ENV"
	openEnvelope   = `<SOAP-ENV:Envelope xmlns:SOAP-ENV="` + envelopeSpace + `">`
	maxDepth       = 200
)

var errNoEnvelope = errors.New("the request is not a SOAP 1.1 envelope")

// A Request is what is read of a SOAP request.
type Request struct {
	// Operation is the name of the Body's first element, or empty if that is in another namespace.
	Operation string
	// Params are that element's children in the lister's namespace.
	Params map[string]string
	// headers are the Header's children as they were written, and prefixes the namespaces
	// that were declared above them.
	headers  strings.Builder
	prefixes map[string]string
}

// ParseRequest reads a SOAP envelope. It checks that the XML is well-formed, but does not validate the content.
func ParseRequest(body []byte) (*Request, error) {
	text, err := description.Unicode(body)
	if err != nil || strings.ContainsFunc(text, illegal) {
		return nil, errNoEnvelope
	}
	p := &parser{text: text, decoder: xml.NewDecoder(strings.NewReader(text))}
	p.declared = map[string]int{"": 1, "xmlns": 1, description.NamespaceXML: 1}
	p.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	request := &Request{Params: map[string]string{}, prefixes: map[string]string{}}
	roots := 0
	hasBody := false
	p.children(func(root xml.StartElement, _ int64) {
		roots++
		if root.Name != (xml.Name{Space: envelopeSpace, Local: "Envelope"}) {
			return
		}
		maps.Insert(request.prefixes, declarations(root))
		p.children(func(part xml.StartElement, _ int64) {
			switch part.Name {
			case xml.Name{Space: envelopeSpace, Local: "Header"}:
				p.header(part, request)
			case xml.Name{Space: envelopeSpace, Local: "Body"}:
				if !hasBody {
					p.body(request)
				}
				hasBody = true
			}
		})
	})
	if !errors.Is(p.err, io.EOF) || roots != 1 || !hasBody {
		return nil, errNoEnvelope
	}
	return request, nil
}

// A parser walks XML elements. It adds the checks that encoding/xml leaves out, because the headers are echoed in the
// reply.
type parser struct {
	text    string
	decoder *xml.Decoder
	err     error
	open    []xml.StartElement
	// declared counts the declarations in force of each namespace.
	declared map[string]int
}

func (p *parser) header(header xml.StartElement, request *Request) {
	maps.Insert(request.prefixes, declarations(header))
	p.children(func(_ xml.StartElement, start int64) {
		p.children(nil)
		request.headers.WriteString(p.text[start:p.decoder.InputOffset()])
	})
}

func (p *parser) body(request *Request) {
	elements := 0
	p.children(func(operation xml.StartElement, _ int64) {
		elements++
		if elements > 1 || operation.Name.Space != Namespace {
			return
		}
		request.Operation = operation.Name.Local
		p.children(func(param xml.StartElement, _ int64) {
			text := p.children(nil)
			if param.Name.Space == Namespace {
				request.Params[param.Name.Local] = text
			}
		})
	})
}

// children reads to the end of the open element, and gives its own text. It calls visit, if
// there is one, with each child and the offset of its tag.
func (p *parser) children(visit func(child xml.StartElement, start int64)) string {
	var text strings.Builder
	for depth := len(p.open); p.err == nil && len(p.open) >= depth; {
		start := p.decoder.InputOffset()
		var token xml.Token
		token, p.err = p.decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			p.enter(token)
			if visit != nil && len(p.open) == depth+1 {
				visit(token, start)
			}
		case xml.EndElement:
			p.count(p.open[len(p.open)-1], -1)
			p.open = p.open[:len(p.open)-1]
		case xml.CharData:
			if len(p.open) == depth {
				text.Write(token)
			}
		case xml.ProcInst:
			if len(p.open) > 0 && strings.EqualFold(token.Target, "xml") {
				p.err = errNoEnvelope
			}
		case xml.Directive: // SOAP allows no DOCTYPE
			p.err = errNoEnvelope
		}
	}
	return text.String()
}

func (p *parser) enter(element xml.StartElement) {
	p.open = append(p.open, element)
	p.count(element, 1)
	sound := len(p.open) <= maxDepth && p.declared[element.Name.Space] > 0
	seen := map[xml.Name]bool{}
	for _, a := range element.Attr {
		emptyPrefix := a.Name.Space == "xmlns" && a.Value == ""
		sound = sound && !seen[a.Name] && p.declared[a.Name.Space] > 0 && !emptyPrefix
		seen[a.Name] = true
	}
	if !sound {
		p.err = errNoEnvelope
	}
}

func (p *parser) count(element xml.StartElement, step int) {
	for _, space := range declarations(element) {
		p.declared[space] += step
	}
}

// declarations yields an element's xmlns attributes, as they are written, and their values.
func declarations(element xml.StartElement) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, a := range element.Attr {
			if a.Name.Space == "xmlns" && !yield("xmlns:"+a.Name.Local, a.Value) {
				return
			}
			if a.Name == (xml.Name{Local: "xmlns"}) && !yield("xmlns", a.Value) {
				return
			}
		}
	}
}

// Envelope writes the reply to a request: its headers, in the scope of the namespaces that
// they had, and the message.
func (w *Writer) Envelope(request *Request, message any) error {
	prefix := envelopePrefix
	prefixes := maps.Clone(request.prefixes)
	for n := 0; cmp.Or(prefixes["xmlns:"+prefix], envelopeSpace) != envelopeSpace; n++ {
		prefix = envelopePrefix + strconv.Itoa(n) // the request uses our usual prefix for another namespace
	}
	prefixes["xmlns:"+prefix] = envelopeSpace
	if prefix == envelopePrefix {
		delete(prefixes, "xmlns:"+prefix)
	}
	w.Raw(openEnvelope)
	if request.headers.Len() == 0 {
		w.Raw("<SOAP-ENV:Header/>")
	} else {
		w.Raw("<", prefix, ":Header")
		for _, name := range slices.Sorted(maps.Keys(prefixes)) {
			w.Raw(" ", name, `="`, attribute(prefixes[name]), `"`)
		}
		w.Raw(">", request.headers.String(), "</", prefix, ":Header>")
	}
	w.Raw("<SOAP-ENV:Body>")
	err := w.XML(request.Operation+"Response", message)
	w.Raw("</SOAP-ENV:Body></SOAP-ENV:Envelope>")
	return err
}

// FaultCode is that of every fault, whoever is to blame.
const FaultCode = "SOAP-ENV:Server"

// Fault writes an envelope with a fault, which echoes no headers.
func (w *Writer) Fault(text string) {
	w.Raw(openEnvelope, "<SOAP-ENV:Header/><SOAP-ENV:Body><SOAP-ENV:Fault><faultcode>", FaultCode,
		`</faultcode><faultstring xml:lang="en">`, Escape(text), "</faultstring></SOAP-ENV:Fault></SOAP-ENV:Body></SOAP-ENV:Envelope>")
}
