package wire

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/xrcat/xrcat/internal/model/description"
)

const soapSpace = ` xmlns:e="` + envelopeSpace + `"`

var requests = []string{
	`<e:Envelope` + soapSpace + ` xmlns:x="urn:x"><e:Header xmlns:y="urn:&quot;y"><x:id e:mustUnderstand="1">a &amp; b</x:id><!-- c --><y:z x:a="1"><q/><![CDATA[<]]></y:z></e:Header>` +
		`<e:Body><Op xmlns="` + Namespace + `"><a>1</a><x:b>2</x:b></Op></e:Body></e:Envelope>`,
	"\uFEFF" + `<?xml version="1.0" encoding="utf-8"?>` + "\r\n" + `<Envelope xmlns="` + envelopeSpace + `" xmlns:SOAP-ENV="urn:other" xmlns:ns2="urn:2"><Header><SOAP-ENV:h/><ns2:h/><plain/></Header>` +
		`<Body><l:Op xmlns:l="` + Namespace + `"><l:a>1</l:a></l:Op></Body></Envelope>`,
	`<?xml version="1.0" encoding="ISO-8859-1"?><e:Envelope` + soapSpace + "><e:Header><h>\xe4</h></e:Header>" + `<e:Body><Op xmlns="` + Namespace + `"><a>1</a></Op></e:Body></e:Envelope>`,
}

// headersOf lists what is inside the Header's children, with namespaces resolved.
func headersOf(t *testing.T, envelope string) (tokens []string) {
	decoder := xml.NewDecoder(strings.NewReader(envelope))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for depth, inHeader := 0, false; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return tokens
		} else if err != nil {
			t.Fatalf("%v in %s", err, envelope)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth == 2 {
				inHeader = token.Name == xml.Name{Space: envelopeSpace, Local: "Header"}
			}
		case xml.EndElement:
			depth--
		}
		if inHeader && depth > 2 {
			tokens = append(tokens, fmt.Sprint(token))
		}
	}
}

func written(t *testing.T, write func(*Writer) error) string {
	var out bytes.Buffer
	w := NewWriter(&out, time.UTC)
	if err := errors.Join(write(w), w.Flush()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func FuzzHeadersAreEchoed(f *testing.F) {
	for _, request := range requests {
		f.Add([]byte(request))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := ParseRequest(body)
		if err != nil {
			return
		}
		request.Operation = "Op"
		text, _ := description.Unicode(body)
		reply := written(t, func(w *Writer) error { return w.Envelope(request, struct{ A string }{request.Params["a"]}) })
		if got, want := headersOf(t, reply), headersOf(t, text); !slices.Equal(got, want) {
			t.Errorf("headers %v, want %v", got, want)
		}
	})
}

func TestOnlyEnvelopesAreRead(t *testing.T) {
	for _, text := range requests {
		if r, err := ParseRequest([]byte(text)); err != nil || r.Operation != "Op" || fmt.Sprint(r.Params) != "map[a:1]" {
			t.Errorf("%+v, %v from %s", r, err, text)
		}
	}
	with := func(header string) string { return strings.Replace(requests[0], "<q/>", header, 1) }
	for _, text := range []string{
		"", "<a/>", requests[0][:len(requests[0])-3], requests[0] + "<a/>", "<!DOCTYPE a>" + requests[0], "<e:Envelope" + soapSpace + "/>",
		with("<unbound:a/>"), with(`<a b="1" b="2"/>`), with("<!--\x01-->"), with(strings.Repeat("<a>", maxDepth) + strings.Repeat("</a>", maxDepth)),
	} {
		if _, err := ParseRequest([]byte(text)); err == nil {
			t.Errorf("accepted %s", text)
		}
	}
}

func TestAnyTextStaysText(t *testing.T) {
	message := struct {
		Plain string
		Raw   CDATA
	}{"<a>&\r\x01\xff\uFFFE", "]]>\x00]]"}
	var got struct {
		Plain string `xml:"plain"`
		Raw   string `xml:"raw"`
	}
	err := xml.Unmarshal([]byte(written(t, func(w *Writer) error { return w.XML("M", message) })), &got)
	if err != nil || got.Plain != "<a>&\r\uFFFD\uFFFD\uFFFD" || got.Raw != "]]>\uFFFD]]" {
		t.Errorf("%q, %v", got, err)
	}
	row := written(t, func(w *Writer) error { return w.CSV("", "", "#1", "a ", "$", "+1", "-1", "@a", " =1", `a"b`) })
	if want := `"",,"#1","a ",$,'+1,'-1,'@a,' =1,"a""b"` + "\r\n"; row != want {
		t.Errorf("row %s, want %s", row, want)
	}
}

func TestTimes(t *testing.T) {
	helsinki, err := time.LoadLocation("Europe/Helsinki")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		" 2024-03-05\n":              "2024-03-04T22:00 2024-03-04T22:00",
		"2024-03-05T10:00:00.123456": "2024-03-05T08:00:00.123 2024-03-05T08:00:00.123",
		"2024-03-05T10:00:01 09:00":  "2024-03-05T01:00:01 2024-03-05T01:00:01",
		"2024-10-27T03:30:00":        "2024-10-27T00:30 2024-10-27T01:30", // twice on the clock
		"2024-03-31T03:30:00":        "2024-03-31T00:30 2024-03-31T01:30", // never on the clock
	} {
		if first, last, ok := ParseTime(text, helsinki); !ok || CSVTime(first.UTC())+" "+CSVTime(last.UTC()) != want {
			t.Errorf("%q is from %v to %v, want %s", text, first, last, want)
		}
	}
	if day, ok := ParseDay("2024-02-31"); !ok || CSVTime(day.Start(helsinki)) != "2024-02-29T00:00" {
		t.Errorf("the 31st of February is %v", day)
	}
}
