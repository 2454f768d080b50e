package portal

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/lister/internal/web"
)

// A link is an entry of a navigation, or an option of a filter.
type link struct{ text, href string }

// address sets pairs of names and values in a query. An empty value takes the name away.
// It is for the API's addresses: a link to a page is made by to or with.
func address(path string, query url.Values, pairs ...string) string {
	values := url.Values{}
	maps.Copy(values, query)
	for i := 0; i < len(pairs); i += 2 {
		name, value := pairs[i], pairs[i+1]
		values.Del(name)
		if value != "" {
			values.Set(name, value)
		}
	}
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}

// carried is the parameters that go from page to page: the past date and the chosen language.
func (v *visit) carried() url.Values {
	carried := url.Values{}
	if v.past() {
		carried.Set("at", v.query.Get("at"))
	}
	if v.choseLanguage() {
		carried.Set("lang", v.query.Get("lang"))
	}
	return carried
}

// to is the address of another page, as of the same date and in the same language.
func (v *visit) to(path string, pairs ...string) string { return address(path, v.carried(), pairs...) }

// to is visit.to for templates.
func to(ctx context.Context, path string, pairs ...string) string {
	return here(ctx).to(path, pairs...)
}

// toFiltered is the address of a page that takes a filter of the log.
func (v *visit) toFiltered(path string, filter queries.Filter) string {
	query := web.FilterQuery(filter)
	maps.Copy(query, v.carried())
	return address(path, query)
}

// same is the address of this page with other parameters. The answer to a form has no address, so the front page stands in.
func (v *visit) same(pairs ...string) string {
	if v.r.Method != http.MethodGet && v.r.Method != http.MethodHead {
		return v.to(v.front(), pairs...)
	}
	return address(v.r.URL.EscapedPath(), v.query, pairs...)
}

// with is same, from the start of the page's list.
func (v *visit) with(pairs ...string) string {
	return v.same(append([]string{"after", "", "back", ""}, pairs...)...)
}

// pathOf is the one path of a record's page.
func pathOf(id catalog.ID) string { return "/" + string(id.Kind()) + "s/" + escapeID(id) }

func escapeID(id catalog.ID) string {
	escaped := url.PathEscape(string(id))
	if strings.Contains("/"+string(id), "/.") {
		return escaped // a browser would resolve a part that is "." or ".."
	}
	return strings.ReplaceAll(escaped, "%2F", "/")
}

func entryPath(seq int64) string { return "/changes/" + strconv.FormatInt(seq, 10) }

// feedOf is the address of the Atom feed of a filter's entries.
func feedOf(filter queries.Filter) string {
	return address("/v1/changes.atom", web.FilterQuery(filter))
}

// downloadOf is the address of a service's description, which saves it under the service's name and the day when it came.
func (v *visit) downloadOf(id catalog.ID, digest catalog.Digest, since time.Time) string {
	service := id.Service()
	name := joined("-", service.Subsystem.Code, service.Code, service.Version, v.date(cmp.Or(since, v.now)))
	return address("/v1/descriptions/"+string(digest), nil, "name", name)
}

// typedID reads an identifier as people type or paste it, with space or slashes around it.
func typedID(parameter, text string) (catalog.ID, error) {
	return web.OptionalID(parameter, strings.Trim(strings.TrimSpace(text), "/"))
}
