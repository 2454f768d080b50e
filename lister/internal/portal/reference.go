package portal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/analysis/contract"
)

// A route is an operation of our own API, in the fields that members' services are shown in.
type route struct {
	*huma.Operation
	contract.Messages
}

func (r route) tag() string { return cmp.Or(append(slices.Clone(r.Tags), "Other")...) }

func (r route) page() string { return "/reference/" + url.PathEscape(r.OperationID) }

func (r route) needsToken() bool { return len(r.Security) > 0 }

// isRead reports whether the operation changes nothing. A lookup is posted only because its list is long.
func (r route) isRead() bool { return r.Method == http.MethodGet || r.Path == "/v1/lookup" }

func (p *portal) reference(_ context.Context, v *visit) (screen, error) {
	return screen{title: v.T("reference.title"), section: "/reference", body: referencePage(p.routes())}, nil
}

func (p *portal) referenceRoute(ctx context.Context, v *visit) (screen, error) {
	routes := slices.Concat(p.routes()...)
	i := slices.IndexFunc(routes, func(r route) bool { return r.OperationID == v.r.PathValue("operation") })
	if i < 0 {
		return screen{}, huma.Error404NotFound("the API has no such operation")
	}
	r := routes[i]
	s := screen{title: r.Method + " " + r.Path, section: "/reference"}
	if r.isRead() && v.query.Has(sendField) {
		call := typedCall(r, v.query)
		s.body = routePage(call, v.send(ctx, call))
		return s, nil
	}
	call, err := v.exampleCall(ctx, r)
	s.body = routePage(call, nil)
	return s, err
}

// readRoutes gives the routes by tag, the administrator's last.
func readRoutes(api *huma.OpenAPI) [][]route {
	var routes []route
	for _, item := range api.Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op != nil {
				routes = append(routes, route{op, messagesOf(api.Components.Schemas, op)})
			}
		}
	}
	slices.SortStableFunc(routes, func(a, b route) int { return cmp.Or(cmp.Compare(a.tag(), b.tag()), cmp.Compare(a.Path, b.Path)) })
	groups := runs(routes, route.tag)
	slices.SortStableFunc(groups, func(a, b []route) int { return cmp.Compare(len(a[0].Security), len(b[0].Security)) })
	return groups
}

func messagesOf(schemas huma.Registry, op *huma.Operation) (m contract.Messages) {
	for _, parameter := range op.Parameters {
		f := fieldOf(schemas, parameter.Name, parameter.Schema, nil)
		f.In, f.Required, f.Documentation = parameter.In, parameter.Required, cmp.Or(parameter.Description, f.Documentation)
		m.Input = append(m.Input, f)
	}
	bodies := func(name string, content map[string]*huma.MediaType) (fields []contract.Field) {
		for _, mediaType := range slices.Sorted(maps.Keys(content)) {
			f := fieldOf(schemas, name, content[mediaType].Schema, nil)
			f.MediaType = mediaType
			fields = append(fields, f)
		}
		return fields
	}
	if op.RequestBody != nil {
		m.Input = append(m.Input, bodies("body", op.RequestBody.Content)...)
	}
	for _, status := range slices.Sorted(maps.Keys(op.Responses)) {
		response := op.Responses[status]
		switch {
		case !strings.HasPrefix(status, "2"): // the page lists these by themselves
		case len(response.Content) == 0:
			m.Output = append(m.Output, contract.Field{Name: status, Documentation: response.Description})
		default:
			m.Output = append(m.Output, bodies(status, response.Content)...)
		}
	}
	return m
}

// fieldOf expands a schema. above holds the named ones that it lies in.
func fieldOf(schemas huma.Registry, name string, s *huma.Schema, above []string) contract.Field {
	switch {
	case s == nil:
		return contract.Field{Name: name}
	case slices.Contains(above, s.Ref):
		return contract.Field{Name: name, Type: path.Base(s.Ref), Recursive: true}
	case s.Ref != "":
		f := fieldOf(schemas, name, schemas.SchemaFromRef(s.Ref), append(slices.Clip(above), s.Ref))
		f.Type, f.Documentation = path.Base(s.Ref), s.Description
		return f
	case s.Items != nil:
		f := fieldOf(schemas, name, s.Items, above)
		f.MaxOccurs, f.Documentation = contract.Unbounded, s.Description
		return f
	}
	f := contract.Field{Name: name, Type: cmp.Or(s.Format, s.Type), Documentation: s.Description}
	f.Enumeration = each(s.Enum, func(value any) string { return fmt.Sprint(value) })
	if s.Default != nil {
		f.Constraints = []string{fmt.Sprint("default ", s.Default)}
	}
	for _, child := range slices.Sorted(maps.Keys(s.Properties)) {
		field := fieldOf(schemas, child, s.Properties[child], above)
		field.Required = slices.Contains(s.Required, child)
		f.Children = append(f.Children, field)
	}
	return f
}
