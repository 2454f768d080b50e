package estonia_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/collect/importer/estonia"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/snapshots"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

const (
	land = "ZZ/GOV/1/land"
	tax  = "ZZ/GOV/2/tax"
)

// wsdl has the operations, of which the first requires the fields.
func wsdl(operations string, required ...string) []byte {
	var all []simulator.Operation
	for name := range strings.FieldsSeq(operations) {
		all = append(all, simulator.Operation{Name: name})
	}
	for _, name := range required {
		all[0].Input = append(all[0].Input, simulator.Field{Name: name, Required: true})
	}
	return simulator.WSDL("urn:land", all...)
}

func openAPI(paths ...string) []byte {
	text := "openapi: 3.0.3\ninfo: {title: t, version: '1'}\npaths:\n"
	for _, path := range paths {
		text += "  " + path + ":\n    parameters: []\n    get: {summary: Päring, responses: {'200': {description: ok}}}\n"
	}
	return []byte(text)
}

// ecosystem has a WSDL with an operation that is not listed, YAML under a name that is escaped, and plain REST.
func ecosystem() *simulator.Ecosystem {
	e := simulator.Build(land+"/get", land+"/map api", land+"/plain", tax+"/rate", "ZZ/GOV/2/tax-2")
	e.Service(land + "/get").Description = wsdl("get unlisted")
	api := e.Service(land + "/map api")
	api.Type, api.Description = catalog.OpenAPI, openAPI("/b", "/a/{id}")
	api.Endpoints = []catalog.Endpoint{{Method: "*", Path: "/a/*"}}
	e.Service(land + "/plain").Type = catalog.REST
	return e
}

// samples reads the ecosystem that the sample folder was last collected from.
func samples(t *testing.T, file string) *simulator.Ecosystem {
	type service struct {
		Code, Version, Doc string
		Endpoints          []catalog.Endpoint
	}
	var scenario struct {
		Docs    map[string]struct{ Text string }
		Members []struct {
			Class, Code string
			Subsystems  []struct {
				Code, Server string
				SOAP, REST   []service
			}
		}
	}
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, json.Unmarshal(text, &scenario))
	e := simulator.Build()
	for _, member := range scenario.Members {
		for _, subsystem := range member.Subsystems {
			id := "ZZ/" + member.Class + "/" + member.Code + "/" + subsystem.Code
			e.Add(id)
			own := e.Subsystem(id)
			own.Servers = strings.Fields(subsystem.Server)
			for i, s := range slices.Concat(subsystem.SOAP, subsystem.REST) {
				added := &simulator.Service{Code: s.Code, Version: s.Version, Endpoints: s.Endpoints, Description: []byte(scenario.Docs[s.Doc].Text)}
				if s.Doc == "" {
					added.Type = catalog.REST
				} else if i >= len(subsystem.SOAP) {
					added.Type = catalog.OpenAPI
				}
				own.Services = append(own.Services, added)
			}
		}
	}
	return e
}

func TestTheCollectorsOwnFolder(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(apptest.Samples(t), "estonia", "files")
	today := func() *simulator.Ecosystem { return samples(t, filepath.Join(dir, "..", "scenario.json")) }
	move(t, dir, today, func(t *testing.T, s *apptest.Story, report estonia.Report) {
		wantNotes(t, report)
		wantHistory(s,
			"2026-12-27 05:56:14 changed ZZ/GOV/1000005-5/forest-0/getHarbour0x0:v2 breaking",
			"2026-12-27 05:56:15 removed ZZ/COM/1000000-0/harbour-0/forest-api-4 breaking")
		for _, name := range []string{"index.json", "index_20261227075611.json", "history.json", "filtered_history.json", "status.json"} {
			wantFile(s, dir, name)
		}
		wantHarvest(s)
		wantFile(s, dir, "index.json")
	})
}

func TestFailuresAndAbsencesRemoveNothing(t *testing.T) {
	t.Parallel()
	c := newCollector(t)
	day := func(stamp string, edit func(snapshot) snapshot) { c.publish(stamp, edit(c.collect(ecosystem()))) }
	day("20200101120000", func(s snapshot) snapshot { return s })
	day("20200201120000", func(s snapshot) snapshot {
		own := s.subsystem(land)
		own.SOAPStatus, own.RESTStatus, own.Methods, own.Services = snapshots.Error, snapshots.Error, own.Methods[:0], own.Services[:0]
		return s
	})
	day("20200301120000", func(s snapshot) snapshot {
		own := s.subsystem(land)
		own.Methods = []snapshots.Method{{Code: "get", Status: snapshots.Timeout}} // the unlisted one goes with its WSDL
		own.Services = []snapshots.Service{{Code: "map api", Status: snapshots.Timeout}, {Code: "plain", Status: snapshots.Skipped}}
		return s
	})
	day("20200401120000", func(s snapshot) snapshot { return s[1:] })
	c.write("index_20200415120000.json", []byte(`[{"xRoadInstance": "ZZ", "memb`))
	day("20200501120000", func(s snapshot) snapshot { return s[:2] })
	c.writeJSON("history.json", []snapshots.Report{{Path: "index_20190101000000.json"}})
	move(t, c.dir, ecosystem, func(t *testing.T, s *apptest.Story, report estonia.Report) {
		wantNotes(t, report, "absent_subsystem "+tax+"-2", "missing_snapshot", "unreadable_snapshot")
		wantHistory(s)
		if report.Snapshots != 5 || report.Unchanged != 4 {
			t.Error(report)
		}
		wantFile(s, c.dir, "index.json")
		wantHarvest(s)
		wantFile(s, c.dir, "index_20200401120000.json")
		now := newCollector(t)
		now.publish("20200601120000", now.collect(ecosystem()))
		wantFile(s, now.dir, "index.json")
	})
}

func TestAnUnlistedOperationFollowsItsWSDL(t *testing.T) {
	t.Parallel()
	c, e := newCollector(t), ecosystem()
	e.Service(land + "/get").Description = wsdl("get unlisted listed")
	c.publish("20200101120000", c.collect(e))
	today := func() *simulator.Ecosystem {
		e := ecosystem()
		e.Add(land + "/listed")
		e.Subsystem(land).Servers = []string{"a", "b"}
		e.Service(land + "/get").Description = wsdl("get unlisted listed")
		e.Service(land + "/listed").Description = wsdl("get unlisted listed")
		return e
	}
	move(t, c.dir, today, func(t *testing.T, s *apptest.Story, _ estonia.Report) {
		serve := func(body []byte) {
			s.Sim.Edit(func(e *simulator.Ecosystem) { e.Service(land + "/get").Description = body })
		}
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404})
		wantHarvest(s)
		s.Sim.Heal()
		wantHarvest(s)
		// Once it has been listed, only the listing keeps a service.
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(land + "/listed") })
		wantHarvest(s, "removed "+land+"/listed breaking")
		serve(wsdl("unlisted get listed", "id"))
		wantHarvest(s, "changed "+land+"/get none", "changed "+land+"/unlisted breaking")
		serve(wsdl("get listed"))
		wantHarvest(s, "changed "+land+"/get none", "removed "+land+"/unlisted breaking")
	})
}

func TestOlderFormats(t *testing.T) {
	t.Parallel()
	const odd = "ZZ/GOV/3/a b"
	today := func() *simulator.Ecosystem {
		e := ecosystem()
		e.Add(odd + "/ping")
		e.Service(land + "/get").Description = wsdl("get unlisted", "id")
		return e
	}
	c := newCollector(t)
	c.collect(ecosystem())
	latest := c.collect(today())
	type object = map[string]any
	method := func(subsystem, code, link string) object {
		id := catalog.ID(subsystem).Subsystem()
		return object{
			"xRoadInstance": "ZZ", "memberClass": "GOV", "memberCode": id.Member.Code, "subsystemCode": id.Code,
			"serviceCode": code, "serviceVersion": "", "status": "OK", "wsdl": subsystem + "/" + link,
		}
	}
	get, unlisted := method(land, "get", "0.wsdl"), method(land, "unlisted", "0.wsdl")
	c.publish("20171201120000", []object{get, unlisted, method(tax, "gone", "0.wsdl"), method(tax, "rate", "0.wsdl"), method(odd, "ping", "0.wsdl")})
	c.publish("20171202120000", []object{method(tax, "rate", "0.wsdl")}) // the others failed
	var nested []object
	for _, s := range latest {
		nested = append(nested, object{
			"xRoadInstance": "ZZ", "memberClass": "GOV", "memberCode": s.Member, "subsystemCode": s.Code, "subsystemStatus": "OK", "methods": s.Methods,
		})
	}
	c.publish("20180401120000", nested)
	latest.subsystem(odd).Methods[0].WSDL = "ZZ/GOV/3/a%20b/0.wsdl"
	api := &latest.subsystem(land).Services[0]
	api.Endpoints = append(slices.Clone(api.Endpoints), snapshots.Endpoint{Verb: "parameters", Path: "/b"})
	c.publish("20200101120000", latest)
	c.publish("20200102120000", nested) // REST is unknown, and not empty
	c.publish("20250101120000", c.collect(today()))
	move(t, c.dir, today, func(t *testing.T, s *apptest.Story, report estonia.Report) {
		wantNotes(t, report)
		wantHistory(s,
			"2017-12-02 10:00:00 removed "+tax+"/gone breaking",
			"2018-04-01 09:00:00 changed "+land+"/get breaking", "2018-04-01 09:00:00 changed "+land+"/unlisted none",
			"2018-04-01 09:00:00 created "+tax+"-2 info",
			"2020-01-01 10:00:00 created "+land+"/map api info", "2020-01-01 10:00:00 created "+land+"/plain info")
		if then := apptest.Get[snapshot](s, "/catalogue-data/ZZ/index_20180401120000.json"); then[0].RESTStatus != snapshots.Error {
			t.Errorf("before REST was asked for: %+v", then[0])
		}
		wantHarvest(s)
		wantFile(s, c.dir, "index.json")
		for link, path := range map[string]string{"ZZ/GOV/3/a%20b/0.wsdl": odd + "/0.wsdl", api.OpenAPI: land + "/map api_0.yaml"} {
			want, err := os.ReadFile(filepath.Join(c.dir, path))
			if got := s.Do("GET", "/catalogue-data/ZZ/"+link, ""); err != nil || got.Body != string(want) {
				t.Errorf("%s gives %d, %v", link, got.Status, err)
			}
		}
	})
}

func TestWhatTheCollectorReplacedIsNoChange(t *testing.T) {
	t.Parallel()
	at := func(clock, build string) *simulator.Ecosystem {
		e := ecosystem()
		notes := "Current time: 2020-03-23 " + clock + " EET, Genereerimise aeg: 23.03.2020 " + clock
		body := simulator.WSDL("urn:land", simulator.Operation{Name: "get", Title: "Build " + build, Notes: notes})
		e.Service(land + "/get").Description = body
		latin := simulator.WSDL("urn:tax", simulator.Operation{Name: "rate", Title: "Määr"})
		e.Service(tax + "/rate").Description = bytes.ReplaceAll(bytes.Replace(latin, []byte("UTF-8"), []byte("ISO-8859-1"), 1), []byte("ä"), []byte{0xe4})
		return e
	}
	c := newCollector(t)
	c.publish("20190101120000", c.collect(at("10:00:00", "1")))
	c.replace = strings.NewReplacer("Current time: 2020-03-23 11:25:26", "CURRENT_TIME_DELETED", "23.03.2020 11:25:26", "DELETED", "Build 2<", "Build $<")
	c.publish("20190401120000", c.collect(at("11:25:26", "2")))
	c.write(land+"/7.wsdl", []byte("no snapshot links to this"))
	c.write("config.yaml", []byte("server_url: ss.invalid\nwsdl_replaces:\n  - ['(>Build) \\d+<', '\\1 $<']"))
	translation, err := estonia.Translate(filepath.Join(c.dir, "config.yaml"), "", "")
	must(t, err)
	today := func() *simulator.Ecosystem { return at("23:59:59", "3") }
	move(t, c.dir, today, func(t *testing.T, s *apptest.Story, _ estonia.Report) {
		wantHistory(s)
		wantHarvest(s)
		wantHarvest(s)
		for name, want := range map[string]string{"0.wsdl": "10:00:00", "1.wsdl": "CURRENT_TIME_DELETED", "7.wsdl": "no snapshot"} {
			if got := s.Do("GET", "/catalogue-data/ZZ/"+land+"/"+name, ""); !strings.Contains(got.Body, want) {
				t.Errorf("%s is %d %s", name, got.Status, got.Body)
			}
		}
		// A redaction takes every file of that meaning.
		r, err := s.Store.Record(testdb.Admin(t), land+"/get")
		must(t, err)
		apptest.Decode[struct{}](s, s.Admin("POST", "/admin/redactions", `{"description":"`+string(r.Description)+`","reason":"test"}`))
		if got := s.Do("GET", "/catalogue-data/ZZ/"+land+"/1.wsdl", ""); got.Status != 404 {
			t.Errorf("after a redaction: %d", got.Status)
		}
	}, translation.Settings.Noise...)
}

func TestMissingAndReusedFilesArePassedOver(t *testing.T) {
	t.Parallel()
	today := func() *simulator.Ecosystem {
		e := ecosystem()
		e.Service(land + "/map api").Description = openAPI("/b")
		e.Service(land + "/get").Description = wsdl("get unlisted", "id", "year")
		return e
	}
	c, e := newCollector(t), ecosystem()
	c.publish("20200101120000", c.collect(e))
	e.Service(land + "/get").Description = wsdl("get unlisted", "id")
	second := c.collect(e)
	second.subsystem(tax).Methods[0].WSDL = tax + "/../../../../../outside.wsdl"
	c.publish("20200102120000", second)
	must(t, os.Remove(filepath.Join(c.dir, land, "1.wsdl")))
	c.numbers[land+"/map api_"] = 0 // the cleanup has deleted the file with an escaped name
	c.publish("20200103120000", c.collect(today()))
	move(t, c.dir, today, func(t *testing.T, s *apptest.Story, report estonia.Report) {
		wantNotes(t, report, "missing_file "+land+"/get", "missing_file "+tax+"/rate", "reused_file "+land+"/map api")
		wantHistory(s,
			"2020-01-03 10:00:00 changed "+land+"/get breaking", "2020-01-03 10:00:00 changed "+land+"/map api info",
			"2020-01-03 10:00:00 changed "+land+"/unlisted none")
		wantHarvest(s)
	})
}

func TestTheHourThatAutumnRepeats(t *testing.T) {
	t.Parallel()
	c, e := newCollector(t), ecosystem()
	c.publish("20201025023000", c.collect(e))
	c.publish("20201025033020", c.collect(e))
	e.Remove(tax + "/rate")
	c.publish("20201025033010", c.collect(e)) // an hour later
	c.publish("20211031033000", c.collect(e))
	// A year later there is only the file's own time to go by.
	e.Remove(land + "/plain")
	c.publish("20211031034500", c.collect(e))
	written := time.Date(2021, 10, 31, 1, 45, 0, 0, time.UTC)
	must(t, os.Chtimes(filepath.Join(c.dir, "index_20211031034500.json"), written, written))
	move(t, c.dir, ecosystem, func(t *testing.T, s *apptest.Story, _ estonia.Report) {
		wantHistory(s, "2020-10-25 01:30:10 removed "+tax+"/rate breaking", "2021-10-31 01:45:00 removed "+land+"/plain breaking")
		for _, report := range apptest.Get[[]snapshots.Report](s, "/catalogue-data/ZZ/history.json") {
			wantFile(s, c.dir, report.Path)
		}
	})
}

func TestAFailedImportLeavesTheDatabaseEmpty(t *testing.T) {
	c := newCollector(t)
	c.publish("20200101120000", c.collect(ecosystem()))
	c.publish("20200102120000", c.collect(ecosystem()))
	apptest.Each(t, nil, func(t *testing.T, s *apptest.Story) {
		source, err := estonia.Open(c.dir)
		must(t, err)
		defer source.Close()
		ctx, interrupt := context.WithCancel(testdb.Admin(t))
		options := importer.Options{Zone: tallinn, Reader: reader, Progress: func(string, int, int) { interrupt() }}
		_, err = estonia.Import(ctx, source, s.Store, options)
		records, _ := s.Store.Records(testdb.Admin(t), queries.Query{})
		if !errors.Is(err, context.Canceled) || len(records) > 0 {
			t.Fatalf("%v, leaving %d records", err, len(records))
		}
		_, err = estonia.Import(testdb.Admin(t), source, s.Store, options)
		must(t, err)
		if _, err = estonia.Import(testdb.Admin(t), source, s.Store, options); err == nil || !strings.Contains(err.Error(), "not empty") {
			t.Errorf("a second import gives %v", err)
		}
	})
}
