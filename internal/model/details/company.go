package details

// Company is an entry of the Finnish Business Information System (YTJ). Its lists have a
// row for each language: FI, SE (which is Swedish) or EN.
type Company struct {
	// Form is the abbreviation of the legal form, such as OY.
	Form string `json:"form,omitempty"`
	// Registered is when the business ID was given.
	Registered Date `json:"registered,omitempty"`
	// TradeRegistered and Ended are when the company entered the Trade Register and when it ceased.
	TradeRegistered     Date   `json:"trade_registered,omitempty"`
	Ended               Date   `json:"ended,omitempty"`
	TradeRegisterStatus string `json:"trade_register_status,omitempty"`
	BusinessIDStatus    string `json:"business_id_status,omitempty"`
	EUID                string `json:"eu_id,omitempty"`
	// Industry is the main line of business, as a code of the edition named by IndustryCodeSet.
	Industry        string `json:"industry,omitempty"`
	IndustryCodeSet string `json:"industry_code_set,omitempty"`

	Names             []CompanyRow      `json:"names,omitempty"`
	AuxiliaryNames    []CompanyRow      `json:"auxiliary_names,omitempty"`
	Forms             []CompanyRow      `json:"forms,omitempty"`
	BusinessLines     []CompanyRow      `json:"business_lines,omitempty"`
	Liquidations      []CompanyRow      `json:"liquidations,omitempty"`
	Addresses         []CompanyAddress  `json:"addresses,omitempty"`
	Contacts          []CompanyContact  `json:"contacts,omitempty"`
	RegisteredEntries []RegisteredEntry `json:"registered_entries,omitempty"`

	// YTJ's present interface lacks the fields below. They come only from an import.
	DetailsURI        string             `json:"details_uri,omitempty"`
	Languages         []CompanyRow       `json:"languages,omitempty"`
	RegisteredOffices []CompanyRow       `json:"registered_offices,omitempty"`
	IDChanges         []BusinessIDChange `json:"id_changes,omitempty"`
	// Earlier are the trees that X-Road Catalog kept for the same ID under another name or form.
	Earlier  []EarlierCompany `json:"earlier,omitempty"`
	Imported Imported         `json:"imported,omitzero"`
}

// An EarlierCompany is a company as it was under another name or form.
type EarlierCompany struct {
	Name    string  `json:"name,omitempty"`
	Company Company `json:"company,omitzero"`
}

// Validity says who reported a row and when it held.
type Validity struct {
	// Source is 0 common, 1 PRH, 2 the Tax Administration or 3 YTJ.
	Source int64 `json:"source,omitempty"`
	// Version is 1 for the latest value, and higher for older ones.
	Version    int64 `json:"version,omitempty"`
	Registered Date  `json:"registered,omitempty"`
	Ended      Date  `json:"ended,omitempty"`
}

// A CompanyRow is a name, legal form, line of business, liquidation, language or registered office.
type CompanyRow struct {
	Name     string `json:"name,omitempty"`
	Language string `json:"language,omitempty"`
	// Ordering is 0 for the main one of its list.
	Ordering int64 `json:"ordering,omitempty"`
	// Code is YTJ's own code for the kind of name, the form or the situation.
	Code string `json:"code,omitempty"`
	// Type is X-Road Catalog's number for a form or a liquidation. A harvest leaves it 0, as X-Road Catalog's own did.
	Type int64 `json:"type,omitempty"`
	Validity
	Imported Imported `json:"imported,omitzero"`
}

// A CompanyAddress is a visiting (type 1) or postal (type 2) address.
type CompanyAddress struct {
	Type             int64  `json:"type,omitempty"`
	CareOf           string `json:"care_of,omitempty"`
	Street           string `json:"street,omitempty"`
	PostCode         string `json:"post_code,omitempty"`
	City             string `json:"city,omitempty"`
	MunicipalityCode string `json:"municipality_code,omitempty"`
	Country          string `json:"country,omitempty"`
	Language         string `json:"language,omitempty"`
	Validity
	Imported Imported `json:"imported,omitzero"`
}

// A CompanyContact is a web site or, from an import, a phone number. Type is a label in Language.
type CompanyContact struct {
	Type     string `json:"type,omitempty"`
	Value    string `json:"value,omitempty"`
	Language string `json:"language,omitempty"`
	Validity
	Imported Imported `json:"imported,omitzero"`
}

// A RegisteredEntry is a period in, or out of, one of the authorities' registers.
type RegisteredEntry struct {
	Register    int64  `json:"register,omitempty"`
	Authority   int64  `json:"authority,omitempty"`
	Code        string `json:"code,omitempty"`
	Description string `json:"description,omitempty"`
	Language    string `json:"language,omitempty"`
	// Status is 1 for a registration in force, and 2 otherwise.
	Status     int64    `json:"status,omitempty"`
	Registered Date     `json:"registered,omitempty"`
	Ended      Date     `json:"ended,omitempty"`
	Imported   Imported `json:"imported,omitzero"`
}

// A BusinessIDChange is a merger, a division or another change of business ID.
type BusinessIDChange struct {
	Source      int64    `json:"source,omitempty"`
	Description string   `json:"description,omitempty"`
	Reason      string   `json:"reason,omitempty"`
	ChangeDate  string   `json:"change_date,omitempty"`
	Change      string   `json:"change,omitempty"`
	OldID       string   `json:"old_id,omitempty"`
	NewID       string   `json:"new_id,omitempty"`
	Language    string   `json:"language,omitempty"`
	Imported    Imported `json:"imported,omitzero"`
}
