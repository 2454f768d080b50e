package contract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/scalar"
	"github.com/xrcat/xrcat/internal/analysis/work"
)

// A restCall is a call that is being made.
type restCall struct {
	Call
	reader  *jsontype.Reader
	inPath  map[string]string
	cookies []string
}

func (x *openAPIIndex) call(o *Operation, scalars *scalar.Checker, budget *work.Budget) Call {
	c := restCall{Call: Call{Query: url.Values{}}, reader: jsontype.NewReader(apiDocuments{x}, "readOnly", scalars, budget), inPath: map[string]string{}}
	parameters, _ := parametersOf(x, o, x.resolve)
	for _, p := range parameters {
		if p.required() && p.in != "body" && p.in != "formData" {
			c.addParameter(p)
		}
	}
	requirements, _ := x.requirementsOf(cmp.Or(o.node.Get("security"), x.root.Get("security")))
	for _, needed := range requirements[0] {
		c.addCredential(needed)
	}
	if len(c.cookies) > 0 {
		c.Headers = append(c.Headers, Pair{"Cookie", strings.Join(c.cookies, "; ")})
	}
	if bodies := x.request(o, x.resolve).bodies; len(bodies) > 0 {
		c.addBody(bodies[0])
	}
	c.Path = c.fillPath(o.Path)
	return c.Call
}

func (c *restCall) fillPath(template string) string {
	var path strings.Builder
	names := pathParameter.FindAllString(template, -1)
	for i, literal := range pathParameter.Split(template, -1) {
		path.WriteString((&url.URL{Path: literal}).EscapedPath())
		if i < len(names) {
			path.WriteString(url.PathEscape(cmp.Or(c.inPath[strings.Trim(names[i], "{}")], "VALUE")))
		}
	}
	return path.String()
}

func (c *restCall) addParameter(p apiParameter) {
	value := filledValue(c.reader.Type(p.schema()))
	style, explode := p.style()
	switch {
	case value != nil && p.media() != nil && isJSON(p.media().Name):
		c.place(p.in, p.name, value.JSON())
	case value != nil && value.Kind == jsontype.Object && explode && p.in == "query":
		for i, name := range value.Names {
			if style == "deepObject" {
				name = p.name + "[" + name + "]"
			}
			c.place(p.in, name, plainText(value.Items[i], ","))
		}
	case value != nil && value.Kind == jsontype.Array && explode && p.in == "query":
		for _, item := range value.Items {
			c.place(p.in, p.name, plainText(item, ","))
		}
	default:
		delimiter, _ := url.QueryUnescape(delimiters[style]) // they are our own
		c.place(p.in, p.name, plainText(value, cmp.Or(delimiter, ",")))
	}
}

// place puts a value where a parameter or an API key goes.
func (c *restCall) place(in, name, value string) {
	switch in {
	case "path":
		c.inPath[name] = value
	case "query":
		c.Query.Add(name, value)
	case "cookie":
		c.cookies = append(c.cookies, url.QueryEscape(name)+"="+url.QueryEscape(value))
	case "header":
		c.Headers = slices.DeleteFunc(c.Headers, func(h Pair) bool { return strings.EqualFold(h.Name, name) })
		c.Headers = append(c.Headers, Pair{name, value})
	}
}

func (c *restCall) addCredential(needed credential) {
	switch {
	case needed.kind == "apiKey":
		c.place(needed.in, needed.definition.Value("name"), "API-KEY")
	case needed.kind == "oauth2", needed.kind == "openIdConnect", needed.kind == "http" && needed.key == "bearer":
		c.place("header", "Authorization", "Bearer TOKEN")
	case needed.kind == "http":
		c.place("header", "Authorization", cmp.Or(needed.definition.Value("scheme"), "Basic")+" CREDENTIALS")
	}
}

func (c *restCall) addBody(b apiBody) {
	t := b.typeIn(c.reader)
	value := filledValue(t)
	c.MediaType = b.mediaType
	switch {
	case strings.HasPrefix(b.mediaType, "multipart/"):
		c.Parts = formFields(t, value)
	case strings.HasPrefix(b.mediaType, formMedia):
		form := url.Values{}
		for _, field := range formFields(t, value) {
			form.Add(field.Name, field.Value)
		}
		c.Body = form.Encode()
	case isJSON(b.mediaType):
		c.MediaType = strings.NewReplacer("*/*", jsonMedia, "*+", "x+", "*", "json").Replace(b.mediaType)
		c.Body = indentedJSON(value)
	default:
		c.Body = "BODY"
	}
}

func formFields(t *jsontype.Type, form *jsontype.Value) (fields []Part) {
	if form == nil || form.Kind != jsontype.Object {
		return nil
	}
	for i, name := range form.Names {
		member := t.Expand().Intended()[0].Member(name)
		isFile := member.Keyword("type").QName().Local == "file" || member.Keyword("format").QName().Local == "binary"
		value := form.Items[i]
		if value.Kind == jsontype.Array && len(value.Items) == 0 {
			value = filledValue(member)
		}
		fields = append(fields, Part{Name: name, Value: plainText(value, ","), IsFile: isFile})
	}
	return fields
}

// filledValue gives a value with its optional properties, or with an item, if the type allows that. Otherwise it is the smallest, or nil.
func filledValue(t *jsontype.Type) *jsontype.Value {
	var filled *jsontype.Value
	switch cases := t.Expand().Intended(); {
	case len(cases) == 0:
	case cases[0].Kind == jsontype.Array:
		filled = cases[0].Array(max(1, cases[0].Min), -1, nil)
	default:
		filled = cases[0].Full()
	}
	if filled != nil && t.Valid([]*jsontype.Value{filled}) != nil {
		return filled
	}
	return t.Sample()
}

// plainText writes a value for an address, a header or a form.
func plainText(v *jsontype.Value, delimiter string) string {
	switch {
	case v == nil:
		return "VALUE"
	case v.Kind == jsontype.Object:
		return v.JSON()
	case v.Kind != jsontype.Array:
		return v.Text
	}
	var items []string
	for _, item := range v.Items {
		items = append(items, plainText(item, delimiter))
	}
	return strings.Join(items, delimiter)
}

func indentedJSON(v *jsontype.Value) string {
	if v == nil {
		return "{}"
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(v.JSON()), "", "  ") // it is JSON of our own making
	return indented.String()
}
