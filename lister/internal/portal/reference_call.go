package portal

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/catalog"
)

// The fields of the reference's form. The prefix keeps an operation's parameters apart from the page's own, such as at.
const (
	parameterPrefix = "p."
	bodyField       = "body"
	sendField       = "send"
)

const (
	// maxShownReply bounds what the page shows of a reply, and sendWithin how long it waits for one.
	maxShownReply = 64 << 10
	sendWithin    = 40 * time.Second
)

// An apiCall is one call of an operation of our API. The curl line and the form are both made of it.
type apiCall struct {
	route
	// values are those of the parameters in the path and the query.
	values url.Values
	body   string
	// unfilled lists the stand-ins that the reader must replace.
	unfilled []string
}

// typedCall gives the call that the form was sent with.
func typedCall(r route, form url.Values) apiCall {
	c := apiCall{route: r, values: url.Values{}, body: form.Get(bodyField)}
	for _, parameter := range c.Parameters {
		value := strings.TrimSpace(form.Get(parameterPrefix + parameter.Name))
		if value != "" {
			c.values.Set(parameter.Name, value)
		}
	}
	return c
}

// target is the call's path and query.
func (c apiCall) target() string {
	path, query := c.Path, url.Values{}
	for _, parameter := range c.Parameters {
		value := c.values.Get(parameter.Name)
		placeholder := "{" + parameter.Name + "}"
		switch {
		case parameter.In == "path" && strings.HasSuffix(c.Path, "/{id}"): // it takes an identifier with its slashes
			path = strings.Replace(path, placeholder, escapeID(catalog.ID(value)), 1)
		case parameter.In == "path":
			path = strings.Replace(path, placeholder, url.PathEscape(value), 1)
		case parameter.In == "query" && value != "":
			query.Set(parameter.Name, value)
		}
	}
	return address(path, query)
}

// curl writes the call for a POSIX shell.
func (c apiCall) curl(origin string) string {
	words := []string{"curl"}
	if c.Method != http.MethodGet {
		words = append(words, "-X", c.Method)
	}
	words = append(words, quoted(origin+c.target()))
	if c.needsToken() {
		words = append(words, `-H "Authorization: Bearer $TOKEN"`)
	}
	switch {
	case c.RequestBody != nil && c.RequestBody.Content["application/x-tar"] != nil:
		// Two blocks of zeros are an archive without files.
		return "head -c 1024 /dev/zero | " + strings.Join(words, " ") + " -H 'Content-Type: application/x-tar' --data-binary @-"
	case c.body != "":
		words = append(words, "-H 'Content-Type: application/json' -d", quoted(c.body))
	}
	return strings.Join(words, " ")
}

// choicesOf gives the values of a parameter that has only a few, after the empty one that leaves it out.
func choicesOf(p *huma.Param) []link {
	switch {
	case p.Schema.Type == huma.TypeBoolean:
		return []link{{}, {"true", "true"}, {"false", "false"}}
	case len(p.Schema.Enum) > 0:
		return append([]link{{}}, each(p.Schema.Enum, func(value any) link { return link{fmt.Sprint(value), fmt.Sprint(value)} })...)
	}
	return nil
}

// send makes the call with the visitor's own rights.
func (v *visit) send(ctx context.Context, c apiCall) *apiReply {
	ctx, cancel := context.WithTimeout(ctx, sendWithin)
	defer cancel()
	reply := &apiReply{header: http.Header{}}
	v.Forward(reply, v.r.WithContext(ctx), c.Method, c.target(), c.body)
	return reply
}

// An apiReply keeps the beginning of a reply. It is an http.ResponseWriter.
type apiReply struct {
	status int
	header http.Header
	body   bytes.Buffer
	cut    bool
}

func (r *apiReply) Header() http.Header    { return r.header }
func (r *apiReply) WriteHeader(status int) { r.status = status }

func (r *apiReply) Write(p []byte) (int, error) {
	room := maxShownReply - r.body.Len()
	if len(p) > room {
		r.cut = true
	}
	r.body.Write(p[:min(len(p), room)])
	return len(p), nil
}

func (r *apiReply) heading() string {
	return joined(" · ", fmt.Sprint(r.status, " ", http.StatusText(r.status)), r.header.Get("Content-Type"))
}

// text indents the reply if it is whole JSON.
func (r *apiReply) text() string {
	var indented bytes.Buffer
	if json.Indent(&indented, r.body.Bytes(), "", "  ") == nil {
		return indented.String()
	}
	return strings.ToValidUTF8(r.body.String(), "\uFFFD")
}
