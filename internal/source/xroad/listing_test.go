package xroad

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

func same[T any](t *testing.T, want, got T, err error) {
	t.Helper()
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v; (-want +got)\n%s", err, diff)
	}
}

func TestClientListSurvivesOddEntriesInAnyOrder(t *testing.T) {
	const member = `"xroad_instance":"ZZ","member_class":"GOV","member_code"`
	entries := []string{
		`{"id":{` + landJSON + `,"more":[1]},"name":"Zz stale","subsystem_name":"Land"}`,
		`{"id":{` + landJSON + `}}`,
		`{"id":{"object_type":"MEMBER",` + member + `:"0042"},"name":"Survey"}`,
		`{"id":{` + member + `:"a/b","subsystem_code":"s"},"name":"Implied"}`,
		`null`, `7`, `{"id":[]}`, `{"id":{` + member + `:42}}`, `{"id":{` + member + `:" "}}`, `{"id":{` + member + `:"a\u0000"}}`,
		`{"id":{"object_type":"SUBSYSTEM",` + member + `:"1"}}`, `{"id":{` + strings.Replace(landJSON, "ZZ", "YY", 1) + `}}`,
	}
	for range 2 {
		slices.Reverse(entries)
		got, err := serve(t, Config{}, answering(bom+`{"x":{},"member":[`+strings.Join(entries, ",")+`]}`)).ListClients(t.Context(), "ZZ")
		same(t, Listing{Odd: 8, Records: []catalog.Record{
			{ID: "ZZ/GOV/0042", Name: "Survey"}, {ID: "ZZ/GOV/0042/land", Name: "Land"}, {ID: "ZZ/GOV/a%2Fb", Name: "Implied"}, {ID: "ZZ/GOV/a%2Fb/s"},
		}}, got, err)
	}
}

func TestDeclaredEncodingIsHonoured(t *testing.T) {
	got, err := parseClients(replyOf(`<?xml version="1.0" encoding="ISO-8859-1"?>`+strings.Replace(clientsXML, "Survey", "M\xe4ki", 1)), "")
	same(t, []catalog.Record{{ID: "ZZ/GOV/0042", Name: "Mäki"}, {ID: "ZZ/GOV/0042/land"}}, got.Records, err)

	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + paramsXML)
	for _, text := range []string{wide, bom + paramsXML + "\r\n"} {
		params, err := ParseSharedParams(strings.NewReader(text), 0)
		same(t, []Member{{land.Member, "Survey", []Subsystem{{ID: land}}}}, params.Members, err)
	}
}

func TestSOAPVersionsStayText(t *testing.T) {
	services := soapService("a", "") + soapService("", "") + soapService("b\x01", "") + strings.Replace(soapService("c", ""), "land", "sea", 1)
	for _, version := range []string{"1.10", "", "1", "1.0"} {
		services += soapService("a", "<i:serviceVersion>"+version+"</i:serviceVersion>")
	}
	want := Listing{Odd: 3}
	for _, id := range []catalog.ID{"a", "a:1", "a:1.0", "a:1.10"} {
		want.Records = append(want.Records, catalog.Record{ID: "ZZ/GOV/0042/land/" + id, Service: catalog.Service{Type: catalog.SOAP}})
	}
	got, err := serve(t, Config{}, answering(soapList(services))).ListSOAP(t.Context(), land, anyServer)
	same(t, want, got, err)
	got, err = parseSOAPList(replyOf(soapList("")), land)
	same(t, Listing{}, got, err)
}

func TestRESTListTellsUnknownFromEmpty(t *testing.T) {
	entry := func(rest string) string { return `{` + landJSON + `,"service_code":` + rest + `},` }
	got, err := serve(t, Config{}, answering(`{"service":[`+entry(`"a"`)+entry(`"b","service_type":"REST","endpoint_list":[]`)+entry(`"b"`)+
		entry(`"c","service_type":"OPENAPI","endpoint_list":[{"method":"GET","path":"/*"}]`)+entry(`"d","endpoint_list":3`)+`{"service_code":"e"}]}`),
	).ListREST(t.Context(), land, anyServer)
	same(t, Listing{Odd: 2, Records: []catalog.Record{
		{ID: "ZZ/GOV/0042/land/a", Service: catalog.Service{Type: catalog.Unknown}},
		{ID: "ZZ/GOV/0042/land/b", Service: catalog.Service{Type: catalog.REST, Endpoints: []catalog.Endpoint{}}},
		{ID: "ZZ/GOV/0042/land/c", Service: catalog.Service{Type: catalog.OpenAPI, Endpoints: []catalog.Endpoint{{Method: "GET", Path: "/*"}}}},
	}}, got, err)
}

func TestFederatedConfiguration(t *testing.T) {
	other := strings.NewReplacer(">ZZ<", ">AA<", "<client>s<", "<client>gone</client><client>m<",
		"</x:conf>", "<securityServer><owner>gone</owner><serverCode>x</serverCode></securityServer></x:conf>").Replace(paramsXML)
	got, err := serve(t, Config{}, answering(zipped(paramsXML, other))).GlobalConf(t.Context())
	same(t, Conf{Instance: "ZZ", Instances: []string{"AA", "ZZ"}, Odd: 2, Servers: []catalog.Record{
		{ID: "AA/GOV/0042:ss1", Server: catalog.Server{Address: "ss1.example", Clients: []catalog.ID{"AA/GOV/0042"}}},
		{ID: "ZZ/GOV/0042:ss1", Server: catalog.Server{Address: "ss1.example", Clients: []catalog.ID{"ZZ/GOV/0042/land"}}},
	}}, got, err)
	for _, body := range []string{zipped(other), zipped(paramsXML, other[:len(other)-3])} {
		wantFault(t, "partial", ask(t.Context(), serve(t, Config{}, answering(body)), catalog.GlobalConf), faults.Transient, faults.InvalidReply)
	}
}

func sample(t *testing.T, name string) string {
	t.Helper()
	root := os.Getenv("XRCAT_SAMPLES")
	if root == "" {
		t.Skip("XRCAT_SAMPLES does not name the folder of outside samples")
	}
	text, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSampleClientLists(t *testing.T) {
	for name, want := range map[string]int{"xroad/listclients-response.xml": 16, "corpus/listclients/fi-dev-2016.xml": 16, "corpus/listclients/spec-example.json": 4} {
		got, err := serve(t, Config{}, answering(sample(t, name))).ListClients(t.Context(), "")
		same(t, [2]int{want, 0}, [2]int{len(got.Records), got.Odd}, err)
		for _, record := range got.Records {
			if record.ID.Kind() == catalog.KindMember && record.Name == "" {
				t.Errorf("%s: %s has no name", name, record.ID)
			}
		}
	}
}

func TestSampleSharedParams(t *testing.T) {
	for name, want := range map[string]string{
		"v2":            "PLAYGROUND: 3 members, NIIS first; niisss01=2 testcomss01=3 testagess01=1 niisss02=0",
		"v5":            "DEV: 2 members, Test member first; SS1=2 SS0=4",
		"v5-edge-cases": "EE: 3 members, Experimental producer first; producerServerCode=3 consumerServerCode=0 fooServerCode=1 FooBarServerCode=1",
	} {
		params, err := ParseSharedParams(strings.NewReader(sample(t, "xroad/shared-params-"+name+".xml")), 0)
		if err != nil || params.Odd > 0 {
			t.Fatalf("%s: %d odd, %v", name, params.Odd, err)
		}
		got := fmt.Sprintf("%s: %d members, %s first;", params.Instance, len(params.Members), params.Members[0].Name)
		for _, server := range params.Servers {
			got += fmt.Sprintf(" %s=%d", server.ID.Code, len(server.Clients))
		}
		same(t, want, got, nil)
	}
}

func TestSampleReplies(t *testing.T) {
	r := replyOf(sample(t, "xroad/getwsdl-response-body.txt"))
	r.contentType = "multipart/related; boundary=xroadZTLLyIMMYnAYliBumWCqHJYAhutxNf"
	if wsdl, err := parseAttachment(r, 1<<20); !strings.HasPrefix(string(wsdl), "<?xml") || !strings.HasSuffix(string(wsdl), "</wsdl:definitions>\n") {
		t.Errorf("WSDL = %q, %v", wsdl, err)
	}
	c := serve(t, Config{}, answering(sample(t, "xroad/soap-fault-old-form.xml")))
	fault := wantFault(t, "old fault", ask(t.Context(), c, catalog.ListSOAP), faults.Transient, "")
	same(t, "CODE STRING (log reference DETAIL)", fault.Code+" "+fault.Detail, nil)

	want := sample(t, "xroad/openapi-odd-servers.yaml")
	got, err := serve(t, Config{}, answering(want)).GetOpenAPI(t.Context(), parcel, anyServer)
	same(t, want, string(got), err)
}
