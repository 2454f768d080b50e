package description

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// standardOutline lists a document's tags and texts as encoding/xml reads them, if it has one root and no DOCTYPE.
func standardOutline(text string) (outline []string, wellFormed bool) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	depth, roots, pending := 0, 0, ""
	for {
		token, err := decoder.Token()
		if err != nil {
			return outline, errors.Is(err, io.EOF) && roots == 1
		}
		tag := "/"
		switch token := token.(type) {
		case xml.Directive:
			return nil, false
		case xml.CharData:
			if pending += string(token); depth == 0 && (Fold(pending) != "" || strings.ContainsAny(text[max(0, decoder.InputOffset()-1):][:1], ";>")) {
				return nil, false
			}
			continue
		case xml.StartElement:
			if depth++; depth == 1 {
				roots++
			}
			tag = token.Name.Local
			for _, a := range token.Attr {
				if a.Name == (xml.Name{Local: "name"}) {
					tag += " " + Fold(a.Value)
					break
				}
			}
		case xml.EndElement:
			depth--
		default:
			continue
		}
		outline, pending = append(outline, Fold(pending), tag), ""
	}
}

func outlineOf(n *Node, before string) []string {
	tag := n.Name
	if name := n.Attribute("", "name"); name != nil {
		tag += " " + name.Text
	}
	outline, text := []string{before, tag}, ""
	for child := range n.Children() {
		switch child.Kind {
		case Text:
			text = child.Text
		case Element:
			outline, text = append(outline, outlineOf(child, text)...), ""
		}
	}
	return append(outline, text, "/")
}

// agreesWithEncodingXML checks that whatever encoding/xml reads, we read the same. We may read more.
func agreesWithEncodingXML(t *testing.T, text string) {
	t.Helper()
	root, err := parseXML(text, 10_000, func(*Node) error { return nil })
	want, wellFormed := standardOutline(text)
	if !wellFormed || errors.Is(err, errHTML) || strings.Count(text, "=") > maxAttributes && len(text) < 5000 {
		return
	}
	if err != nil {
		t.Fatalf("encoding/xml reads it, but we say: %v", err)
	}
	// The two differ on purpose over undeclared prefixes, and prefixes in values.
	unprefixed := func(a, b string) bool { return a == b || strings.HasSuffix(a, ":"+b) || strings.Contains(b, ":") }
	if got := outlineOf(root, ""); !slices.EqualFunc(got, want, unprefixed) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzXML(f *testing.F) {
	f.Add(wsdl)
	f.Add(`<a name='x&#10;&lt;'>b<!-- c --> <![CDATA[<d>]]><?e f?>&#xE4;<g/> </a>`)
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			agreesWithEncodingXML(t, text)
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(openAPIJSON)
	f.Add(`{"a":[-0.5e+3,true,null,"\ud83d\ude00\ud83d\\"],"a":{"":1},"b":2}`)
	f.Fuzz(func(t *testing.T, text string) {
		root, err := parseJSON(text, 10_000)
		var got, want any
		if !utf8.ValidString(text) || json.Unmarshal([]byte(text), &want) != nil {
			if err == nil && !json.Valid(root.AppendJSON(nil)) {
				t.Errorf("it is accepted, but written as %s", root.AppendJSON(nil))
			}
			return
		}
		if err == nil {
			err = json.Unmarshal(root.AppendJSON(nil), &got)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{wsdl, openAPIJSON, openAPIYAML} {
		f.Add([]byte(seed))
	}
	r := reader(f, `\d{5}`)
	f.Fuzz(func(t *testing.T, body []byte) {
		document, err := r.Read(body)
		if err != nil || document.Format != OpenAPI {
			return
		}
		text, _ := document.JSON()
		if again := read(t, r, string(text)); again.Fingerprint != document.Fingerprint || !json.Valid(text) {
			t.Errorf("its JSON form differs: %s", text)
		}
	})
}
