package details

// PTV is an organisation of the Suomi.fi Finnish Service Catalogue, in the words of its
// version 11, whichever version it came from. Its GUID is the key in the record's ID.
// Languages are fi, sv, en and the Sámi languages se, smn and sms.
type PTV struct {
	// Parent is the GUID of the organisation that this one is part of.
	Parent           string `json:"parent,omitempty"`
	OID              string `json:"oid,omitempty"`
	OrganizationType string `json:"organization_type,omitempty"`
	PublishingStatus string `json:"publishing_status,omitempty"`
	// Names are of type Name or AlternativeName, Descriptions of type Summary or Description.
	Names        []PTVText    `json:"names,omitempty"`
	Descriptions []PTVText    `json:"descriptions,omitempty"`
	Emails       []PTVEmail   `json:"emails,omitempty"`
	Phones       []PTVPhone   `json:"phones,omitempty"`
	WebPages     []PTVWebPage `json:"web_pages,omitempty"`
	Addresses    []PTVAddress `json:"addresses,omitempty"`
	Imported     Imported     `json:"imported,omitzero"`
}

// PTVText is text in one language.
type PTVText struct {
	Language string   `json:"language,omitempty"`
	Type     string   `json:"type,omitempty"`
	Value    string   `json:"value,omitempty"`
	Imported Imported `json:"imported,omitzero"`
}

// A PTVEmail is an e-mail address.
type PTVEmail struct {
	Language    string   `json:"language,omitempty"`
	Value       string   `json:"value,omitempty"`
	Description string   `json:"description,omitempty"`
	Imported    Imported `json:"imported,omitzero"`
}

// A PTVPhone is a phone number and what a call costs.
type PTVPhone struct {
	Language              string   `json:"language,omitempty"`
	Prefix                string   `json:"prefix,omitempty"`
	Number                string   `json:"number,omitempty"`
	FinnishServiceNumber  bool     `json:"finnish_service_number,omitempty"`
	AdditionalInformation string   `json:"additional_information,omitempty"`
	ChargeType            string   `json:"charge_type,omitempty"`
	ChargeDescription     string   `json:"charge_description,omitempty"`
	Imported              Imported `json:"imported,omitzero"`
}

// A PTVWebPage is a link, and in Value its title.
type PTVWebPage struct {
	Language string   `json:"language,omitempty"`
	URL      string   `json:"url,omitempty"`
	Value    string   `json:"value,omitempty"`
	Imported Imported `json:"imported,omitzero"`
}

// A PTVAddress is of type Visiting or Postal, and of subtype Street, PostOfficeBox, Foreign
// or Other. A harvest fills in the one part that the subtype names.
type PTVAddress struct {
	Type     string    `json:"type,omitempty"`
	SubType  string    `json:"sub_type,omitempty"`
	Country  string    `json:"country,omitempty"`
	Street   *PTVPlace `json:"street,omitempty"`
	Box      *PTVPlace `json:"box,omitempty"`
	Other    *PTVPlace `json:"other,omitempty"`
	Foreign  []PTVText `json:"foreign,omitempty"`
	Imported Imported  `json:"imported,omitzero"`
}

// A PTVPlace is a street address, a post office box or a place without either.
type PTVPlace struct {
	// Names are those of the street or of the box.
	Names                 []PTVText        `json:"names,omitempty"`
	StreetNumber          string           `json:"street_number,omitempty"`
	PostalCode            string           `json:"postal_code,omitempty"`
	PostOffices           []PTVText        `json:"post_offices,omitempty"`
	Municipality          *PTVMunicipality `json:"municipality,omitempty"`
	AdditionalInformation []PTVText        `json:"additional_information,omitempty"`
	// Latitude and Longitude are metres north and east in EPSG:3067, not degrees.
	Latitude        string   `json:"latitude,omitempty"`
	Longitude       string   `json:"longitude,omitempty"`
	CoordinateState string   `json:"coordinate_state,omitempty"`
	Imported        Imported `json:"imported,omitzero"`
}

// A PTVMunicipality is a municipality's code and names.
type PTVMunicipality struct {
	Code     string    `json:"code,omitempty"`
	Names    []PTVText `json:"names,omitempty"`
	Imported Imported  `json:"imported,omitzero"`
}
