package wire

import (
	"encoding/json"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// bufferSize is how much is written before any is sent. A failure before that point can still get its own status.
const bufferSize = 64 << 10

// A Writer buffers a reply.
type Writer struct {
	to   io.Writer
	zone *time.Location
	buf  []byte
	sent bool
}

// NewWriter writes times in zone.
func NewWriter(to io.Writer, zone *time.Location) *Writer { return &Writer{to: to, zone: zone} }

// Sent reports whether any of the reply has been sent.
func (w *Writer) Sent() bool { return w.sent }

// Raw appends texts as they are.
func (w *Writer) Raw(texts ...string) {
	for _, text := range texts {
		w.buf = append(w.buf, text...)
	}
}

// Flush sends what is buffered.
func (w *Writer) Flush() error {
	_, err := w.to.Write(w.buf)
	w.buf = w.buf[:0]
	w.sent = true
	return err
}

func (w *Writer) spill() error {
	if len(w.buf) < bufferSize {
		return nil
	}
	return w.Flush()
}

// scalar appends a number or a boolean, which all forms write alike.
func (w *Writer) scalar(v reflect.Value) {
	if v.Kind() == reflect.Bool {
		w.buf = strconv.AppendBool(w.buf, v.Bool())
	} else {
		w.buf = strconv.AppendInt(w.buf, v.Int(), 10)
	}
}

// XML writes a message as an element in the lister's namespace.
func (w *Writer) XML(name string, message any) error {
	w.Raw("<ns2:", name, ` xmlns:ns2="`, Namespace, `">`)
	err := w.children(reflect.ValueOf(message))
	w.Raw("</ns2:", name, ">")
	return err
}

func (w *Writer) children(v reflect.Value) error {
	for _, f := range layoutOf(v.Type()).soap {
		if value, ok := present(v.FieldByIndex(f.index)); ok {
			if err := w.element(f.name, f.item, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) element(name, item string, v reflect.Value) (err error) {
	kind := v.Kind()
	if (kind == reflect.Slice || kind == reflect.String && v.Type() != cdataType) && v.Len() == 0 {
		w.Raw("<ns2:", name, "/>")
		return nil
	}
	w.Raw("<ns2:", name, ">")
	switch {
	case v.Type() == timeType:
		w.buf = timeOf(v).In(w.zone).AppendFormat(w.buf, soapTime)
	case v.Type() == cdataType:
		w.Raw("<![CDATA[", strings.ReplaceAll(legal(v.String()), "]]>", "]]]]><![CDATA[>"), "]]>")
	case v.Kind() == reflect.String:
		w.Raw(Escape(v.String()))
	case v.Kind() == reflect.Struct:
		err = w.children(v)
	case item != "":
		err = each(v, func(v reflect.Value) error { return w.element(item, "", v) })
	default:
		w.scalar(v)
	}
	if err != nil {
		return err
	}
	w.Raw("</ns2:", name, ">")
	return w.spill()
}

var (
	textEscaper      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
	attributeEscaper = strings.NewReplacer(`"`, "&quot;", "\n", "&#10;", "\t", "&#9;")
)

// Escape gives text as the content of an XML element.
func Escape(text string) string { return textEscaper.Replace(legal(text)) }

func attribute(text string) string { return attributeEscaper.Replace(Escape(text)) }

func illegal(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

// legal replaces with U+FFFD the characters that XML cannot carry, and invalid UTF-8.
func legal(text string) string {
	return strings.Map(func(r rune) rune {
		if illegal(r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

var wholeNumber = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)

// Adapter writes a message as X-Road's REST adapter turns its XML into JSON.
func (w *Writer) Adapter(message any) error { return w.adapted(reflect.ValueOf(message), "") }

func (w *Writer) adapted(v reflect.Value, item string) error {
	switch {
	case v.Type() == timeType:
		w.quotedTime(v, soapTime)
	case v.Type() == versionType && wholeNumber.MatchString(v.String()):
		w.Raw(v.String())
	case v.Kind() == reflect.String:
		w.quoted(v.String())
	case v.Kind() == reflect.Struct:
		w.Raw("{")
		comma := ""
		for _, f := range layoutOf(v.Type()).soap {
			if value, ok := present(v.FieldByIndex(f.index)); ok {
				w.Raw(comma, `"`, f.name, `":`)
				if err := w.adapted(value, f.item); err != nil {
					return err
				}
				comma = ","
			}
		}
		w.Raw("}")
	case item != "":
		return w.adaptedList(v, item)
	default:
		w.scalar(v)
	}
	return w.spill()
}

// adaptedList writes a list as the adapter does: an array for several items, the bare item for one, and "" for none. It
// therefore holds the first item back until it sees a second.
func (w *Writer) adaptedList(list reflect.Value, item string) error {
	var first reflect.Value
	count := 0
	err := each(list, func(v reflect.Value) error {
		count++
		switch count {
		case 1:
			first = v
			return nil
		case 2:
			w.Raw(`{"`, item, `":[`)
			if err := w.adapted(first, ""); err != nil {
				return err
			}
		}
		w.Raw(",")
		return w.adapted(v, "")
	})
	switch {
	case err != nil:
	case count == 0:
		w.Raw(`""`)
	case count == 1:
		w.Raw(`{"`, item, `":`)
		err = w.adapted(first, "")
		w.Raw("}")
	default:
		w.Raw("]}")
	}
	return err
}

// REST writes a message, or a list of them, as the routes under /api do.
func (w *Writer) REST(message any) error { return w.rest(reflect.ValueOf(message)) }

func (w *Writer) rest(v reflect.Value) error {
	v, ok := present(v)
	comma := ""
	switch {
	case !ok:
		w.Raw("null")
	case v.Type() == timeType:
		w.quotedTime(v, restTime)
	case v.Kind() == reflect.String:
		w.quoted(v.String())
	case v.Kind() == reflect.Struct:
		w.Raw("{")
		for _, f := range layoutOf(v.Type()).rest {
			w.Raw(comma, `"`, f.name, `":`)
			if err := w.rest(v.FieldByIndex(f.index)); err != nil {
				return err
			}
			comma = ","
		}
		w.Raw("}")
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Func:
		w.Raw("[")
		err := each(v, func(v reflect.Value) error {
			w.Raw(comma)
			comma = ","
			return w.rest(v)
		})
		if err != nil {
			return err
		}
		w.Raw("]")
	default:
		w.scalar(v)
	}
	return w.spill()
}

func (w *Writer) quotedTime(v reflect.Value, layout string) {
	w.buf = append(timeOf(v).In(w.zone).AppendFormat(append(w.buf, '"'), layout), '"')
}

func (w *Writer) quoted(text string) {
	quoted, _ := json.Marshal(text) // a string always marshals
	w.buf = append(w.buf, quoted...)
}

// CSV writes a row by the rules of the Java library that X-Road Catalog used, which
// encoding/csv does not follow. A cell that a spreadsheet would run gets a leading '.
func (w *Writer) CSV(cells ...string) error {
	for i, cell := range cells {
		if i > 0 {
			w.Raw(",")
		}
		start := strings.TrimLeft(cell, " ")
		if start != "" && strings.ContainsAny(start[:1], "=+-@\t\r\n") {
			cell = "'" + cell
		}
		if cell == "" && i == 0 || cell != "" && (strings.ContainsAny(cell, ",\"\r\n") || cell[0] <= '#' || cell[len(cell)-1] <= ' ') {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		w.Raw(cell)
	}
	w.Raw("\r\n")
	return w.spill()
}
