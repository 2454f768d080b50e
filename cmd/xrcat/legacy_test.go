package main

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/details"
	"github.com/xrcat/xrcat/internal/model/documents"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/source/registry"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
)

// servingOldSamples serves what X-Road Catalog's sample requests ask about, with a row in every list.
func servingOldSamples(t *testing.T) *apptest.Story {
	at := time.Date(2021, 3, 5, 1, 10, 7, 120456000, time.UTC)
	stamps := catalog.Stamps{Created: at, Changed: at, Fetched: at}
	wsdl, openAPI := []byte("<definitions>]]></definitions>"), []byte(`{"openapi":"<3"}`)
	text, rows := []details.PTVText{{Language: "fi", Value: "Katu"}}, []details.CompanyRow{{Name: "Row", Ordering: 7}}
	place := &details.PTVPlace{Names: text, PostOffices: text, AdditionalInformation: text, Municipality: &details.PTVMunicipality{Code: "1", Names: text}}
	records := []catalog.Record{
		{ID: "DEV/GOV/1234", Name: "Centre"}, {ID: "DEV/GOV/1234/MANAGEMENT"},
		{ID: "DEV/GOV/1234/MANAGEMENT/authCertDeletion:v1", Service: catalog.Service{Type: catalog.SOAP}},
		{ID: "DEV/GOV/1234/MANAGEMENT/rest", Service: catalog.Service{Type: catalog.OpenAPI}},
		registry.PTVRecord("8df32876-8bfd-44e4-9232-c65cc56d8a95", "0181367-9", details.PTV{
			Names: text, Descriptions: text, Emails: []details.PTVEmail{{Value: "a@example.org"}}, Phones: []details.PTVPhone{{FinnishServiceNumber: true}},
			WebPages: []details.PTVWebPage{{Value: "Home"}}, Addresses: []details.PTVAddress{{Street: place, Box: place}},
		}),
		registry.CompanyRecord("1710128-9", "Rope Oy", "", details.Company{
			Registered: "1999-04-07", Names: rows, AuxiliaryNames: rows, Forms: rows, BusinessLines: rows, Liquidations: rows, Languages: rows, RegisteredOffices: rows,
			Addresses: []details.CompanyAddress{{City: "Oulu"}}, Contacts: []details.CompanyContact{{Value: "1"}},
			RegisteredEntries: []details.RegisteredEntry{{Status: 1}}, IDChanges: []details.BusinessIDChange{{OldID: "1"}},
		}),
	}
	var changes []catalog.Change
	for _, r := range records {
		if r.Stamps = stamps; r.Type == catalog.OpenAPI {
			r.Removed = at
		}
		changes = append(changes, catalog.Change{Time: at, Kind: r.ID.Kind(), Op: catalog.Created, ID: r.ID, Data: r.Tidy()})
	}
	db := testdb.SQLite(t)
	store, err := persistence.Open(t.Context(), db)
	if err == nil {
		err = errors.Join(store.Import(testdb.Admin(t), func(sink legacydata.Sink) error {
			return errors.Join(
				sink.Documents([]documents.Document{
					{Digest: catalog.DigestOf(wsdl), Body: wsdl, Covers: []string{}}, {Digest: catalog.DigestOf(openAPI), Body: openAPI, Covers: []string{}},
				}),
				sink.Log(changes),
				sink.Errors([]legacydata.Error{{ID: 1, Created: at, Message: "It failed", Code: "500", GroupCode: new("")}}),
				sink.ExternalIDs([]legacydata.ExternalID{
					{Type: catalog.SOAP, ID: "1584543267577_76881c42-bd0e-4e1c-82c8-46c35fd2cb62", Service: records[2].ID, Listed: true, Digest: catalog.DigestOf(wsdl), Stamps: stamps},
					{Type: catalog.OpenAPI, ID: "1585228109455_8d9252ef-5bef-49f6-9dfa-b24a4cd2ee7e", Service: records[3].ID, Listed: true, Digest: catalog.DigestOf(openAPI), Stamps: stamps},
				}))
		}), store.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return shell{}.serving(t, "serve", "--db", db, "--timezone", "Europe/Helsinki", "--shared-params", filepath.Join(apptest.Samples(t), "legacy", "shared-params.xml"))
}

func TestTheOldSampleRequestsAreAnswered(t *testing.T) {
	t.Parallel()
	folder, s := filepath.Join(apptest.Samples(t), "legacy", "requests"), servingOldSamples(t)
	const stamps = "<created>2021-03-05T03:10:07.120+02:00</created><changed>2021-03-05T03:10:07.120+02:00</changed><fetched>2021-03-05T03:10:07.120+02:00</fetched>"
	for file, want := range map[string]string{
		"servicerequest": "<service><serviceCode>authCertDeletion</serviceCode><serviceVersion>v1</serviceVersion><serviceType>SOAP</serviceType>" +
			"<wsdl><externalId>1584543267577_76881c42-bd0e-4e1c-82c8-46c35fd2cb62</externalId>" + stamps + "</wsdl>" + stamps + "</service>",
		"WsdlRequest":                   "<wsdl><![CDATA[<definitions>]]]]><![CDATA[></definitions>]]></wsdl></GetWsdlResponse>",
		"OpenApiRequest":                `<openapi>{"openapi":"&lt;3"}</openapi></GetOpenAPIResponse>`,
		"GetServiceTypeRequest":         "<type>SOAP</type></GetServiceTypeResponse>",
		"IsProviderRequest":             "<provider>true</provider></IsProviderResponse>",
		"GetErrorsRequest":              "<errorLog><message>It failed</message><code>500</code><groupCode/><created>2021-03-05T03:10:07.120+02:00</created></errorLog>",
		"GetOrganizationsRequest":       "<businessCode>0181367-9</businessCode><guid>8df32876-8bfd-44e4-9232-c65cc56d8a95</guid><organizationNames><organizationName>",
		"HasOrganizationChangedRequest": "<changed>true</changed><changedValueList><changedValue><name>Organization</name></changedValue>",
		"GetCompaniesRequest":           "<detailsUri/><businessId>1710128-9</businessId><name>Rope Oy</name><registrationDate>1999-04-07T00:00:00.000+03:00</registrationDate>",
		"HasCompanyChangedRequest":      "<name>RegisteredOffice</name></changedValue></changedValueList></HasCompanyChangedResponse>",
	} {
		request, err := os.ReadFile(filepath.Join(folder, file+".xml"))
		s.Must(err)
		reply := s.Do(http.MethodPost, "/ws/ListMembers", string(request), "Content-Type", "text/xml")
		if reply.Status != http.StatusOK || reply.Header.Get("Content-Type") != "text/xml;charset=utf-8" ||
			!strings.Contains(reply.Body, "<xro:id>ID11234</xro:id>") || !strings.Contains(strings.ReplaceAll(reply.Body, "ns2:", ""), want) {
			t.Errorf("%s: %d %s\nwant %s", file, reply.Status, reply.Body, want)
		}
	}
	if servers := s.Do(http.MethodGet, "/api/listSecurityServers", ""); !strings.Contains(servers.Body, `"serverCode"`) {
		t.Errorf("the servers of --shared-params: %s", servers.Body)
	}
}

func TestZeepCallsEveryOperationThroughEitherWSDL(t *testing.T) {
	t.Parallel()
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import importlib.util as u; exit(u.find_spec('zeep') is None)").Run() != nil {
		t.Skip("needs zeep: install Debian's python3-zeep")
	}
	s := servingOldSamples(t)
	original, err := os.ReadFile(filepath.Join(apptest.Samples(t), "legacy", "services.wsdl"))
	s.Must(err)
	// The original refers to a header that it never defines.
	loadable := tempFile(t, "services.wsdl", regexp.MustCompile(`<[^<]*(name|part)="issue"[^>]*>`).ReplaceAllString(string(original), ""))
	const want = `authCertDeletion v1 2021-03-05T03:10:07.120000+02:00 None 2021
<definitions>]]></definitions>
{"openapi":"<3"}
SOAP
True
It failed
Katu Katu True
True 19
Rope Oy 1999-04-07T00:00:00+03:00 7
True 12
`
	for mode, wsdl := range map[string]string{"lax": loadable, "strict": s.URL + "/ws/services.wsdl"} {
		got, err := exec.CommandContext(t.Context(), python, filepath.Join("testdata", "zeep_client.py"), wsdl, mode, s.URL+"/ws").CombinedOutput()
		if err != nil || string(got) != want {
			t.Errorf("%s: %v\n%s\nwant\n%s", mode, err, got, want)
		}
	}
	if wsdl := s.Do(http.MethodGet, "/ws/services.wsdl", "").Body; !strings.Contains(wsdl, `location="`+s.URL+`/ws"`) {
		t.Errorf("the WSDL does not name %s", s.URL)
	}
}
