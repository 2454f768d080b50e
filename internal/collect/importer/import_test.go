package importer_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/olddb"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func tryImport(ctx context.Context, s *apptest.Story, old *olddb.DB, changes ...func(*importer.Options)) (importer.Report, error) {
	zone, err := time.LoadLocation("Europe/Helsinki")
	s.Must(err)
	reader, err := description.NewReader(200, nil)
	s.Must(err)
	options := importer.Options{Zone: zone, Reader: reader}
	for _, change := range changes {
		change(&options)
	}
	source, err := importer.Open(ctx, old.URL)
	s.Must(err)
	defer source.Close()
	return importer.Import(ctx, source, s.Store, options)
}

// imported tells a story on both databases, each after an import of old.
func imported(t *testing.T, old *olddb.DB, ecosystem func() *simulator.Ecosystem, tell func(*testing.T, *apptest.Story, importer.Report)) {
	testdb.Each(t, func(t *testing.T, db string) {
		s := apptest.New(t, db, simulator.New(ecosystem()))
		report, err := tryImport(testdb.Admin(t), s, old)
		s.Must(err)
		tell(t, s, report)
	})
}

func nobody() *simulator.Ecosystem { return simulator.Build() }

func record(s *apptest.Story, id catalog.ID) catalog.Record {
	s.T.Helper()
	r, err := s.Store.Record(testdb.Admin(s.T), id)
	s.Must(err)
	return r
}

func wantNotes(t *testing.T, report importer.Report, notes ...string) {
	t.Helper()
	for _, want := range notes {
		if !slices.ContainsFunc(report.Notes, func(n importer.Note) bool { return strings.TrimSpace(fmt.Sprint(n.Case, " ", n.ID)) == want }) {
			t.Errorf("no note %q in\n%v", want, report)
		}
	}
}

// oldStamps gives the stamps of the rows below id 100, which are the scripts' own.
func oldStamps(t *testing.T, old *olddb.DB) map[catalog.ID]catalog.Stamps {
	const member, subsystem = "concat_ws('/', x_road_instance, member_class, member_code", " member m JOIN subsystem u ON u.member_id = m.id"
	rows, _ := old.Conn.Query(testdb.Admin(t), `SELECT `+member+`), created, changed, fetched, removed FROM member WHERE id < 100
		UNION ALL SELECT `+member+`, subsystem_code), u.created, u.changed, u.fetched, u.removed FROM`+subsystem+` WHERE u.id < 100
		UNION ALL SELECT `+member+`, subsystem_code, concat_ws(':', service_code, service_version)), s.created, s.changed, s.fetched, s.removed
		FROM`+subsystem+` JOIN service s ON s.subsystem_id = u.id WHERE s.id < 100`)
	var (
		id      catalog.ID
		stamps  catalog.Stamps
		removed *time.Time
	)
	all := map[catalog.ID]catalog.Stamps{}
	_, err := pgx.ForEachRow(rows, []any{&id, &stamps.Created, &stamps.Changed, &stamps.Fetched, &removed}, func() error {
		if stamps.Removed = (time.Time{}); removed != nil {
			stamps.Removed = *removed
		}
		all[id] = stamps
		return nil
	})
	must(t, err)
	return all
}

const (
	long = "'2015-01-01Z', '2015-01-01Z', '2015-01-01Z'"
	// oddities adds to the scripts' rows what years of collecting leave.
	oddities = `
INSERT INTO member VALUES (20, 'dev-cs', 'COM', '0042', 'Zeros', '2019-10-27 03:30:00.123456+02', '2019-10-27 03:10:00.000001+03', '2999-01-01Z', NULL);
INSERT INTO member VALUES (101, 'dev-cs', 'COM', ' ', 'No code', ` + long + `, NULL);
INSERT INTO subsystem (id, member_id, subsystem_code, created, changed, fetched) VALUES (20, 20, 'land', ` + long + `), (101, 101, 'lost', ` + long + `);
INSERT INTO service (id, subsystem_id, service_code, service_version, created, changed, fetched, removed) VALUES
	(20, 20, 'twice', NULL, '2020-01-01Z', '2020-01-01Z', '2021-01-01Z', NULL),
	(101, 20, 'twice', NULL, '2020-01-01Z', '2022-01-01Z', '2022-01-01Z', '2022-01-01Z'), (102, 20, 'twice', '', ` + long + `, NULL),
	(23, 20, 'decimal', '1.10', '2023-01-01Z', '2023-01-01Z', '2023-01-01Z', NULL),
	(21, 20, 'empty', NULL, ` + long + `, NULL), (22, 20, 'flapped', NULL, '2020-01-01Z', '2022-02-02Z', '2022-02-02Z', '2022-02-02Z');
INSERT INTO wsdl (id, service_id, external_id, data, created, changed, fetched) VALUES
	(101, 20, 'the current one', '<current/>', '2020-01-01Z', '2020-06-01 12:00:00.654321Z', '2021-01-01Z'),
	(102, 102, 'the other one', '<other/>', ` + long + `), (103, 21, 'once SOAP', '<once/>', ` + long + `);
INSERT INTO open_api (id, service_id, external_id, data, created, changed, fetched) VALUES (101, 21, 'no text yet', '', '2016-01-01Z', '2017-01-01Z', '2018-01-01Z');
INSERT INTO endpoint (id, service_id, method, path, created, changed, fetched, removed) VALUES
	(101, 21, 'GET', '/a', ` + long + `, NULL), (102, 21, 'GET', '/a', ` + long + `, NULL), (103, 21, 'GET', '/gone', ` + long + `, '2015-01-01Z');
INSERT INTO error_log (id, message, code, created, x_road_instance, member_class, member_code, subsystem_code, service_code, service_version) VALUES
	(7001, 'Fetch of SOAP services failed: down', '500', '2022-02-01 23:59:59.5Z', 'dev-cs', 'COM', '0042', 'land', '', NULL);
ALTER TABLE member ADD is_provider boolean`
)

func TestBothProfilesKeepTheirStampsAndIDs(t *testing.T) {
	for _, profile := range []string{"default", "fi"} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			old := olddb.New(t, apptest.Samples(t), profile)
			old.Fill("data.sql")
			old.Exec(oddities)
			want := oldStamps(t, old)
			imported(t, old, nobody, func(t *testing.T, s *apptest.Story, report importer.Report) {
				records, err := s.Store.Records(testdb.Admin(t), queries.Query{Under: "dev-cs", Removed: true})
				s.Must(err)
				got := map[catalog.ID]catalog.Stamps{}
				for _, r := range records {
					got[r.ID] = r.Stamps
				}
				if diff := cmp.Diff(want, got); diff != "" || report.Profile != profile {
					t.Errorf("profile %s: %s", report.Profile, diff)
				}
				const land = "dev-cs/COM/0042/land"
				if r := record(s, land+"/twice"); r.Description != catalog.DigestOf([]byte("<current/>")) || r.DescriptionChanged.Nanosecond() != 654321000 {
					t.Errorf("the merged service is %+v", r)
				}
				if diff := cmp.Diff(catalog.Service{Type: catalog.OpenAPI, Endpoints: []catalog.Endpoint{{Method: "GET", Path: "/a"}}}, record(s, land+"/empty").Service); diff != "" {
					t.Error(diff)
				}
				wantNotes(t, report, "skipped", "odd_stamps dev-cs/COM/0042", "merged_records "+land+"/twice", "merged_descriptions "+land+"/twice",
					"invalid_description "+land+"/twice", "empty_description "+land+"/empty", "several_kinds "+land+"/empty",
					"merged_endpoints "+land+"/empty", "doubtful_removal "+land+"/flapped", "decimal_version "+land+"/decimal:1.10")
				then, err := s.Store.Records(testdb.Admin(t), queries.Query{Under: land, Kind: catalog.KindService, At: time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)})
				if s.Must(err); len(then) != 3 {
					t.Errorf("services in 2021 = %d, want 3, one of them since removed", len(then))
				}
				wantOldAnswers(t, s)
			})
		})
	}
}

// wantOldAnswers asks as X-Road Catalog's clients do.
func wantOldAnswers(t *testing.T, s *apptest.Story) {
	const members = "/Consumer/ListMembers?startDateTime="
	for path, wants := range map[string][]string{
		members + "2020-06-01T12:00:00&endDateTime=2020-06-01T12:00:01": {
			`"memberCode":"0042"`, `"externalId":"the current one"`, `"externalId":"no text yet"`, `"changed":"2020-06-01T12:00:00`, `"created":"2019-10-27T01:30:00`,
		},
		members + "2019-10-27T00:10:00&endDateTime=2019-10-27T00:10:01": {`"memberCode":"0042"`}, // changed before it was created
		"/Consumer/GetWsdl?externalId=the+current+one":                  {"current/"},
		"/Consumer/GetWsdl?externalId=the+other+one":                    {"current/"},
		"/Consumer/GetWsdl?externalId=once+SOAP":                        {"once/"},
		"/Consumer/GetWsdl?externalId=3001":                             {"removed-service_7-1-4-removed-wsdl"},
		"/Consumer/GetOpenAPI?externalId=3004":                          {"openapi"},
		"/Consumer/GetOpenAPI?externalId=no+text+yet":                   {"openapi"},
		"/api/listErrors/dev-cs/COM/0042?startDate=2022-02-01&endDate=2022-02-02": {
			`"id":7001`, `"Fetch of SOAP services failed: down"`, `"created":"2022-02-01T23:59:59.5"`, `"serviceCode":""`, `"serviceVersion":null`, `"xroadInstance":"dev-cs"`,
		},
	} {
		reply := s.Do("GET", path, "")
		for _, want := range wants {
			if reply.Status != 200 || !strings.Contains(reply.Body, want) {
				t.Errorf("%s lacks %s: %d %s", path, want, reply.Status, reply.Body)
			}
		}
	}
	since := members + "2024-01-01&endDateTime=" + time.Now().AddDate(0, 0, 2).Format(time.DateOnly)
	if reply := s.Do("GET", since, ""); reply.Status != 200 || strings.Contains(reply.Body, "memberCode") {
		t.Errorf("the import shows as a change: %d %s", reply.Status, reply.Body)
	}
}

func TestOrganisationsAndCompaniesKeepTheirTrees(t *testing.T) {
	t.Parallel()
	old := olddb.New(t, apptest.Samples(t), "fi")
	old.Fill("data.sql")
	old.Exec(`INSERT INTO company (id, business_id, name, registration_date, created, changed, fetched) VALUES (101, '1710128-9', 'Former Oy', '2001-06-11 00:00+03', ` + long + `);
		INSERT INTO organization (id, organization_type, publishing_status, business_code, guid, created, changed, fetched) VALUES (101, 'State', 'Published', '0123456-9', 'TWIN', ` + long + `);
		INSERT INTO email (id, organization_id, language, description, value, created, changed, fetched) VALUES (101, 1, 'fi', '', 'gone@example.org', ` + long + `);
		UPDATE business_address SET care_of = 'A Person'`)
	imported(t, old, nobody, func(t *testing.T, s *apptest.Story, report importer.Report) {
		company := record(s, "ytj:1710128-9")
		d := company.Details.YTJ
		if company.Name != "Gofore Oyj" || len(d.Earlier) != 1 || d.Earlier[0].Name != "Former Oy" || d.Earlier[0].Company.Registered != "2001-06-11" ||
			company.Source != (catalog.Source{Call: "ytj", Subject: "1710128-9"}) || company.Changed.Nanosecond() != 484e6 {
			t.Errorf("company = %+v, %+v", company, d)
		}
		if a := d.Addresses[0]; a.Registered != "2016-07-12" || a.CareOf != "" || a.Imported.Changed.Nanosecond() != 540e6 {
			t.Errorf("address = %+v", a)
		}
		for i, n := range []int{len(d.Names), len(d.AuxiliaryNames), len(d.Forms), len(d.BusinessLines), len(d.Liquidations),
			len(d.Contacts), len(d.RegisteredEntries), len(d.Languages), len(d.RegisteredOffices), len(d.IDChanges)} {
			if n != 1 {
				t.Errorf("list %d of the company has %d rows, want 1", i, n)
			}
		}
		ptv := record(s, "ptv:abcdef123456")
		if a := ptv.Details.PTV.Addresses[0]; ptv.Name != "Vaasan kaupunki" || a.Street.Names[0].Value != "Motellikuja" || a.Street.Municipality.Names[0].Value != "Nivala" ||
			len(a.Box.Names)+len(a.Box.PostOffices)+len(a.Box.AdditionalInformation)+len(a.Box.Municipality.Names) != 4 {
			t.Errorf("organisation = %+v", ptv)
		}
		wantNotes(t, report, "shared_code ptv:twin", "stale_rows ptv:abcdef123456", "care_of ytj:1710128-9", "merged_records ytj:1710128-9")
	})
}

func TestAnInterruptedImportLeavesNothing(t *testing.T) {
	t.Parallel()
	old := olddb.New(t, apptest.Samples(t), "default")
	old.Fill("data.sql")
	// An early release, whose last run could not read the client list.
	old.Exec("DROP TABLE rest, endpoint; ALTER TABLE error_log DROP server_code; UPDATE member SET removed = '2020-01-01Z'")
	testdb.Each(t, func(t *testing.T, db string) {
		s := apptest.New(t, db, simulator.New(nobody()))
		ctx, interrupt := context.WithCancel(testdb.Admin(t))
		defer interrupt()
		_, err := tryImport(ctx, s, old, func(o *importer.Options) {
			o.Progress = func(stage string, _, _ int) {
				if stage == "error rows" { // the last
					interrupt()
				}
			}
		})
		if head, _ := s.Store.Head(testdb.Admin(t)); err == nil || !errors.Is(ctx.Err(), context.Canceled) || head.Seq != 0 {
			t.Fatalf("error %v, and %d entries", err, head.Seq)
		}
		report, err := tryImport(testdb.Admin(t), s, old)
		s.Must(err)
		wantNotes(t, report, "all_removed")
	})
}
