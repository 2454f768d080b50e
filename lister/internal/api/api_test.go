package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister/internal/api"
)

var neighbours = []string{"ZZ/GOV/1/land/getParcel:v1", "ZZ/GOV/1-0/tax/getDebt", "ZZ/GOV/10/tax/getDebt"}

func changedIDs(feed api.Feed) (ids []catalog.ID) {
	for _, c := range feed.Changes {
		ids = append(ids, c.ID)
	}
	return ids
}

func TestAFilteredFeedStillAdvances(t *testing.T) {
	apptest.Each(t, neighbours, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		head := apptest.Get[api.Feed](s, "/v1/changes?since=now")
		below := apptest.Get[api.Feed](s, "/v1/changes?under=ZZ/GOV/1")
		want := []catalog.ID{"ZZ/GOV/1", "ZZ/GOV/1/land", "ZZ/GOV/1:ss-GOV-1-land", "ZZ/GOV/1/land/getParcel:v1"}
		if !slices.Equal(changedIDs(below), want) || below.Cursor != head.Cursor || len(head.Changes) > 0 {
			t.Errorf("under one member: %v at %s; the head is %s", changedIDs(below), below.Cursor, head.Cursor)
		}
		if none := apptest.Get[api.Feed](s, "/v1/changes?breaking=true"); none.Changes == nil || len(none.Changes) > 0 || none.Cursor != head.Cursor {
			t.Errorf("with nothing breaking: %+v", none)
		}
		first := apptest.Get[api.Feed](s, "/v1/changes?kind=member&limit=2")
		rest := apptest.Get[api.Feed](s, "/v1/changes?kind=member&limit=2&since="+first.Cursor)
		if len(first.Changes) != 2 || !first.More || len(rest.Changes) != 1 || rest.More {
			t.Errorf("pages: %+v, %+v", first, rest)
		}

		between := s.Store.Now().Add(time.Microsecond).In(time.FixedZone("", 7200)).Format(time.RFC3339Nano)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(neighbours[0]) })
		s.Collect()
		if later := apptest.Get[api.Feed](s, "/v1/changes?breaking=true&since="+url.QueryEscape(between)); !slices.Equal(changedIDs(later), want[3:]) {
			t.Errorf("since %s: %v", between, changedIDs(later))
		}
	})
}

func TestANewClientPagesThroughAListAndFollowsOnWithoutAGap(t *testing.T) {
	apptest.Each(t, neighbours, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		page := apptest.Get[api.Records](s, "/v1/members?limit=2")
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/GOV/1").Name = "Renamed meanwhile" })
		s.Collect()
		last := apptest.Get[api.Records](s, "/v1/members?limit=2&after="+page.Next)
		if len(last.Items) != 1 || last.Next != "" {
			t.Errorf("the last page: %+v", last)
		}
		if feed := apptest.Get[api.Feed](s, "/v1/changes?since="+last.Cursor); !slices.Equal(changedIDs(feed), []catalog.ID{"ZZ/GOV/1"}) {
			t.Errorf("after the list: %v", changedIDs(feed))
		}
	})
}

func TestALongPollSeesAnotherProcessAndSleepsThroughWhatItDoesNotWant(t *testing.T) {
	apptest.Each(t, neighbours, func(t *testing.T, collector *apptest.Story) {
		collector.Collect()
		lister := apptest.New(t, collector.DB, simulator.New(simulator.Build()))
		cursor := apptest.Get[api.Feed](lister, "/v1/changes?since=now&wait=1ms").Cursor
		woken := make(chan api.Feed)
		go func() { woken <- apptest.Get[api.Feed](lister, "/v1/changes?kind=service&wait=5m&since="+cursor) }()
		collector.Sim.Edit(func(e *simulator.Ecosystem) { e.Member("ZZ/GOV/1").Name = "Renamed" })
		collector.Collect()
		collector.Sim.Edit(func(e *simulator.Ecosystem) { e.Add("ZZ/GOV/1/land/getOwner") })
		collector.Collect()
		if got := changedIDs(<-woken); !slices.Equal(got, []catalog.ID{"ZZ/GOV/1/land/getOwner"}) {
			t.Errorf("woken by %v", got)
		}
	})
}

func TestBadRequestsGetProblemDocuments(t *testing.T) {
	apptest.Each(t, neighbours, func(t *testing.T, s *apptest.Story) {
		other := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build(neighbours...)))
		empty := apptest.Get[api.Feed](other, "/v1/changes").Cursor
		other.Collect()
		s.Collect()
		for path, status := range map[string]int{
			"/v1/changes?since=" + empty: 410, "/v1/changes?since=" + apptest.Get[api.Feed](other, "/v1/changes").Cursor: 410,
			"/v1/changes?since=999-0000000000000001": 410, "/v1/changes?since=12": 422, "/v1/changes?since=%00": 422,
			"/v1/changes?limit=0": 422, "/v1/changes?limit=1001": 422, "/v1/changes?wait=30": 422, "/v1/changes?wait=1h": 422,
			"/v1/changes?kind=planet": 422, "/v1/changes?under=ZZ//": 422, "/v1/changes?breaking=maybe": 422, "/v1/changes?snice=now": 422,
			"/v1/changes?since=%zz": 400, "/v1/changes?kind=member&kind=server": 400, "/v1/changes?wait=1s&since=now": 429,
			"/v1/members?after=junk": 422, "/v1/members?at=yesterday": 422, "/v1/members/%FF": 422, "/v1/runs?after=x": 422,
			"/v1/members/ZZ/GOV/404": 404, "/v1/members/ZZ/GOV/1/land": 404, "/v1/planets": 404,
			"/v1/descriptions/junk": 422, "/v1/descriptions/" + strings.Repeat("0", 64): 404,
		} {
			if r := s.Do(http.MethodGet, path, ""); r.Status != status || r.Header.Get("Content-Type") != "application/problem+json" {
				t.Errorf("%s: %d %s, want %d", path, r.Status, r.Body, status)
			}
		}
		if r := s.Do(http.MethodDelete, "/v1/members", ""); r.Status != http.StatusMethodNotAllowed {
			t.Errorf("DELETE: %d", r.Status)
		}
	}, func(setup *apptest.Setup) { setup.Lister.MaxWaiting = 0 })
}

func TestADescriptionIsADownloadThatABrowserCannotRun(t *testing.T) {
	apptest.Each(t, neighbours, func(t *testing.T, s *apptest.Story) {
		s.Collect()
		path := fmt.Sprint("/v1/descriptions/", apptest.Get[catalog.Record](s, "/v1/services/"+neighbours[0]).Description)
		header := s.Do(http.MethodGet, path, "").Header
		if !strings.Contains(header.Get("Content-Security-Policy"), "sandbox") || !strings.HasPrefix(header.Get("Content-Disposition"), "attachment") ||
			header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("headers: %v", header)
		}
		for _, path := range []string{path, "/v1/services"} {
			zipped := s.Do(http.MethodGet, path, "", "Accept-Encoding", "gzip")
			again := s.Do(http.MethodGet, path, "", "If-None-Match", zipped.Header.Get("ETag"))
			if zipped.Header.Get("Content-Encoding") != "gzip" || again.Status != http.StatusNotModified {
				t.Errorf("%s: %v, then %d", path, zipped.Header, again.Status)
			}
		}
	})
}

func TestTheOpenAPIDocumentIsValid(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Build()))
	doc, err := openapi3.NewLoader().LoadFromData([]byte(s.Do(http.MethodGet, "/v1/openapi.json", "").Body))
	s.Must(err)
	s.Must(doc.Validate(t.Context()))
	if doc.Paths.Find("/v1/services/{id}") == nil {
		t.Errorf("paths: %v", doc.Paths.InMatchingOrder())
	}
}
