package registry

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/faults"
	sim "github.com/xrcat/xrcat/internal/testkit/simulator/registries"
)

// stable fails unless the records are as they will be when read back from a database.
func stable(t *testing.T, records []catalog.Record) {
	t.Helper()
	equal(t, "after JSON", roundTrip(t, records), records)
	for _, r := range records {
		equal(t, "tidied again", r.Tidy(), r)
	}
}

func FuzzFinnishReplies(f *testing.F) {
	for _, path := range []string{
		"/ytj/companies?businessId=" + firm, "/ptv/Organization/businesscode/" + firm,
		"/ptv12/organization/search?page=1&pageSize=1&businessIds=" + firm,
	} {
		request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("X-Api-Key", sim.Key)
		sim.New(sim.Entry{Code: firm, Name: "A\x00 \u0085b", Public: strings.HasPrefix(path, "/ptv")}).ServeHTTP(reply, request)
		f.Add(reply.Body.String())
	}
	f.Fuzz(func(t *testing.T, body string) {
		c := newClient(Config{}, "Registry")
		c.http.Transport = transport(func(*http.Request) (int, http.Header, string) { return 200, nil, body })
		for _, source := range []finnish{{concerns.YTJ, &ytj{c, nowhere, true}}, {concerns.PTV, newPTV11(c, nowhere, false)}, {concerns.PTV, &ptv12{c, nowhere, false}}} {
			answer, err := source.Lookup(t.Context(), Question{Codes: []string{firm}})
			if _, isFault := errors.AsType[*faults.Fault](err); err != nil && !isFault {
				t.Fatalf("error %#v is no fault", err)
			}
			stable(t, answer.Records)
		}
	})
}

func FuzzEstonianFile(f *testing.F) {
	f.Add(fileStyle{bom: true}.file(f, 2))
	f.Add(fileStyle{zipped: true, reversed: true}.file(f, 2))
	source := newAriregister(Config{}, nowhere)
	f.Fuzz(func(t *testing.T, file string) {
		records, err := source.read(t.Context(), strings.NewReader(file), int64(len(file)), []string{estonian})
		if len(records) > 1 || err != nil && len(records) > 0 {
			t.Fatalf("%d records of one code, and error %v", len(records), err)
		}
		stable(t, records)
	})
}
