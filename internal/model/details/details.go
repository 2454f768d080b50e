// Package details holds what is particular to one organisation registry, as one typed
// document for each, and the form in which such documents are stored and compared.
// The Finnish documents have a place for every field of X-Road Catalog's company and
// organisation trees. The package does no I/O.
package details

import "time"

// Document is the part of an organisation's record that is particular to its source. One field is set.
type Document struct {
	YTJ         *Company     `json:"ytj,omitempty"`
	PTV         *PTV         `json:"ptv,omitempty"`
	Ariregister *Ariregister `json:"ariregister,omitempty"`
}

// Imported holds the stamps that a row had in X-Road Catalog's database. A harvest leaves it zero, and a difference in
// it never counts as a change.
type Imported struct {
	Created time.Time `json:"created,omitzero"`
	Changed time.Time `json:"changed,omitzero"`
	Fetched time.Time `json:"fetched,omitzero"`
	Removed time.Time `json:"removed,omitzero"`
}

// A Date is a day, as 2006-01-02, or empty. An imported one that has a time of day is in RFC 3339.
type Date string

// DateOf returns just the day if t is midnight in its own zone, and the whole time otherwise.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	switch {
	case t.IsZero():
		return ""
	case t.Equal(time.Date(year, month, day, 0, 0, 0, 0, t.Location())):
		return Date(t.Format(time.DateOnly))
	}
	return Date(t.UTC().Format(time.RFC3339Nano))
}

// In gives the start of the day in zone, or the zero time if there is no date.
func (d Date) In(zone *time.Location) time.Time {
	if t, err := time.ParseInLocation(time.DateOnly, string(d), zone); err == nil {
		return t
	}
	if t, err := time.Parse(time.RFC3339Nano, string(d)); err == nil {
		return t.In(zone)
	}
	return time.Time{}
}

// Ariregister is a row of the Estonian e-Business Register's daily file.
type Ariregister struct {
	LegalFormSubtype string `json:"legal_form_subtype,omitempty"`
	VATNumber        string `json:"vat_number,omitempty"`
	// StatusCode is R (registered), L (in liquidation), N (bankrupt) or K (deleted).
	StatusCode   string `json:"status_code,omitempty"`
	StatusText   string `json:"status_text,omitempty"`
	Registered   Date   `json:"registered,omitempty"`
	LocalityCode string `json:"locality_code,omitempty"`
	AddressID    string `json:"address_id,omitempty"`
	FullAddress  string `json:"full_address,omitempty"`
	// Page is the entity's page in the register.
	Page string `json:"page,omitempty"`
}
