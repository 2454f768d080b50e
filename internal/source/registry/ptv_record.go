package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/concerns"
	"github.com/xrcat/xrcat/internal/model/details"
)

// PTVRecord makes the record of a PTV organisation. Both versions of the interface and an
// import go through it, so that they differ only where their data does.
func PTVRecord(guid, code string, d details.PTV) catalog.Record {
	d.Parent = strings.ToLower(d.Parent)
	d = details.Tidy(d)
	o := catalog.Organization{Code: code, LegalForm: d.OrganizationType, Status: catalog.StatusActive, Details: details.Document{PTV: &d}}
	official := slices.DeleteFunc(slices.Clone(d.Names), func(name details.PTVText) bool { return name.Type != "Name" })
	name := cmp.Or(preferred(official), preferred(d.Names))
	for _, other := range d.Names {
		kind := concerns.AlternativeName
		if other.Type == "Name" {
			kind = concerns.OfficialName
		}
		if other.Value != "" && other.Value != name {
			o.Names = append(o.Names, catalog.Text{Language: other.Language, Type: kind, Value: other.Value})
		}
	}
	for _, text := range d.Descriptions {
		if text.Value != "" {
			o.Descriptions = append(o.Descriptions, catalog.Text{Language: text.Language, Type: strings.ToLower(text.Type), Value: text.Value})
		}
	}
	contact := func(kind, value string) {
		if value != "" {
			o.Contacts = append(o.Contacts, catalog.Contact{Type: kind, Value: value})
		}
	}
	for _, email := range d.Emails {
		contact("email", email.Value)
	}
	for _, phone := range d.Phones {
		if phone.Number != "" {
			contact("phone", join(" ", phone.Prefix, phone.Number))
		}
	}
	for _, page := range d.WebPages {
		contact("web", page.URL)
	}
	for _, address := range d.Addresses {
		if a := postalAddress(address); a.Street+a.PostalCode+a.City != "" {
			o.Addresses = append(o.Addresses, a)
		}
	}
	return record(concerns.PTV, strings.ToLower(guid), name, o)
}

func postalAddress(a details.PTVAddress) catalog.PostalAddress {
	address := catalog.PostalAddress{Type: "postal", Street: preferred(a.Foreign), Country: a.Country}
	if a.Type == "Visiting" {
		address.Type = "visiting"
	}
	if place := cmp.Or(a.Street, a.Box, a.Other); place != nil {
		address.Street = join(" ", preferred(place.Names), place.StreetNumber)
		address.PostalCode, address.City, address.Country = place.PostalCode, preferred(place.PostOffices), cmp.Or(a.Country, "FI")
	}
	return address
}

// preferred picks Finnish, else Swedish, else English, else the first.
func preferred(texts []details.PTVText) string {
	for _, language := range []string{"fi", "sv", "en", ""} {
		for _, text := range texts {
			if text.Value != "" && (text.Language == language || language == "") {
				return text.Value
			}
		}
	}
	return ""
}

// ptvTexts drops the blank texts that PTV sends for a language that was not filled in.
func ptvTexts(texts ...details.PTVText) []details.PTVText {
	return slices.DeleteFunc(texts, func(text details.PTVText) bool { return blank(text.Value) })
}

// withoutCareOf removes the notes on addresses that name someone to write in care of.
func withoutCareOf(addresses []details.PTVAddress) {
	for _, address := range addresses {
		for _, place := range []*details.PTVPlace{address.Street, address.Box, address.Other} {
			if place != nil {
				place.AdditionalInformation = slices.DeleteFunc(place.AdditionalInformation,
					func(note details.PTVText) bool { return isCareOf(note.Value) })
			}
		}
	}
}
