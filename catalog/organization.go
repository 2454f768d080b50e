package catalog

import "github.com/xrcat/xrcat/internal/model/details"

// Organization is what a registry says about a member. Its name is the record's.
type Organization struct {
	// Code is the business ID or registry code, which is also its members' code.
	Code string `json:"code,omitempty"`
	// Names are its other present names, of type official, parallel, alternative or auxiliary.
	Names     []Text             `json:"names,omitempty"`
	LegalForm string             `json:"legal_form,omitempty"`
	Status    OrganizationStatus `json:"status,omitempty" enum:"active,in_liquidation,bankrupt,ceased"`
	Addresses []PostalAddress    `json:"addresses,omitempty"`
	Contacts  []Contact          `json:"contacts,omitempty"`
	// Descriptions are of type summary, description or line_of_business.
	Descriptions []Text `json:"descriptions,omitempty"`
	// Registry is where the record comes from: ytj, ptv or ariregister.
	Registry Call    `json:"source,omitempty"`
	Licence  Licence `json:"licence,omitzero"`
	// Details are what only that registry has.
	Details details.Document `json:"details,omitzero"`
}

// OrganizationStatus says whether an organisation is still in business.
type OrganizationStatus string

// The statuses of an organisation.
const (
	StatusActive        OrganizationStatus = "active"
	StatusInLiquidation OrganizationStatus = "in_liquidation"
	StatusBankrupt      OrganizationStatus = "bankrupt"
	StatusCeased        OrganizationStatus = "ceased"
)

// Text is a name or a description. Its language is an ISO 639 code, where the registry states one.
type Text struct {
	Language string `json:"language,omitempty"`
	Type     string `json:"type,omitempty"`
	Value    string `json:"value"`
}

// A PostalAddress is where an organisation is visited, written to or registered.
type PostalAddress struct {
	Type   string `json:"type,omitempty" enum:"visiting,postal,registered"`
	CareOf string `json:"care_of,omitempty"`
	// Street is a street and number, a post office box, or the whole of an address abroad.
	Street     string `json:"street,omitempty"`
	PostalCode string `json:"postal_code,omitempty"`
	City       string `json:"city,omitempty"`
	Country    string `json:"country,omitempty"`
}

// A Contact is a way to reach an organisation.
type Contact struct {
	Type  string `json:"type" enum:"email,phone,web"`
	Value string `json:"value"`
}

// A Licence gives the terms of a registry's data.
type Licence struct {
	Name string `json:"name,omitempty"`
	URL  string `json:"url,omitempty"`
	// Credit is the line to show wherever the data is shown.
	Credit string `json:"credit,omitempty"`
}

// differences names the parts in which o and other disagree.
func (o Organization) differences(other Organization) []string {
	if o.blank() && other.blank() {
		return nil
	}
	return differing(
		part{"code", o.Code == other.Code},
		part{"names", details.Same(o.Names, other.Names)},
		part{"legal_form", o.LegalForm == other.LegalForm},
		part{"status", o.Status == other.Status},
		part{"addresses", details.Same(o.Addresses, other.Addresses)},
		part{"contacts", details.Same(o.Contacts, other.Contacts)},
		part{"descriptions", details.Same(o.Descriptions, other.Descriptions)},
		part{"source", o.Registry == other.Registry},
		part{"licence", o.Licence == other.Licence},
		part{"details", details.Same(o.Details, other.Details)},
	)
}

// blank reports whether o is empty. Most records are not organisations, and this spares them the comparison.
func (o Organization) blank() bool {
	return o.Code == "" && o.LegalForm == "" && o.Status == "" && o.Registry == "" &&
		len(o.Names)+len(o.Addresses)+len(o.Contacts)+len(o.Descriptions) == 0 &&
		o.Licence == Licence{} && o.Details == details.Document{}
}

// tidy sorts the lists, since the order in which a registry gives them means nothing.
func (o Organization) tidy() Organization { return details.Tidy(o) }
