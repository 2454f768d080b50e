package simulator

import (
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"

	"github.com/google/uuid"
)

const (
	xmlType        = "text/xml; charset=UTF-8"
	xmlDeclaration = `<?xml version="1.0" encoding="UTF-8"?>`
)

// parts writes an identifier's children.
func (t *text) parts(prefix string, id identifier) {
	t.element(prefix+":xRoadInstance", id.Instance)
	t.element(prefix+":memberClass", id.Class)
	t.element(prefix+":memberCode", id.Member)
	t.element(prefix+":subsystemCode", id.Subsystem)
	t.element(prefix+":serviceCode", id.Service)
}

// requestHash has the form of the real one and differs from call to call as that does. Callers cannot check it.
func (r *request) requestHash() string {
	sum := sha512.Sum512([]byte(r.id))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// envelope echoes the request's header above the response of a metaservice.
func (t *text) envelope(req *request, metaservice string, content func()) {
	service := identify(req.target.Subsystem)
	service.Service = metaservice
	t.add(xmlDeclaration, `<s:Envelope xmlns:s="`, soapNS, `" xmlns:xrd="`, xroadNS, `" xmlns:id="`, identifierNS, `"><s:Header>`)
	t.add(`<xrd:client id:objectType="`, req.client.objectType(), `">`)
	t.parts("id", req.client)
	t.add(`</xrd:client><xrd:service id:objectType="SERVICE">`)
	t.parts("id", service)
	t.add("</xrd:service>")
	t.element("xrd:id", req.id)
	t.add(`<xrd:requestHash algorithmId="http://www.w3.org/2001/04/xmlenc#sha512">`, req.requestHash(), "</xrd:requestHash>")
	t.add("<xrd:protocolVersion>4.0</xrd:protocolVersion></s:Header><s:Body><xrd:", metaservice, "Response>")
	content()
	t.add("</xrd:", metaservice, "Response></s:Body></s:Envelope>")
}

// listed gives the services to list, of both protocols.
func (s *Server) listed(req *request, odd *Service) []*Service {
	services := req.services
	if req.fault == OddEntry {
		services = append([]*Service{odd}, services...)
	}
	return shuffled(s.order, services)
}

func (s *Server) listSOAP(req *request) reply {
	var t text
	t.envelope(req, "listMethods", func() {
		for _, service := range s.listed(req, &Service{}) {
			if !service.soap() && req.release.hasREST() {
				continue
			}
			t.add(`<xrd:service id:objectType="SERVICE">`)
			t.parts("id", identify(req.target.Subsystem))
			t.element("id:serviceCode", service.Code)
			t.element("id:serviceVersion", service.Version)
			if service.EmptyVersion && service.Version == "" {
				t.add("<id:serviceVersion/>")
			}
			t.add("</xrd:service>")
		}
	})
	return success(xmlType, t.Bytes())
}

func (s *Server) getWSDL(req *request) reply {
	service := findService(req.services, req.target)
	if service == nil {
		return s.refuse(req, *UnknownService.problem(req))
	}
	if !service.soap() {
		return s.refuse(req, problem{theirs + "ServiceType", "Service is a REST service and does not have a WSDL"})
	}
	body := service.Body()
	if body == nil {
		return s.refuse(req, *Description404.problem(req))
	}
	var t text
	t.Grow(len(body) + 2048)
	boundary := "xroad" + rand.Text()
	t.add("--", boundary, "\r\ncontent-type:", xmlType, "\r\n\r\n")
	t.envelope(req, "getWsdl", func() {
		t.element("xrd:serviceCode", service.Code)
		t.element("xrd:serviceVersion", service.Version)
	})
	t.add("\r\n--", boundary, "\r\ncontent-type:text/xml\r\nContent-Transfer-Encoding: binary\r\n",
		"Content-ID: <wsdl=", uuid.NewString(), "@x-road.eu>\r\n\r\n")
	t.Write(body)
	t.add("\r\n--", boundary, "--\r\n")
	return success(`multipart/related; type="text/xml"; charset=UTF-8; boundary=`+boundary, t.Bytes())
}

// soapFault has status 200, as X-Road's faults do.
func soapFault(p problem) reply {
	var t text
	t.add(xmlDeclaration, `<SOAP-ENV:Envelope xmlns:SOAP-ENV="`, soapNS, `"><SOAP-ENV:Body><SOAP-ENV:Fault>`)
	t.element("faultcode", p.code)
	t.element("faultstring", p.message)
	t.add(`<faultactor></faultactor><detail><faultDetail xmlns="">`, uuid.NewString(), "</faultDetail></detail>",
		"</SOAP-ENV:Fault></SOAP-ENV:Body></SOAP-ENV:Envelope>")
	return success(xmlType, t.Bytes())
}
