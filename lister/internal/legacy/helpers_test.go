package legacy_test

import (
	"encoding/xml"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/lister/internal/legacy/wire"
)

const ever = "startDateTime=2011-01-01&endDateTime=2111-01-01"

func zone(name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return zone
}

func in(name string) func(*apptest.Setup) {
	return func(setup *apptest.Setup) { setup.Lister.Timezone = zone(name) }
}

func get(s *apptest.Story, path string, headers ...string) apptest.Response {
	s.T.Helper()
	return s.Do(http.MethodGet, path, "", headers...)
}

// envelope makes a request of an operation and its parameters, written as a query.
func envelope(operation, query string) string {
	var params strings.Builder
	for param := range strings.SplitSeq(query, "&") {
		if name, value, ok := strings.Cut(param, "="); ok {
			params.WriteString("<" + name + ">" + value + "</" + name + ">")
		}
	}
	return `<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body><` + operation + ` xmlns="` + wire.Namespace + `">` +
		params.String() + "</" + operation + "></e:Body></e:Envelope>"
}

func soap(s *apptest.Story, operation, query string) apptest.Response {
	s.T.Helper()
	return s.Do(http.MethodPost, "/ws/ListMembers", envelope(operation, query), "Content-Type", "text/xml")
}

// textOf reads the text of the first element of a name, as any XML parser would.
func textOf(s *apptest.Story, reply apptest.Response, name string) (text string) {
	s.T.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(reply.Body)); ; {
		token, err := decoder.Token()
		if err != nil {
			s.T.Fatalf("no %s in a reply with status %d (%v): %s", name, reply.Status, err, reply.Body)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			s.Must(decoder.DecodeElement(&text, &start))
			return text
		}
	}
}

func want(t testing.TB, got apptest.Response, status int, body string) {
	t.Helper()
	if got.Status != status || got.Body != body {
		t.Errorf("got %d %s\nwant %d %s", got.Status, got.Body, status, body)
	}
}

func wantIn(t testing.TB, got apptest.Response, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got.Body, part) {
			t.Errorf("no %s in %d %s", part, got.Status, got.Body)
		}
	}
}

// found joins what the group of a pattern matches in a reply.
func found(reply apptest.Response, pattern string) string {
	var all []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(reply.Body, -1) {
		all = append(all, match[1])
	}
	return strings.Join(all, ",")
}

// offer makes a service one of a REST type.
func offer(e *simulator.Ecosystem, id string, kind catalog.ServiceType, paths ...string) {
	e.Add(id)
	service := e.Service(id)
	service.Type, service.Description, service.Endpoints = kind, nil, nil
	for _, path := range paths {
		service.Endpoints = append(service.Endpoints, catalog.Endpoint{Method: http.MethodGet, Path: path})
	}
	if kind == catalog.OpenAPI {
		service.Description = simulator.OpenAPI(id, simulator.Operation{Name: "list"})
	}
}

// goTo sets the clock of a story.
func goTo(s *apptest.Story, t time.Time) { s.Pass(t.Sub(s.Store.Now())) }
