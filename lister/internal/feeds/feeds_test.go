package feeds_test

import (
	"errors"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mmcdole/gofeed"
	"github.com/mmcdole/gofeed/atom"
	"go.yaml.in/yaml/v3"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	markup = `<script>alert("x")</script> & ]]> --- $text: Ä`
	parcel = "ZZ/GOV/2/land/getParcel:v1"
)

// commit stores records that no simulated server would list.
func commit(s *apptest.Story, records ...catalog.Record) {
	run, err := s.Store.BeginRun(testdb.Admin(s.T), "")
	s.Must(err)
	_, err = s.Store.Commit(testdb.Admin(s.T), run, runstate.Update{Seen: catalog.Seen{Records: records}})
	s.Must(err)
}

func readFeed(s *apptest.Story, path string) *gofeed.Feed {
	s.T.Helper()
	got := s.Do("GET", path, "")
	if !strings.HasPrefix(got.Header.Get("Content-Type"), "application/atom+xml") || strings.Contains(got.Body, "<script") || strings.Contains(got.Body, `type="html"`) {
		s.T.Fatalf("%s: %+v", path, got)
	}
	feed, err := gofeed.NewParser().ParseString(got.Body)
	s.Must(err)
	return feed
}

func TestIntegratorFollowsAtom(t *testing.T) {
	apptest.Each(t, []string{parcel, "ZZ/COM/3/bank/pay"}, func(t *testing.T, s *apptest.Story) {
		if empty := readFeed(s, "/v1/changes.atom"); len(empty.Items) != 0 || empty.UpdatedParsed == nil || len(empty.Authors) != 1 {
			t.Errorf("before any run: %v", empty)
		}
		describe := func(output ...simulator.Field) {
			s.Sim.Edit(func(e *simulator.Ecosystem) {
				e.Member("ZZ/GOV/2").Name = markup
				e.Service(parcel).Description = simulator.WSDL("urn:land", simulator.Operation{Name: "getParcel", Version: "v1", Output: output})
			})
		}
		describe(simulator.Field{Name: "area", Required: true}, simulator.Field{Name: "owner", Required: true})
		_, changes := s.Collect()
		first := readFeed(s, "/v1/changes.atom")
		describe(simulator.Field{Name: "area", Required: true})
		s.Collect()

		all := readFeed(s, "/v1/changes.atom")
		if len(first.Items) != len(changes) || len(all.Items) != len(changes)+1 || all.Items[1].GUID != first.Items[0].GUID || all.Items[0].GUID == all.Items[1].GUID {
			t.Fatalf("%d entries, then %v", len(first.Items), all)
		}
		breaking := readFeed(s, "/v1/changes.atom?breaking=true&under=ZZ/GOV").Items
		if len(breaking) != 1 || breaking[0].GUID != all.Items[0].GUID || breaking[0].Link != s.URL+"/changes/9" ||
			!strings.Contains(breaking[0].Content, "owner") || !slices.Contains(breaking[0].Categories, "breaking") {
			t.Errorf("breaking = %+v", breaking[0])
		}
		if member := readFeed(s, "/v1/changes.atom?kind=member&under=ZZ/GOV/2").Items[0]; !strings.Contains(member.Title, markup) || !strings.Contains(member.Content, markup) {
			t.Errorf("member = %+v", member)
		}

		var paged []string
		for next := s.URL + "/v1/changes.atom?limit=3"; next != ""; {
			page, err := (&atom.Parser{}).Parse(strings.NewReader(s.Do("GET", strings.TrimPrefix(next, s.URL), "").Body))
			s.Must(err)
			for _, entry := range page.Entries {
				paged = append(paged, entry.ID)
			}
			next = ""
			if last := page.Links[len(page.Links)-1]; last.Rel == "next" {
				next = last.Href
			}
		}
		if !slices.EqualFunc(paged, all.Items, func(id string, item *gofeed.Item) bool { return id == item.GUID }) {
			t.Errorf("paged = %q", paged)
		}
		tag := s.Do("GET", "/v1/changes.atom", "").Header.Get("ETag")
		if same, bad := s.Do("GET", "/v1/changes.atom", "", "If-None-Match", tag), s.Do("GET", "/v1/changes.atom?under=ZZ//", ""); same.Status != 304 || bad.Status != 422 {
			t.Errorf("unchanged: %d; a bad filter: %+v", same.Status, bad)
		}

		commit(s, catalog.Record{ID: "ytj:2", Name: markup, Organization: catalog.Organization{Licence: catalog.Licence{Credit: "Source: a registry"}}})
		if organization := readFeed(s, "/v1/changes.atom?kind=organization").Items[0]; !strings.Contains(organization.Content, "Source: a registry") {
			t.Errorf("organization = %+v", organization)
		}
	})
}

type (
	links   []struct{ Href, Title string }
	linkset struct {
		Linkset []struct {
			Anchor string
			Item   links
			Desc   links `json:"service-desc"`
			Meta   links `json:"service-meta"`
		}
	}
	node struct {
		ID   string `json:"@id"`
		Name string `json:"foaf:name"`
	}
	dcat struct {
		Title     string `json:"dct:title"`
		Publisher node   `json:"dct:publisher"`
		Services  []struct {
			node
			Publisher node `json:"dct:publisher"`
			Endpoint  node `json:"dcat:endpointURL"`
			Document  node `json:"dcat:endpointDescription"`
		} `json:"dcat:service"`
	}
	entity struct {
		Kind     string
		Metadata struct{ Name, Title string }
		Spec     struct {
			Type, Owner, System string
			Definition          yaml.Node
		}
	}
)

func readEntities(s *apptest.Story, query string) (entities []entity) {
	decoder := yaml.NewDecoder(strings.NewReader(s.Do("GET", "/v1/backstage.yaml"+query, "").Body))
	for {
		var e entity
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return entities
		}
		s.Must(err)
		entities = append(entities, e)
	}
}

func TestOtherCataloguesReadOddIdentifiersWithNoSettings(t *testing.T) {
	apptest.Each(t, []string{parcel, "ZZ/GOV/2/land/getOwner"}, func(t *testing.T, s *apptest.Story) {
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/GOV/2").Name = markup })
		s.Collect()
		var odd []catalog.Record
		for _, code := range []string{"pay", "Pay", "pay:v2", "a b?#%2F<i>", "ääkkönen", strings.Repeat("x", 99) + "1", strings.Repeat("x", 99) + "2"} {
			odd = append(odd, catalog.Record{ID: catalog.ID("ZZ/GOV/2/land/" + code), Service: catalog.Service{Type: catalog.REST}})
		}
		commit(s, odd...)
		services := len(odd) + 2

		head := s.Do("HEAD", "/.well-known/api-catalog", "")
		if head.Status != 200 || head.Header.Get("Link") != `</.well-known/api-catalog>; rel="api-catalog"` || !strings.Contains(head.Header.Get("Content-Type"), "linkset+json; profile=") {
			t.Errorf("HEAD = %+v", head)
		}
		set, anchors := apptest.Get[linkset](s, "/.well-known/api-catalog").Linkset, map[string]bool{}
		for i, api := range set[1:] {
			anchors[api.Anchor] = true
			if u, err := url.Parse(api.Anchor); err != nil || u.String() != api.Anchor || u.RawQuery != "" || set[0].Item[i].Href != api.Anchor {
				t.Errorf("anchor %q: %v", api.Anchor, err)
			}
			for _, link := range slices.Concat(api.Desc, api.Meta) {
				if got := s.Do("GET", strings.TrimPrefix(link.Href, s.URL), ""); got.Status != 200 {
					t.Errorf("%s: %+v", link.Href, got)
				}
			}
		}
		if len(anchors) != services+1 || !anchors["https://security-server.invalid/r1/ZZ/GOV/2/land/a%20b%3F%23%2F%3Ci%3E"] {
			t.Errorf("anchors = %v", anchors)
		}

		if c := apptest.Get[dcat](s, "/v1/dcat.jsonld"); c.Title == "" || c.Publisher.Name == "" || len(c.Services) != services || c.Services[0].Publisher.Name != markup {
			t.Errorf("DCAT = %+v", c)
		}

		entities, kinds := readEntities(s, ""), map[string]string{}
		for _, e := range entities {
			kinds[e.Metadata.Name] = e.Kind
			if !regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`).MatchString(e.Metadata.Name) || len(e.Metadata.Name) > 63 ||
				e.Kind == "API" && (kinds[e.Spec.Owner] != "Group" || kinds[e.Spec.System] != "System" || e.Spec.Definition.IsZero()) {
				t.Errorf("entity = %+v", e)
			}
		}
		if len(kinds) != services+2 || entities[0].Metadata.Title != markup {
			t.Errorf("entities = %+v", entities)
		}
	})
}

func TestSettingsNameThePublicAddresses(t *testing.T) {
	apptest.Each(t, []string{parcel, "ZZ/COM/3/bank/pay"}, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		c := apptest.Get[dcat](s, "/v1/dcat.jsonld?under="+parcel)
		if len(c.Services) != 1 || c.Publisher.Name != "The Agency" {
			t.Fatalf("DCAT = %+v", c)
		}
		if service := c.Services[0]; service.ID != "https://example.org/cat/services/"+parcel+"#service" || service.Endpoint.ID != "https://ss.example.org/" ||
			!strings.HasPrefix(service.Document.ID, "https://example.org/cat/v1/descriptions/") {
			t.Errorf("service = %+v", service)
		}
		if entities := readEntities(s, "?under="+parcel); len(entities) != 3 || entities[2].Spec.Type != "wsdl" || entities[2].Spec.Definition.Content[0].Value != "$text" {
			t.Errorf("entities = %+v", entities)
		}
		if feed := readFeed(s, "/v1/changes.atom"); feed.FeedLink != "https://example.org/cat/v1/changes.atom" {
			t.Errorf("self = %s", feed.FeedLink)
		}
	}, func(setup *apptest.Setup) {
		setup.Lister.PublicURL = "https://example.org/cat"
		setup.Lister.Feeds.EndpointBase, setup.Lister.Feeds.Publisher = "https://ss.example.org", "The Agency"
	})
}
