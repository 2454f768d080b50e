package portal_test

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// reportHas checks rows of a month's CSV, each written without its month.
func reportHas(s *apptest.Story, response apptest.Response, rows ...string) {
	s.T.Helper()
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(response.Body, "\uFEFF"))).ReadAll()
	s.Must(err)
	for _, row := range rows {
		if !slices.ContainsFunc(records, func(record []string) bool { return strings.Join(record[1:], ",") == row }) {
			s.T.Errorf("the report lacks %s:\n%s", row, response.Body)
		}
	}
}

// readReports goes on from twoMonths.
func readReports(r reader) {
	april := r.open("/report").shows("April 2031", "Services 4 -1 from 5", "ZZ/COM/2/bank", "have been given access")
	april.follow("Previous month").shows("March 2031", "Members 3 +3 from 0", "Collecting began on 10 Mar", "No breaking change").
		hides("ZZ/COM/2/bank").hides("Previous month")
	april.hides("Collecting began")
	r.open("/report?month=2031-02").shows("nothing had been collected").hides("No breaking change")
	r.open("/report?month=2031-04&at=2031-04-05").shows("No breaking change", "no run of this month is on record")
	r.open("/report?month=April").answers(http.StatusUnprocessableEntity)
	reportHas(r.Story, r.Admin(http.MethodGet, "/report.csv?month=2031-04", ""),
		"growth,,,services_at_start,5", "growth,,,services_change,-1",
		"breaks,ZZ/GOV/1,Member 1,breaking_changes,3", "breaks,ZZ/GOV/1,Member 1,removals,1",
		"not_collected,,,coverage,complete", "not_collected,ZZ/COM/2/bank,Member 2,services,1", "use,,,coverage,unknown")

	r.Must(r.Store.Expire(testdb.Admin(r.T), time.Date(2031, time.March, 10, 12, 0, 0, 0, time.UTC)))
	reportHas(r.Story, r.Do(http.MethodGet, "/report.csv?month=2031-03", ""),
		"growth,,,coverage,partial", "breaks,,,coverage,partial", "not_collected,,,coverage,partial", "use,,,coverage,withheld")
}
