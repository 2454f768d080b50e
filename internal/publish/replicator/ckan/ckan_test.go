package ckan_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/ckan"
	sim "github.com/xrcat/xrcat/internal/testkit/simulator/ckan"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/persistence"
)

const (
	member  = "ZZ/GOV/1"
	land    = member + "/land"
	parcel  = land + "/getParcel:v1"
	owner   = land + "/getOwner"
	dataset = "zz-gov-1-land"
	wsdl    = "<definitions/>"
)

type object = sim.Object

// A scene has a member with a subsystem of two services, and an empty CKAN.
type scene struct {
	*source
	t     *testing.T
	site  *sim.Site
	url   string
	adopt bool
	pair  replicator.Pair
}

func (s *scene) add(id catalog.ID, description string) *catalog.Record {
	r := &catalog.Record{ID: id, Kind: id.Kind()}
	if s.records[id] = r; description != "" {
		r.Type, r.Description = catalog.SOAP, catalog.DigestOf([]byte(description))
		s.blobs[string(r.Description)] = []byte(description)
	}
	return r
}

func (s *scene) removeAll(when time.Time) {
	for _, r := range s.records {
		r.Removed = when
	}
}

// try polls as a new process would.
func (s *scene) try(address, token string) replicator.Report {
	s.pair.Ends = [2]replicator.End{s.source, ckan.New(address, token, s.adopt)}
	report, _ := s.pair.Poll(testdb.Admin(s.t))
	return report
}

// poll also checks that all went well, and that nothing echoes.
func (s *scene) poll() replicator.Report {
	s.t.Helper()
	report := s.try(s.url, sim.Token)
	if report.Error != "" || report.Waiting > 0 {
		s.t.Fatalf("%+v", report)
	}
	writes, again := s.site.Writes(), s.try(s.url, sim.Token)
	s.same("writes of a further poll", s.site.Writes()-writes+again.Left.Written+again.Waiting, 0)
	return report
}

func (s *scene) do(action string, arguments object) object {
	s.t.Helper()
	result, err := s.site.Do(action, arguments)
	if err != nil {
		s.t.Fatal(err)
	}
	return result
}

func (s *scene) dataset() object { return s.do("package_show", object{"id": dataset}) }

func (s *scene) resource(id string) object {
	for _, r := range s.dataset().List("resources") {
		if r.Text("xrcat_id") == id {
			return r
		}
	}
	return nil
}

func (s *scene) same(what string, got, want any) {
	if s.t.Helper(); !cmp.Equal(got, want) {
		s.t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (s *scene) says(text, want string) {
	if s.t.Helper(); !strings.Contains(text, want) {
		s.t.Errorf("%q lacks %q", text, want)
	}
}

func extras(pairs ...string) (list []object) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, object{"key": pair[0], "value": pair[1]})
	}
	return list
}

var stories = map[string]func(*scene){
	"a first copy": func(s *scene) {
		s.add("ZZ/GOV/1:server", "")
		s.same("written", s.poll().Right.Written, 4)
		organization, resource := s.do("organization_show", object{"id": "zz-gov-1"}), s.resource(parcel)
		s.same("organisation", organization.Text("title"), "Land Board")
		s.same("dataset", []string{s.dataset().Text("title"), s.dataset().Text("owner_org")}, []string{"land", organization.Text("id")})
		s.same("resource", []string{resource.Text("name"), resource.Text("format")}, []string{"getParcel.v1", "wsdl"})
		s.same("file", string(s.site.File(resource.Text("id"))), wsdl)
		s.same("fetches of one WSDL", s.fetched, 1)
	},
	"a service's name is refused, undone and reported, while a dataset's words flow back": func(s *scene) {
		s.poll()
		s.do("resource_patch", object{"id": s.resource(parcel)["id"], "name": "Parcels"})
		s.do("package_patch", object{"id": dataset, "title": "Land register", "notes": "**All**\r\nland", "maintainer": "gis@example.org", "tags": []object{{"name": "maps"}}})
		s.same("refused", s.poll().Right.Refused, 1)
		s.same("name", s.resource(parcel).Text("name"), "getParcel.v1")
		s.says(s.resource(parcel).Text("xrcat_notices"), `the name "Parcels" was refused and undone: only a collector`)
		s.same("annotations", s.records[land].Annotations, catalog.Annotations{Title: "Land register", Notes: "**All**\nland", Contact: "gis@example.org", Tags: []string{"maps"}})
		s.records[land].Name = "Maa"
		s.poll()
		s.same("kept", []string{s.dataset().Text("title"), s.dataset().Text("notes")}, []string{"Land register", "**All**\r\nland"})
	},
	"a title that loses is kept in a notice": func(s *scene) {
		s.poll()
		s.do("package_patch", object{"id": dataset, "title": "Theirs"})
		s.records[land].Annotations.Title = "Ours"
		s.poll()
		s.same("title", s.dataset().Text("title"), "Ours")
		s.says(s.dataset().Text("xrcat_notices"), `"Theirs" was replaced`)
	},
	"removals arrive, and a return brings back what people added": func(s *scene) {
		s.poll()
		s.do("package_patch", object{"id": dataset, "license_id": "cc-by", "extras": append(s.dataset().List("extras"), extras("theme", "maps")...)})
		s.do("resource_create", object{"package_id": dataset, "name": "Manual"})
		file := s.resource(parcel).Text("id")
		s.records[parcel].Removed = time.Now()
		s.poll()
		s.same("resources", len(s.dataset().List("resources")), 2)
		s.same("file", len(s.site.File(file)), 0)
		s.removeAll(time.Now())
		s.poll()
		s.same("states", s.dataset().Text("state")+" "+s.do("organization_show", object{"id": "zz-gov-1"}).Text("state"), "deleted deleted")
		s.removeAll(time.Time{})
		s.poll()
		d := s.dataset()
		s.same("restored", []any{d["state"], d["license_id"], d.Text("theme"), len(d.List("resources"))}, []any{"active", "cc-by", "maps", 3})
	},
	"an organisation with other people's datasets stays": func(s *scene) {
		s.poll()
		s.do("package_create", object{"name": "theirs", "owner_org": "zz-gov-1"})
		s.removeAll(time.Now())
		s.poll()
		o := s.do("organization_show", object{"id": "zz-gov-1"})
		s.same("organisation", []string{o.Text("state"), o.Text("xroad_removed")}, []string{"active", "true"})
		s.removeAll(time.Time{})
		s.poll()
		s.same("mark", s.do("organization_show", object{"id": "zz-gov-1"}).Text("xroad_removed"), "")
	},
	"deletions and a replaced file are undone, though search shows none": func(s *scene) {
		s.poll()
		for _, action := range []string{"package_delete", "dataset_purge"} {
			s.do(action, object{"id": dataset})
			s.poll()
			s.same("resources", len(s.dataset().List("resources")), 2)
			s.says(s.dataset().Text("xrcat_notices"), "deleting this was refused")
		}
		s.do("resource_delete", object{"id": s.resource(owner)["id"]})
		s.do("resource_patch", object{"id": s.resource(parcel)["id"], "url": "http://example.org/other"})
		s.same("refused", s.poll().Right.Refused, 2)
		s.says(s.resource(parcel).Text("url"), ".wsdl")
	},
	"a resource that a script has stripped of its marks is marked again": func(s *scene) {
		s.poll()
		before := s.resource(parcel)
		s.do("resource_update", object{"id": before["id"], "name": "Parcels", "description": "By script"})
		// CKAN chose the ids of the resources that the first release made.
		s.do("resource_delete", object{"id": s.resource(owner)["id"]})
		older := s.do("resource_create", object{"package_id": dataset, "name": "getOwner", "url": before["url"]})
		s.try(s.url, sim.Token)
		s.poll()
		s.same("resources", len(s.dataset().List("resources")), 2)
		s.same("ids", []any{s.resource(parcel)["id"], s.resource(owner)["id"]}, []any{before["id"], older["id"]})
		s.same("file", s.resource(parcel)["url"], before["url"])
		s.same("notices", s.resource(parcel).Text("xrcat_notices"), "")
		s.same("the script's edit", s.records[parcel].Annotations.Notes, "By script")
	},
	"a site that stores no files is reported": func(s *scene) {
		s.site.NoStorage = true
		report := s.poll()
		s.same("warnings", len(report.Warnings), 1)
		s.says(strings.Join(report.Warnings, ""), "ckan.storage_path")
		s.same("file", s.resource(parcel).Text("xrcat_file")+s.resource(owner).Text("xrcat_file"), "")
	},
	"long values are kept within what Solr takes": func(s *scene) {
		s.records[land].Name = strings.Repeat("ä", 20_000)
		for i := range 2000 {
			s.records[owner].Endpoints = append(s.records[owner].Endpoints, catalog.Endpoint{Method: "GET", Path: fmt.Sprint("/plots/", i)})
		}
		s.same("written", s.poll().Right.Written, 4)
		var endpoints []catalog.Endpoint
		s.same("error", json.Unmarshal([]byte(s.resource(owner).Text("rest_endpoints")), &endpoints), nil)
		s.same("first endpoints", endpoints[:500], s.records[owner].Endpoints[:500])
	},
	"names clash and pages are cut": func(s *scene) {
		s.site.RowsMax = 2
		s.do("group_create", object{"name": "zz-gov-1"})
		s.do("organization_create", object{"name": "others"})
		theirs := s.do("package_create", object{"name": dataset, "owner_org": "others"})
		for _, id := range []catalog.ID{member + "/LAND", member + "/maa-ämet", member + "/" + catalog.ID(strings.Repeat("x", 200))} {
			s.add(id, "")
		}
		for i := range 26 {
			s.add(catalog.ID(fmt.Sprint("ZZ/COM/", i)), "")
		}
		s.same("written", s.poll().Right.Written, len(s.records))
		s.same("their dataset", s.dataset(), theirs)
	},
	"text stays text, and tags that CKAN forbids are not lost": func(s *scene) {
		written := catalog.Annotations{Notes: "<script>x</script> [a](javascript:b) \\* &lt;\n- one\n1. two\n==", Tags: []string{"c++", "maps"}}
		s.records[land].Annotations = written
		s.poll()
		s.same("notes", s.dataset().Text("notes"), `&lt;script&gt;x&lt;/script&gt; \[a\](javascript:b) \\\* &amp;lt;`+"\n\\- one\n1\\. two\n&#61;=")
		s.do("package_patch", object{"id": dataset, "tags": []object{}})
		s.poll()
		written.Tags = []string{"c++"}
		s.same("annotations", s.records[land].Annotations, written)
	},
	"a site's own rule refuses an annotation, and a record that it rejects blocks no other": func(s *scene) {
		s.site.Validate = func(d object) string {
			return map[string]string{"rude": "title", "odd": "author"}[d.Text("title")]
		}
		s.records[land].Annotations.Title = "rude"
		s.add(member+"/odd", "")
		s.same("waiting", s.try(s.url, sim.Token).Waiting, 1)
		s.same("resources", len(s.dataset().List("resources")), 2)
		s.same("undone", s.records[land].Annotations.Title+"|"+s.notices[0].Value, "|rude")
		s.site.Validate = nil
		s.same("written later", s.poll().Right.Written, 1)
	},
	"a description that is withdrawn or too large leaves no file": func(s *scene) {
		s.poll()
		s.site.UploadMax = 20
		s.records[parcel].Description = ""
		s.add(owner, strings.Repeat(wsdl, 2))
		s.poll()
		for _, id := range []string{parcel, owner} {
			s.same(id, s.resource(id).Text("url")+string(s.site.File(s.resource(id).Text("id"))), "")
		}
	},
	"adoption takes only what matches a record, and keeps its words": func(s *scene) {
		codes := []string{"xroad_instance", "ZZ", "xroad_memberclass", "GOV", "xroad_membercode", "1", "xroad_subsystemcode"}
		s.do("organization_create", object{"name": "board", "extras": extras(codes[:6]...)})
		stranger := s.do("package_create", object{"name": "stranger", "owner_org": "board", "extras": extras(append(codes, "sea")...)})
		s.do("package_create", object{"name": "old", "title": "Land register", "owner_org": "board", "extras": extras(append(codes, "land")...),
			"resources": []object{{"name": "getParcel.v1", "xroad_servicecode": "getParcel", "xroad_serviceversion": "v1", "xroad_service_type": "soap"}}})
		s.adopt = true
		s.same("notices", s.poll().Right, replicator.Tally{Written: 4})
		s.same("datasets", s.do("package_search", object{})["count"], 2.0)
		s.same("resources", len(s.do("package_show", object{"id": "old"}).List("resources")), 2)
		s.same("title", s.records[land].Annotations.Title, "Land register")
		s.same("stranger", s.do("package_show", object{"id": "stranger"}), stranger)
	},
	"a wrong token or address fails the end, and says what to do": func(s *scene) {
		s.says(s.try(s.url, "wrong").Error, "token of a CKAN sysadmin")
		s.says(s.try(s.url+"/dataset", sim.Token).Error, "check that the site is up")
		s.same("written", s.poll().Right.Written, 4)
	},
}

func TestStories(t *testing.T) {
	store, err := persistence.Open(t.Context(), testdb.SQLite(t))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for i, name := range slices.Sorted(maps.Keys(stories)) {
		t.Run(name, func(t *testing.T) {
			s := &scene{t: t, site: sim.New(), source: &source{records: map[catalog.ID]*catalog.Record{}, blobs: map[string][]byte{}}}
			server := httptest.NewServer(s.site)
			defer server.Close()
			s.url, s.pair = server.URL, replicator.Pair{
				ID: fmt.Sprint(i), Translations: []replicator.Translation{ckan.Translation{}}, Store: store, Log: slog.New(slog.DiscardHandler),
			}
			s.add(member, "").Name = "Land Board"
			s.add(land, "")
			s.add(parcel, wsdl)
			s.add(owner, wsdl)
			stories[name](s)
		})
	}
}
