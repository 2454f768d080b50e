package legacy

import (
	"cmp"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/details"
)

// The tree of a public organisation. As in X-Road Catalog, the fields tagged key identify a row, so that an edited row
// can be told from a new one.
type (
	Organization struct {
		OrganizationType, PublishingStatus string
		BusinessCode                       string `at:"-1"`
		GUID                               string `soap:"guid"`
		OrganizationNames                  []OrganizationName
		OrganizationDescriptions           []OrganizationDescription
		Emails                             []Email
		PhoneNumbers                       []PhoneNumber
		WebPages                           []WebPage
		Addresses                          []Address
		Stamps                             `at:"-1"`
	}
	OrganizationName struct {
		Language, Type string `key:""`
		Value          string
		Stamps
	}
	OrganizationDescription OrganizationName
	Email                   struct {
		Language, Description, Value string `key:""`
		Stamps
	}
	PhoneNumber struct {
		Language, AdditionalInformation                    string `key:""`
		ServiceChargeType, ChargeDescription, PrefixNumber string
		Number                                             string `key:""`
		IsFinnishServiceNumber                             bool   `rest:"finnishServiceNumber" at:"1"`
		Stamps
	}
	WebPage struct {
		Language string `key:""`
		URL      string `soap:"url" key:""`
		Value    string
		Stamps
	}
	Address struct {
		Country                string
		Type, SubType          string                 `key:""`
		StreetAddresses        []StreetAddress        `rest:"streetAddressData"`
		PostOfficeBoxAddresses []PostOfficeBoxAddress `rest:"postOfficeBoxAddressData"`
		Stamps
	}
	StreetAddress struct {
		StreetNumber, PostalCode, Latitude, Longitude, CoordinateState string
		Streets                                                        []Street
		PostOffices                                                    []StreetAddressPostOffice
		Municipalities                                                 []StreetAddressMunicipality
		AdditionalInformation                                          []StreetAddressAdditionalInformation
		Stamps
	}
	StreetAddressMunicipality struct {
		Code                           string
		StreetAddressMunicipalityNames []StreetAddressMunicipalityName
		Stamps
	}
	PostOfficeBoxAddress struct {
		PostalCode                         string
		PostOfficeBoxAddressMunicipalities []PostOfficeBoxAddressMunicipality
		AdditionalInformation              []PostOfficeBoxAddressAdditionalInformation
		PostOffices                        []PostOffice
		PostOfficeBoxes                    []PostOfficeBox
		Stamps
	}
	PostOfficeBoxAddressMunicipality struct {
		Code                                  string
		PostOfficeBoxAddressMunicipalityNames []PostOfficeBoxAddressMunicipalityName
		Stamps
	}

	text = struct {
		Language string `key:""`
		Value    string
		Stamps
	}
	Street                                    text
	StreetAddressPostOffice                   text
	StreetAddressMunicipalityName             text
	StreetAddressAdditionalInformation        text
	PostOffice                                text
	PostOfficeBox                             text
	PostOfficeBoxAddressMunicipalityName      text
	PostOfficeBoxAddressAdditionalInformation text
)

func texts[T ~text](rows []details.PTVText) []T {
	return convert(rows, func(t details.PTVText) T { return T(text{t.Language, t.Value, Stamps(t.Imported)}) })
}

// organizationOf builds an organisation's tree. Only imported rows have stamps at this point.
func organizationOf(r catalog.Record) Organization {
	d := cmp.Or(r.Details.PTV, &details.PTV{})
	typed := func(t details.PTVText) OrganizationName {
		return OrganizationName{t.Language, t.Type, t.Value, Stamps(t.Imported)}
	}
	return Organization{
		d.OrganizationType, d.PublishingStatus, r.Code, r.ID.Organization().Key, convert(d.Names, typed),
		convert(d.Descriptions, func(t details.PTVText) OrganizationDescription { return OrganizationDescription(typed(t)) }),
		convert(d.Emails, func(e details.PTVEmail) Email { return Email{e.Language, e.Description, e.Value, Stamps(e.Imported)} }),
		convert(d.Phones, func(p details.PTVPhone) PhoneNumber {
			return PhoneNumber{
				p.Language, p.AdditionalInformation, p.ChargeType, p.ChargeDescription, p.Prefix, p.Number,
				p.FinnishServiceNumber, Stamps(p.Imported),
			}
		}),
		convert(d.WebPages, func(p details.PTVWebPage) WebPage { return WebPage{p.Language, p.URL, p.Value, Stamps(p.Imported)} }),
		convert(d.Addresses, addressOf), Stamps(d.Imported),
	}
}

func addressOf(a details.PTVAddress) Address {
	out := Address{Country: a.Country, Type: a.Type, SubType: a.SubType, Stamps: Stamps(a.Imported)}
	if a.Street != nil {
		p := a.Street
		street := StreetAddress{
			p.StreetNumber, p.PostalCode, p.Latitude, p.Longitude, p.CoordinateState, texts[Street](p.Names),
			texts[StreetAddressPostOffice](p.PostOffices), nil,
			texts[StreetAddressAdditionalInformation](p.AdditionalInformation), Stamps(p.Imported),
		}
		m := p.Municipality
		if m != nil {
			street.Municipalities = []StreetAddressMunicipality{{m.Code, texts[StreetAddressMunicipalityName](m.Names), Stamps(m.Imported)}}
		}
		out.StreetAddresses = []StreetAddress{street}
	}
	if a.Box != nil {
		p := a.Box
		box := PostOfficeBoxAddress{
			p.PostalCode, nil, texts[PostOfficeBoxAddressAdditionalInformation](p.AdditionalInformation),
			texts[PostOffice](p.PostOffices), texts[PostOfficeBox](p.Names), Stamps(p.Imported),
		}
		m := p.Municipality
		if m != nil {
			names := texts[PostOfficeBoxAddressMunicipalityName](m.Names)
			box.PostOfficeBoxAddressMunicipalities = []PostOfficeBoxAddressMunicipality{{m.Code, names, Stamps(m.Imported)}}
		}
		out.PostOfficeBoxAddresses = []PostOfficeBoxAddress{box}
	}
	return out
}

// report names what changed: the organisation's own lists once each, and an address's rows one by one.
func (o Organization) report(c *changes) {
	once(c, "Organization", o)
	once(c, "OrganizationName", o.OrganizationNames...)
	once(c, "OrganizationDescription", o.OrganizationDescriptions...)
	once(c, "Email", o.Emails...)
	once(c, "PhoneNumber", o.PhoneNumbers...)
	once(c, "WebPage", o.WebPages...)
	for _, address := range o.Addresses {
		once(c, "Address", address)
		for _, a := range address.StreetAddresses {
			once(c, "StreetAddress", a)
			every(c, "Street", a.Streets)
			every(c, "StreetAddress PostOffice", a.PostOffices)
			for _, m := range a.Municipalities {
				once(c, "StreetAddress Municipality", m)
				every(c, "StreetAddress Municipality Name", m.StreetAddressMunicipalityNames)
			}
			every(c, "StreetAddress AdditionalInformation", a.AdditionalInformation)
		}
		for _, a := range address.PostOfficeBoxAddresses {
			once(c, "PostOfficeBoxAddress", a)
			every(c, "PostOfficeBoxAddress PostOffice", a.PostOffices)
			every(c, "PostOfficeBoxAddress PostOfficeBox", a.PostOfficeBoxes)
			every(c, "PostOfficeBoxAddress AdditionalInformation", a.AdditionalInformation)
			for _, m := range a.PostOfficeBoxAddressMunicipalities {
				once(c, "PostOfficeBoxAddress Municipality", m)
				every(c, "PostOfficeBoxAddress Municipality Name", m.PostOfficeBoxAddressMunicipalityNames)
			}
		}
	}
}
