package watch_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/watchstate"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestWatchersHearOfAnEndBeforeItComes(t *testing.T) {
	apptest.Each(t, []string{parcel, neighbour, pay}, func(t *testing.T, s *apptest.Story) {
		const rest = `{"openapi":"3.0.0","info":{"title":"Pay","version":"1"},` +
			`"paths":{"/pay":{"get":{"deprecated":false,"responses":{"200":{"description":"OK"}}}}}}`
		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Service(pay).Type, e.Service(pay).Description = catalog.OpenAPI, []byte(rest)
		})
		collect(s, "area", "name")
		bank, hook := register(s, "bank", access.Watch), apptest.NewInbox(t)
		made := bank.watch(`{"ids":[%q,%q],"level":"breaking","webhook":%q}`, parcel, pay, hook.URL)
		_, cursor := bank.feed(made.ID, "now")

		for _, body := range []string{`{"sunset":"soon"}`, `{"sunset":"2031-02-30"}`, `{"successor":"ZZ/GOV/2"}`, `{"successor":"` + parcel + `"}`} {
			if got := s.Admin("PUT", "/admin/annotations/"+parcel, body); got.Status != 422 {
				t.Errorf("%s: %+v", body, got)
			}
		}
		sunset := s.Store.Now().AddDate(0, 0, 20).Format(time.DateOnly)
		s.Admin("PUT", "/admin/annotations/ZZ/GOV/2/land", `{"title":"Land","lifecycle":"active"}`)
		s.Admin("PUT", "/admin/annotations/"+neighbour, `{"lifecycle":"deprecated"}`)
		s.Admin("PUT", "/admin/annotations/ZZ/GOV/2/land", `{"lifecycle":"deprecated","sunset":"`+sunset+`","successor":"`+pay+`"}`)
		told := []string{"subsystem.changed ZZ/GOV/2/land"}
		contains(t, expect(t, hook, told...), sunset)
		if ids, _ := bank.feed(made.ID, cursor); !slices.Equal(ids, []string{"ZZ/GOV/2/land"}) {
			t.Errorf("the feed has %v", ids)
		}
		inherited := `"deprecation":{"lifecycle":"deprecated","sunset":"` + sunset + `","successor":"` + pay + `","from":"ZZ/GOV/2/land"}`
		contains(t, s.Do("GET", "/v1/services/"+parcel, "").Body, inherited)
		contains(t, s.Do("GET", "/v1/services", "").Body, inherited)
		contains(t, s.Do("GET", "/services/"+parcel, "").Body, "Deprecated", "Successor")

		for _, days := range []time.Duration{15, 6} { // to the reminder of a week before, and then to that of the day itself
			s.Pass(days * 24 * time.Hour)
			told = append(told, "sunset.near ZZ/GOV/2/land")
			contains(t, expect(t, hook, told...), sunset, pay)
		}

		s.Sim.Edit(func(e *simulator.Ecosystem) {
			e.Service(pay).Description = bytes.Replace([]byte(rest), []byte("false"), []byte("true"), 1)
		})
		s.Collect()
		expect(t, hook, append(told, "service.changed "+pay)...)
		contains(t, s.Do("GET", "/v1/services/"+pay, "").Body, `"deprecation":{"operations":["GET /pay"]}`)
	}, delivering)
}

func TestABreakInTestWarnsThoseWhoWatchProduction(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		const inTest = "YY/GOV/2/land/getParcel:v1"
		test := simulator.Build(inTest, "YY"+neighbour[2:])
		s := apptest.New(t, db, simulator.New(simulator.Build(parcel, neighbour), test), delivering, func(setup *apptest.Setup) {
			setup.Collector.Harvest.Instances = []catalog.ID{"ZZ", "YY"}
			setup.Lister.Previews = watchstate.Previews{{Test: "YY", Production: "ZZ"}}
		})
		describe(test, "YY", "area owner", "name born")
		collect(s, "area owner", "name born")
		bank, hook := register(s, "bank", access.Watch), apptest.NewInbox(t)
		made := bank.watch(`{"ids":[%q],"webhook":%q}`, parcel, hook.URL)
		warned := func() bool {
			return strings.Contains(s.Do("GET", "/services/"+parcel, "").Body, "not yet in production")
		}

		s.Sim.Edit(func(*simulator.Ecosystem) { describe(test, "YY", "area owner", "name") })
		s.Collect()
		if warned() {
			t.Error("the page warns of a neighbour's break")
		}
		s.Sim.Edit(func(*simulator.Ecosystem) { describe(test, "YY", "area", "name") })
		s.Collect()
		contains(t, expect(t, hook, "service.preview "+inTest), `"production":"`+parcel, "not yet in production", "owner")
		contains(t, s.Do("GET", strings.TrimPrefix(made.Feed, site), "").Body, "not yet in production")
		contains(t, s.Do("GET", "/v1/services/"+parcel, "").Body, `"coming_breaks":[{"test":"`+inTest)
		collect(s, "area owner price", "name born")
		if !warned() {
			t.Error("the page does not warn while production lacks the break")
		}

		collect(s, "area", "name born")
		expect(t, hook, "service.preview "+inTest, "service.changed "+parcel, "service.changed "+parcel)
		if warned() {
			t.Error("the page warns though the two agree")
		}
	})
}

func TestProvidersAndAdministratorsHearOfTroubleWithCollecting(t *testing.T) {
	apptest.Each(t, []string{parcel, neighbour, pay}, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		provider, ops := apptest.NewInbox(t), apptest.NewInbox(t)
		register(s, "land", access.Watch).watch(`{"under":["ZZ/GOV/2"],"level":"breaking","alerts":["failures"],"webhook":%q}`, provider.URL)
		client{s, apptest.AdminToken}.watch(`{"alerts":["stale","holds"],"webhook":%q}`, ops.URL)

		s.Sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/GOV/2"})
		s.Collect()
		contains(t, expect(t, provider, "collection.failing ZZ/GOV/2/land"), `"cause":`)
		s.Collect() // a failure that lasts is told once
		s.Sim.Heal()
		s.Pass(31 * time.Hour)
		contains(t, ops.Await(1)[0], `"catalog.stale"`)
		s.Collect()
		expect(t, provider, "collection.failing ZZ/GOV/2/land", "collection.recovered ZZ/GOV/2/land")
		contains(t, ops.Await(2)[1], `"catalog.fresh"`)

		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Members = nil })
		s.Collect()
		contains(t, ops.Await(3)[2], `"removal.held"`, site+"/manage/holds")
	}, delivering)
}
