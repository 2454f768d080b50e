package cutover

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/internal/model/description"
)

var importTime = time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)

// short-hands for the table: stamps before the import, and two after it.
var stamps = strings.NewReplacer("PAST", "2024-01-01T00:00:00.000Z", "JUNE", "2024-06-02T00:00:00.000Z", "JULY", "2024-07-02T00:00:00.000Z")

func answer(body string) *reply {
	r := &reply{header: http.Header{"Content-Type": {"text/csv"}}}
	if strings.HasPrefix(body, "<") {
		r.header.Set("Content-Type", "text/xml;charset=utf-8")
	} else if strings.HasPrefix(body, "{") {
		r.header.Set("Content-Type", "application/json")
	}
	r.body.WriteString(stamps.Replace(body))
	return r
}

func newComparison(t testing.TB, operation string) *comparison {
	reader, err := description.NewReader(200, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &comparison{
		operation: operation, imported: importTime, zone: time.UTC, reader: reader,
		start: importTime.AddDate(0, 1, 0), now: importTime.AddDate(0, 2, 0), end: importTime.AddDate(1, 0, 0),
	}
}

func TestAnswersAreComparedByMeaning(t *testing.T) {
	members := func(list string) string { return `{"memberList":{"member":[` + list + `]}}` }
	subsystem := func(fields, service string) string {
		return members(`{"memberCode":"1","changed":"JULY","subsystem":{"subsystemCode":"a",` + fields + `"service":{"serviceCode":"s"` + service + `}}}`)
	}
	const export, unexplained = "Date,Member code,Member name,Member created,Subsystem active,Service active\r\n2024-01-01T00:00,,,,,\r\n", "?"
	for _, c := range []struct{ name, operation, old, ours, want string }{
		{"prefixes, order and headers", "IsProvider", `<a:Envelope xmlns:a="e"><a:Header><id>1</id></a:Header><a:Body><r><x>1</x> <y><![CDATA[<]]></y></r></a:Body></a:Envelope>`, `<Envelope><Body><r><y>&lt;</y><x>1</x></r></Body></Envelope>`, ""},
		{"stamps and ids since the import", "ListMembers", subsystem(`"fetched":"PAST",`, `,"wsdl":{"externalId":"x","created":"JUNE"}`), subsystem(`"fetched":"JULY",`, `,"wsdl":{"externalId":"y","created":"JULY"}`), ""},
		{"an imported id", "ListMembers", subsystem("", `,"wsdl":{"externalId":"x","created":"PAST"}`), subsystem("", `,"wsdl":{"externalId":"y","created":"PAST"}`), unexplained},
		{"an imported stamp", "ListMembers", subsystem(`"created":"PAST",`, ""), subsystem(`"created":"2024-01-02T00:00:00.000Z",`, ""), unexplained},
		{"a removal", "ListMembers", subsystem("", ""), subsystem("", `,"removed":"JULY"`), unexplained},
		{"a version as a string", "ListMembers", subsystem("", `,"serviceVersion":1`), subsystem("", `,"serviceVersion":"1"`), unexplained},
		{"a member we lack", "ListMembers", members(`{"memberCode":"1","changed":"JULY"}`), members(""), unexplained},
		{"seen earlier by us", "ListMembers", members(`{"memberCode":"1","changed":"JULY"}`), members(`{"memberCode":"2","changed":"PAST"},{"memberCode":"1","changed":"JUNE"}`), ""},
		{"seen later by us", "ListMembers", `{"memberList":""}`, subsystem("", ""), labelTiming},
		{"only an OpenAPI", "ListMembers", `{"memberList":""}`, members(`{"memberCode":"1","changed":"PAST","openapi":{"changed":"JULY"}}`), labelOpenAPI},
		{"an orphan", "ListMembers", subsystem(`"removed":"PAST",`, ""), subsystem(`"removed":"PAST",`, `,"removed":"JULY"`), labelOrphan},
		{"removed by a failed call", "ListMembers", subsystem("", `,"removed":"JUNE"`), subsystem("", `,"fetched":"JULY"`), labelFalseRemoval},
		{"a removal that we have yet to see", "ListMembers", subsystem("", `,"removed":"JULY"`), subsystem("", `,"fetched":"JUNE"`), unexplained},
		{"a new type", "ListMembers", subsystem("", `,"serviceType":"SOAP","wsdl":{"externalId":"x"}`), subsystem("", `,"serviceType":"REST"`), labelType},
		{"a code of digits", "ListMembers", members(`{"memberCode":12}`), members(`{"memberCode":"12"}`), labelNumber},
		{"JSON rewritten", "GetOpenAPI", `{"openapi":"{\"paths\":{},\"info\":{\"title\":\"t\"},\"openapi\":\"3.0.0\"}"}`, `{"openapi":"openapi: 3.0.0\ninfo: {title: t}\npaths: {}\n"}`, ""},
		{"another text", "GetWsdl", `{"wsdl":"secret one"}`, `{"wsdl":"secret two"}`, unexplained},
		{"an emptied text", "GetOpenAPI", `{"openapi":""}`, `{"openapi":"secret"}`, labelKept},
		{"a fault", "IsProvider", `{"provider":true}`, `{"error":{"string":"not found"}}`, unexplained},
		{"no errors", "GetErrors", `{"errorLogList":""}`, `{"error":{"string":"ErrorLog entries since"}}`, labelErrorLog},
		{"a provider", "IsProvider", `{"provider":true}`, `{"provider":false}`, labelProvider},
		{"an old endpoint", "getRest", `{"endpointList":[{"path":"/a"},{"path":"/b"}]}`, `{"endpointList":[{"path":"/b"}]}`, labelEndpoint},
		{"a missing day", "getServiceStatistics", `{"serviceStatisticsList":[{"created":"JUNE"}]}`, `{"serviceStatisticsList":[{"created":"JULY"}]}`, unexplained},
		{"figures", "getServiceStatisticsCSV", "Date,Number of REST services\r\n2024-01-01T00:00,4\r\n", "Date,Number of REST services\r\n2024-01-01T00:00,3\r\n", labelDaily},
		{"rows in any order", "getListOfServicesCSV", export + ",1,=a,JUNE,,\r\n,2,b,PAST,,\r\n", export + ",2,b,PAST,,\r\n,1,'=a,JULY,,\r\n", ""},
		{"a member before its time", "getListOfServicesCSV", export + ",1,a,JUNE,,\r\n", export, labelDaily},
		{"a cell", "getListOfServicesCSV", export + ",1,a,PAST,true,true\r\n", export + ",1,a,PAST,true,false\r\n", unexplained},
		{"lists without keys", "getOrganization", `{"organizationData":{"emails":[{"value":"a","created":"JUNE"},{"value":"b"},{"value":"c","fetched":"PAST"}]}}`, `{"organizationData":{"emails":[{"value":"b"},{"value":"a","created":"JULY"}]}}`, labelOrganization},
		{"cut off", "heartbeat", `{"appWorking":true}`, `{"appWorking":`, unexplained},
	} {
		comparison := newComparison(t, c.operation)
		_, examples := comparison.replies(answer(c.old), answer(c.ours))
		got := strings.Join(slices.Sorted(maps.Keys(comparison.found)), ",")
		if comparison.found[""] > 0 {
			got = unexplained + got
		}
		if got != c.want {
			t.Errorf("%s: labels %q, want %q: %v", c.name, got, c.want, examples)
		}
		for _, e := range examples {
			if strings.Contains(e.Path+e.Old+e.New, "secret") {
				t.Errorf("%s: an example holds a description's text: %v", c.name, e)
			}
		}
	}
}

func TestStampsAreRaisedHoweverTheReplyIsCut(t *testing.T) {
	const text = `<changed>JUNE</changed><n:memberList><n:changed>$</n:changed><n:changed>PAST</n:changed><n:created>JUNE</n:created>` +
		`{"name":"\"changed\":\"JUNE\"","changed":"$"},{"changed":"2025-01-01T02:00:00.000+02:00"}`
	in, want := stamps.Replace(strings.ReplaceAll(text, "$", "JUNE")), stamps.Replace(strings.ReplaceAll(text, "$", "JULY"))
	for _, size := range []int{1, 2, 7, 64, 101, len(in)} {
		out := httptest.NewRecorder()
		r := &raiser{ResponseWriter: out, after: importTime, to: importTime.AddDate(0, 1, 1)}
		for piece := range slices.Chunk([]byte(in), size) {
			_, _ = r.Write(piece)
		}
		if r.finish(); out.Body.String() != want {
			t.Errorf("in pieces of %d: %s", size, out.Body)
		}
	}
}

func TestWindowIsWidenedByTheClientsOwnStart(t *testing.T) {
	m := move{at: importTime.AddDate(0, 1, 0), imported: importTime, zone: time.FixedZone("west", -5*3600)}
	for start, want := range map[string]string{
		"2024-06-30T23:00:00.123456": "2024-05-30", "2024-07-02": "2024-05-30", "2024-07-03T01:00:00%2B09:00": "2024-05-30",
		"2024-07-03T00:00:01": "2024-07-03T00:00:01", "2011-01-01": "2011-01-01", "2024-06-30T10:00": "2024-06-30T10:00",
	} {
		c, _ := readCall(httptest.NewRequest(http.MethodGet, "/Consumer/ListMembers?startDateTime="+start, nil), 100)
		if got := m.widen(c).request(t.Context()).URL.Query().Get("startDateTime"); got != want {
			t.Errorf("%s became %s, want %s", start, got, want)
		}
	}
}

const request = `<?xml version="1.0" encoding="ISO-8859-1"?><e:Envelope xmlns:e="e"><e:Header><client><xRoadInstance>ZZ</xRoadInstance>` +
	`<memberClass>GOV</memberClass><memberCode> 1 </memberCode><subsystemCode>` + "\xe4" + `</subsystemCode></client></e:Header><e:Body>` +
	`<ListMembers xmlns="` + listerNamespace + `"><startDateTime> <![CDATA[2024-06-02]]></startDateTime></ListMembers></e:Body></e:Envelope>`

func soapCall(body []byte) call {
	r := httptest.NewRequest(http.MethodPost, "/ws", bytes.NewReader(body))
	r.Header.Set("Content-Type", "text/xml; charset=ISO-8859-1")
	c, _ := readCall(r, 1<<20)
	return c
}

func TestRequestInAnotherCharsetIsReadAndWidened(t *testing.T) {
	c := soapCall([]byte(request)).withStart(beginning)
	if c.operation != "ListMembers" || c.envelope.client != "ZZ/GOV/1/ä" || !bytes.Contains(c.body, []byte("<startDateTime>"+beginning+"<")) {
		t.Errorf("%s of %s: %s", c.operation, c.envelope.client, c.body)
	}
}

func FuzzMessages(f *testing.F) {
	f.Add([]byte(request), []byte(`<Envelope><Body><member><changed>JULY</changed></member></Body></Envelope>`))
	f.Add([]byte(`{"member":[{"created":"JUNE","wsdl":{"externalId":"1_"}},[1]],"removed":null}`), []byte(`{"member":""}`))
	f.Add([]byte("Date,Member created\r\n2024-01-01T00:00,\r\n,JUNE\r\n"), []byte("Date\r\n"))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		if c := soapCall(a); c.values.Get("startDateTime") != "" {
			if wide := c.withStart(beginning); wide.envelope.operation != c.envelope.operation {
				t.Errorf("widening changed the operation: %s", wide.body)
			}
		}
		newComparison(t, "ListMembers").replies(answer(string(a)), answer(string(b)))
		same := answer(string(a))
		if _, err := parse(same.header.Get("Content-Type"), same.body.Bytes()); err == nil {
			if counts, examples := newComparison(t, "ListMembers").replies(same, same); counts.Agreed != 1 {
				t.Errorf("an answer differs from itself: %v", examples)
			}
		}
	})
}
