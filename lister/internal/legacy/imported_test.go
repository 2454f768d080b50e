package legacy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/importer"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/olddb"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestOldIdsStampsAndErrorsSurviveTheFirstHarvest(t *testing.T) {
	t.Parallel()
	const plots = "ZZ/GOV/1/land/plots"
	ecosystem := func() *simulator.Ecosystem {
		e := simulator.Build(find)
		offer(e, plots, catalog.OpenAPI)
		return e
	}
	wsdl := string(ecosystem().Service(find).Body())
	old := olddb.New(t, apptest.Samples(t), "default")
	const stamps, then = "created, changed, fetched", "'2024-01-01Z', '2024-01-01Z', '2024-06-01Z'"
	old.Exec(`INSERT INTO member (id, x_road_instance, member_class, member_code, name, ` + stamps + `) VALUES (1, 'ZZ', 'GOV', '1', 'Member 1', ` + then + `);
		INSERT INTO subsystem (id, member_id, subsystem_code, ` + stamps + `) VALUES (1, 1, 'land', ` + then + `);
		INSERT INTO service (id, subsystem_id, service_code, service_version, ` + stamps + `) VALUES (1, 1, 'find', 'v1', ` + then + `), (2, 1, 'plots', NULL, ` + then + `);
		INSERT INTO open_api (id, service_id, data, external_id, ` + stamps + `) VALUES (1, 2, '', 'no text', ` + then + `);
		INSERT INTO error_log (id, message, code, x_road_instance, member_class, group_code, created) VALUES (412, 'old', '500', 'ZZ', 'GOV', '', '2024-05-01Z')`)
	old.Exec(`INSERT INTO wsdl (id, service_id, data, external_id, `+stamps+`) VALUES
		(1, 1, $1, 'main', '2024-01-02Z', '2024-03-01 01:02:03.456789Z', '2024-06-02Z'), (2, 1, 'stale', 'double', `+then+`)`, wsdl)

	testdb.Each(t, func(t *testing.T, db string) {
		s := apptest.New(t, db, simulator.New(ecosystem()))
		reader, err := description.NewReader(200, nil)
		s.Must(err)
		source, err := importer.Open(testdb.Admin(t), old.URL)
		s.Must(err)
		defer source.Close()
		_, err = importer.Import(testdb.Admin(t), source, s.Store, importer.Options{Zone: time.UTC, Reader: reader})
		s.Must(err)

		const main = `"wsdl":{"externalId":"main","created":"2024-01-02T00:00:00.000Z","changed":"2024-03-01T01:02:03.456Z","fetched":"`
		wantIn(t, get(s, "/Consumer/ListMembers?startDateTime=2024-03-01T01:02:03.456&endDateTime=2024-03-01T01:02:03.456"),
			main+`2024-06-02T00:00:00.000Z"},"created":"2024-01-01T00:00:00.000Z","changed":"2024-01-01T00:00:00.000Z"`, `"openapi":{"externalId":"no text"`)
		const since = "/Consumer/ListMembers?startDateTime=2024-03-02&endDateTime=2111-01-01"
		want(t, get(s, since), 200, `{"memberList":""}`)
		want(t, get(s, "/Consumer/GetOpenAPI?externalId=no+text"), 200, `{"openapi":""}`)
		wantIn(t, get(s, "/api/heartbeat"), `"servicesLastFetched":"2024-06-01T00:00:00","wsdlsLastFetched":"2024-06-02T00:00:00"`)
		want(t, get(s, "/api/listErrors/ZZ/GOV?startDate=2024-05-01&endDate=2024-05-01"), 200, `{"pageNumber":0,"pageSize":100,"numberOfPages":1,"errorLogList":[{"id":412,"message":"old","code":"500",`+
			`"created":"2024-05-01T00:00:00","memberClass":"GOV","memberCode":null,"subsystemCode":null,"groupCode":"","serviceCode":null,"serviceVersion":null,`+
			`"securityCategoryCode":null,"serverCode":null,"xroadInstance":"ZZ"}]}`)

		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404, Under: find})
		s.Collect()
		list := get(s, since)
		if wantIn(t, list, main, `"externalId":"no text","created":"2024-01-01T00:00:00.000Z"`); strings.Contains(list.Body, `"no text","created":"2024-01-01T00:00:00.000Z","changed":"2024`) {
			t.Errorf("the first text is no change: %s", list.Body)
		}
		wantIn(t, get(s, "/Consumer/GetOpenAPI?externalId=no+text"), "paths")
		if textOf(s, soap(s, "GetWsdl", "externalId=double"), "wsdl") != wsdl {
			t.Error("a duplicate's id does not give the latest text")
		}
		wantIn(t, get(s, "/api/listErrors/ZZ/GOV/1?endDate=2111-01-01&startDate=2024-01-01"), `"id":413,`)
		wantIn(t, list, main+`2024-06-02T00:00:00.000Z"}`)
		wantIn(t, get(s, "/api/heartbeat"), `"wsdlsLastFetched":"2024-06-02T00:00:00"`)

		goTo(s, noon(1))
		redact(s, `{"description":%q}`, catalog.DigestOf([]byte(wsdl)))
		wantIn(t, get(s, changedSince(1)), `"wsdl":{"externalId":"main","created":"2024-01-02T00:00:00.000Z","changed":"2031-06-01T`)
		for _, id := range []string{"main", "double"} {
			want(t, get(s, "/Consumer/GetWsdl?externalId="+id), 200, `{"wsdl":""}`)
		}
	})
}
