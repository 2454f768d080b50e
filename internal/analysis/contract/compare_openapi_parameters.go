package contract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/xrcat/xrcat/internal/analysis/jsondiff"
	"github.com/xrcat/xrcat/internal/analysis/jsontype"
	"github.com/xrcat/xrcat/internal/analysis/typegraph"
	"github.com/xrcat/xrcat/internal/model/description"
)

// An apiParameter is a parameter of a request or a header of a response, in Swagger 2.0 or OpenAPI 3.
type apiParameter struct {
	*description.Node
	name, in string
	// key is equal for the parameters that look the same in a message.
	key     string
	swagger bool
}

func (p apiParameter) required() bool { return p.in == "path" || p.Value("required") == "true" }

func (p apiParameter) String() string { return p.in + " parameter " + p.name }

// media gives the media type in which the parameter is written, or nil if it has a style instead.
func (p apiParameter) media() *description.Node {
	for media := range p.Get("content").Children() {
		return media
	}
	return nil
}

func (p apiParameter) schema() *description.Node {
	if p.swagger && p.Get("schema") == nil {
		return p.Node
	}
	return cmp.Or(p.Get("schema"), p.media().Get("schema"))
}

// parametersOf lists an operation's parameters, its path's included. Complete is false if one could not be read.
func parametersOf(x *openAPIIndex, o *Operation, resolve func(*description.Node) *description.Node) (parameters []apiParameter, complete bool) {
	complete = true
	seen := map[string]bool{}
	inPath := pathParameter.FindAllString(o.Path, -1)
	for _, owner := range []*description.Node{o.node, o.pathItem} {
		for listed := range owner.Get("parameters").Children() {
			p := apiParameter{Node: resolve(listed), swagger: x.swagger}
			if p.Node == nil {
				complete = false
				continue
			}
			p.name = p.Value("name")
			p.in = p.Value("in")
			p.key = p.in + " " + p.name
			if p.in == "header" {
				p.key = strings.ToLower(p.key)
			} else if position := slices.Index(inPath, "{"+p.name+"}"); p.in == "path" && position >= 0 {
				p.key = strconv.Itoa(position)
			}
			if !seen[p.key] {
				seen[p.key] = true
				parameters = append(parameters, p)
			}
		}
	}
	return parameters, complete
}

// outsideBody gives the parameters of an operation, without those by which Swagger 2.0 describes a body.
func (c *apiComparison) outsideBody(x *openAPIIndex, o *Operation) (parameters []apiParameter, complete bool) {
	parameters, complete = parametersOf(x, o, func(listed *description.Node) *description.Node { return c.resolve(x, listed) })
	return slices.DeleteFunc(parameters, func(p apiParameter) bool { return p.in == "body" || p.in == "formData" }), complete
}

// pairParameters matches parameters by their keys. One that only a single version has gets a partner without a node.
func pairParameters(old, changed []apiParameter) (pairs [][2]apiParameter) {
	index := map[string]int{}
	for version, parameters := range [][]apiParameter{old, changed} {
		for _, p := range parameters {
			if _, known := index[p.key]; !known {
				index[p.key] = len(pairs)
				pairs = append(pairs, [2]apiParameter{})
			}
			pairs[index[p.key]][version] = p
		}
	}
	return pairs
}

func (c *apiComparison) compareParameters(old, changed *Operation) {
	were, oldComplete := c.outsideBody(c.old, old)
	are, _ := c.outsideBody(c.changed, changed)
	for _, pair := range pairParameters(were, are) {
		was, is := pair[0], pair[1]
		switch {
		case was.Node != nil && is.Node != nil:
			c.compareParameter(was, is)
		case was.in == "path" || is.in == "path": // the path itself has it in both versions, declared or not
			c.followParameter(was, is, jsondiff.RequestParameter, "the request")
		case is.Node == nil:
			c.addAt(was.name, parameterRemoved.finding("The %s was removed, so the provider may ignore or refuse it.", was.String()))
		case !is.required():
			c.addAt(is.name, optionalParameterAdded.finding("The %s is new and optional.", is.String()))
		case oldComplete:
			c.addAt(is.name, requiredParameterAdded.finding("The %s is new and required. A request without it is refused.", is.String()))
		}
	}
}

func (c *apiComparison) compareParameter(was, is apiParameter) {
	if is.required() && !was.required() {
		c.addAt(is.name, parameterNowRequired.finding("The %s was optional and is now required. A request without it is refused.", is.String()))
	} else if was.required() && !is.required() {
		c.addAt(is.name, parameterNowOptional.finding("The %s was required and is now optional.", is.String()))
	}
	if is.Value("deprecated") == "true" && was.Value("deprecated") != "true" && !is.swagger {
		c.addAt(is.name, parameterDeprecated.finding("The %s is now deprecated.", is.String()))
	}
	for _, flag := range []string{"allowEmptyValue", "allowReserved"} {
		if was.Value(flag) == "true" && is.Value(flag) != "true" {
			c.addAt(is.name, styleChanged.finding("The %s no longer has %s. A request that relies on it is refused.", is.String(), flag))
		}
	}
	old, changed := c.followParameter(was, is, jsondiff.RequestParameter, "the request")
	c.compareStyles(was, is, old, changed)
}

// followParameter has the schemas of two parameters compared, and gives their types.
func (c *apiComparison) followParameter(was, is apiParameter, place jsondiff.Place, where string) (old, changed *jsontype.Type) {
	comparer := c.asText[place.Side()]
	if was.media() != nil && is.media() != nil && isJSON(was.media().Name) {
		comparer = c.asJSON[place.Side()]
	}
	typeOf := func(p apiParameter) *jsontype.Type {
		if p.schema() == nil {
			return comparer.Reader.Text()
		}
		return comparer.Reader.Type(p.schema())
	}
	old, changed = typeOf(was), typeOf(is)
	c.follow(subject[*jsontype.Value]{pair: comparer.Pair(old, changed), place: where, name: cmp.Or(is.name, was.name)}, place)
	return old, changed
}

// compareStyles reports a parameter whose values are written in another way.
func (c *apiComparison) compareStyles(was, is apiParameter, old, changed *jsontype.Type) {
	for _, alternative := range old.Expand().Intended() {
		kept := slices.ContainsFunc(changed.Expand().Cases, func(other *jsontype.Case) bool { return other.Kind == alternative.Kind })
		if before, after := was.spelling(alternative.Kind), is.spelling(alternative.Kind); kept && before != after {
			c.addAt(is.name, styleChanged.finding("The %s was written as %s and must now be written as %s.", is.String(), before, after))
			return
		}
	}
}

var (
	collectionStyles = map[string]string{"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
	delimiters       = map[string]string{"spaceDelimited": "%20", "pipeDelimited": "|", "tabDelimited": "%09"}
)

func (p apiParameter) style() (style string, explode bool) {
	style = "form"
	if p.in == "path" || p.in == "header" {
		style = "simple"
	}
	if p.swagger {
		return cmp.Or(collectionStyles[p.Value("collectionFormat")], style), p.Value("collectionFormat") == "multi"
	}
	style = cmp.Or(p.Value("style"), style)
	return style, p.Value("explode") == "true" || p.Value("explode") == "" && style == "form"
}

// spelling shows how a value of the kind is written, so that two styles which give the same text are equal.
func (p apiParameter) spelling(kind jsontype.Kind) string {
	if media := p.media(); media != nil && isJSON(media.Name) {
		return "JSON"
	}
	style, explode := p.style()
	opening := map[string]string{"simple": "", "label": ".", "matrix": ";x="}
	start, inPath := opening[style]
	if !inPath {
		start = "x="
	}
	// between parts the members of an exploded value.
	between := cmp.Or(map[string]string{"simple": ",", "label": ".", "matrix": ";"}[style], "&")
	delimiter := cmp.Or(delimiters[style], ",")
	switch {
	case kind == jsontype.Object && style == "deepObject":
		return "x[a]=1&x[b]=2"
	case kind == jsontype.Object && explode:
		return strings.TrimSuffix(start, "x=") + "a=1" + between + "b=2"
	case kind == jsontype.Object:
		return start + strings.Join([]string{"a", "1", "b", "2"}, delimiter)
	case kind == jsontype.Array && explode:
		return start + "1" + between + strings.TrimLeft(start, ".;") + "2"
	case kind == jsontype.Array:
		return start + "1" + delimiter + "2"
	}
	return start + "1"
}

func (c *apiComparison) headersOf(x *openAPIIndex, response *description.Node) (headers []apiParameter, complete bool) {
	complete = true
	for listed := range response.Get("headers").Children() {
		header := apiParameter{Node: c.resolve(x, listed), name: listed.Name, in: "header", key: strings.ToLower(listed.Name), swagger: x.swagger}
		if header.Node == nil {
			complete = false
		} else {
			headers = append(headers, header)
		}
	}
	return headers, complete
}

func (c *apiComparison) compareHeaders(old, changed *description.Node, where string) {
	were, _ := c.headersOf(c.old, old)
	are, complete := c.headersOf(c.changed, changed)
	for _, pair := range pairParameters(were, are) {
		was, is := pair[0], pair[1]
		switch {
		case was.Node == nil:
			c.addAt(is.name, headerAdded.finding("In %s, the header %s is new.", where, is.name))
		case is.Node == nil && was.required() && complete:
			c.addAt(was.name, requiredHeaderRemoved.finding("In %s, the required header %s was removed."+harm[typegraph.Response], where, was.name))
		case is.Node == nil:
			c.addAt(was.name, optionalHeaderRemoved.finding("In %s, the header %s was removed.", where, was.name))
		default:
			if was.required() && !is.required() {
				c.addAt(is.name, headerNowOptional.finding("In %s, the header %s is no longer required."+harm[typegraph.Response], where, is.name))
			}
			c.followParameter(was, is, jsondiff.ResponseHeader, where)
		}
	}
}
