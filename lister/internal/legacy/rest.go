package legacy

import (
	"errors"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/legacydata"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/lister/internal/legacy/wire"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const (
	jsonType = "application/json"
	csvType  = "text/csv"
)

// A route answers a GET under /api.
type route struct {
	path  string
	scope access.Scope
	// accept is the type that the caller must accept.
	accept string
	serve  func(call, http.ResponseWriter, *http.Request) error
	cost   web.Cost
	// readsFile is true if the reply can come from --shared-params.
	readsFile bool
}

// shared marks a route that reads the whole catalogue.
func (r route) shared() route {
	r.cost = web.Shared
	return r
}

// listsServers marks a route that reads the whole catalogue, and the file of servers if there is one.
func (r route) listsServers() route {
	r.readsFile = true
	return r.shared()
}

var routes = []route{
	jsonRoute("heartbeat", access.Catalog, call.heartbeat),
	jsonRoute("organizationHeartbeat", access.Catalog, call.organizationHeartbeat),
	jsonRoute("listErrors", access.Operations, call.listErrors).shared(),
	jsonRoute("listErrors/{instance}", access.Operations, call.listErrors).shared(),
	jsonRoute("listErrors/{instance}/{class}", access.Operations, call.listErrors).shared(),
	jsonRoute("listErrors/{instance}/{class}/{code}", access.Operations, call.listErrors).shared(),
	jsonRoute("listErrors/{instance}/{class}/{code}/{subsystem}", access.Operations, call.listErrors).shared(),
	jsonRoute("getServiceStatistics", access.Catalog, call.serviceStatistics).shared(),
	jsonRoute("getDistinctServiceStatistics", access.Catalog, call.distinctServiceStatistics).shared(),
	csvRoute("getServiceStatisticsCSV", call.serviceStatisticsCSV).shared(),
	jsonRoute("getListOfServices", access.Catalog, call.listOfServices).listsServers(),
	csvRoute("getListOfServicesCSV", call.listOfServicesCSV).listsServers(),
	jsonRoute("listSecurityServers", access.Operations, call.listSecurityServers).listsServers(),
	jsonRoute("listDescriptors", access.Catalog, call.listDescriptors).listsServers(),
	jsonRoute("getEndpoints/{instance}/{class}/{code}/{subsystem}/{service}", access.Catalog, endpointsOf("")),
	jsonRoute("getRest/{instance}/{class}/{code}/{subsystem}/{service}", access.Catalog, endpointsOf(catalog.REST)),
	jsonRoute("getOrganization/{code}", access.Catalog, call.getOrganization),
	jsonRoute("getOrganizationChanges/{code}", access.Catalog, call.getOrganizationChanges),
}

func jsonRoute[Reply any](path string, scope access.Scope, answer func(call, *http.Request) (Reply, error)) route {
	return route{path: path, scope: scope, accept: jsonType, serve: func(c call, w http.ResponseWriter, r *http.Request) error {
		reply, err := answer(c, r)
		if err != nil {
			return err
		}
		return c.send(w, r, jsonType, func(out *wire.Writer) error { return out.REST(reply) })
	}}
}

func csvRoute(path string, serve func(call, http.ResponseWriter, *http.Request) error) route {
	return route{path: path, scope: access.Catalog, accept: csvType, serve: serve}
}

// A refusal is a status other than 200. Without a message it has no body.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func (f *face) mountREST() {
	refuse := func(w http.ResponseWriter, r *http.Request, status int, reason string) {
		f.restError(w, r, refusal{status, reason})
	}
	for _, route := range routes {
		if route.readsFile && f.options.SharedParams != "" {
			route.cost = web.Heavy // the file can change while the database does not
		}
		f.handle("GET /api/"+route.path, route.scope, route.cost, refuse, func(w http.ResponseWriter, r *http.Request) {
			var err error = refusal{http.StatusNotAcceptable, "this route gives " + route.accept}
			if accepts(r, route.accept) {
				err = route.serve(call{face: f, ctx: r.Context(), header: w.Header()}, w, r)
			}
			if err != nil {
				f.restError(w, r, err)
			}
		})
	}
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		f.Handle(method+" /api/", web.Open, http.HandlerFunc(f.noRoute))
	}
}

func (f *face) noRoute(w http.ResponseWriter, r *http.Request) {
	asked := strings.Split(r.URL.EscapedPath(), "/")[2:]
	if slices.ContainsFunc(routes, func(route route) bool {
		parts := strings.Split(route.path, "/")
		return len(parts) == len(asked) && parts[0] == asked[0]
	}) && r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		f.restError(w, r, refusal{http.StatusMethodNotAllowed, "use GET"})
		return
	}
	f.restError(w, r, refusal{http.StatusNotFound, "X-Road Catalog has no such route; xrcat's own are under /v1"})
}

func (f *face) restError(w http.ResponseWriter, r *http.Request, err error) {
	refused, foreseen := errors.AsType[refusal](err)
	if !foreseen {
		f.logFailure(r, err)
		refused = refusal{http.StatusInternalServerError, "the catalogue cannot be read just now: try again, and see xrcat's log"}
	}
	w.Header().Del("Content-Disposition")
	if refused.message == "" {
		w.WriteHeader(refused.status)
		return
	}
	f.refuse(w, jsonType, refused.status, struct {
		Timestamp            string
		Status               int64
		Error, Message, Path string
	}{
		f.Store.Now().Format("2006-01-02T15:04:05.000-07:00"), int64(refused.status),
		http.StatusText(refused.status), refused.message, r.URL.EscapedPath(),
	})
}

func accepts(r *http.Request, mediaType string) bool {
	header := strings.Join(r.Header.Values("Accept"), ",")
	family, _, _ := strings.Cut(mediaType, "/")
	for item := range strings.SplitSeq(header, ",") {
		given, params, _ := mime.ParseMediaType(item)
		if weight, err := strconv.ParseFloat(params["q"], 64); err == nil && weight == 0 {
			continue
		}
		if given == mediaType || given == family+"/*" || given == "*/*" || given == "*" {
			return true
		}
	}
	return strings.TrimSpace(header) == ""
}

// pathParts gives as many parts of an identifier as the route has.
func pathParts(r *http.Request) (parts []string) {
	for _, name := range []string{"instance", "class", "code", "subsystem", "service"} {
		part := r.PathValue(name)
		if part != "" {
			parts = append(parts, storable(part))
		}
	}
	return parts
}

func (c call) today() wire.Day { return wire.DayOf(c.Store.Now().In(c.Timezone)) }

// dates reads startDate and endDate, each of which is today unless given.
func (c call) dates(r *http.Request) (first, last wire.Day, err error) {
	query := r.URL.Query()
	read := func(name string) wire.Day {
		if !query.Has(name) {
			return c.today()
		}
		day, ok := wire.ParseDay(query.Get(name))
		if !ok {
			err = refusal{status: http.StatusBadRequest}
		}
		return day
	}
	first, last = read("startDate"), read("endDate")
	return first, last, err
}

type pulse[Data any] struct {
	AppWorking, DbWorking bool
	AppName, AppVersion   string
	SystemTime            time.Time
	LastCollectionData    Data
}

// pulseOf makes a heartbeat, which names the X-Road Catalog that xrcat stands in for.
// xrcat's own version is at /v1/status.
func pulseOf[Data any](c call, data Data) pulse[Data] {
	return pulse[Data]{true, true, "X-Road Catalog Lister", "3.0.7", c.Store.Now(), data}
}

type lastCollection struct {
	MembersLastFetched, SubsystemsLastFetched, ServicesLastFetched, WsdlsLastFetched, OpenapisLastFetched time.Time
}

func (c call) heartbeat(*http.Request) (pulse[lastCollection], error) {
	last, err := c.Store.LastFetched(c.ctx)
	return pulseOf(c, lastCollection{
		last[legacydata.Table(catalog.KindMember)], last[legacydata.Table(catalog.KindSubsystem)],
		last[legacydata.Table(catalog.KindService)], last[legacydata.Table(catalog.SOAP)], last[legacydata.Table(catalog.OpenAPI)],
	}), err
}

type lastRegistries struct{ OrganizationsLastFetched, CompaniesLastFetched time.Time }

func (c call) organizationHeartbeat(*http.Request) (pulse[lastRegistries], error) {
	last, err := c.Store.LastFetched(c.ctx)
	return pulseOf(c, lastRegistries{last[legacydata.Table(concerns.PTV)], last[legacydata.Table(concerns.YTJ)]}), err
}

type (
	endpointsReply struct{ ListOfServices []serviceEndpoints }
	// CKAN fails on a key that it does not know here too.
	serviceEndpoints struct {
		MemberClass, MemberCode, SubsystemCode, ServiceCode string
		ServiceVersion                                      *string
		EndpointList                                        []catalog.Endpoint
		XroadInstance                                       string
	}
)

// endpointsOf lists the versions of a service that are of a type, or of any.
func endpointsOf(kind catalog.ServiceType) func(call, *http.Request) (endpointsReply, error) {
	return func(c call, r *http.Request) (endpointsReply, error) {
		services, err := c.Store.Records(c.ctx, queries.Query{Under: legacydata.Prefix(pathParts(r)...), Type: kind, Removed: true})
		return endpointsReply{convert(services, func(s catalog.Record) serviceEndpoints {
			id := s.ID.Service()
			member := id.Subsystem.Member
			return serviceEndpoints{member.Class, member.Code, id.Subsystem.Code, id.Code, orNull(id.Version), s.Endpoints, member.Instance}
		})}, err
	}
}
