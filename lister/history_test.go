package lister_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/history"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// presentRoutes read the present or a short window. The words in capitals are filled in.
var presentRoutes = strings.Fields(`
	/v1/members /v1/subsystems /v1/services /v1/services?type=REST /v1/servers /v1/services?under=MEMBER /v1/services?at=DAY7
	/v1/members/MEMBER /v1/services/SERVICE /v1/services/SERVICE?at=DAY200 /v1/findings/SERVICE /v1/history/SERVICE?limit=3
	/v1/changes?since=DAY7 /v1/changes?since=DAY7&under=MEMBER /v1/changes?since=DAY7&breaking=true /v1/changes?since=DAY7&kind=member
	/v1/changes.atom /v1/changes.atom?under=MEMBER&limit=10 /v1/status /v1/search?q=parcel /v1/reports/organizations /metrics
	/v1/statistics /v1/statistics?from=DAY1&to=DAY1 /v1/statistics?from=DAY200&to=DAY200 /v1/statistics?under=MEMBER
	/v1/compare?from=DAY7 /v1/compare?from=DAY200&to=DAY193 /v1/compare?from=DAY7&under=MEMBER
	/v1/backstage.yaml /v1/dcat.jsonld /.well-known/api-catalog
	/Consumer/ListMembers?startDateTime=2011-01-01&endDateTime=2111-01-01 /Consumer/ListMembers?startDateTime=DAY1&endDateTime=2111-01-01
	/api/heartbeat /api/getServiceStatistics?startDate=DAY7 /api/getDistinctServiceStatistics /api/getListOfServices /api/listDescriptors
	/ /members /members/MEMBER /subsystems/SUBSYSTEM /services /services/SERVICE /changes /changes?under=MEMBER /status`)

// BenchmarkHistory reads one present catalogue after 300 days and after ten years, which is ten times the entries. It fails if
// a route takes over 2.5 times as long. A reply that grows, as by listing removed services, may take longer by as much.
func BenchmarkHistory(b *testing.B) {
	for name, database := range map[string]func(testing.TB) string{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		b.Run(name, func(b *testing.B) {
			compareHistories(b, history.National(b, database(b), 300), history.National(b, database(b), 3650))
		})
	}
}

func compareHistories(b *testing.B, young, old *apptest.Story) {
	fill := routeValues(young)
	worst := 0.0
	for _, route := range presentRoutes {
		before, beforeSize := quickest(young, fill.Replace(route))
		after, afterSize := quickest(old, fill.Replace(route))
		growth := max(float64(afterSize)/float64(beforeSize), 1)
		ratio := after.Seconds() / before.Seconds() / growth
		worst = max(worst, ratio)
		fmt.Printf("%7.1f ms %7.1f ms  reply × %.1f  ratio %.1f  %s\n", before.Seconds()*1000, after.Seconds()*1000, growth, ratio, route)
		if ratio > 2.5 {
			b.Errorf("%s takes %.1f times as long", route, ratio)
		}
	}
	b.ReportMetric(worst, "worst-ratio")
	b.ReportMetric(0, "ns/op")
}

// routeValues picks a described service of the member that has the most.
func routeValues(s *apptest.Story) *strings.Replacer {
	services, err := s.Store.Records(testdb.Admin(s.T), queries.Query{Kind: catalog.KindService, Type: catalog.SOAP})
	s.Must(err)
	counts := map[catalog.MemberID]int{}
	for _, r := range services {
		counts[r.ID.Member()]++
	}
	service := slices.MaxFunc(services, func(a, b catalog.Record) int { return counts[a.ID.Member()] - counts[b.ID.Member()] }).ID
	values := []string{"SERVICE", string(service), "SUBSYSTEM", string(service.Parent()), "MEMBER", string(service.Member().ID())}
	for _, days := range []int{200, 193, 7, 1} {
		values = append(values, fmt.Sprint("DAY", days), s.Store.Now().AddDate(0, 0, -days).Format(time.DateOnly))
	}
	return strings.NewReplacer(values...)
}

// quickest gives the least time of several requests. Each has a cookie of its own, so that none gets a kept reply.
func quickest(s *apptest.Story, path string) (least time.Duration, size int) {
	least = time.Hour
	for i, began := 0, time.Now(); i < 3 || i < 15 && time.Since(began) < 200*time.Millisecond; i++ {
		start := time.Now()
		reply := s.Do(http.MethodGet, path, "", "Cookie", "anew="+rand.Text())
		least = min(least, time.Since(start))
		size = len(reply.Body)
		if reply.Status != http.StatusOK {
			s.T.Fatalf("%s: status %d: %s", path, reply.Status, reply.Body)
		}
	}
	return least, size
}
