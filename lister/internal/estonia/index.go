package estonia

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/snapshots"
)

// An index is what one snapshot is made from.
type index struct {
	snapshots.Coverage
	grant    access.Grant
	outlines map[catalog.Digest]outline
}

// index gives index.json, or the snapshot of the moment in the file's name.
func (f *files) index(r *http.Request, instance catalog.ID) ([]snapshots.Subsystem, error) {
	ctx := r.Context()
	at, err := f.moment(ctx, instance, r.PathValue("snapshot"))
	if err != nil {
		return nil, err
	}
	subsystems, err := f.Store.Records(ctx, queries.Query{Kind: catalog.KindSubsystem, Under: instance, At: at})
	if err != nil {
		return nil, err
	}
	services, err := f.Store.Records(ctx, queries.Query{Kind: catalog.KindService, Under: instance, At: at})
	if err != nil {
		return nil, err
	}
	x := index{grant: access.From(ctx)}
	x.Coverage, err = f.Store.Coverage(ctx, instance, at)
	if err != nil {
		return nil, err
	}
	x.outlines, err = f.outlines.of(ctx, services)
	if err != nil {
		return nil, err
	}
	return x.snapshot(subsystems, services), nil
}

func (x index) snapshot(subsystems, services []catalog.Record) []snapshots.Subsystem {
	offered := map[catalog.ID][]*catalog.Record{}
	for i := range services {
		parent := services[i].ID.Parent()
		offered[parent] = append(offered[parent], &services[i])
	}
	byPath := map[string]snapshots.Subsystem{}
	for _, r := range subsystems {
		if x.Shows(r) {
			s := x.subsystem(r.ID, offered[r.ID])
			byPath[strings.Join([]string{s.Instance, s.Class, s.Member, s.Code}, "/")] = s
		}
	}
	return inOrderOfKeys(byPath)
}

func inOrderOfKeys[T any](values map[string]T) []T {
	sorted := make([]T, 0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		sorted = append(sorted, values[key])
	}
	return sorted
}

func (x index) subsystem(id catalog.ID, services []*catalog.Record) snapshots.Subsystem {
	parts := id.Subsystem()
	s := snapshots.Subsystem{
		Instance: parts.Member.Instance, Class: parts.Member.Class, Member: parts.Member.Code, Code: parts.Code,
		SOAPStatus: x.ListingStatus(catalog.ListSOAP, id), RESTStatus: x.ListingStatus(catalog.ListREST, id),
	}
	var soap []*catalog.Record
	for _, r := range services {
		if r.Type == catalog.SOAP {
			soap = append(soap, r)
			s.SOAPStatus = snapshots.OK
		} else {
			s.Services = append(s.Services, x.service(r))
			s.RESTStatus = snapshots.OK
		}
	}
	s.Methods = x.methods(parts, soap)
	slices.SortFunc(s.Services, func(a, b snapshots.Service) int { return cmp.Compare(a.Code, b.Code) })
	return s
}

// methods lists a subsystem's SOAP services. Like the collector, it adds the other operations of their WSDLs.
func (x index) methods(subsystem catalog.SubsystemID, services []*catalog.Record) []snapshots.Method {
	byPath := map[string]snapshots.Method{}
	links := map[catalog.Digest]string{}
	for _, r := range services {
		id := r.ID.Service()
		wsdl, stored := x.outlines[r.Description]
		if stored && links[r.Description] == "" {
			links[r.Description] = link(subsystem, r.Description, wsdl.mediaType)
		}
		method := snapshots.Method{Code: id.Code, Version: id.Version, Status: snapshots.Error}
		switch {
		case !stored:
			method.Status = x.FetchStatus(catalog.GetWSDL, r.ID)
		case wsdl.has(id.Code, id.Version):
			method.Status, method.WSDL = snapshots.OK, links[r.Description]
		}
		byPath[id.Code+"/"+id.Version] = method
	}
	if !x.grant.Covers(access.Descriptions, subsystem.ID()) {
		return inOrderOfKeys(byPath)
	}
	for _, digest := range slices.Sorted(maps.Keys(links)) {
		for operation := range x.outlines[digest].operations {
			path := operation.Code + "/" + operation.Version
			if byPath[path].Status != snapshots.OK {
				byPath[path] = snapshots.Method{Code: operation.Code, Version: operation.Version, Status: snapshots.OK, WSDL: links[digest]}
			}
		}
	}
	return inOrderOfKeys(byPath)
}

func (x index) service(r *catalog.Record) snapshots.Service {
	id := r.ID.Service()
	service := snapshots.Service{Code: id.Code, Status: snapshots.OK}
	openAPI, stored := x.outlines[r.Description]
	switch {
	case r.Type == catalog.REST:
	case !stored:
		service.Status = x.FetchStatus(catalog.GetOpenAPI, r.ID)
	case len(openAPI.endpoints) == 0:
		service.Status = snapshots.Error
	default:
		service.OpenAPI = link(id.Subsystem, r.Description, openAPI.mediaType)
		if x.grant.Covers(access.Descriptions, r.ID) {
			service.Endpoints = openAPI.endpoints
		}
	}
	return service
}
