package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

type memberRow struct {
	row
	Instance string `json:"x_road_instance"`
	Class    string `json:"member_class"`
	Code     string `json:"member_code"`
	Name     string `json:"name"`
}

type subsystemRow struct {
	row
	Code string `json:"subsystem_code"`
}

type serviceRow struct {
	row
	Code    string `json:"service_code"`
	Version string `json:"service_version"`
}

type endpointRow struct {
	row
	catalog.Endpoint
}

// trailingZero matches a version that loses a digit when it is read as a number.
var trailingZero = regexp.MustCompile(`^(0|[1-9]\d*)\.\d+0$`)

// clients adds members and subsystems, and gives the identifiers of the subsystems' rows.
func (j *job) clients() map[int64]catalog.ID {
	members, subsystems := map[int64]catalog.ID{}, map[int64]catalog.ID{}
	add := func(id catalog.ID, name string, r row) {
		instance, _, _ := strings.Cut(string(id), "/")
		j.add(catalog.Record{ID: id, Name: name, Stamps: r.stamps(), Source: catalog.Source{Call: catalog.ListClients, Subject: catalog.ID(instance)}})
	}
	for _, g := range grouped(j, "member", "", func(r memberRow) catalog.ID {
		return catalog.MemberID{Instance: r.Instance, Class: r.Class, Code: r.Code}.ID()
	}) {
		g.mark(members)
		add(g.id, g.rows[0].Name, g.rows[0].row)
	}
	if count := j.report.Members; count.Active == 0 && count.Removed > 0 {
		last := slices.MaxFunc(j.records, func(a, b catalog.Record) int { return a.Removed.Compare(b.Removed) })
		j.report.note(allRemoved, "", "the last at %s", last.Removed.In(j.Zone))
	}
	for _, g := range grouped(j, "subsystem", "member", func(r subsystemRow) catalog.ID {
		member := members[r.Parent]
		switch {
		case member == "":
			return ""
		case r.Code == "": // which would name the member itself
			return member + "/"
		}
		return catalog.SubsystemID{Member: member.Member(), Code: r.Code}.ID()
	}) {
		g.mark(subsystems)
		add(g.id, "", g.rows[0].row)
	}
	return subsystems
}

func (j *job) services(subsystems map[int64]catalog.ID) {
	groups := grouped(j, "service", "subsystem", func(r serviceRow) catalog.ID {
		if subsystems[r.Parent] == "" {
			return ""
		}
		if strings.TrimSpace(r.Version) == "" {
			r.Version = ""
		}
		return catalog.ServiceID{Subsystem: subsystems[r.Parent].Subsystem(), Code: r.Code, Version: r.Version}.ID()
	})
	services := map[int64]catalog.ID{}
	for _, g := range groups {
		g.mark(services)
	}
	descriptions, endpoints := j.descriptions(services), children[endpointRow](j, "endpoint", "service")
	for _, g := range groups {
		service := g.rows[0]
		r := catalog.Record{ID: g.id, Stamps: service.stamps(), Source: catalog.Source{Call: catalog.ListSOAP, Subject: g.id.Parent()}}
		j.describe(&r, descriptions[g.id])
		if r.Type == catalog.OpenAPI || r.Type == catalog.REST || r.Type == catalog.Unknown && len(endpoints[service.ID]) > 0 {
			r.Source.Call, r.Endpoints = catalog.ListREST, j.endpoints(r, endpoints[service.ID])
		}
		if r.Active() && trailingZero.MatchString(service.Version) {
			j.report.note(decimalVersion, r.ID, "")
		}
		j.add(r)
	}
}

// endpoints gives the active ones. Their stamps are only the time of the last run.
func (j *job) endpoints(service catalog.Record, rows []endpointRow) []catalog.Endpoint {
	inLastRun := false
	for _, r := range rows {
		if r.Active() {
			service.Endpoints = append(service.Endpoints, r.Endpoint)
		}
		inLastRun = inLastRun || r.Removed.After(service.Fetched.Add(-sameRun))
	}
	tidy := service.Tidy().Endpoints
	if repeats := len(service.Endpoints) - len(tidy); repeats > 0 {
		j.report.note(mergedEndpoints, service.ID, "repeats: %d", repeats)
	}
	if len(tidy) == 0 && inLastRun && service.Active() {
		j.report.note(doubtfulEndpoints, service.ID, "")
	}
	return tidy
}
