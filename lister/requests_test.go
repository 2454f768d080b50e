package lister_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const watchForm = "under=ZZ/COM"

type request struct{ method, target, body string }

// requests derives the calls of a route from its pattern, aimed at the secrets and at what lies beside them.
func (p *planted) requests(site *web.Site, route web.Route) (requests []request, err error) {
	method, pattern, found := strings.Cut(route.Pattern, " ")
	if !found {
		method, pattern = http.MethodGet, route.Pattern
	}
	paths := []string{""}
	for part := range strings.SplitSeq(pattern[1:], "/") {
		values := []string{part}
		if name := strings.Trim(part, "{.}"); strings.HasPrefix(part, "{") {
			if values = p.pathValues(pattern, name); values == nil && route.Rule.Admin {
				values = []string{"unknown"}
			} else if values == nil {
				return nil, fmt.Errorf("pathValues has nothing for %s", part)
			}
		}
		var longer []string
		for _, path := range paths {
			for _, value := range values {
				longer = append(longer, path+"/"+value)
			}
		}
		paths = longer
	}
	bodies, queries := []string{""}, []string{""}
	if method == http.MethodGet {
		queries = p.queries(site, pattern)
	} else if bodies = p.bodies(site, route, pattern); bodies == nil {
		return nil, fmt.Errorf("bodies has nothing for %s", pattern)
	}
	for _, path := range paths {
		for _, query := range queries {
			for _, body := range bodies {
				requests = append(requests, request{method, strings.TrimSuffix(path+"?"+query, "?"), body})
			}
		}
	}
	return requests, nil
}

func (p *planted) ids() []string {
	member := "ZZ/COM/" + p.code
	return []string{
		member, member + "/hushsystem", member + "/hushsystem/hushservice", member + ":hushhost", "ytj:" + p.code,
		"ZZ/GOV/2", ownSubsystem, ownService, ownServer,
	}
}

func (p *planted) pathValues(pattern, name string) []string {
	if strings.HasPrefix(pattern, "/api/") {
		return map[string][]string{
			"instance": {"ZZ"}, "class": {"COM"}, "code": {p.code}, "subsystem": {"hushsystem", "hushdown"}, "service": {"hushservice"},
		}[name]
	}
	if strings.HasPrefix(pattern, "/catalogue-data/") {
		return map[string][]string{
			"instance": {"ZZ"}, "snapshot": {"index.json", "index_21010101000000.json"}, "link": {"ZZ/COM/" + p.code + "/hushsystem/" + p.digest + ".wsdl"},
		}[name]
	}
	switch name {
	case "id", "member", "service":
		// A path that names a kind is given only identifiers of that kind.
		if ids := slices.DeleteFunc(p.ids(), func(id string) bool { return !strings.Contains(pattern, string(catalog.ID(id).Kind())) }); len(ids) > 0 {
			return ids
		}
		return p.ids()
	case "watch": // each route gets its own, since some delete it
		return []string{apptest.Decode[watch.Issued](p.Story, p.Admin(http.MethodPost, "/v1/watches", `{"under":["ZZ"]}`)).ID}
	case "name":
		if strings.HasPrefix(pattern, "/assets/") {
			return []string{"base.css"}
		}
	}
	return map[string][]string{"$": {""}, "sha256": {p.digest}, "seq": {p.seq}, "operation": {"get-changes"}, "token": {"unknown"}}[name]
}

// oldParameters suit every operation of the old interfaces, which ignore those of others.
func (p *planted) oldParameters() url.Values {
	now := p.Store.Now()
	first, last := now.AddDate(0, 0, -1).Format(time.DateOnly), now.AddDate(0, 0, 1).Format(time.DateOnly)
	return url.Values{
		"startDate": {first}, "endDate": {last}, "startDateTime": {first + "T00:00:00"}, "endDateTime": {last + "T00:00:00"},
		"xRoadInstance": {"ZZ"}, "memberClass": {"COM"}, "memberCode": {p.code}, "subsystemCode": {"hushsystem"}, "serviceCode": {"hushservice"},
		"externalId": {p.externalID}, "businessId": {p.code}, "businessCode": {p.code},
	}
}

// queries tries each parameter that the OpenAPI document gives an operation, and the usual ones on a page.
func (p *planted) queries(site *web.Site, pattern string) []string {
	if strings.HasPrefix(pattern, "/api/") || strings.Contains(pattern, "/Consumer/") {
		return []string{p.oldParameters().Encode()}
	}
	member, tomorrow := "ZZ/COM/"+p.code, p.Store.Now().AddDate(0, 0, 1).Format(time.DateOnly)
	values := map[string][]string{
		"q": {"hush", "title", "field", "successor", "host", "company", p.code}, "under": {member}, "member": {member}, "at": {tomorrow}, "fields": {"true"},
		"used_by": {hiddenCaller, ownSubsystem},
	}
	queries, names := []string{""}, []string{"at"}
	switch item := site.API.OpenAPI().Paths[strings.ReplaceAll(pattern, "...", "")]; {
	case pattern == "/v1/compare":
		return []string{"from=2001-01-01", "from=" + ownMember + "&to=" + member}
	case item != nil && item.Get != nil:
		names = nil
		for _, parameter := range item.Get.Parameters {
			if parameter.In == "query" {
				names = append(names, parameter.Name)
			}
		}
	case pattern == "/search":
		names = []string{"q"}
	case pattern == "/changes" || pattern == "/services":
		names = append(names, "under", "used_by")
	}
	for _, name := range names {
		for _, value := range values[name] {
			queries = append(queries, name+"="+url.QueryEscape(value))
		}
	}
	return queries
}

func (p *planted) bodies(site *web.Site, route web.Route, pattern string) (bodies []string) {
	ids := p.ids()
	switch {
	case strings.HasPrefix(pattern, "/v1/watches"):
		return []string{`{"under":["ZZ"]}`}
	case strings.HasPrefix(pattern, "/watches"):
		return []string{watchForm}
	case route.Rule.Admin, route.Rule.Refuse != nil, pattern == "/api/":
		return []string{""}
	case pattern == "/ws" || pattern == "/ws/":
		var parameters strings.Builder
		for name, values := range p.oldParameters() {
			fmt.Fprintf(&parameters, "<l:%s>%s</l:%[1]s>", name, values[0])
		}
		for _, other := range site.Routes {
			if operation, ok := strings.CutPrefix(other.Pattern, "GET /Consumer/"); ok && operation != "" {
				bodies = append(bodies, envelope("", operation, parameters.String()))
			}
		}
		return bodies
	}
	write := `{"writes":[{"id":"` + ids[2] + `"}]}`
	return map[string][]string{
		"/v1/lookup":                 {`{"ids":["` + strings.Join(ids[:5], `","`) + `"]}`, `{"ids":["` + strings.Join(ids[5:], `","`) + `"]}`},
		"/admin/annotations/{id...}": {"{}"},
		"/admin/annotations":         {write},
		"/admin/mirror/records":      {write},
		"/admin/mirror/descriptions": {strings.Repeat("\x00", 1024)}, // an empty tar
	}[pattern]
}

func envelope(header, operation, parameters string) string {
	return fmt.Sprintf(`<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:l="http://xroad.vrk.fi/xroad-catalog-lister"
		xmlns:x="http://x-road.eu/xsd/xroad.xsd" xmlns:i="http://x-road.eu/xsd/identifiers">
		<s:Header>%s</s:Header><s:Body><l:%s>%s</l:%[2]s></s:Body></s:Envelope>`,
		header, operation, cmp.Or(parameters, "<l:startDateTime>2001-01-01T00:00:00</l:startDateTime><l:endDateTime>2101-01-01T00:00:00</l:endDateTime>"))
}
