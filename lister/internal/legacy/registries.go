package legacy

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/lister/internal/legacy/wire"
)

// trees gives the records of a registry that q selects: active ones first, then the last fetched.
func trees[Tree any](c call, from catalog.Call, q queries.Query, build func(catalog.Record) Tree) ([]catalog.Record, []Tree, error) {
	q.Kind = catalog.KindOrganization
	q.Removed = true
	records, err := c.Store.Records(c.ctx, q)
	if err != nil {
		return nil, nil, err
	}
	records = slices.DeleteFunc(records, func(r catalog.Record) bool { return r.ID.Organization().Registry != string(from) })
	// Among organisations that were fetched together, a parent comes before its departments.
	isPart := func(r catalog.Record) bool { return r.Details.PTV != nil && r.Details.PTV.Parent != "" }
	slices.SortStableFunc(records, func(a, b catalog.Record) int {
		return cmp.Or(trueFirst(a.Active(), b.Active()), b.Fetched.Compare(a.Fetched), trueFirst(isPart(b), isPart(a)))
	})
	pasts, err := c.Store.Pasts(c.ctx, convert(records, func(r catalog.Record) catalog.ID { return r.ID }))
	return records, convert(records, func(r catalog.Record) Tree { return stamped(r, pasts[r.ID], build) }), err
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func byKey(from catalog.Call, key string) queries.Query {
	return queries.Query{IDs: []catalog.ID{catalog.OrganizationID{Registry: string(from), Key: key}.ID()}}
}

func (c call) organizations(code string) ([]Organization, error) {
	_, found, err := trees(c, concerns.PTV, queries.Query{Subjects: []catalog.ID{catalog.ID(code)}}, organizationOf)
	return found, err
}

// companies gives the company, and after it the rows that an import found for its earlier names.
func (c call) companies(id string) ([]Company, error) {
	dates := calendar{c.Timezone}
	records, found, err := trees(c, concerns.YTJ, byKey(concerns.YTJ, id), dates.companyOf)
	if len(records) > 0 && records[0].Details.YTJ != nil {
		for _, earlier := range records[0].Details.YTJ.Earlier {
			found = append(found, dates.company(records[0].ID, earlier.Name, earlier.Company))
		}
	}
	return found, err
}

func (c call) getOrganizations(in struct{ BusinessCode wire.Param }) (out struct{ OrganizationList []Organization }, err error) {
	found, err := c.organizations(in.BusinessCode.Text)
	if err == nil && (len(found) == 0 || !in.BusinessCode.Given) {
		err = faultf("Organizations with businessCode %s not found", in.BusinessCode)
	}
	out.OrganizationList = convert(found, tidied)
	return out, err
}

type companyRequest struct {
	BusinessID wire.Param `soap:"businessId"`
}

func (c call) getCompanies(in companyRequest) (out struct{ CompanyList []Company }, err error) {
	found, err := c.companies(in.BusinessID.Text)
	if err == nil && len(found) == 0 {
		err = faultf("Companies with businessId %s not found", in.BusinessID)
	}
	out.CompanyList = convert(found, tidied)
	return out, err
}

// A ChangedValue names a kind of row.
type ChangedValue struct{ Name string }

// changes is the reply that says which rows changed between two times, both excluded.
type changes struct {
	Changed          bool
	ChangedValueList []ChangedValue
	start, end       time.Time
}

type stampedRow interface{ stamps() Stamps }

// once adds a name if any of the rows changed.
func once[Row stampedRow](c *changes, name string, rows ...Row) {
	if slices.ContainsFunc(rows, func(r Row) bool { return r.stamps().Changed.After(c.start) && r.stamps().Changed.Before(c.end) }) {
		c.Changed = true
		c.ChangedValueList = append(c.ChangedValueList, ChangedValue{name})
	}
}

// every adds a name for each row that changed.
func every[Row stampedRow](c *changes, name string, rows []Row) {
	for _, row := range rows {
		once(c, name, row)
	}
}

// changesIn begins a reply, and waits for commits in progress.
func (c call) changesIn(p period) (out changes, err error) {
	out.start, out.end, err = c.bounds(p)
	if err != nil {
		return out, err
	}
	return out, c.Store.Settle(c.ctx)
}

type organizationChangeRequest struct {
	GUID wire.Param `soap:"guid"`
	period
}

func (c call) hasOrganizationChanged(in organizationChangeRequest) (out changes, err error) {
	if in.GUID.Text == "" {
		return out, fault("Guid is a required parameter")
	}
	out, err = c.changesIn(in.period)
	if err != nil {
		return out, err
	}
	_, found, err := trees(c, concerns.PTV, byKey(concerns.PTV, strings.ToLower(in.GUID.Text)), organizationOf)
	if err == nil && len(found) == 0 {
		err = faultf("Organization with guid %s not found", in.GUID)
	}
	for _, organization := range found {
		organization.report(&out)
	}
	return out, err
}

type companyChangeRequest struct {
	companyRequest
	period
}

func (c call) hasCompanyChanged(in companyChangeRequest) (out changes, err error) {
	if in.BusinessID.Text == "" {
		return out, fault("BusinessId is a required parameter")
	}
	out, err = c.changesIn(in.period)
	if err != nil {
		return out, err
	}
	found, err := c.companies(in.BusinessID.Text)
	if err == nil && len(found) == 0 {
		err = faultf("company with businessId %s not found", in.BusinessID)
	}
	for _, company := range found {
		company.report(&out)
	}
	return out, err
}

// either holds an organisation, or a company, or neither.
type either struct {
	OrganizationData *Organization
	CompanyData      *Company
}

// lookUp prefers a company, unless only the organisation is still in its registry.
func (c call) lookUp(r *http.Request) (either, error) {
	code := storable(r.PathValue("code"))
	companies, err := c.companies(code)
	if err != nil {
		return either{}, err
	}
	if len(companies) == 0 || !companies[0].Removed.IsZero() {
		organizations, err := c.organizations(code)
		if len(organizations) > 0 && (len(companies) == 0 || organizations[0].Removed.IsZero()) {
			return either{OrganizationData: &organizations[0]}, err
		}
		if err != nil || len(companies) == 0 {
			return either{}, err
		}
	}
	return either{CompanyData: &companies[0]}, nil
}

func (c call) getOrganization(r *http.Request) (either, error) {
	found, err := c.lookUp(r)
	switch {
	case err != nil:
	case found.CompanyData != nil:
		*found.CompanyData = tidied(*found.CompanyData)
	case found.OrganizationData != nil:
		*found.OrganizationData = tidied(*found.OrganizationData)
	default:
		err = refusal{status: http.StatusNotFound}
	}
	return found, err
}

func (c call) getOrganizationChanges(r *http.Request) (out changes, err error) {
	first, last, err := c.dates(r)
	if err == nil {
		err = c.Store.Settle(c.ctx)
	}
	if err != nil {
		return out, err
	}
	out.start, out.end = first.Start(c.Timezone), last.Start(c.Timezone)
	found, err := c.lookUp(r)
	if found.CompanyData != nil {
		found.CompanyData.report(&out)
	} else if found.OrganizationData != nil {
		found.OrganizationData.report(&out)
	}
	return out, err
}
