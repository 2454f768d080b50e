package legacy_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// A ckan plays the API Catalogue's harvester: it asks for what changed since its last harvest,
// fails on any key that it does not know, and updates only what is stamped later than its copy.
type ckan struct {
	*apptest.Story
	since   time.Time
	copy    map[catalog.ID]string
	stamps  map[catalog.ID]time.Time
	matched int
	errors  map[float64]bool
}

type object = map[string]any

func (c *ckan) get(path string) object {
	c.T.Helper()
	return apptest.Decode[object](c.Story, get(c.Story, path, "Accept", "application/json", "X-Road-Client", "ZZ/GOV/1/ckan"))
}

func (c *ckan) strict(value any, required, optional string) object {
	c.T.Helper()
	o := value.(object)
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(key string) bool { return slices.Contains(strings.Fields(optional), key) })
	if !slices.Equal(keys, slices.Sorted(strings.FieldsSeq(required))) {
		c.T.Fatalf("keys %v, want %s", keys, required)
	}
	return o
}

// items reads a list in the adapter's form, and no other.
func (c *ckan) items(list any, item string) []any {
	if list == "" {
		return nil
	}
	inner := c.strict(list, item, "")[item]
	several, isArray := inner.([]any)
	if !isArray {
		return []any{inner}
	}
	if len(several) < 2 {
		c.T.Errorf("an array of %d", len(several))
	}
	return several
}

func (c *ckan) changed(o object) time.Time {
	at, err := time.Parse("2006-01-02T15:04:05.000Z07:00", o["changed"].(string))
	c.Must(err)
	return at
}

const stampKeys = " created changed fetched"

func (c *ckan) harvest() {
	start, since := c.Store.Now(), "2011-01-01"
	if !c.since.IsZero() {
		since = c.since.Format("2006-01-02T15:04:05.999999") // UTC, which it does not say
	}
	list := c.strict(c.get("//Consumer/ListMembers?startDateTime="+since+"&endDateTime="+start.AddDate(0, 0, 1).Format(time.DateOnly)), "memberList", "")
	members := c.items(list["memberList"], "member")
	for _, value := range members {
		m := c.strict(value, "xRoadInstance memberClass memberCode name"+stampKeys, "subsystems removed")
		member := catalog.MemberID{Instance: m["xRoadInstance"].(string), Class: m["memberClass"].(string), Code: m["memberCode"].(string)}
		if m["removed"] != nil {
			maps.DeleteFunc(c.copy, func(id catalog.ID, _ string) bool { return id.Under(member.ID()) })
			continue
		}
		if _, known := c.copy[member.ID()]; !known || !c.changed(m).Before(c.since.Truncate(time.Millisecond)) {
			c.copy[member.ID()] = m["name"].(string)
		}
		for _, value := range c.items(m["subsystems"], "subsystem") {
			s := c.strict(value, "subsystemCode"+stampKeys, "services removed")
			subsystem := catalog.SubsystemID{Member: member, Code: s["subsystemCode"].(string)}
			if c.copy[subsystem.ID()] = ""; s["removed"] != nil {
				delete(c.copy, subsystem.ID())
			}
			for _, value := range c.items(s["services"], "service") {
				c.service(subsystem, c.strict(value, "serviceCode serviceType"+stampKeys, "serviceVersion wsdl openapi removed"))
			}
		}
	}
	c.since, c.matched = start, len(members)
}

func (c *ckan) service(subsystem catalog.SubsystemID, s object) {
	id := catalog.ServiceID{Subsystem: subsystem, Code: s["serviceCode"].(string)}
	unversioned := id.ID()
	if version := s["serviceVersion"]; version == "1" {
		c.T.Error("a whole version came as a string, which makes a second resource")
	} else if version != nil {
		id.Version = fmt.Sprint(version)
	}
	if s["removed"] != nil {
		delete(c.copy, id.ID())
		return
	}
	content, stamp := "", c.changed(s)
	for _, kind := range [][2]string{{"openapi", "GetOpenAPI"}, {"wsdl", "GetWsdl"}} {
		if s[kind[0]] != nil {
			d := c.strict(s[kind[0]], "externalId"+stampKeys, "removed")
			reply := c.get("/rest-adapter-service/Consumer/" + kind[1] + "?externalId=" + url.QueryEscape(d["externalId"].(string)))
			content, stamp = c.strict(reply, kind[0], "")[kind[0]].(string), c.changed(d)
		}
	}
	if s["serviceType"] == "REST" {
		for _, value := range c.strict(c.get("/api/getRest/"+string(unversioned)), "listOfServices", "")["listOfServices"].([]any) {
			entry := c.strict(value, "xroadInstance memberClass memberCode subsystemCode serviceCode serviceVersion endpointList", "")
			for _, endpoint := range entry["endpointList"].([]any) {
				e := c.strict(endpoint, "method path", "")
				content += fmt.Sprint(e["method"], " ", e["path"], "\n")
			}
		}
	}
	if _, known := c.copy[id.ID()]; !known || stamp.After(c.stamps[id.ID()]) {
		c.copy[id.ID()], c.stamps[id.ID()] = content, stamp
	}
}

// daily makes the scheduled calls about the day before.
func (c *ckan) daily(zone *time.Location, member string) {
	now := c.Store.Now().In(zone)
	today, yesterday := now.Format(time.DateOnly), now.AddDate(0, 0, -1).Format(time.DateOnly)
	c.get("/api/heartbeat")
	for page, pages := 0, 1; page < pages; page++ {
		reply := c.get(fmt.Sprintf("/api/listErrors/%s?startDate=%s&endDate=%s&page=%d&limit=1", member, yesterday, today, page))
		pages = int(reply["numberOfPages"].(float64))
		for _, value := range reply["errorLogList"].([]any) {
			row := value.(object)
			if id := row["id"].(float64); c.errors[id] || row["code"] != "500" || !strings.HasPrefix(row["message"].(string), "Fetch of ") {
				c.T.Errorf("a repeated or odd error: %v", row)
			}
			c.errors[row["id"].(float64)] = true
		}
	}
	for route, key := range map[string]string{
		"getListOfServices": "memberData", "getServiceStatistics": "serviceStatisticsList", "getDistinctServiceStatistics": "distinctServiceStatisticsList",
	} {
		if days := c.get("/api/" + route + "?startDate=" + yesterday + "&endDate=" + yesterday)[key].([]any); len(days) != 1 {
			c.T.Errorf("%s gave %d days", route, len(days))
		}
	}
	want(c.T, get(c.Story, "/api/getOrganization/1"), 404, "")
}

func (c *ckan) equal(after string) {
	c.T.Helper()
	records, err := c.Store.Records(testdb.Admin(c.T), queries.Query{})
	c.Must(err)
	catalogue := map[catalog.ID]string{}
	for _, r := range records {
		switch {
		case r.Kind == catalog.KindMember:
			catalogue[r.ID] = r.Name
		case r.Description != "":
			doc, err := c.Store.Description(testdb.Admin(c.T), r.Description)
			c.Must(err)
			if doc.MediaType == "application/yaml" {
				reader, err := description.NewReader(200, nil)
				c.Must(err)
				parsed, err := reader.Read(doc.Body)
				c.Must(err)
				doc.Body = parsed.Root.AppendJSON(nil)
			}
			catalogue[r.ID] = string(doc.Body)
		case r.Kind != catalog.KindServer:
			catalogue[r.ID] = ""
			for _, e := range r.Endpoints {
				catalogue[r.ID] += e.Method + " " + e.Path + "\n"
			}
		}
	}
	if diff := cmp.Diff(catalogue, c.copy); diff != "" {
		c.T.Fatalf("after %s, CKAN's copy differs (-catalogue +copy):\n%s", after, diff)
	}
}

func TestCKANKeepsAnExactCopy(t *testing.T) {
	const (
		find   = "ZZ/GOV/1/land/find:1"
		plots  = "ZZ/GOV/1-2/maps/plots"
		tides  = "ZZ/COM/0042/7/tides"
		berths = "ZZ/COM/9/port/berths:1.10"
	)
	steps := []struct {
		what string
		edit func(*simulator.Ecosystem)
		fail simulator.Rule
	}{
		{what: "additions", edit: func(e *simulator.Ecosystem) { e.Add(berths); e.Member("ZZ/GOV/1").Name = `"Land" & <Sea>` }},
		{what: "a change of an OpenAPI alone", edit: func(e *simulator.Ecosystem) {
			e.Service(plots).Description = simulator.OpenAPI("Plots", simulator.Operation{Name: "list", Notes: "New words."})
		}},
		{what: "a change of endpoints alone", edit: func(e *simulator.Ecosystem) { offer(e, tides, catalog.REST, "/levels/*") }},
		{what: "an outage", edit: func(e *simulator.Ecosystem) { e.Remove(berths) }, fail: simulator.Rule{Fault: simulator.IOError, Under: "ZZ/GOV/1"}},
		{what: "a failing description", fail: simulator.Rule{Fault: simulator.Description404, Under: plots}},
		{what: "a change of type", edit: func(e *simulator.Ecosystem) { offer(e, "ZZ/GOV/3/tax/rate", catalog.OpenAPI) }},
		{what: "removals", edit: func(e *simulator.Ecosystem) { e.Remove("ZZ/COM/0042"); e.Remove("ZZ/GOV/1-2/maps") }},
		{what: "returns", edit: func(e *simulator.Ecosystem) { e.Restore("ZZ/COM/0042"); e.Restore(berths) }},
	}
	for _, name := range []string{"UTC", "Pacific/Kiritimati", "America/Los_Angeles"} {
		t.Run(name, func(t *testing.T) {
			apptest.Each(t, []string{find, "ZZ/GOV/3/tax/rate"}, func(t *testing.T, s *apptest.Story) {
				s.Sim.Edit(func(e *simulator.Ecosystem) {
					offer(e, plots, catalog.OpenAPI)
					offer(e, tides, catalog.REST, "/a", "/b")
				})
				goTo(s, time.Date(2031, 3, 5, 23, 0, 0, 0, time.UTC)) // Los Angeles moves its clocks on the 9th
				c := &ckan{Story: s, copy: map[catalog.ID]string{}, stamps: map[catalog.ID]time.Time{}, errors: map[float64]bool{}}
				s.Collect()
				s.Pass(48 * time.Hour)
				c.harvest()
				c.equal("the first run")
				for _, step := range steps {
					if s.Sim.Heal(); step.edit != nil {
						s.Sim.Edit(step.edit)
					}
					if step.fail.Fault != "" {
						s.Sim.Fail(step.fail)
					}
					s.Collect() // just after the last harvest, where a wrong zone would lose it
					s.Pass(24 * time.Hour)
					c.harvest()
					c.equal(step.what)
					if step.fail.Fault != "" || step.what == "a change of type" {
						c.daily(zone(name), "ZZ/GOV/1")
					}
				}
				s.Collect()
				if c.harvest(); c.matched != 0 || len(c.errors) != 2 {
					t.Errorf("%d members after a run without changes, and %d errors for an outage of two listings", c.matched, len(c.errors))
				}
			}, in(name))
		})
	}
}

func TestCKANFollowsRandomChanges(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, testdb.SQLite(t), simulator.New(simulator.Generate(5, 3)))
	c := &ckan{Story: s, copy: map[catalog.ID]string{}, stamps: map[catalog.ID]time.Time{}}
	rng := rand.New(rand.NewPCG(5, 5))
	for range 8 {
		var what []string
		s.Sim.Edit(func(e *simulator.Ecosystem) { what = []string{e.Mutate(rng), e.Mutate(rng)} })
		s.Collect()
		s.Pass(time.Hour)
		c.harvest()
		c.equal(fmt.Sprint(what))
	}
}
