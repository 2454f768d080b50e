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

// staleAfter is how far a row's fetched may lag behind its organisation's within one run.
const staleAfter = 12 * time.Hour

// A branch is a row of any table below an organisation.
type branch struct {
	row
	Language              string `json:"language"`
	Type                  string `json:"type"`
	Value                 string `json:"value"`
	Description           string `json:"description"`
	URL                   string `json:"url"`
	AdditionalInformation string `json:"additional_information"`
	ChargeType            string `json:"service_charge_type"`
	ChargeDescription     string `json:"charge_description"`
	Prefix                string `json:"prefix_number"`
	Number                string `json:"number"`
	FinnishServiceNumber  bool   `json:"is_finnish_service_number"`
	Country               string `json:"country"`
	SubType               string `json:"sub_type"`
	StreetNumber          string `json:"street_number"`
	PostalCode            string `json:"postal_code"`
	Latitude              string `json:"latitude"`
	Longitude             string `json:"longitude"`
	CoordinateState       string `json:"coordinate_state"`
	Code                  string `json:"code"`
}

type organizationRow struct {
	row
	Type   string `json:"organization_type"`
	Status string `json:"publishing_status"`
	Code   string `json:"business_code"`
	GUID   string `json:"guid"`
}

// A tree is one organisation or company being put together.
type tree struct {
	*job
	id      catalog.ID
	fetched time.Time
	// stale counts its rows that look withdrawn, and careOf the names left out.
	stale, careOf int
}

// imported gives a row's stamps.
func (t *tree) imported(r row) details.Imported {
	if r.Active() && t.fetched.Sub(r.Fetched) > staleAfter {
		t.stale++
	}
	return details.Imported(r.stamps())
}

func (t *tree) finish(record catalog.Record, root row) {
	if t.stale > 0 {
		t.report.note(staleRows, t.id, "rows: %d", t.stale)
	}
	if t.careOf > 0 {
		t.report.note(careOfDropped, t.id, "names: %d", t.careOf)
	}
	record.Stamps = root.stamps()
	t.add(record)
}

// A forest holds the tables below the organisations, each read when it is first needed.
type forest map[string]map[int64][]branch

// A grove is a tree with the rows that it draws on.
type grove struct {
	tree
	forest forest
}

func (g *grove) rows(table, parent string, id int64) []branch {
	if g.forest[table] == nil {
		g.forest[table] = children[branch](g.job, table, parent)
	}
	return g.forest[table][id]
}

// one is for the tables that should have a row for each parent.
func (g *grove) one(table, parent string, id int64) (branch, bool) {
	rows := g.rows(table, parent, id)
	if len(rows) == 0 {
		return branch{}, false
	}
	if slices.SortStableFunc(rows, better); len(rows) > 1 {
		g.report.note(mergedRecords, g.id, "%s row %d was preferred to %v", table, rows[0].ID, rowIDs(rows[1:]))
	}
	return rows[0], true
}

func (g *grove) texts(table, parent string, id int64) []details.PTVText {
	return convert(g.rows(table, parent, id), func(b branch) details.PTVText {
		return details.PTVText{Language: b.Language, Type: b.Type, Value: b.Value, Imported: g.imported(b.row)}
	})
}

func (j *job) organizations() {
	groups := grouped(j, "organization", "", func(r organizationRow) catalog.ID {
		return catalog.OrganizationID{Registry: string(concerns.PTV), Key: strings.ToLower(r.GUID)}.ID()
	})
	codes, tables := map[string]int{}, forest{}
	for _, group := range groups {
		codes[group.rows[0].Code]++
	}
	for _, group := range groups {
		root := group.rows[0]
		g := &grove{tree{job: j, id: group.id, fetched: root.Fetched}, tables}
		g.finish(registry.PTVRecord(root.GUID, strings.TrimSpace(root.Code), g.organization(root)), root.row)
		if root.Code == "" || codes[root.Code] > 1 {
			j.report.note(sharedCode, group.id, "code %q", root.Code)
		}
	}
}

func (g *grove) organization(root organizationRow) details.PTV {
	const parent = "organization"
	d := details.PTV{
		OrganizationType: root.Type, PublishingStatus: root.Status, Imported: g.imported(root.row),
		Names: g.texts("organization_name", parent, root.ID), Descriptions: g.texts("organization_description", parent, root.ID),
	}
	for _, b := range g.rows("email", parent, root.ID) {
		d.Emails = append(d.Emails, details.PTVEmail{Language: b.Language, Value: b.Value, Description: b.Description, Imported: g.imported(b.row)})
	}
	for _, b := range g.rows("phone_number", parent, root.ID) {
		d.Phones = append(d.Phones, details.PTVPhone{
			Language: b.Language, Prefix: b.Prefix, Number: b.Number, FinnishServiceNumber: b.FinnishServiceNumber,
			AdditionalInformation: b.AdditionalInformation, ChargeType: b.ChargeType, ChargeDescription: b.ChargeDescription,
			Imported: g.imported(b.row),
		})
	}
	for _, b := range g.rows("web_page", parent, root.ID) {
		d.WebPages = append(d.WebPages, details.PTVWebPage{Language: b.Language, URL: b.URL, Value: b.Value, Imported: g.imported(b.row)})
	}
	for _, b := range g.rows("address", parent, root.ID) {
		d.Addresses = append(d.Addresses, details.PTVAddress{
			Type: b.Type, SubType: b.SubType, Country: b.Country, Imported: g.imported(b.row),
			Street: g.place("street_address", "street", "street_address_post_office", b.ID),
			Box:    g.place("post_office_box_address", "post_office_box", "post_office", b.ID),
		})
	}
	if len(d.Addresses) > 1 {
		g.report.note(doubtfulAddresses, g.id, "addresses: %d", len(d.Addresses))
	}
	return d
}

// place reads a street address or a post office box, which differ in the names of their tables.
func (g *grove) place(table, names, postOffices string, address int64) *details.PTVPlace {
	b, found := g.one(table, "address", address)
	if !found {
		return nil
	}
	place := &details.PTVPlace{
		StreetNumber: b.StreetNumber, PostalCode: b.PostalCode, Latitude: b.Latitude, Longitude: b.Longitude, CoordinateState: b.CoordinateState,
		Names: g.texts(names, table, b.ID), PostOffices: g.texts(postOffices, table, b.ID), Imported: g.imported(b.row),
	}
	for _, note := range g.texts(table+"_additional_information", table, b.ID) {
		if !g.CareOf && strings.HasPrefix(strings.ToLower(strings.TrimSpace(note.Value)), "c/o") {
			g.careOf++
		} else {
			place.AdditionalInformation = append(place.AdditionalInformation, note)
		}
	}
	municipalities := table + "_municipality"
	if m, found := g.one(municipalities, table, b.ID); found {
		place.Municipality = &details.PTVMunicipality{Code: m.Code, Names: g.texts(municipalities+"_name", municipalities, m.ID), Imported: g.imported(m.row)}
	}
	return place
}
