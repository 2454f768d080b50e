package simulator

import (
	"encoding/xml"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/xrcat/xrcat/catalog"
)

const (
	soapNS       = "http://schemas.xmlsoap.org/soap/envelope/"
	xroadNS      = "http://x-road.eu/xsd/xroad.xsd"
	identifierNS = "http://x-road.eu/xsd/identifiers"
)

// A request is a call that was understood, and what routing has found out about it.
type request struct {
	call     catalog.Call
	rest     bool
	accept   string
	id       string
	instance string // of listClients and verificationconf
	client   identifier
	target   catalog.ServiceID // without a code for a listing
	via      catalog.ServerID  // the server that the caller named, if any
	records  recordQuery       // of OperationalData

	server   string
	release  release
	services []*Service
	fault    Fault
}

func (r *request) local() bool { return r.call == catalog.ListClients || r.call == catalog.GlobalConf }

// subject is what the call asks about.
func (r *request) subject() catalog.ID {
	switch {
	case r.local():
		return catalog.ID(r.instance)
	case r.target.Code == "":
		return r.target.Subsystem.ID()
	}
	return r.target.ID()
}

// readRequest checks a request as a Security Server does. Even with a problem, the request holds enough to write the
// refusal.
func readRequest(r *http.Request) (*request, *problem) {
	req := &request{accept: r.Header.Get("Accept"), rest: strings.HasPrefix(r.URL.Path, "/r1/")}
	switch {
	case req.rest:
		return req, req.readREST(r)
	case r.Method == http.MethodPost:
		return req, req.readSOAP(r)
	case r.Method == http.MethodGet && r.URL.Path == "/listClients":
		req.call, req.instance = catalog.ListClients, r.URL.Query().Get("xRoadInstance")
	case r.Method == http.MethodGet && r.URL.Path == "/verificationconf":
		req.call = catalog.GlobalConf
	default:
		return req, wrongMethod(r.Method)
	}
	return req, nil
}

func wrongMethod(method string) *problem {
	return &problem{"Client.InvalidHttpMethod", "Must use POST request method instead of " + method}
}

// split takes a REST identifier apart, first splitting and then decoding. It gives nil for a bad one.
func split(path string) []string {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		decoded, err := url.PathUnescape(part)
		if err != nil || part == "" || strings.ContainsFunc(part, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return nil
		}
		parts[i] = decoded
	}
	return parts
}

func memberOf(parts []string) catalog.MemberID {
	return catalog.MemberID{Instance: parts[0], Class: parts[1], Code: parts[2]}
}

func (r *request) readREST(h *http.Request) *problem {
	header := h.Header.Get("X-Road-Client")
	path, client := split(strings.TrimPrefix(h.URL.EscapedPath(), "/r1/")), split(header)
	switch {
	case len(path) != 5:
		return &problem{ours + "InternalError", "Invalid request URI " + h.URL.EscapedPath()}
	case header == "":
		return &problem{ours + "InvalidClientIdentifier", "The client identifier is missing"}
	case len(client) != 3 && len(client) != 4:
		return &problem{ours + "InternalError", "Invalid Client Id " + header}
	}
	r.client = identify(catalog.SubsystemID{Member: memberOf(client), Code: strings.Join(client[3:], "")})
	r.target.Subsystem = catalog.SubsystemID{Member: memberOf(path), Code: path[3]}
	r.id = h.Header.Get("X-Road-Id")
	if r.id == "" {
		r.id = path[0] + "-" + uuid.NewString()
	}
	if named := h.Header.Get("X-Road-Security-Server"); named != "" {
		server := split(named)
		if len(server) != 4 {
			return &problem{ours + "InternalError", "Invalid SecurityServer Id " + named}
		}
		r.via = catalog.ServerID{Owner: memberOf(server), Code: server[3]}
	}
	switch {
	case h.Method == http.MethodGet && path[4] == "listMethods":
		r.call = catalog.ListREST
	case h.Method == http.MethodGet && path[4] == "getOpenAPI":
		r.call, r.target.Code = catalog.GetOpenAPI, h.URL.Query().Get("serviceCode")
		if r.target.Code == "" {
			return &problem{theirs + "InvalidRequest", "Missing serviceCode in message body"}
		}
	default:
		return &problem{theirs + "UnknownService", "Unknown service: " + h.Method + " " + path[4]}
	}
	return nil
}

// An identifier is any X-Road identifier, as XML carries it.
type identifier struct {
	Type      string `xml:"http://x-road.eu/xsd/identifiers objectType,attr"`
	Instance  string `xml:"http://x-road.eu/xsd/identifiers xRoadInstance"`
	Class     string `xml:"http://x-road.eu/xsd/identifiers memberClass"`
	Member    string `xml:"http://x-road.eu/xsd/identifiers memberCode"`
	Subsystem string `xml:"http://x-road.eu/xsd/identifiers subsystemCode"`
	Service   string `xml:"http://x-road.eu/xsd/identifiers serviceCode"`
	Server    string `xml:"http://x-road.eu/xsd/identifiers serverCode"`
}

func identify(id catalog.SubsystemID) identifier {
	return identifier{Instance: id.Member.Instance, Class: id.Member.Class, Member: id.Member.Code, Subsystem: id.Code}
}

func (i identifier) id() catalog.ServiceID {
	member := catalog.MemberID{Instance: i.Instance, Class: i.Class, Code: i.Member}
	return catalog.ServiceID{Subsystem: catalog.SubsystemID{Member: member, Code: i.Subsystem}, Code: i.Service}
}

// objectType is the one that the parts call for.
func (i identifier) objectType() string {
	switch {
	case i.Server != "":
		return "SERVER"
	case i.Service != "":
		return "SERVICE"
	case i.Subsystem != "":
		return "SUBSYSTEM"
	}
	return "MEMBER"
}

func (i identifier) is(types ...string) bool {
	return i.Type == i.objectType() && slices.Contains(types, i.Type) && i.Instance != "" && i.Class != "" && i.Member != ""
}

type envelope struct {
	XMLName xml.Name `xml:"http://schemas.xmlsoap.org/soap/envelope/ Envelope"`
	Header  struct {
		Client  []identifier `xml:"http://x-road.eu/xsd/xroad.xsd client"`
		Service []identifier `xml:"http://x-road.eu/xsd/xroad.xsd service"`
		Server  []identifier `xml:"http://x-road.eu/xsd/xroad.xsd securityServer"`
		ID      []string     `xml:"http://x-road.eu/xsd/xroad.xsd id"`
		Version []string     `xml:"http://x-road.eu/xsd/xroad.xsd protocolVersion"`
	} `xml:"http://schemas.xmlsoap.org/soap/envelope/ Header"`
	Body struct {
		Elements []struct {
			XMLName xml.Name
			Code    string  `xml:"http://x-road.eu/xsd/xroad.xsd serviceCode"`
			Version *string `xml:"http://x-road.eu/xsd/xroad.xsd serviceVersion"`
			recordQuery
		} `xml:",any"`
	} `xml:"http://schemas.xmlsoap.org/soap/envelope/ Body"`
}

func (r *request) readSOAP(h *http.Request) *problem {
	if media, _, _ := mime.ParseMediaType(h.Header.Get("Content-Type")); media != "text/xml" {
		return &problem{"Client.InvalidContentType", "Invalid content type: " + h.Header.Get("Content-Type")}
	}
	action := h.Header.Get("SOAPAction")
	if action != "" && (len(action) < 2 || action[0] != '"' || action[len(action)-1] != '"') {
		return &problem{"Client.InvalidSoapAction", "Malformed SOAPAction header"}
	}
	// net/http notices a caller hanging up only once the body has been read to its end.
	body, err := io.ReadAll(io.LimitReader(h.Body, 1<<20))
	var message envelope
	if err == nil {
		err = xml.Unmarshal(body, &message)
	}
	if err != nil {
		return &problem{"Client.InvalidSoap", err.Error()}
	}
	header, elements := message.Header, message.Body.Elements
	switch {
	case len(header.Client) != 1 || len(header.Service) != 1 || len(header.ID) != 1 || len(header.Version) != 1 || header.ID[0] == "":
		return &problem{"Client.MissingHeaderField", "The fields client, service, id and protocolVersion are required, once each"}
	case !strings.HasPrefix(header.Version[0], "4."):
		return &problem{"Client.InvalidProtocolVersion", "Invalid protocol version " + header.Version[0]}
	case !header.Client[0].is("MEMBER", "SUBSYSTEM") || !header.Service[0].is("SERVICE"),
		len(header.Server) > 1 || len(header.Server) == 1 && !header.Server[0].is("SERVER"):
		return &problem{"Client.InvalidXml", "An identifier lacks a part or has the wrong objectType"}
	case len(elements) != 1 || !strings.HasPrefix(elements[0].XMLName.Local, header.Service[0].Service):
		return &problem{"Client.InconsistentHeaders", "The body must be one element, named after the service code"}
	}
	r.client, r.id, r.target.Subsystem = header.Client[0], header.ID[0], header.Service[0].id().Subsystem
	for _, server := range header.Server {
		r.via = catalog.ServerID{Owner: server.id().Subsystem.Member, Code: server.Server}
	}
	wanted := elements[0]
	switch header.Service[0].Service {
	case "listMethods":
		r.call = catalog.ListSOAP
	case string(OperationalData):
		r.call, r.records = OperationalData, wanted.recordQuery
	case "getWsdl":
		r.call, r.target.Code = catalog.GetWSDL, wanted.Code
		if wanted.Code == "" {
			return &problem{theirs + "InvalidRequest", "Missing serviceCode in message body"}
		}
		if wanted.Version != nil {
			r.target.Version = *wanted.Version
			if r.target.Version == "" {
				return &problem{theirs + "UnknownService", "Could not find wsdl URL for a service with an empty version"}
			}
		}
	default:
		return &problem{theirs + "UnknownService", "Unknown service: " + header.Service[0].Service}
	}
	return nil
}
