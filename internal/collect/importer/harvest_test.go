package importer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/olddb"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

const land = "ZZ/GOV/1/land"

// providers is what the old collector saw.
func providers() *simulator.Ecosystem {
	e := simulator.Build(land+"/plain:v1", land+"/latin", land+"/late", land+"/api", land+"/failed", land+"/rest", land+"/edited", "ZZ/GOV/1/closed/orphan")
	operation := simulator.Operation{Name: "latin", Title: "Väestö", Input: []simulator.Field{{Name: "id"}}}
	_, wsdl, _ := bytes.Cut(simulator.WSDL("urn:latin", operation), []byte("?>"))
	e.Service(land + "/latin").Description = append([]byte(`<?xml version="1.0" encoding="ISO-8859-1"?>`), wsdl...)
	for _, code := range []string{"/api", "/failed", "/rest"} {
		s := e.Service(land + code)
		s.Type, s.Description, s.Endpoints = catalog.OpenAPI, simulator.OpenAPI(code, operation), []catalog.Endpoint{{Method: "PUT", Path: "/b"}, {Method: "*", Path: "/a/**"}}
	}
	e.Service(land + "/rest").Type = catalog.REST
	return e
}

// collectAsOfOld stores an ecosystem of one member as X-Road Catalog would.
func collectAsOfOld(t *testing.T, old *olddb.DB, member *simulator.Member) {
	insert := func(table, columns, values string, args ...any) {
		old.Exec(fmt.Sprintf("INSERT INTO %s (%s, created, changed, fetched) VALUES (%s, %s)", table, columns, values, long), args...)
	}
	insert("member", "x_road_instance, member_class, member_code, name", "'ZZ', $1, $2, $3", member.Class, member.Code, member.Name)
	for _, subsystem := range member.Subsystems {
		insert("subsystem", "member_id, subsystem_code", "currval('member_id_seq'), $1", subsystem.Code)
		for _, s := range subsystem.Services {
			insert("service", "subsystem_id, service_code, service_version", "currval('subsystem_id_seq'), $1, nullif($2, '')", s.Code, s.Version)
			table, text := "wsdl", s.Body()
			switch s.Type {
			case catalog.REST:
				table, text = "rest", []byte("{}")
			case catalog.OpenAPI:
				var document map[string]any
				must(t, json.Unmarshal(text, &document))
				table = "open_api"
				text, _ = json.Marshal(document) // without white space, and in another order
			}
			insert(table, "service_id, external_id, data", "currval('service_id_seq'), $1, $2", s.Code, string(text))
			for _, e := range s.Endpoints {
				insert("endpoint", "service_id, method, path", "currval('service_id_seq'), $1, $2", e.Method, e.Path)
			}
		}
	}
}

func TestTheFirstHarvestReportsOnlyRealDifferences(t *testing.T) {
	t.Parallel()
	old := olddb.New(t, apptest.Samples(t), "default")
	collectAsOfOld(t, old, providers().Members[0])
	old.Exec(`DELETE FROM wsdl WHERE external_id = 'late'; UPDATE open_api SET data = '' WHERE external_id = 'failed';
		UPDATE subsystem SET removed = '2016-01-01Z', changed = '2016-01-01Z' WHERE subsystem_code = 'closed'`)
	today := func() *simulator.Ecosystem {
		e := providers()
		e.Remove("ZZ/GOV/1/closed")
		latin := e.Service(land + "/latin")
		latin.Description = bytes.ReplaceAll(bytes.ReplaceAll(latin.Description, []byte("ä"), []byte{0xe4}), []byte("ö"), []byte{0xf6})
		e.Service(land + "/edited").Description = simulator.WSDL("urn:new", simulator.Operation{Name: "edited"})
		return e
	}
	imported(t, old, today, func(t *testing.T, s *apptest.Story, report importer.Report) {
		wantNotes(t, report, "under_removed ZZ/GOV/1/closed/orphan", "unknown_type "+land+"/late")
		run, changes := s.Collect()
		var got []string
		for _, c := range changes {
			if c.Kind != catalog.KindServer { // which the old system did not keep
				got = append(got, fmt.Sprint(c.ID, " ", c.Op, " ", c.Fields))
			}
		}
		slices.Sort(got)
		if diff := cmp.Diff([]string{
			"ZZ/GOV/1/closed/orphan removed []", land + "/edited changed [description]",
			land + "/failed changed [description]", land + "/late changed [type description]",
		}, got); diff != "" || run.Failures > 0 {
			t.Errorf("%d failures; %s", run.Failures, diff)
		}
		if r := record(s, land+"/api"); r.Changed.Year() != 2015 || r.DescriptionChanged.Year() != 2015 || r.Fetched.Before(run.Started) {
			t.Errorf("an unchanged service is now %+v", r)
		}
		if _, changes := s.Collect(); len(changes) > 0 {
			t.Errorf("the second harvest changed %v", changes)
		}
	})
}
