package legacy_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/redaction"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
	"github.com/xrcat/xrcat/lister"
)

func redact(s *apptest.Story, format string, args ...any) {
	s.T.Helper()
	apptest.Decode[redaction.Act](s, s.Admin(http.MethodPost, "/admin/redactions", fmt.Sprintf(format, args...)))
}

func changedSince(day int) string {
	return fmt.Sprintf("/Consumer/ListMembers?startDateTime=2031-06-%02d&endDateTime=2111-01-01", day)
}

func TestOldClientsHearOfARedactionAndNotOfAnAnnotationOrAFailedFetch(t *testing.T) {
	const plots = "ZZ/GOV/1/land/plots"
	apptest.Each(t, []string{"ZZ/GOV/1/land"}, func(t *testing.T, s *apptest.Story) {
		publish := func(day int, operation string) catalog.Digest {
			body := simulator.OpenAPI(plots, simulator.Operation{Name: operation})
			s.Sim.Edit(func(e *simulator.Ecosystem) {
				offer(e, plots, catalog.OpenAPI)
				e.Service(plots).Description = body
			})
			goTo(s, noon(day))
			s.Collect()
			return catalog.DigestOf(body)
		}
		// The days of the description's three stamps, then of the service's.
		wantDays := func(since int, days string) {
			t.Helper()
			if got := found(get(s, changedSince(since)), `"2031-06-0(\d)T`); !strings.HasPrefix(got, days) {
				t.Errorf("stamps of days %s, want %s first", got, days)
			}
		}
		publish(1, "first")
		secret := publish(2, "secret")
		text := "/Consumer/GetOpenAPI?externalId=" + found(get(s, changedSince(2)), `"externalId":"([^"]*)"`)

		goTo(s, noon(3))
		for _, id := range []catalog.ID{"ZZ/GOV/1/land", plots} {
			_, err := s.Store.Annotate(testdb.Admin(t), id, annotation.Edit{Title: new("Plots")})
			s.Must(err)
		}
		s.Sim.Fail(simulator.Rule{Fault: simulator.Description404, Under: plots})
		s.Collect()
		want(t, get(s, changedSince(3)), 200, `{"memberList":""}`)
		wantDays(2, "1,2,2,1,1,3")
		wantIn(t, get(s, "/api/heartbeat"), `"servicesLastFetched":"2031-06-03T`, `"openapisLastFetched":"2031-06-02T`)
		s.Sim.Heal()

		goTo(s, noon(4))
		redact(s, `{"description":%q}`, secret)
		publish(5, "secret")
		wantDays(4, "1,4,5,1,1,5")
		want(t, get(s, changedSince(5)), 200, `{"memberList":""}`)
		want(t, get(s, text), 200, `{"openapi":""}`)
		publish(6, "clean")
		wantDays(6, "1,6,6,1,1,6")
		wantIn(t, get(s, text), "clean")

		goTo(s, noon(7))
		redact(s, `{"id":"ZZ/GOV/1"}`)
		wantIn(t, get(s, changedSince(7)), `"memberCode":"1","name":""`)
		file := filepath.Join(t.TempDir(), "shared-params.xml")
		s.Must(os.WriteFile(file, []byte(`<c:conf xmlns:c="http://x-road.eu/xsd/xroad.xsd"><instanceIdentifier>ZZ</instanceIdentifier>
			<member id="a"><memberClass><code>GOV</code></memberClass>
			<memberCode>1</memberCode><name>Member 1</name><subsystem id="b"><subsystemCode>land</subsystemCode></subsystem></member></c:conf>`), 0o600))
		wantIn(t, get(s.Beside(func(c *lister.Config) { c.Legacy.SharedParams = file }), "/api/listDescriptors"), `"memberCode":"1","memberName":""`)
	})
}
