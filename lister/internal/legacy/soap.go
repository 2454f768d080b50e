package legacy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/lister/internal/legacy/wire"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const xmlType = "text/xml;charset=utf-8"

// An operation answers the same under /ws and /Consumer.
type operation struct {
	wire.Operation
	scope  access.Scope
	cost   web.Cost
	answer func(c call, params map[string]string) (reply any, err error)
}

var operations = []operation{
	define("ListMembers", "Members in which something changed", access.Catalog, call.listMembers).shared(),
	define("GetWsdl", "The text of a WSDL", access.Descriptions, call.getWSDL),
	define("GetOpenAPI", "The text of an OpenAPI document", access.Descriptions, call.getOpenAPI),
	define("GetServiceType", "The type of a service", access.Catalog, call.getServiceType),
	define("IsProvider", "Whether a member offers any service", access.Catalog, call.isProvider),
	define("GetErrors", "Calls that failed while collecting", access.Operations, call.getErrors).shared(),
	define("GetOrganizations", "Public organisations with a business ID", access.Catalog, call.getOrganizations),
	define("HasOrganizationChanged", "What changed in a public organisation", access.Catalog, call.hasOrganizationChanged),
	define("GetCompanies", "Companies with a business ID", access.Catalog, call.getCompanies),
	define("HasCompanyChanged", "What changed in a company", access.Catalog, call.hasCompanyChanged),
}

func define[Request, Reply any](name, title string, scope access.Scope, answer func(call, Request) (Reply, error)) operation {
	return operation{
		Operation: wire.Operation{Name: name, Title: title, Request: reflect.TypeFor[Request](), Reply: reflect.TypeFor[Reply]()},
		scope:     scope,
		answer:    func(c call, params map[string]string) (any, error) { return answer(c, wire.Fill[Request](params)) },
	}
}

// shared marks an operation whose reply can be as long as the catalogue.
func (op operation) shared() operation {
	op.cost = web.Shared
	return op
}

// A call is one request to an operation or a route.
type call struct {
	*face
	ctx context.Context
	// header is the reply's. It is set under /api.
	header http.Header
	// adapter is set under /Consumer.
	adapter bool
}

// A fault is an error that the WSDL foresees, as opposed to a failure of xrcat's.
type fault string

func (f fault) Error() string { return string(f) }

func faultf(format string, values ...any) error { return fault(fmt.Sprintf(format, values...)) }

// period is the parameters that several operations share.
type period struct{ StartDateTime, EndDateTime wire.TimeParam }

// bounds reads a period. A time without an offset is read so as to widen the period, since CKAN sends UTC without an
// offset.
func (c call) bounds(p period) (start, end time.Time, err error) {
	zones := []*time.Location{c.Timezone}
	if c.adapter {
		zones = append(zones, time.UTC)
	}
	start, _, hasStart := wire.ParseTime(p.StartDateTime.Text, zones...)
	_, end, hasEnd := wire.ParseTime(p.EndDateTime.Text, zones...)
	switch {
	case !hasStart && !hasEnd:
		err = fault("startDateTime and endDateTime parameters are missing")
	case !hasStart:
		err = fault("startDateTime parameter is missing")
	case !hasEnd:
		err = fault("endDateTime parameter is missing")
	}
	return start, end, err
}

// window includes both ends of a period. Clients see stamps cut to milliseconds, so the end's whole millisecond counts.
func (c call) window(p period) (legacydata.Window, error) {
	start, end, err := c.bounds(p)
	return legacydata.Window{Start: start, End: end.Add(time.Millisecond)}, err
}

func (f *face) mountSOAP() {
	for _, path := range []string{"/ws", "/ws/"} {
		f.Handle("POST "+path, web.Open, f.admit(f.front(http.HandlerFunc(f.soap))))
		f.Handle("GET "+path, web.Open, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", http.MethodPost)
			w.WriteHeader(http.StatusMethodNotAllowed)
		}))
	}
	// The WSDL is always ours: the old lister's would name the old lister's address.
	f.Handle("GET /ws/services.wsdl", web.Open, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := f.Origin(r.Host)
		if r.TLS != nil && f.PublicURL == "" {
			origin = "https://" + r.Host
		}
		w.Header().Set("Content-Type", xmlType)
		described := convert(operations, func(op operation) wire.Operation { return op.Operation })
		_ = wire.WSDL(w, origin+"/ws", described) // the caller has gone
	}))
}

// admit applies the size limit and the operation's scope before the cut-over can pass a request on.
func (f *face) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(io.LimitReader(r.Body, f.MaxRequest+1))
		if int64(len(body)) > f.MaxRequest {
			reason := fmt.Sprintf("the request is larger than %d bytes: see --max-request", f.MaxRequest)
			f.soapFault(w, http.StatusRequestEntityTooLarge, reason)
			return
		}
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		grant := access.From(r.Context())
		if slices.ContainsFunc(operations, func(op operation) bool { return !grant.Has(op.scope) }) {
			scope := access.Catalog
			if request, err := wire.ParseRequest(body); err == nil {
				if op, known := operationNamed(request.Operation); known {
					scope = op.scope
				}
			}
			if !grant.Has(scope) {
				status := http.StatusForbidden
				if grant.Client == "" {
					status = http.StatusUnauthorized
					w.Header().Set("WWW-Authenticate", "Bearer")
				}
				f.soapFault(w, status, fmt.Sprintf("this operation needs the scope %s: ask the catalogue's administrator", scope))
				return
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}

func operationNamed(name string) (operation, bool) {
	i := slices.IndexFunc(operations, func(op operation) bool { return op.Name == name })
	return operations[max(i, 0)], i >= 0
}

func (f *face) soap(w http.ResponseWriter, r *http.Request) {
	var request *wire.Request
	body, err := io.ReadAll(r.Body)
	if err == nil {
		request, err = wire.ParseRequest(body)
	}
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	op, known := operationNamed(request.Operation)
	if !known {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	refuse := func(w http.ResponseWriter, _ *http.Request, status int, reason string) {
		f.soapFault(w, status, reason)
	}
	answer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.answerSOAP(w, r, op, request) })
	f.Answer(op.cost, refuse, answer).ServeHTTP(w, r)
}

func (f *face) answerSOAP(w http.ResponseWriter, r *http.Request, op operation, request *wire.Request) {
	reply, err := op.answer(call{face: f, ctx: r.Context()}, request.Params)
	if err == nil {
		err = f.send(w, r, xmlType, func(out *wire.Writer) error { return out.Envelope(request, reply) })
	}
	if text, foreseen := errors.AsType[fault](err); foreseen {
		f.soapFault(w, http.StatusInternalServerError, string(text))
	} else if err != nil {
		f.logFailure(r, err)
		f.soapFault(w, http.StatusInternalServerError, "the database cannot be used just now: try again, and see xrcat's log")
	}
}

func (f *face) soapFault(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", xmlType)
	w.WriteHeader(status)
	out := wire.NewWriter(w, f.Timezone)
	out.Fault(text)
	_ = out.Flush() // the caller has gone
}
