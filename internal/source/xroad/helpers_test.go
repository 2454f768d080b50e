package xroad

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

var (
	caller    = catalog.ID("ZZ/GOV/0001/catalog").Subsystem()
	parcel    = catalog.ID("ZZ/GOV/0042/land/getParcel:v2").Service()
	land      = parcel.Subsystem
	anyServer catalog.ServerID
)

const (
	multipartType = `multipart/related; type="text/xml"; boundary=cut`
	namespaces    = ` xmlns:e="` + nsEnvelope + `" xmlns:x="` + nsXRoad + `" xmlns:i="` + nsID + `"`
	landXML       = `<i:xRoadInstance>ZZ</i:xRoadInstance><i:memberClass>GOV</i:memberClass><i:memberCode>0042</i:memberCode><i:subsystemCode>land</i:subsystemCode>`
	landJSON      = `"xroad_instance":"ZZ","member_class":"GOV","member_code":"0042","subsystem_code":"land"`
	clientsXML    = `<x:clientList` + namespaces + `><x:member><x:id i:objectType="SUBSYSTEM">` + landXML + `</x:id><x:name>Survey</x:name></x:member></x:clientList>`
	clientsJSON   = `{"member":[{"id":{` + landJSON + `},"name":"Survey"}]}`
	paramsXML     = `<x:conf` + namespaces + `><instanceIdentifier>ZZ</instanceIdentifier>` +
		`<member id="m"><memberClass><code>GOV</code></memberClass><memberCode>0042</memberCode><name>Survey</name><subsystem id="s"><subsystemCode>land</subsystemCode></subsystem></member>` +
		`<securityServer><owner>m</owner><serverCode>ss1</serverCode><address>ss1.example</address><client>s</client></securityServer></x:conf>`
)

func soapService(code, version string) string {
	return `<x:service i:objectType="SERVICE">` + landXML + `<i:serviceCode>` + code + `</i:serviceCode>` + version + `</x:service>`
}

func soapReply(body string) string {
	return `<e:Envelope` + namespaces + `><e:Header>` + soapService("listMethods", "") + `</e:Header><e:Body>` + body + `</e:Body></e:Envelope>`
}

func soapList(services string) string {
	return soapReply(`<x:listMethodsResponse>` + services + `</x:listMethodsResponse>`)
}

func soapFault(code, message string) string {
	return soapReply(`<e:Fault><faultcode>` + code + `</faultcode><faultstring>` + html.EscapeString(message) +
		`</faultstring><detail><faultDetail>ref-1</faultDetail></detail></e:Fault>`)
}

func attached(wsdl string) string {
	return "--cut\r\ncontent-type:text/xml\r\n\r\n" + soapReply(`<x:getWsdlResponse/>`) + "\r\n--cut\r\ncontent-type:text/xml\r\n\r\n" + wsdl + "\r\n--cut--"
}

// zipped makes instance ZZ's global configuration of one shared-params file an instance.
func zipped(params ...string) string {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	file, _ := archive.Create("verificationconf/instance-identifier")
	_, _ = io.WriteString(file, "ZZ\n")
	for i, text := range params {
		file, _ = archive.Create(fmt.Sprintf("verificationconf/%d/shared-params.xml", i))
		_, _ = io.WriteString(file, text)
	}
	archive.Close()
	return b.String()
}

// A good reply to each call, and its parser.
var samples = []struct {
	call  catalog.Call
	body  string
	parse func(*reply) error
}{
	{catalog.ListClients, clientsXML, func(r *reply) error { return errOf(parseClients(r, "")) }},
	{catalog.ListClients, clientsJSON, func(r *reply) error { return errOf(parseClients(r, "")) }},
	{catalog.GlobalConf, zipped(paramsXML), func(r *reply) error { return errOf(parseConf(r, 1<<20)) }},
	{catalog.ListSOAP, soapList(soapService("a", "")), func(r *reply) error { return errOf(parseSOAPList(r, land)) }},
	{catalog.ListREST, `{"service":[{` + landJSON + `,"service_code":"a"}]}`, func(r *reply) error { return errOf(parseRESTList(r, land)) }},
	{catalog.GetWSDL, attached("<definitions/>"), func(r *reply) error { return errOf(parseAttachment(r, 1<<20)) }},
}

var allCalls = on(catalog.ListClients, catalog.GlobalConf, catalog.ListSOAP, catalog.ListREST, catalog.GetWSDL, catalog.GetOpenAPI)

func errOf[T any](_ T, err error) error { return err }

func ask(ctx context.Context, c *Client, call catalog.Call) error {
	switch call {
	case catalog.ListClients:
		return errOf(c.ListClients(ctx, ""))
	case catalog.GlobalConf:
		return errOf(c.GlobalConf(ctx))
	case catalog.ListSOAP:
		return errOf(c.ListSOAP(ctx, land, anyServer))
	case catalog.ListREST:
		return errOf(c.ListREST(ctx, land, anyServer))
	case catalog.GetWSDL:
		return errOf(c.GetWSDL(ctx, parcel, anyServer))
	}
	return errOf(c.GetOpenAPI(ctx, parcel, anyServer))
}

func replyOf(body string) *reply {
	return &reply{ReaderAt: bytes.NewReader([]byte(body)), size: int64(len(body)), contentType: multipartType, ctx: context.Background(), maxDepth: defaultDepth}
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", multipartType) // only getWsdl goes by the type
		_, _ = io.WriteString(w, body)
	}
}

func quietServer(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

// serve gives a client of a new server. cfg.Server is a path prefix.
func serve(t testing.TB, cfg Config, handler http.HandlerFunc) *Client {
	server := quietServer(t, handler)
	server.Start()
	cfg.Server = server.URL + cfg.Server
	return connect(t, cfg)
}

func connect(t testing.TB, cfg Config) *Client {
	t.Helper()
	if cfg.Client == (catalog.SubsystemID{}) {
		cfg.Client = caller
	}
	c, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func wantFault(t *testing.T, what any, err error, class faults.Class, reason faults.Reason) faults.Fault {
	t.Helper()
	var fault *faults.Fault
	if !errors.As(err, &fault) {
		t.Fatalf("%v: error = %v, want a fault", what, err)
	}
	if fault.Class != class || fault.Reason != reason || fault.Cause == "" || fault.Remedy == "" || fault.Blame == "" {
		t.Errorf("%v: fault = %+v, want %s/%s with cause, remedy and blame", what, *fault, class, reason)
	}
	return *fault
}
