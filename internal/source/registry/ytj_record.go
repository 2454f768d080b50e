package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/details"
)

// YTJ's code lists are open-ended: a code that is not here is passed on as it is.
var (
	ytjLanguages    = map[scalar]string{"1": "FI", "2": "SE", "3": "EN"}
	isoLanguages    = map[string]string{"FI": "fi", "SE": "sv", "EN": "en"}
	ytjNameTypes    = map[string]string{"2": concerns.ParallelName, "3": concerns.AuxiliaryName, "4": concerns.AuxiliaryName}
	ytjAddressTypes = map[int64]string{1: "visiting", 2: "postal"}
	ytjForms        = map[string]string{
		"2": "AOY", "5": "AY", "6": "AYH", "10": "KOY", "13": "KY", "14": "OK",
		"15": "OP", "16": "OY", "17": "OYJ", "18": "SÄÄ", "19": "SL",
	}
	// YTJ sends no words for a situation or a web site, and X-Road Catalog's clients expect some.
	ytjSituations = map[scalar]map[string]string{
		"KONK":    {"FI": "Konkurssi", "SE": "Konkurs", "EN": "Bankruptcy"},
		"SANE":    {"FI": "Yrityssaneeraus", "SE": "Företagssanering", "EN": "Restructuring"},
		"SELTILA": {"FI": "Selvitystila", "SE": "Likvidation", "EN": "Liquidation"},
	}
	ytjWebsite = map[string]string{"FI": "Kotisivun www-osoite", "SE": "www-adress", "EN": "Website address"}
)

func (c ytjCompany) record(careOf bool) catalog.Record {
	// Tidy first, so that no choice below depends on the order of a list.
	company := details.Tidy(c.details(careOf))
	form := latest(company.Forms).Code
	company.Form = cmp.Or(ytjForms[form], form)
	return CompanyRecord(c.BusinessID.Value, latest(company.Names).Name, c.status(), company)
}

// CompanyRecord makes the record of a company in YTJ, for a harvest or an import.
func CompanyRecord(code, name string, status catalog.OrganizationStatus, company details.Company) catalog.Record {
	company = details.Tidy(company)
	o := catalog.Organization{
		Code: code, LegalForm: cmp.Or(latest(company.Forms).Name, company.Form), Status: status, Details: details.Document{YTJ: &company},
	}
	// A ceased company's last values have ended with it, but still count as its present ones.
	present := func(v details.Validity) bool {
		return v.Version <= 1 && (v.Ended == "" || status == catalog.StatusCeased)
	}
	for _, row := range slices.Concat(company.Names, company.AuxiliaryNames) {
		if kind := ytjNameTypes[row.Code]; kind != "" && present(row.Validity) {
			o.Names = append(o.Names, catalog.Text{Type: kind, Value: row.Name})
		}
	}
	for _, line := range company.BusinessLines {
		if line.Name != "" && present(line.Validity) {
			o.Descriptions = append(o.Descriptions, catalog.Text{Language: isoLanguages[line.Language], Type: "line_of_business", Value: line.Name})
		}
	}
	for _, a := range company.Addresses {
		address := catalog.PostalAddress{
			Type: ytjAddressTypes[a.Type], CareOf: a.CareOf, Street: a.Street, PostalCode: a.PostCode, City: a.City, Country: a.Country,
		}
		if a.MunicipalityCode != "" {
			address.Country = cmp.Or(a.Country, "FI")
		}
		if present(a.Validity) {
			o.Addresses = append(o.Addresses, address)
		}
	}
	for _, contact := range company.Contacts {
		if contact.Type == ytjWebsite[contact.Language] && present(contact.Validity) {
			o.Contacts = append(o.Contacts, catalog.Contact{Type: "web", Value: contact.Value})
		}
	}
	return record(concerns.YTJ, code, name, o)
}

// latest picks the present value of the main row, in English if there is a choice, else in Finnish.
func latest(rows []details.CompanyRow) details.CompanyRow {
	if len(rows) == 0 {
		return details.CompanyRow{}
	}
	return slices.MinFunc(rows, func(a, b details.CompanyRow) int {
		return cmp.Or(cmp.Compare(a.Ordering, b.Ordering), cmp.Compare(a.Version, b.Version),
			cmp.Compare(b.Registered, a.Registered), cmp.Compare(a.Language, b.Language))
	})
}

// status works out the company's status. The Trade Register's own is not enough, since it calls a bankrupt company
// registered.
func (c ytjCompany) status() catalog.OrganizationStatus {
	in := func(situation scalar) bool {
		return slices.ContainsFunc(c.CompanySituations, func(s ytjItem) bool { return s.Type == situation && s.EndDate == "" })
	}
	const removed, ceased, invalidated = "2", "4", "5"
	switch {
	case c.EndDate != "" || c.TradeRegisterStatus == removed || c.TradeRegisterStatus == ceased || c.Status == invalidated:
		return catalog.StatusCeased
	case in("KONK"):
		return catalog.StatusBankrupt
	case in("SELTILA"):
		return catalog.StatusInLiquidation
	}
	return catalog.StatusActive
}

func (c ytjCompany) details(careOf bool) details.Company {
	d := details.Company{
		Registered: c.BusinessID.RegistrationDate, TradeRegistered: c.RegistrationDate, Ended: c.EndDate,
		TradeRegisterStatus: string(c.TradeRegisterStatus), BusinessIDStatus: string(c.Status), EUID: c.EUID.Value,
		Industry: string(c.MainBusinessLine.Type), IndustryCodeSet: c.MainBusinessLine.TypeCodeSet,
		BusinessLines: c.MainBusinessLine.rows(),
	}
	d.Names, d.AuxiliaryNames = c.names()
	for _, form := range c.CompanyForms {
		d.Forms = append(d.Forms, form.rows()...)
	}
	for _, situation := range c.CompanySituations {
		for _, language := range ytjLanguages {
			d.Liquidations = append(d.Liquidations, details.CompanyRow{
				Name: cmp.Or(ytjSituations[situation.Type][language], string(situation.Type)), Language: language,
				Code: string(situation.Type), Validity: situation.validity(),
			})
		}
	}
	for _, entry := range c.RegisteredEntries {
		status := int64(1)
		if entry.EndDate != "" || entry.Register == "1" && slices.Contains([]scalar{"0", "2", "3", "4"}, entry.Type) {
			status = 2
		}
		for _, row := range entry.rows() {
			d.RegisteredEntries = append(d.RegisteredEntries, details.RegisteredEntry{
				Register: entry.Register.number(), Authority: entry.Authority.number(), Code: row.Code, Status: status,
				Description: row.Name, Language: row.Language, Registered: row.Registered, Ended: row.Ended,
			})
		}
	}
	for _, address := range c.Addresses {
		d.Addresses = append(d.Addresses, address.details(careOf))
	}
	if !blank(c.Website.URL) {
		for language, label := range ytjWebsite {
			contact := details.CompanyContact{Type: label, Value: c.Website.URL, Language: language, Validity: c.Website.validity()}
			d.Contacts = append(d.Contacts, contact)
		}
	}
	return d
}

// names splits the names into official and auxiliary ones. It numbers the parallel and auxiliary names in sorted order,
// since YTJ gives them none.
func (c ytjCompany) names() (names, auxiliary []details.CompanyRow) {
	var rows []details.CompanyRow
	for _, name := range c.Names {
		if !blank(name.Name) {
			rows = append(rows, details.CompanyRow{Name: name.Name, Code: string(name.Type), Validity: name.validity()})
		}
	}
	var parallel int64
	for _, row := range details.Tidy(rows) {
		switch row.Code {
		case "1":
			names = append(names, row)
		case "2":
			parallel++
			row.Ordering = parallel
			names = append(names, row)
		default:
			row.Ordering = int64(len(auxiliary) + 1)
			auxiliary = append(auxiliary, row)
		}
	}
	return names, auxiliary
}

func (i ytjItem) validity() details.Validity {
	return details.Validity{Source: i.Source.number(), Version: max(i.Version.number(), 1), Registered: i.RegistrationDate, Ended: i.EndDate}
}

// rows gives a row for each language, or one for a code that came without words.
func (i ytjItem) rows() []details.CompanyRow {
	var rows []details.CompanyRow
	row := details.CompanyRow{Code: string(i.Type), Validity: i.validity()}
	for _, text := range i.Descriptions {
		row.Name, row.Language = text.Description, cmp.Or(ytjLanguages[text.LanguageCode], string(text.LanguageCode))
		rows = append(rows, row)
	}
	if rows == nil && i.Type != "" {
		return []details.CompanyRow{row}
	}
	return rows
}

func (a ytjAddress) details(careOf bool) details.CompanyAddress {
	d := details.CompanyAddress{Type: a.Type.number(), PostCode: a.PostCode, Country: a.Country, Validity: a.validity()}
	if careOf {
		d.CareOf = a.Co
	}
	// In a free address a space ends a line, and an underscore is a space.
	lines := slices.DeleteFunc(strings.Fields(a.FreeAddressLine), func(line string) bool { return !careOf && isCareOf(line) })
	d.Street = cmp.Or(
		join(" ", a.Street, a.BuildingNumber, a.Entrance, a.ApartmentNumber+a.ApartmentIDSuffix),
		strings.ReplaceAll(strings.Join(lines, ", "), "_", " "),
	)
	if !blank(a.PostOfficeBox) {
		d.Street = "PL " + strings.TrimPrefix(a.PostOfficeBox, "PL ")
	}
	if len(a.PostOffices) > 0 {
		office := slices.MinFunc(a.PostOffices, func(a, b ytjPostOffice) int {
			return cmp.Or(cmp.Compare(a.LanguageCode, b.LanguageCode), cmp.Compare(a.City, b.City),
				cmp.Compare(a.MunicipalityCode, b.MunicipalityCode))
		})
		d.City, d.Language, d.MunicipalityCode = office.City, ytjLanguages[office.LanguageCode], string(office.MunicipalityCode)
	}
	return d
}
