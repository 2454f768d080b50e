package simulator

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/xrcat/xrcat/catalog"
)

const jsonType = "application/json; charset=utf-8"

type jsonID struct {
	Type      string `json:"object_type"`
	Instance  string `json:"xroad_instance"`
	Class     string `json:"member_class"`
	Member    string `json:"member_code,omitempty"`
	Subsystem string `json:"subsystem_code,omitempty"`
	Service   string `json:"service_code,omitempty"`
}

type jsonService struct {
	jsonID
	ServiceType catalog.ServiceType `json:"service_type,omitempty"`
	Endpoints   []catalog.Endpoint  `json:"endpoint_list,omitzero"`
}

func (s *Server) listREST(req *request) reply {
	if !req.release.hasREST() {
		return s.refuse(req, *UnknownService.problem(req))
	}
	id, entries := identify(req.target.Subsystem), []jsonService{}
	for _, service := range s.listed(req, &Service{Type: catalog.REST}) {
		if service.soap() {
			continue
		}
		entry := jsonService{jsonID: jsonID{"SERVICE", id.Instance, id.Class, id.Member, id.Subsystem, service.Code}}
		if req.release.listsEndpoints() {
			entry.ServiceType = service.Type
			entry.Endpoints = append([]catalog.Endpoint{}, shuffled(s.order, service.Endpoints)...)
		}
		entries = append(entries, entry)
	}
	return restReply(req, "listMethods", jsonType, must(json.Marshal(map[string][]jsonService{"service": entries})))
}

func (s *Server) getOpenAPI(req *request) reply {
	service := findService(req.services, req.target)
	switch {
	case !req.release.hasREST():
		return s.refuse(req, problem{theirs + "UnknownService", "Unknown service: getOpenAPI"})
	case service == nil:
		return s.refuse(req, *UnknownService.problem(req))
	case service.soap():
		return s.refuse(req, problem{theirs + "InternalError", "Invalid service type: WSDL"})
	case service.Type != catalog.OpenAPI:
		return s.refuse(req, problem{theirs + "InternalError", "Invalid service type: REST"})
	}
	body := service.Body()
	if body == nil {
		return s.refuse(req, *Description404.problem(req))
	}
	if bytes.HasPrefix(body, []byte("{")) {
		return restReply(req, "getOpenAPI", "application/json", body)
	}
	return restReply(req, "getOpenAPI", "text/plain", body)
}

func restReply(req *request, metaservice, contentType string, body []byte) reply {
	r := success(contentType, body)
	r.header.Set("X-Road-Id", req.id)
	r.header.Set("X-Road-Client", string(req.client.id().Subsystem.ID()))
	r.header.Set("X-Road-Service", string(req.target.Subsystem.ID())+"/"+metaservice)
	r.header.Set("X-Road-Request-Id", uuid.NewString())
	r.header.Set("X-Road-Request-Hash", req.requestHash())
	return r
}

func restError(req *request, p problem, own release) reply {
	detail := uuid.NewString()
	r := success(jsonType, must(json.Marshal(map[string]string{"type": p.code, "message": p.message, "detail": detail})))
	if strings.Contains(req.accept, "text/xml") || strings.Contains(req.accept, "application/xml") || strings.Contains(req.accept, "text/*") {
		var t text
		t.add(xmlDeclaration, "<error>")
		t.element("type", p.code)
		t.element("message", p.message)
		t.element("detail", detail)
		t.add("</error>")
		r = success(xmlType, t.Bytes())
	}
	r.header.Set("X-Road-Error", p.code)
	// Our server answers 500 only for a code that begins with "Server." in its own spelling. So a fault from a provider
	// on the other side of release 7.8 gets 400.
	r.status = http.StatusBadRequest
	if strings.HasPrefix(p.code, own.spell("Server.")) {
		r.status = http.StatusInternalServerError
	}
	return r
}
