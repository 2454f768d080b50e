package portal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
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

func (p *portal) reference(context.Context, *visit) (screen, error) {
	return screen{title: "API reference", section: "/reference", body: referencePage(p.routes())}, nil
}

func (p *portal) referenceRoute(_ context.Context, v *visit) (screen, error) {
	for _, r := range slices.Concat(p.routes()...) {
		if r.OperationID == v.r.PathValue("operation") {
			return screen{title: r.Method + " " + r.Path, section: "/reference", body: routePage(r)}, nil
		}
	}
	return screen{}, huma.Error404NotFound("the API has no such operation")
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
		if response := op.Responses[status]; len(response.Content) == 0 {
			m.Output = append(m.Output, contract.Field{Name: status, Documentation: response.Description})
		} else if strings.HasPrefix(status, "2") {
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
