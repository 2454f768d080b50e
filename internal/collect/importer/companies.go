package importer

import (
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/details"
	"github.com/xrcat/xrcat/internal/source/registry"
)

type companyRow struct {
	row
	BusinessID string    `json:"business_id"`
	Form       string    `json:"company_form"`
	DetailsURI string    `json:"details_uri"`
	Name       string    `json:"name"`
	Registered time.Time `json:"registration_date"`
}

// A fact is what the rows below a company share.
type fact struct {
	row
	Source     int64     `json:"source"`
	Version    int64     `json:"version"`
	Language   string    `json:"language"`
	Registered time.Time `json:"registration_date"`
	Ended      time.Time `json:"end_date"`
}

type nameRow struct {
	fact
	Name     string `json:"name"`
	Ordering int64  `json:"ordering"`
	Type     int64  `json:"type"`
}

type addressRow struct {
	fact
	Type     int64  `json:"type"`
	CareOf   string `json:"care_of"`
	Street   string `json:"street"`
	PostCode string `json:"post_code"`
	City     string `json:"city"`
	Country  string `json:"country"`
}

type contactRow struct {
	fact
	Type  string `json:"type"`
	Value string `json:"value"`
}

type entryRow struct {
	fact
	Description string `json:"description"`
	Status      int64  `json:"status"`
	Register    int64  `json:"register"`
	Authority   int64  `json:"authority"`
}

type idChangeRow struct {
	fact
	Description string `json:"description"`
	Reason      string `json:"reason"`
	ChangeDate  string `json:"change_date"`
	Change      string `json:"change"`
	OldID       string `json:"old_business_id"`
	NewID       string `json:"new_business_id"`
}

// A register holds the tables below the companies.
type register struct {
	names     map[string]map[int64][]nameRow
	addresses map[int64][]addressRow
	contacts  map[int64][]contactRow
	entries   map[int64][]entryRow
	idChanges map[int64][]idChangeRow
}

func (j *job) companies() {
	const parent = "company"
	tables := register{
		map[string]map[int64][]nameRow{}, children[addressRow](j, "business_address", parent), children[contactRow](j, "contact_detail", parent),
		children[entryRow](j, "registered_entry", parent), children[idChangeRow](j, "business_id_change", parent),
	}
	for _, table := range []string{"business_name", "business_auxiliary_name", "business_line", "registered_office", "company_form", "liquidation", "language"} {
		tables.names[table] = children[nameRow](j, table, parent)
	}
	groups := grouped(j, parent, "", func(r companyRow) catalog.ID {
		return catalog.OrganizationID{Registry: string(concerns.YTJ), Key: r.BusinessID}.ID()
	})
	offMidnight := 0
	for _, g := range groups {
		t, root := &tree{job: j, id: g.id}, g.rows[0]
		company := t.company(root, tables)
		for _, other := range g.rows[1:] {
			company.Earlier = append(company.Earlier, details.EarlierCompany{Name: other.Name, Company: t.company(other, tables)})
		}
		if slices.ContainsFunc(company.Liquidations, func(r details.CompanyRow) bool { return r.Name != "" }) {
			j.report.note(liquidationDates, g.id, "")
		}
		if len(company.Registered) > len(time.DateOnly) {
			offMidnight++
		}
		// The old tables do not say whether a company is still in business.
		t.finish(registry.CompanyRecord(root.BusinessID, root.Name, "", company), root.row)
	}
	if 2*offMidnight > len(groups) {
		j.report.note(wrongZone, "", "%d of %d companies, read in %s", offMidnight, len(groups), j.Zone)
	}
}

func (t *tree) company(root companyRow, tables register) details.Company {
	t.fetched = root.Fetched
	rows := func(table string) []details.CompanyRow {
		return convert(tables.names[table][root.ID], func(r nameRow) details.CompanyRow {
			return details.CompanyRow{
				Name: r.Name, Language: r.Language, Ordering: r.Ordering, Code: nameCode(table, r), Type: r.Type,
				Validity: t.validity(r.fact), Imported: t.imported(r.row),
			}
		})
	}
	c := details.Company{
		Form: root.Form, Registered: t.date(root.Registered), DetailsURI: root.DetailsURI, Imported: t.imported(root.row),
		Names: rows("business_name"), AuxiliaryNames: rows("business_auxiliary_name"), Forms: rows("company_form"),
		BusinessLines: rows("business_line"), Liquidations: rows("liquidation"), Languages: rows("language"), RegisteredOffices: rows("registered_office"),
	}
	for _, r := range tables.addresses[root.ID] {
		if !t.CareOf && strings.TrimSpace(r.CareOf) != "" {
			r.CareOf, t.careOf = "", t.careOf+1
		}
		c.Addresses = append(c.Addresses, details.CompanyAddress{
			Type: r.Type, CareOf: r.CareOf, Street: r.Street, PostCode: r.PostCode, City: r.City, Country: r.Country,
			Language: r.Language, Validity: t.validity(r.fact), Imported: t.imported(r.row),
		})
	}
	for _, r := range tables.contacts[root.ID] {
		c.Contacts = append(c.Contacts, details.CompanyContact{
			Type: r.Type, Value: r.Value, Language: r.Language, Validity: t.validity(r.fact), Imported: t.imported(r.row),
		})
	}
	for _, r := range tables.entries[root.ID] {
		c.RegisteredEntries = append(c.RegisteredEntries, details.RegisteredEntry{
			Register: r.Register, Authority: r.Authority, Description: r.Description, Language: r.Language, Status: r.Status,
			Registered: t.date(r.Registered), Ended: t.date(r.Ended), Imported: t.imported(r.row),
		})
	}
	for _, r := range tables.idChanges[root.ID] {
		c.IDChanges = append(c.IDChanges, details.BusinessIDChange{
			Source: r.Source, Description: r.Description, Reason: r.Reason, ChangeDate: r.ChangeDate, Change: r.Change,
			OldID: r.OldID, NewID: r.NewID, Language: r.Language, Imported: t.imported(r.row),
		})
	}
	return c
}

// nameCode is YTJ's code for an official, a parallel or an auxiliary name.
func nameCode(table string, r nameRow) string {
	switch {
	case r.Name == "":
	case table == "business_auxiliary_name":
		return "3"
	case table == "business_name" && r.Ordering == 0:
		return "1"
	case table == "business_name":
		return "2"
	}
	return ""
}

func (t *tree) validity(f fact) details.Validity {
	return details.Validity{Source: f.Source, Version: f.Version, Registered: t.date(f.Registered), Ended: t.date(f.Ended)}
}

// date reads a register's day, which was stored as midnight on the old host.
func (t *tree) date(at time.Time) details.Date { return details.DateOf(at.In(t.Zone)) }
