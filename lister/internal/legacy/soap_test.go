package legacy_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
)

const (
	find       = "ZZ/GOV/1/land/find:v1"
	member1    = "xRoadInstance=ZZ&memberClass=GOV&memberCode=1"
	externalID = `"externalId":"([^"]*)"`
)

func TestFaultsAreTheOldOnes(t *testing.T) {
	apptest.Each(t, []string{find}, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		for _, c := range [][3]string{
			{"ListMembers", "startDateTime=2024-03-05T10:00&endDateTime=2111-01-01", "startDateTime and endDateTIme parameters are missing"},
			{"GetWsdl", "", "wsdl with external id null not found"},
			{"GetOpenAPI", "externalId=abc", "OpenApi with external id abc not found"},
			{"GetServiceType", member1 + "&subsystemCode=land&serviceCode=find",
				`Service with xRoadInstance "ZZ", memberClass "GOV", memberCode "1", subsystemCode "land", serviceCode "find" and serviceVersion "null" not found`},
			{"IsProvider", "xRoadInstance=zz&memberClass=GOV&memberCode=1", `Member with xRoadInstance "zz", memberClass "GOV" and memberCode "1" not found`},
			{"GetErrors", ever, "ErrorLog entries since 2011-01-01 until 2111-01-01 not found"},
			{"GetErrors", "startDateTime=2011-01-01", "endDateTime parameter is missing"},
			{"GetOrganizations", "businessCode=1", "Organizations with businessCode 1 not found"},
			{"HasOrganizationChanged", "guid=&" + ever, "Guid is a required parameter"},
			{"HasOrganizationChanged", "guid=g&" + ever, "Organization with guid g not found"},
			{"GetCompanies", "businessId=1", "Companies with businessId 1 not found"},
			{"HasCompanyChanged", ever, "BusinessId is a required parameter"},
			{"HasCompanyChanged", "businessId=1&" + ever, "company with businessId 1 not found"},
		} {
			want(t, soap(s, c[0], c[1]), 500, `<SOAP-ENV:Envelope xmlns:SOAP-ENV="http://schemas.xmlsoap.org/soap/envelope/"><SOAP-ENV:Header/><SOAP-ENV:Body><SOAP-ENV:Fault>`+
				`<faultcode>SOAP-ENV:Server</faultcode><faultstring xml:lang="en">`+c[2]+`</faultstring></SOAP-ENV:Fault></SOAP-ENV:Body></SOAP-ENV:Envelope>`)
			want(t, get(s, "/Consumer/"+c[0]+"?"+c[1]), 200, fmt.Sprintf(`{"error":{"code":"SOAP-ENV:Server","string":%q,"actor":"","detail":""}}`, c[2]))
		}
		wantIn(t, get(s, "/Consumer/GetWsdl?externalId=%00%ff"), "not found")
		want(t, get(s, "/Consumer/Nothing"), 404, `{"error":"404 Not Found"}`)
		want(t, soap(s, "Nothing", ""), 404, "")
		want(t, s.Do(http.MethodPost, "/ws", "junk"), 400, "")
		want(t, get(s, "/ws"), 405, "")
		if big := soap(s, "GetWsdl", "externalId="+strings.Repeat("x", 1<<20)); big.Status != http.StatusRequestEntityTooLarge {
			t.Errorf("a request past the limit got %d", big.Status)
		}
		want(t, get(s, "/Consumer/IsProvider?"+member1), 200, `{"provider":true}`)
		want(t, get(s, "/Consumer/GetServiceType?"+member1+"&subsystemCode=land&serviceCode=find&serviceVersion=v1"), 200, `{"type":"SOAP"}`)
	})
}

func TestADescriptionKeepsItsIdAndReadsBackAsText(t *testing.T) {
	const find = "ZZ/GOV/1/land/find" // without a version, so that it can turn into a REST service
	apptest.Each(t, []string{find, "ZZ/GOV/1/land/other"}, func(t *testing.T, s *apptest.Story) {
		list := func() apptest.Response { return get(s, "/Consumer/ListMembers?"+ever) }
		s.Collect()
		ids := found(list(), externalID)
		id, _, _ := strings.Cut(ids, ",")
		created := found(list(), `"wsdl":\{[^}]*\},"created":"[^"]*","changed":"([^"]*)"`)

		wsdl := `<?xml version="1.0" encoding="ISO-8859-1"?><definitions xmlns="http://schemas.xmlsoap.org/wsdl/"><documentation><![CDATA[Hä]]></documentation></definitions>`
		s.Pass(time.Hour)
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Service(find).Description = []byte(strings.ReplaceAll(wsdl, "ä", "\xe4"))
		})
		s.Collect()
		if changed := found(list(), `"wsdl":\{[^}]*\},"created":"[^"]*","changed":"([^"]*)"`); changed != created {
			t.Errorf("a new WSDL moved the services' own stamps from %s to %s", created, changed)
		}
		for _, edit := range []func(*simulator.Ecosystem){func(e *simulator.Ecosystem) { e.Remove(find) }, func(e *simulator.Ecosystem) { e.Restore(find) }} {
			s.Sim.Edit(edit)
			s.Collect()
			reply := soap(s, "GetWsdl", "externalId="+id)
			if wantIn(t, reply, "<ns2:wsdl><![CDATA["); textOf(s, reply, "wsdl") != wsdl || found(list(), externalID) != ids {
				t.Errorf("the ids were %s and are %s, and the text is %s", ids, found(list(), externalID), reply.Body)
			}
		}
		wantIn(t, soap(s, "GetOpenAPI", "externalId="+id), "not found")
		wantIn(t, soap(s, "GetWsdl", "externalId=1"+id[strings.Index(id, "_"):]), "not found")

		const yaml = "openapi: 3.0.0\r\npaths: {}\r\ninfo: {title: <a>}\r\n"
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			offer(e, find, catalog.OpenAPI)
			e.Service(find).Description = []byte(yaml)
		})
		s.Collect()
		newID := found(list(), `"openapi":\{`+externalID)
		if textOf(s, soap(s, "GetOpenAPI", "externalId="+newID), "openapi") != yaml || textOf(s, soap(s, "GetWsdl", "externalId="+id), "wsdl") != wsdl || strings.Contains(list().Body, id) {
			t.Errorf("after a change of type: %s", list().Body)
		}
		if text := apptest.Get[map[string]string](s, "/Consumer/GetOpenAPI?externalId="+newID)["openapi"]; !strings.HasPrefix(text, `{"openapi":"3.0.0","paths":{}`) {
			t.Errorf("the adapter gave YAML as %s", text)
		}
	})
}

func TestAWindowHoldsBothItsEndsToTheMillisecond(t *testing.T) {
	apptest.Each(t, []string{"ZZ/GOV/1/land", "ZZ/GOV/1-2", "ZZ/GOV/2"}, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		if codes := found(soap(s, "ListMembers", ever), `(?:member|subsystem)Code>([^<]+)</`); codes != "1,land,1-2,2" {
			t.Errorf("the order is %s", codes)
		}
		s.Pass(time.Hour)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/GOV/2").Name = "New" })
		_, changes := s.Collect()
		at := changes[0].Time.Truncate(time.Millisecond)
		for _, c := range []struct {
			start, end time.Duration
			want       string
		}{{0, 0, "2"}, {999 * time.Microsecond, time.Second, "2"}, {time.Millisecond, time.Second, ""}, {-time.Second, -time.Microsecond, ""}} {
			// One end has an offset, and the other is in the server's zone.
			start, end := at.Add(c.start).In(zone("Asia/Tokyo")).Format(time.RFC3339Nano), at.Add(c.end).In(zone("Asia/Kolkata")).Format("2006-01-02T15:04:05.999999")
			if got := found(soap(s, "ListMembers", "startDateTime="+start+"&endDateTime="+end), `memberCode>([^<]+)</`); got != c.want {
				t.Errorf("from %s to %s: %q, want %q", start, end, got, c.want)
			}
		}
		want(t, get(s, "/Consumer/ListMembers?startDateTime=2011-01-01&endDateTime=2012-01-01"), 200, `{"memberList":""}`)
	}, in("Asia/Kolkata"))
}

func TestAWindowWaitsForACommitInAnotherProcess(t *testing.T) {
	apptest.Each(t, nil, func(t *testing.T, s *apptest.Story) {
		other, err := persistence.Open(t.Context(), s.DB)
		s.Must(err)
		defer other.Close()
		stamped, done := make(chan time.Time), make(chan error)
		go func() {
			done <- other.Import(testdb.Admin(t), func(sink legacydata.Sink) error {
				now := sink.Now()
				member := catalog.Record{Kind: catalog.KindMember, ID: "ZZ/GOV/7", Stamps: catalog.Stamps{Created: now, Changed: now, Fetched: now}}
				err := sink.Log([]catalog.Change{{Time: now, Kind: member.Kind, Op: catalog.Created, ID: member.ID, Data: member}})
				stamped <- now
				time.Sleep(200 * time.Millisecond) // long enough for a reader that does not wait to miss it
				return err
			})
		}()
		at := url.QueryEscape((<-stamped).Format(time.RFC3339Nano))
		wantIn(t, get(s, "/Consumer/ListMembers?startDateTime="+at+"&endDateTime="+at), `"memberCode":"7"`)
		s.Must(<-done)
	})
}

func TestAFailingStoreNeverLooksLikeAShorterList(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build()))
	rows := make([]legacydata.Error, 1001)
	for i := range rows {
		rows[i] = legacydata.Error{ID: int64(i + 1), Created: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), Message: strings.Repeat("x", 100), Code: "500"}
	}
	s.Must(s.Store.Import(testdb.Admin(t), func(sink legacydata.Sink) error { return sink.Errors(rows) }))
	if whole := soap(s, "GetErrors", ever); strings.Count(whole.Body, "<ns2:errorLog>") != len(rows) {
		t.Errorf("%d rows of one instant, want %d", strings.Count(whole.Body, "<ns2:errorLog>"), len(rows))
	}

	// The last row is read after a part of the reply has been written.
	testdb.Exec(t, s.DB, "UPDATE failures SET fault = 'damaged' WHERE id = 1001")
	reply, err := http.Get(s.URL + "/Consumer/GetErrors?" + ever)
	if err == nil {
		_, err = io.Copy(io.Discard, reply.Body)
		_ = reply.Body.Close()
	}
	if err == nil {
		t.Error("a reply that failed midway was ended as if whole")
	}

	s.Must(s.Store.Close())
	want(t, get(s, "/Consumer/ListMembers?"+ever), 500, `{"error":"500 Internal Server Error"}`)
	want(t, get(s, "/Consumer/GetWsdl?externalId=1"), 500, `{"error":"500 Internal Server Error"}`)
	for _, reply := range []apptest.Response{soap(s, "ListMembers", ever), get(s, "/api/heartbeat"), get(s, "/api/getRest/a/b/c/d/e")} {
		if reply.Status != http.StatusInternalServerError {
			t.Errorf("without a store: %d %s", reply.Status, reply.Body)
		}
	}
}

// BenchmarkListMembers asks over HTTP about an ecosystem of a nation's size.
func BenchmarkListMembers(b *testing.B) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			s := apptest.New(b, database(b), simulator.New(simulator.Generate(1000, 1)), in("Europe/Helsinki"))
			s.Collect()
			client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
			defer client.CloseIdleConnections()
			for _, c := range [][2]string{{"full", ever}, {"empty", "startDateTime=2110-01-01&endDateTime=2111-01-01"}} {
				b.Run(c[0], func(b *testing.B) {
					for b.Loop() {
						reply, err := client.Post(s.URL+"/ws", "text/xml", strings.NewReader(envelope("ListMembers", c[1])))
						s.Must(err)
						size, err := io.Copy(io.Discard, reply.Body)
						if err = errors.Join(err, reply.Body.Close()); err != nil || reply.StatusCode != http.StatusOK {
							b.Fatal(reply.Status, err)
						}
						b.SetBytes(size)
					}
				})
			}
		})
	}
}
