package xroad

import (
	"bufio"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"sync"

	"golang.org/x/net/html/charset"
)

const (
	nsEnvelope = "http://schemas.xmlsoap.org/soap/envelope/"
	nsXRoad    = "http://x-road.eu/xsd/xroad.xsd"
	nsID       = "http://x-road.eu/xsd/identifiers"
)

var readers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

// A walker reads XML one element at a time. It keeps its first error, which ends every loop, so a parser checks only
// once, at the end.
type walker struct {
	decoder         *xml.Decoder
	guard           guard
	depth, maxDepth int
	err             error
}

// walk calls read for the root element, and then checks that the document is whole.
func walk(ctx context.Context, source io.Reader, maxDepth int, read func(w *walker, root xml.Name)) error {
	w := &walker{guard: guard{ctx: ctx, source: source}, maxDepth: maxDepth}
	buffered := readers.Get().(*bufio.Reader)
	buffered.Reset(&w.guard)
	defer func() {
		buffered.Reset(nil)
		readers.Put(buffered)
	}()
	w.decoder = xml.NewDecoder(buffered)
	w.decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.EqualFold(label, "utf-16") {
			return input, nil // the declaration was legible, so the text has been converted already
		}
		return charset.NewReaderLabel(label, input)
	}
	roots := 0
	for w.err == nil {
		switch token := w.next().(type) {
		case xml.StartElement:
			roots++
			if roots > 1 {
				w.fail(errNotAsked)
			}
			read(w, token.Name)
			w.leave(1)
		case xml.CharData:
			if len(bytes.TrimSpace(token)) > 0 {
				w.fail(errNotAsked)
			}
		}
	}
	switch {
	case !errors.Is(w.err, io.EOF):
		return w.err
	case roots == 0:
		return errEmpty
	}
	return nil
}

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// next returns the next token, or nil after an error. The decoder returns io.EOF only outside the root element.
func (w *walker) next() xml.Token {
	if w.err != nil {
		return nil
	}
	var token xml.Token
	token, w.err = w.decoder.Token()
	w.guard.unused = 0
	switch token.(type) {
	case xml.StartElement:
		w.depth++
		if w.depth > w.maxDepth {
			w.fail(errTooDeep)
		}
	case xml.EndElement:
		w.depth--
	}
	return token
}

// leave skips to the end of the open element at depth.
func (w *walker) leave(depth int) {
	for w.err == nil && w.depth >= depth {
		w.next()
	}
}

// children yields the present element's children, and skips whatever the loop leaves unread.
func (w *walker) children(yield func(xml.StartElement) bool) {
	for depth := w.depth; w.err == nil && w.depth >= depth; {
		if child, ok := w.next().(xml.StartElement); ok {
			if !yield(child) {
				return
			}
			w.leave(depth + 1)
		}
	}
}

// text reads the present element's own text.
func (w *walker) text() string {
	var text strings.Builder
	for depth := w.depth; w.err == nil && w.depth >= depth; {
		data, ok := w.next().(xml.CharData)
		if ok && w.depth == depth {
			text.Write(data)
			if text.Len() > maxValue {
				w.fail(errHugeValue)
			}
		}
	}
	return text.String()
}

// identifier reads the element just opened as an X-Road identifier.
func (w *walker) identifier(element xml.StartElement) identifier {
	id := identifier{Type: attribute(element, "objectType")}
	for part := range w.children {
		if part.Name.Space != nsID {
			continue
		}
		switch part.Name.Local {
		case "xRoadInstance":
			id.Instance = w.text()
		case "memberClass":
			id.Class = w.text()
		case "memberCode":
			id.Member = w.text()
		case "subsystemCode":
			id.Subsystem = w.text()
		case "serviceCode":
			id.Service = w.text()
		case "serviceVersion":
			id.Version = w.text()
		}
	}
	return id
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name && attr.Name.Space != "xmlns" {
			return attr.Value
		}
	}
	return ""
}
