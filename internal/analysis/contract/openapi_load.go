package contract

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3conv"
	"github.com/oasdiff/oasdiff/flatten/allof"
	"github.com/oasdiff/oasdiff/flatten/commonparams"
	"github.com/oasdiff/oasdiff/flatten/headers"
	"github.com/oasdiff/oasdiff/load"
)

// oasdiff compares wording, so two documents are first made to say the same things in the same way.

const schemaPrefix = "#/components/schemas/"

func loadOpenAPI(c *Contract) (*openapi3.T, error) {
	text, swagger, err := tidy(c.openAPI)
	if err != nil {
		return nil, err
	}
	loader := openapi3.NewLoader()
	loader.ReadFromURIFunc = func(*openapi3.Loader, *url.URL) ([]byte, error) { return nil, errUnreadable }
	var spec *openapi3.T
	if swagger {
		spec, err = loadSwagger(text, loader)
	} else {
		spec, err = loader.LoadFromData(text)
	}
	if err != nil {
		return nil, errUnreadable
	}
	commonparams.Move(spec)
	headers.Lowercase(spec)
	return spec, nil
}

func loadSwagger(text []byte, loader *openapi3.Loader) (*openapi3.T, error) {
	var spec openapi2.T
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, err
	}
	// The converter overlooks what the whole document produces, and takes a body of no stated type for any.
	for _, path := range spec.Paths {
		for _, o := range path.Operations() {
			if len(o.Produces) == 0 {
				o.Produces = spec.Produces
			}
			if len(o.Consumes)+len(spec.Consumes) == 0 && slices.ContainsFunc(o.Parameters, func(p *openapi2.Parameter) bool { return p.In == "body" }) {
				o.Consumes = []string{"application/json"}
			}
		}
	}
	return openapi2conv.ToV3WithLoader(&spec, loader, nil)
}

// eachSchema visits each schema once.
func eachSchema(spec *openapi3.T, visit func(*openapi3.Schema)) {
	_ = spec.WalkSchemas(func(_ string, s *openapi3.SchemaRef) error { // only the visitor can fail
		if s.Value != nil {
			visit(s.Value)
		}
		return nil
	})
}

// align hides a move between OpenAPI 3.0 and 3.1, and the renaming of alternatives, which oasdiff matches by name.
func align(old, changed *openapi3.T) {
	if old.OpenAPI[:3] != changed.OpenAPI[:3] {
		openapi3conv.Upgrade(old)
		openapi3conv.Upgrade(changed)
	}
	formerly, gone := map[string]string{}, onlyIn(old, changed)
	for content, names := range onlyIn(changed, old) {
		for i := range min(len(names), len(gone[content])) {
			formerly[names[i]] = gone[content][i]
		}
	}
	eachSchema(changed, func(s *openapi3.Schema) {
		for _, alternative := range slices.Concat(s.OneOf, s.AnyOf) {
			// A discriminator sends the name, unless it maps its values to names.
			if name := formerly[alternative.Ref]; name != "" && (s.Discriminator == nil || len(s.Discriminator.Mapping) > 0) {
				alternative.Ref = name
			}
		}
	})
}

var schemaReference = regexp.MustCompile(schemaPrefix + `[\w.-]+`)

// onlyIn groups the references to the schemas that the other document lacks by their content, names aside.
func onlyIn(spec, other *openapi3.T) map[string][]string {
	found := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(spec.Components.Schemas)) {
		if other.Components.Schemas[name] != nil {
			continue
		}
		if text, err := json.Marshal(spec.Components.Schemas[name]); err == nil {
			content := string(schemaReference.ReplaceAll(text, nil))
			found[content] = append(found[content], schemaPrefix+name)
		}
	}
	return found
}

func flatten(spec *openapi3.T) *load.SpecInfo {
	// An allOf that contradicts itself cannot be merged. oasdiff then compares it as it stands.
	if merged, err := allof.MergeSpec(spec); err == nil {
		spec = merged
	}
	// oasdiff judges the closing of an object only by a schema under unevaluatedProperties,
	// which means the same once allOf is merged.
	eachSchema(spec, func(s *openapi3.Schema) {
		if open := cmp.Or(s.AdditionalProperties.Has, s.UnevaluatedProperties.Has); open != nil && !*open {
			s.UnevaluatedProperties = openapi3.BoolSchema{Schema: openapi3.NewSchema().NewRef()}
		}
	})
	spec.Components.Schemas = nil // they are compared where messages use them
	return &load.SpecInfo{Spec: spec, Source: &load.Source{}}
}

// compareStyles finds the parameters whose lists or objects are written in another way, which oasdiff passes over.
func compareStyles(old, changed *openapi3.T) (findings Findings) {
	type place struct{ route, in, name string }
	were := map[place]string{}
	for _, spec := range []*openapi3.T{old, changed} {
		for path, item := range spec.Paths.Map() {
			for method, operation := range item.Operations() {
				for _, p := range operation.Parameters {
					name := method + " " + clip(path, maxName)
					at, is := place{route(name), p.Value.In, p.Value.Name}, style(p.Value)
					if spec == old {
						were[at] = is
					} else if was := were[at]; was != "" && is != "" && was != is {
						finding := styleChanged.finding("The parameter %q had the style %s and now has %s.", at.name, was, is)
						finding.Operation, finding.Path = name, clip(at.name, maxName)
						findings = append(findings, finding)
					}
				}
			}
		}
	}
	return findings
}

func style(p *openapi3.Parameter) string {
	method, err := p.SerializationMethod()
	if err != nil || p.Schema == nil || p.Schema.Value == nil {
		return ""
	}
	switch types := p.Schema.Value.Type; {
	case types.Includes("array") && method.Style == openapi3.SerializationSimple: // explode makes no difference
		return method.Style
	case types.Includes("array"), types.Includes("object"):
		return method.Style + " (explode: " + strconv.FormatBool(method.Explode) + ")"
	}
	return ""
}
