package contract

import (
	"cmp"
	"mime"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/model/description"
)

// An apiBody is the body of a request or a response in one media type, as Swagger 2.0 or OpenAPI 3 describes it.
type apiBody struct {
	mediaType string
	schema    *description.Node
	// fields are the parameters by which Swagger 2.0 describes a form, and encoding is how OpenAPI 3 gives their styles.
	fields   []apiParameter
	encoding *description.Node
}

const (
	jsonMedia = "application/json"
	formMedia = "application/x-www-form-urlencoded"
)

func isJSON(mediaType string) bool {
	return strings.Contains(strings.ToLower(mediaType), "json") || strings.HasPrefix(mediaType, "*/*") || mediaType == "application/*"
}

func (b apiBody) typeIn(reader *jsontype.Reader) *jsontype.Type {
	structured := isJSON(b.mediaType) || strings.Contains(b.mediaType, "xml") || strings.Contains(b.mediaType, "form")
	switch {
	case b.fields != nil:
		var fields []jsontype.Field
		for _, p := range b.fields {
			fields = append(fields, jsontype.Field{Name: p.name, Schema: p.schema(), Required: p.required()})
		}
		return reader.Form(fields)
	case b.schema == nil && !structured: // how OpenAPI 3.1 writes a file
		return reader.Text()
	}
	return reader.Type(b.schema)
}

// field gives a field of a form as a parameter, for the sake of its style.
func (b apiBody) field(name string) apiParameter {
	if i := slices.IndexFunc(b.fields, func(p apiParameter) bool { return p.name == name }); i >= 0 {
		return b.fields[i]
	}
	return apiParameter{Node: b.encoding.Get(name), name: name, in: "formData"}
}

// bodiesOf gives the content of a request body or a response of OpenAPI 3, JSON first.
func bodiesOf(holder *description.Node) (bodies []apiBody) {
	for media := range holder.Get("content").Children() {
		bodies = append(bodies, apiBody{mediaType: media.Name, schema: media.Get("schema"), encoding: media.Get("encoding")})
	}
	return jsonFirst(bodies)
}

func jsonFirst(bodies []apiBody) []apiBody {
	rank := func(b apiBody) int {
		return slices.Index([]bool{b.mediaType == jsonMedia, isJSON(b.mediaType), true}, true)
	}
	slices.SortStableFunc(bodies, func(a, b apiBody) int { return rank(a) - rank(b) })
	return bodies
}

// swaggerBodies gives a body in each media type that an operation consumes or produces.
func (x *openAPIIndex) swaggerBodies(o *Operation, keyword, usual string, body apiBody) (bodies []apiBody) {
	for listed := range cmp.Or(o.node.Get(keyword), x.root.Get(keyword)).Children() {
		// A document can list the types of its forms and of its other bodies together.
		if body.fields == nil || strings.Contains(listed.Text, "form") {
			body.mediaType = listed.Text
			bodies = append(bodies, body)
		}
	}
	if bodies == nil {
		body.mediaType = usual
		bodies = append(bodies, body)
	}
	return jsonFirst(bodies)
}

// An apiRequest is the bodies that an operation takes.
type apiRequest struct {
	bodies   []apiBody
	required bool
	// complete is false if a part that may describe the body could not be read.
	complete bool
}

func (x *openAPIIndex) request(o *Operation, resolve func(*description.Node) *description.Node) apiRequest {
	if !x.swagger {
		listed := o.node.Get("requestBody")
		holder := resolve(listed)
		return apiRequest{bodiesOf(holder), holder.Value("required") == "true", holder != nil || listed == nil}
	}
	parameters, complete := parametersOf(x, o, resolve)
	request := apiRequest{complete: complete}
	var form apiBody
	usual := formMedia
	for _, p := range parameters {
		if p.in == "body" {
			return apiRequest{x.swaggerBodies(o, "consumes", jsonMedia, apiBody{schema: p.Get("schema")}), p.required(), true}
		}
		if p.in == "formData" {
			form.fields = append(form.fields, p)
			request.required = request.required || p.required()
		}
		if p.Value("type") == "file" {
			usual = "multipart/form-data"
		}
	}
	if form.fields != nil {
		request.bodies = x.swaggerBodies(o, "consumes", usual, form)
	}
	return request
}

func (x *openAPIIndex) responseBodies(o *Operation, response *description.Node) []apiBody {
	if x.swagger && response.Get("schema") != nil {
		return x.swaggerBodies(o, "produces", jsonMedia, apiBody{schema: response.Get("schema")})
	}
	return bodiesOf(response)
}

// covers reports whether a media type or a range, such as text/*, includes another. The charset is passed over.
func covers(outer, inner string) bool {
	if outer == inner {
		return true
	}
	outerType, outerParameters, outerErr := mime.ParseMediaType(outer)
	innerType, innerParameters, innerErr := mime.ParseMediaType(inner)
	if outerErr != nil || innerErr != nil {
		return false
	}
	for name, value := range outerParameters {
		if name != "charset" && innerParameters[name] != value {
			return false
		}
	}
	start, end, isRange := strings.Cut(strings.TrimPrefix(outerType, "*/"), "*")
	return outerType == innerType || isRange && strings.HasPrefix(innerType, start) && strings.HasSuffix(innerType, end)
}

// narrowestCovering gives the body that applies to a media type.
func narrowestCovering(bodies []apiBody, mediaType string) (best apiBody, found bool) {
	for _, b := range bodies {
		if b.mediaType == mediaType {
			return b, true
		}
		if covers(b.mediaType, mediaType) && (!found || !covers(b.mediaType, best.mediaType)) {
			best = b
			found = true
		}
	}
	return best, found
}
