package legacy_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/source/registry"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/simulator/registries"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// timeless puts T for the stamps that a run made, at noon.
func timeless(reply apptest.Response) apptest.Response {
	reply.Body = regexp.MustCompile(`2031-\d\d-\d\dT12:[\d:.]+`).ReplaceAllString(reply.Body, "T")
	return reply
}

func noon(day int) time.Time { return time.Date(2031, 6, day, 12, 0, 0, 0, zone("Europe/Helsinki")) }

func TestEachPastDayHasItsOwnFigures(t *testing.T) {
	const find = "ZZ/GOV/1/land/find"
	apptest.Each(t, []string{find, "ZZ/GOV/1/land/find:v2"}, func(t *testing.T, s *apptest.Story) {
		goTo(s, noon(1))
		s.Collect()
		goTo(s, noon(2))
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			offer(e, "ZZ/GOV/1/land/a.b", catalog.REST, "/levels/*")
			offer(e, find, catalog.OpenAPI)
			e.Add("ZZ/COM/2")
			e.Member("ZZ/COM/2").Name = `=SUM(1,"2")`
		})
		s.Collect()
		goTo(s, noon(3))
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove("ZZ/GOV/1/land/find:v2"); e.Remove("ZZ/COM/2") })
		s.Collect()
		goTo(s, noon(4))

		const days = "?startDate=2031-06-01&endDate=2099-01-01"
		reply := get(s, "/api/getServiceStatisticsCSV"+days, "Accept", "text/csv")
		want(t, reply, 200, "Date,Number of REST services,Number of SOAP services,Number of OpenApi services\r\n"+
			"2031-06-01T00:00,0,0,0\r\n2031-06-02T00:00,0,2,0\r\n2031-06-03T00:00,1,1,1\r\n2031-06-04T00:00,1,0,1\r\n")
		if !strings.HasPrefix(reply.Header.Get("Content-Disposition"), "attachment; filename=service_statistics_2031-06-04T12:0") {
			t.Errorf("headers %v", reply.Header)
		}
		want(t, get(s, "/api/getServiceStatistics/?startDate=2031-06-03&endDate=2031-06-03"), 200,
			`{"serviceStatisticsList":[{"created":"2031-06-03T00:00:00","numberOfSoapServices":1,"numberOfRestServices":1,"numberOfOpenApiServices":1}]}`)
		want(t, get(s, "/api/getDistinctServiceStatistics?startDate=2031-06-01&endDate=2031-06-02"), 200,
			`{"distinctServiceStatisticsList":[{"created":"2031-06-02T00:00:00","numberOfDistinctServices":1}]}`)
		want(t, get(s, "/api/getServiceStatistics?endDate=2031-02-30"), 200, `{"serviceStatisticsList":[]}`)

		want(t, timeless(get(s, "/api/getListOfServices?startDate=2031-06-01&endDate=2031-06-02")), 200, `{"memberData":[{"date":"2031-06-01T00:00:00","memberDataList":[]},`+
			`{"date":"2031-06-02T00:00:00","memberDataList":[{"created":"T","memberClass":"GOV","memberCode":"1","name":"Member 1","provider":true,`+
			`"subsystemList":[{"created":"T","subsystemCode":"land","active":true,"serviceList":[{"created":"T","serviceCode":"a.b","serviceVersion":null,"active":true},`+
			`{"created":"T","serviceCode":"find","serviceVersion":null,"active":true},{"created":"T","serviceCode":"find","serviceVersion":"v2","active":false}]}],"xroadInstance":"ZZ"}]}],`+
			`"securityServerData":[{"serverCode":"ss-GOV-1-land","address":"`+found(get(s, "/v1/servers"), `"address":"([^"]*)"`)+`","memberClass":"GOV","memberCode":"1","xroadInstance":"ZZ"}]}`)
		reply = timeless(get(s, "/api/getListOfServicesCSV"))
		wantIn(t, reply, "Service active\r\n2031-06-04T00:00,,,,,,,,,,,,\r\n"+`"",ZZ,COM,2,"'=SUM(1,""2"")",T,,,,,,,`+"\r\n"+`"",ZZ,GOV,1,Member 1,T,land,T,true,a.b,,T,true`+"\r\n",
			`"",Security server (SS) info:,,,,,,,,,,,`+"\r\ninstance,member class,member code,server code,address,,,,,,,,\r\nZZ,GOV,1,ss-GOV-1-land,")
		if reply.Header.Get("Content-Type") != "text/plain" {
			t.Errorf("headers %v", reply.Header)
		}

		want(t, get(s, "/api/getRest/ZZ/GOV/1/land/a.b"), 200, `{"listOfServices":[{"memberClass":"GOV","memberCode":"1","subsystemCode":"land","serviceCode":"a.b",`+
			`"serviceVersion":null,"endpointList":[{"method":"GET","path":"/levels/*"}],"xroadInstance":"ZZ"}]}`)
		want(t, get(s, "/api/getRest/ZZ/GOV/1/land/find"), 200, `{"listOfServices":[]}`)
		wantIn(t, get(s, "/api/getEndpoints/ZZ/GOV/1/land/find"), `"serviceVersion":null`, `"serviceVersion":"v2","endpointList":[]`)
		wantIn(t, timeless(get(s, "/api/heartbeat")), `{"appWorking":true,"dbWorking":true,"appName":"X-Road Catalog Lister","appVersion":"3.0.7","systemTime":"T","lastCollectionData":`+
			`{"membersLastFetched":"T","subsystemsLastFetched":"T","servicesLastFetched":"T","wsdlsLastFetched":"T","openapisLastFetched":"T"}}`)
		wantIn(t, get(s, "/api/organizationHeartbeat"), `{"organizationsLastFetched":null,"companiesLastFetched":null}`)
		wantIn(t, get(s, "/api/listSecurityServers"), `{"securityServerDataList":[{"owner":{"memberClass":"GOV","memberCode":"1","name":"Member 1","subsystemCode":null},`,
			`"clients":[{"memberClass":"GOV","memberCode":"1","name":"Member 1","subsystemCode":"land"}]`)
		want(t, get(s, "/api/listDescriptors"), 200, `[{"subsystemName":{"et":"Subsystem Name ET","en":"Subsystem Name EN"},"email":[{"name":"Firstname Lastname","email":"yourname@yourdomain"}],`+
			`"memberClass":"GOV","memberCode":"1","memberName":"Member 1","subsystemCode":"land","xroadInstance":"ZZ"}]`)
		wantIn(t, soap(s, "IsProvider", "xRoadInstance=ZZ&memberClass=COM&memberCode=2"), "not found")
	}, in("Europe/Helsinki"))
}

func TestBadRequestsAreRefused(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build()))
	want(t, get(s, "/api/listErrors?startDate="), 400, "")
	want(t, get(s, "/api/getListOfServices?endDate=2024-1-1"), 400, "")
	want(t, get(s, "/api/listSecurityServers"), 200, `{"securityServerDataList":[]}`)
	for _, route := range []string{"getServiceStatistics", "getServiceStatisticsCSV", "getDistinctServiceStatistics", "getListOfServices", "getListOfServicesCSV"} {
		wantIn(t, get(s, "/api/"+route+"?startDate=0001-01-01"), `"status":400`, "the limit is 3660")
	}
	for _, query := range []string{"page=-1", "limit=0", "page=x"} {
		wantIn(t, get(s, "/api/listErrors?"+query), `"status":400`)
	}
	wantIn(t, get(s, "/api/listErrors/%00?startDate=0001-01-01&endDate=9999-12-31"), `"errorLogList":[]`)
	wantIn(t, get(s, "/api/v2/heartbeat"), `"status":404,"error":"Not Found"`, `"path":"/api/v2/heartbeat"`)
	wantIn(t, s.Do(http.MethodPost, "/api/heartbeat", ""), `"status":405`)
	wantIn(t, get(s, "/api/getListOfServicesCSV", "Accept", "application/json"), `"status":406`)
}

func TestErrorsBeginAsTheyDidAndNameNoInternalAddress(t *testing.T) {
	apptest.Each(t, []string{find, "ZZ/GOV/1-2/tax/rate"}, func(t *testing.T, s *apptest.Story) {
		goTo(s, noon(1))
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404, Under: find})
		s.Sim.Fail(simulator.Rule{Fault: simulator.IOError, Call: catalog.ListREST, Under: "ZZ/GOV/1-2"})
		s.Collect()
		s.Sim.Fail(simulator.Rule{Fault: simulator.HTML, Call: catalog.ListClients})
		s.Collect()
		const day = "?startDate=2031-06-01&endDate=2031-06-02"
		want(t, get(s, "/api/listErrors"), 200, `{"pageNumber":0,"pageSize":100,"numberOfPages":0,"errorLogList":[]}`)
		wantIn(t, timeless(get(s, "/api/listErrors/ZZ/GOV/1"+day)), `"numberOfPages":1,`, `"message":"Fetch of WSDL failed: `, `"code":"500","created":"T","memberClass":"GOV","memberCode":"1",`+
			`"subsystemCode":"land","groupCode":"","serviceCode":"find","serviceVersion":"v1","securityCategoryCode":"","serverCode":"","xroadInstance":"ZZ"}]}`)
		wantIn(t, get(s, "/api/listErrors/ZZ/GOV/1-2/tax"+day), `"Fetch of REST services failed(url: /r1/ZZ/GOV/1-2/tax/listMethods): `)
		wantIn(t, get(s, "/api/listErrors/ZZ"+day+"&limit=1&page=2"), `{"pageNumber":2,"pageSize":1,"numberOfPages":2,"errorLogList":[]}`)
		all := soap(s, "GetErrors", ever)
		if wantIn(t, all, "Error when fetching listClients(url: /listClients): ", "<ns2:code>500</ns2:code><ns2:created>"); found(all, `(127\.0\.0\.1|\.example|\.internal)`) != "" {
			t.Errorf("an address in %s", all.Body)
		}
	}, in("Europe/Helsinki"))
}

func TestServersComeFromAFileThatIsReadEachTime(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "shared-params.xml")
	write := func(address string) {
		if err := os.WriteFile(file, []byte("\uFEFF"+`<c:conf xmlns:c="http://x-road.eu/xsd/xroad.xsd"><instanceIdentifier>ZZ</instanceIdentifier>`+"\r\n"+
			`<member id="m"><memberClass><code>MUN</code></memberClass><memberCode>7</memberCode><name>Town</name><subsystem id="s"><subsystemCode>b</subsystemCode></subsystem></member>`+
			`<securityServer><owner>m</owner><serverCode>gate</serverCode>`+address+`<client>s</client><client>unknown</client></securityServer></c:conf>`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("")
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build()), func(setup *apptest.Setup) { setup.Lister.Legacy.SharedParams = file })
	want(t, get(s, "/api/listSecurityServers"), 200, `{"securityServerDataList":[{"owner":{"memberClass":"MUN","memberCode":"7","name":"Town","subsystemCode":null},`+
		`"serverCode":"gate","address":null,"clients":[{"memberClass":"MUN","memberCode":"7","name":"Town","subsystemCode":"b"}]}]}`)
	wantIn(t, get(s, "/api/listDescriptors"), `"memberName":"Town","subsystemCode":"b"`)
	write("<address>gate.example</address>")
	wantIn(t, get(s, "/api/getListOfServices"), `"address":"gate.example"`)
	s.Must(os.Remove(file))
	wantIn(t, get(s, "/api/listSecurityServers"), `"status":500`)
}

func TestRowsOfAnOrganisationHaveTheirOwnStamps(t *testing.T) {
	t.Parallel()
	company, town := registries.BusinessID(1), registries.BusinessID(2)
	testdb.Each(t, func(t *testing.T, db string) {
		registers := registries.New(registries.Entry{Code: company, Name: "Rope Oy"}, registries.Entry{Code: town, Name: "Harbour", OtherName: "Hamn", Public: true})
		server := httptest.NewServer(registers)
		defer server.Close()
		s := apptest.New(t, db, simulator.New(simulator.Build("ZZ/COM/"+company, "ZZ/MUN/"+town)), in("Europe/Helsinki"), func(setup *apptest.Setup) {
			for _, name := range []string{"ytj", "ptv"} {
				source, err := registry.New(registry.Config{Name: name, URL: server.URL + "/" + name})
				if err != nil {
					t.Fatal(err)
				}
				setup.Collector.Harvest.Registries = append(setup.Collector.Harvest.Registries, source)
			}
			setup.Collector.Harvest.RegistryMaxAge = time.Hour
		})
		goTo(s, noon(1))
		s.Collect()
		goTo(s, noon(3))
		registers.Rename(company, "Sail Oy")
		registers.Edit(town, func(e *registries.Entry) { e.OtherName = "" })
		s.Collect()

		const second = "?startDate=2031-06-02&endDate=2031-06-04"
		want(t, get(s, "/api/getOrganizationChanges/"+company+second), 200, `{"changed":true,"changedValueList":[{"name":"Company"},{"name":"BusinessName"}]}`)
		want(t, get(s, "/api/getOrganizationChanges/"+town+second), 200, `{"changed":true,"changedValueList":[{"name":"OrganizationName"},{"name":"OrganizationDescription"}]}`)
		want(t, get(s, "/api/getOrganizationChanges/unknown"+second), 200, `{"changed":false,"changedValueList":[]}`)
		wantIn(t, timeless(get(s, "/api/getOrganization/"+company)),
			`{"organizationData":null,"companyData":{"businessCode":"`+company+`","created":"T","changed":"T","fetched":"T","removed":null,"companyForm":`, `"name":"Sail Oy"`, `"languages":[]`)
		reply := get(s, "/api/getOrganization/"+town)
		if wantIn(t, timeless(reply), `"removed":null,"finnishServiceNumber":`, `"streetAddressData":[{"streetNumber":`, `"companyData":null`); strings.Contains(reply.Body, "Hamn") ||
			found(reply, `"changed":"2031-06-(03)`)+found(reply, `"fetched":"2031-06-(01)`) != "" {
			t.Errorf("a withdrawn name is still there, or moved other rows' stamps: %s", reply.Body)
		}
		names := found(soap(s, "HasOrganizationChanged", "guid="+found(reply, `"guid":"([^"]*)"`)+"&"+ever), `name>([^<]+)</`)
		if !strings.HasPrefix(names, "Organization,OrganizationName,") || !strings.Contains(names, "Address,StreetAddress,Street,") {
			t.Errorf("since the beginning: %s", names)
		}
		if n := strings.Count(soap(s, "GetCompanies", "businessId="+company).Body, "<ns2:company>"); n != 1 {
			t.Errorf("a renamed company has %d rows", n)
		}

		goTo(s, noon(5))
		registers.Fail("ytj", registries.ServerError)
		s.Collect()
		const fifth = "?startDate=2031-06-05&endDate=2031-06-06"
		wantIn(t, get(s, "/api/listErrors/ZZ/COM/"+company+fifth), `"numberOfPages":1,`, `"message":"Exception occurred when fetching companies: `,
			`"memberClass":"COM","memberCode":"`+company+`","subsystemCode":"",`)
		wantIn(t, get(s, "/api/listErrors/ZZ/GOV"+fifth), `"numberOfPages":0,"errorLogList":[]`)
	})
}
