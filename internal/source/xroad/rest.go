package xroad

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// ListREST gives a subsystem's REST services. A provider older than X-Road 7 leaves their
// type Unknown and their Endpoints nil.
func (c *Client) ListREST(ctx context.Context, sub catalog.SubsystemID, via catalog.ServerID) (Listing, error) {
	req := c.restRequest(ctx, catalog.ListREST, sub, via, "listMethods")
	return do(ctx, c, req, func(r *reply) (Listing, error) { return parseRESTList(r, sub) })
}

// GetOpenAPI gives the exact bytes sent as a service's description. Only a blank body and
// markup are refused here: the content type is the description host's, and tells nothing.
func (c *Client) GetOpenAPI(ctx context.Context, svc catalog.ServiceID, via catalog.ServerID) ([]byte, error) {
	req := c.restRequest(ctx, catalog.GetOpenAPI, svc.Subsystem, via, "getOpenAPI?serviceCode="+url.QueryEscape(svc.Code))
	return do(ctx, c, req, func(r *reply) ([]byte, error) {
		if first := r.first(); first == 0 || first == '<' {
			return nil, r.unexpected()
		}
		body := make([]byte, r.size)
		_, err := r.ReadAt(body, 0)
		return body, err
	})
}

func (c *Client) restRequest(ctx context.Context, call catalog.Call, sub catalog.SubsystemID, via catalog.ServerID, method string) request {
	id := messageID(ctx)
	header := http.Header{"Accept": {"application/json"}, "X-Road-Client": {c.restID}, "X-Road-Id": {id}}
	if via != (catalog.ServerID{}) {
		header.Set("X-Road-Security-Server", restPath(via.Owner, via.Code))
	}
	return request{call: call, messageID: id, header: header, path: "/r1/" + restPath(sub.Member, sub.Code) + "/" + method}
}

// restPath writes a member, and a subsystem or server code if there is one.
func restPath(member catalog.MemberID, code string) string {
	path := segment(member.Instance) + "/" + segment(member.Class) + "/" + segment(member.Code)
	if code == "" {
		return path
	}
	return path + "/" + segment(code)
}

func segment(part string) string {
	if part == "." || part == ".." { // legal identifiers, which must not climb the path
		return strings.Repeat("%2E", len(part))
	}
	return url.PathEscape(part)
}

type restEntry struct {
	identifier
	ServiceType string             `json:"service_type"`
	Endpoints   []catalog.Endpoint `json:"endpoint_list"`
}

func parseRESTList(r *reply, provider catalog.SubsystemID) (Listing, error) {
	if r.first() != '{' {
		return Listing{}, r.unexpected()
	}
	var list Listing
	odd, err := readJSONList(r, "service", func(entry *restEntry) {
		service := catalog.Service{Type: catalog.Unknown}
		switch entry.ServiceType {
		case "OPENAPI", "OPENAPI3":
			service.Type = catalog.OpenAPI
		case "REST":
			service.Type = catalog.REST
		}
		service.Endpoints = slices.DeleteFunc(entry.Endpoints, func(e catalog.Endpoint) bool { return e == catalog.Endpoint{} })
		list.addService(provider, entry.identifier, service)
	})
	return Listing{Records: merged(list.Records), Odd: list.Odd + odd}, err
}
