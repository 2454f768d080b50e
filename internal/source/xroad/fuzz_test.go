package xroad

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
)

// fuzz checks that whatever parse accepts is a list of valid identifiers, sorted and unique.
func fuzz(f *testing.F, parse func(*reply) (Listing, error)) {
	for _, sample := range samples {
		f.Add(sample.body)
	}
	f.Add(paramsXML)
	f.Fuzz(func(t *testing.T, body string) {
		list, err := parse(replyOf(body))
		if err != nil {
			return
		}
		if strings.HasPrefix(body, "{") && !json.Valid([]byte(strings.Map(func(r rune) rune { return max(r, ' ') }, body))) {
			t.Error("malformed JSON was accepted")
		}
		for i, record := range list.Records {
			if id, err := catalog.ParseID(string(record.ID)); err != nil || id.Kind() == "" || i > 0 && list.Records[i-1].ID >= id {
				t.Errorf("record %d is %q: %v", i, record.ID, err)
			}
		}
	})
}

func FuzzClients(f *testing.F) {
	fuzz(f, func(r *reply) (Listing, error) { return parseClients(r, "") })
}

func FuzzSOAPList(f *testing.F) {
	fuzz(f, func(r *reply) (Listing, error) { return parseSOAPList(r, land) })
}

func FuzzRESTList(f *testing.F) {
	fuzz(f, func(r *reply) (Listing, error) { return parseRESTList(r, land) })
}

func FuzzConf(f *testing.F) {
	fuzz(f, func(r *reply) (Listing, error) {
		conf, err := parseConf(r, 1<<20)
		return Listing{Records: conf.Servers}, err
	})
}

func FuzzSharedParams(f *testing.F) {
	fuzz(f, func(r *reply) (Listing, error) {
		params, err := ParseSharedParams(r.open(), 0)
		var records []catalog.Record
		for _, server := range params.Servers {
			records = append(records, catalog.Record{ID: server.ID.ID()})
		}
		return Listing{Records: merged(records)}, err
	})
}

func FuzzAttachment(f *testing.F) {
	f.Add(attached("<definitions/>"))
	f.Fuzz(func(t *testing.T, body string) {
		if wsdl, err := parseAttachment(replyOf(body), 1<<20); err == nil && !strings.Contains(body, string(wsdl)) {
			t.Errorf("attachment %q was never sent", wsdl)
		}
	})
}

func FuzzError(f *testing.F) {
	f.Add("", soapFault("Server.ClientProxy.NetworkError", "reset"))
	f.Add("server.serverproxy.internal_error", `{"message":"Service not found"}`)
	f.Fuzz(func(t *testing.T, code, body string) {
		resp := &http.Response{StatusCode: http.StatusBadRequest, Header: http.Header{"X-Road-Error": {code}}, Body: io.NopCloser(strings.NewReader(body))}
		fault := new(Client).explain(catalog.GetOpenAPI, readError(t.Context(), resp, defaultDepth))
		if text := fault.Code + fault.Detail; fault.Cause == "" || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			t.Errorf("fault = %+v", *fault)
		}
	})
}
