package cutover

import (
	"bytes"
	"context"
	"encoding/xml"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/cutoverplan"
)

// A face is one of the three old interfaces.
type face string

const (
	soapFace    face = "/ws"
	restFace    face = "/api"
	adapterFace face = "/Consumer"
)

const listerNamespace = "http://xroad.vrk.fi/xroad-catalog-lister"

var (
	soapOperations = strings.Fields(`ListMembers GetWsdl GetOpenAPI GetServiceType IsProvider GetErrors
		GetOrganizations HasOrganizationChanged GetCompanies HasCompanyChanged`)
	restOperations = strings.Fields(`heartbeat listErrors getServiceStatistics getServiceStatisticsCSV
		getDistinctServiceStatistics getListOfServices getListOfServicesCSV listSecurityServers listDescriptors
		getEndpoints getRest getOrganization getOrganizationChanges organizationHeartbeat`)
)

// A call is a request that can be sent more than once, and what routing needs to know of it.
type call struct {
	original *http.Request
	body     []byte
	face     face
	// operation is always one of a fixed set of names, whatever the caller wrote.
	operation string
	caller    cutoverplan.Caller
	// values are the operation's parameters.
	values   url.Values
	envelope envelope
}

// readCall reads a request, and leaves its body to be read again. It refuses what must never be passed on: a body past the
// limit, and a path that could lead out of the old interfaces.
func readCall(r *http.Request, limit int64) (c call, ok bool) {
	body, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(body), r.Body), r.Body}
	path := strings.FieldsFunc(r.URL.Path, func(r rune) bool { return r == '/' || r == '\\' })
	if len(path) > 0 && path[0] == "rest-adapter-service" {
		path = path[1:]
	}
	climbs := func(part string) bool { return part == ".." || strings.HasPrefix(part, "..;") }
	if err != nil || int64(len(body)) > limit || len(path) == 0 || slices.ContainsFunc(path, climbs) {
		return c, false
	}
	c = call{original: r.Clone(r.Context()), body: body, face: face("/" + path[0]), values: r.URL.Query()}
	known := soapOperations
	if len(path) > 1 {
		c.operation = path[1]
	}
	switch {
	case c.face == restFace:
		known = restOperations
	case c.face == soapFace:
		c.envelope = readEnvelope(body, r.Header.Get("Content-Type"))
		c.operation, c.values, c.caller.ID = c.envelope.operation, c.envelope.values, c.envelope.client
	case c.face != adapterFace:
		return c, false
	}
	if !slices.Contains(known, c.operation) {
		c.operation = cutoverplan.Other
	}
	if c.caller.ID == "" {
		c.caller.ID = access.HeaderClient(r.Header.Get("X-Road-Client"))
	}
	source, _ := netip.ParseAddrPort(r.RemoteAddr) // without one, the default row applies
	c.caller.Address = source.Addr()
	return c, true
}

func clientID(instance, class, member, subsystem string) catalog.ID {
	id := catalog.SubsystemID{Member: catalog.MemberID{Instance: instance, Class: class, Code: member}, Code: subsystem}
	return cutoverplan.ParseID(string(id.ID()))
}

// name is the operation's name in the report. The adapter's operations are listed apart from SOAP's, since their
// answers can differ when SOAP's agree.
func (c call) name() string {
	if c.face == adapterFace && c.operation != cutoverplan.Other {
		return "Consumer/" + c.operation
	}
	return c.operation
}

func (c call) request(ctx context.Context) *http.Request {
	r := c.original.Clone(ctx)
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(c.body)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength, r.TransferEncoding = int64(len(c.body)), nil
	r.Header.Del("Content-Length")
	return r
}

// startName names the parameter that begins a window of changes. It is empty for other operations, because a wider
// window of errors or of days would repeat rows.
func (c call) startName() string {
	switch c.operation {
	case "ListMembers", "HasOrganizationChanged", "HasCompanyChanged":
		return "startDateTime"
	case "getOrganizationChanges":
		return "startDate"
	}
	return ""
}

// withStart returns the call with another start of its window. The call must already have a start.
func (c call) withStart(start string) call {
	c.original = c.original.Clone(c.original.Context())
	e := c.envelope
	if c.face == soapFace {
		c.body = slices.Concat(e.text[e.root:e.start[0]], []byte(start), e.text[e.start[1]:])
		c.original.Header.Set("Content-Type", "text/xml; charset=utf-8")
		c.envelope = readEnvelope(c.body, "")
		c.values = c.envelope.values
	} else {
		c.values = c.original.URL.Query()
		c.values.Set(c.startName(), start)
		c.original.URL.RawQuery = c.values.Encode()
	}
	return c
}

// An envelope is what could be read of a SOAP request.
type envelope struct {
	client    catalog.ID
	operation string
	values    url.Values
	// text is the request in UTF-8. root is where its Envelope begins, and start is the content of startDateTime.
	text  []byte
	root  int64
	start [2]int64
}

func readEnvelope(body []byte, contentType string) envelope {
	e := envelope{text: body, values: url.Values{}}
	if !utf8.Valid(body) {
		reader, err := charset.NewReader(bytes.NewReader(body), contentType)
		if err == nil {
			e.text, _ = io.ReadAll(reader)
		}
	}
	var (
		decoder    = newXMLDecoder(e.text)
		path       []string
		client     = map[string]string{}
		text       []byte
		from       int64
		operations int
	)
	for len(path) < maxDepth {
		before := decoder.InputOffset()
		token, err := decoder.Token()
		if err != nil {
			break
		}
		switch t := token.(type) {
		case xml.StartElement:
			path = append(path, t.Name.Local)
			switch {
			case len(path) == 1 && operations == 0:
				e.root = before
			case len(path) == 3 && path[1] == "Body":
				operations++
				if operations == 1 && t.Name.Space == listerNamespace {
					e.operation = t.Name.Local
				}
			}
			text = text[:0]
			from = decoder.InputOffset()
		case xml.CharData:
			text = append(text, t...)
		case xml.EndElement:
			value := string(bytes.TrimSpace(text))
			switch {
			case len(path) != 4:
			case path[1] == "Header" && path[2] == "client":
				client[path[3]] = value
			case path[1] == "Body" && operations == 1 && t.Name.Space == listerNamespace:
				e.values.Set(path[3], value)
				if path[3] == "startDateTime" {
					e.start = [2]int64{from, before}
				}
			}
			path = path[:len(path)-1]
			text = text[:0]
		}
	}
	e.client = clientID(client["xRoadInstance"], client["memberClass"], client["memberCode"], client["subsystemCode"])
	return e
}

// newXMLDecoder decodes text that has already been converted to UTF-8, whatever encoding it declares.
func newXMLDecoder(text []byte) *xml.Decoder {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder
}
